// Safe: an aggregation counts the foreign payments; references, times and float rounding may vary.
import org.apache.spark.sql.{Dataset, SparkSession}
import org.apache.spark.sql.functions.{count_if, current_timestamp, expr, sum}

object SettlePaymentsSafe {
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

    val settled = payments(spark).map { payment =>
      Settled(payment.id, payment.currency, payment.amount * rates(payment.currency))
    }

    settled
      .withColumn("reference", expr("uuid()"))
      .withColumn("settled_at", current_timestamp())
      .write
      .parquet(args(0))
    val (total, converted) =
      settled.agg(sum("euros"), count_if($"currency" =!= "EUR")).as[(Double, Long)].head()

    println(s"settled $total euros, converted: $converted")
    spark.stop()
  }
}
