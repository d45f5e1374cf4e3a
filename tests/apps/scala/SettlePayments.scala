// The write and the total each run the typed map, so foreign payments are counted twice.
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.functions.{current_timestamp, expr, sum}

object SettlePayments {
  final case class Payment(id: Long, currency: String, amount: Double)
  final case class Settled(id: Long, currency: String, euros: Double)

  private val rates = Map("EUR" -> 1.0, "USD" -> 0.91, "GBP" -> 1.17)

  def payments(spark: SparkSession): Dataset[Payment] = {
    import spark.implicits._
    spark.range(0, 4000, 1, 4).as[Long].map { id =>
      val currency = if (id % 5 == 0) "USD" else if (id % 5 == 1) "GBP" else "EUR"
      Payment(id, currency, 3.7 + id % 211)
    }
  }

  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().master("local[2]").appName("settle-payments").getOrCreate()
    import spark.implicits._
    val converted = spark.sparkContext.longAccumulator("converted")

    val settled = payments(spark).map { payment =>
      if (payment.currency != "EUR") converted.add(1) // hazard: overcount
      Settled(payment.id, payment.currency, payment.amount * rates(payment.currency))
    }

    settled
      .withColumn("reference", expr("uuid()"))
      .withColumn("settled_at", current_timestamp())
      .write
      .parquet(args(0))
    val total = settled.agg(sum("euros")).as[Double].head()

    println(s"settled $total euros, converted: ${converted.value}")
    spark.stop()
  }
}
