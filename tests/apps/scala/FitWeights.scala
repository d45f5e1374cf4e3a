// The history keeps every round's broadcast alive, so they pile up for as long as the loop runs.
import scala.collection.mutable.ArrayBuffer
import scala.util.Random

import org.apache.spark.SparkContext
import org.apache.spark.broadcast.Broadcast

object FitWeights {
  private val Features = 150000
  private val Rounds = 12

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext("local[2]", "fit-weights")
    val examples = sc.parallelize(0 until 3000, 2).map(n => (n * 47 % Features, n % 5 * 0.3))

    val seeded = new Random(1)
    var weights = Array.fill(Features)(seeded.nextGaussian())
    val history = ArrayBuffer.empty[(Double, Broadcast[Array[Double]])]

    for (_ <- 1 to Rounds) {
      val current = sc.broadcast(weights) // hazard: leak
      val errors = examples.map { case (feature, label) => (feature, current.value(feature) - label) }.collect()
      history += ((errors.map { case (_, error) => error * error }.sum, current))

      weights = weights.map(_ * 0.999)
      for ((feature, error) <- errors) weights(feature) -= 0.3 * error
    }

    val (loss, best) = history.minBy(_._1)
    println(f"lowest loss $loss%.4f, first weight ${best.value(0)}%.4f")
    sc.stop()
  }
}
