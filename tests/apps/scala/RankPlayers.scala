// sortBy samples its input in a job of its own, so one action counts every capped score twice.
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.util.AccumulatorV2

object RankPlayers {
  private val Cap = 9000L

  class Highest extends AccumulatorV2[Long, Long] {
    private var highest = Long.MinValue

    override def isZero: Boolean = highest == Long.MinValue
    override def copy(): Highest = {
      val copied = new Highest
      copied.highest = highest
      copied
    }
    override def reset(): Unit = highest = Long.MinValue
    override def add(score: Long): Unit = highest = highest.max(score)
    override def merge(other: AccumulatorV2[Long, Long]): Unit = add(other.value)
    override def value: Long = highest
  }

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setMaster("local[2]").setAppName("rank-players"))
    val capped = sc.longAccumulator
    val highest = new Highest
    sc.register(highest)

    val raw = sc.parallelize(0 until 4000, 4).map(n => (s"player-$n", n * 7919L % 10000))
    val scores = raw.map { case (player, score) =>
      highest.add(score)
      if (score > Cap) capped.add(1) // hazard: overcount
      (player, score.min(Cap))
    }
    scores
      .sortBy { case (player, score) => (-score, player) }
      .map { case (player, score) => s"$player\t$score" }
      .saveAsTextFile(args(0))

    println(s"capped: ${capped.value}, highest before the cap: ${highest.value}")
    sc.stop()
  }
}
