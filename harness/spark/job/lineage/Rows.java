package castally;

import java.util.stream.IntStream;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import scala.collection.Iterator;
import scala.collection.immutable.List$;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * The records of a segment. Like any real source it has no parent, which spares each task the
 * deserialization of one, and tells the reader of an event log that nothing adds here.
 */
final class Rows extends RDD<Batch> {
  private static final long serialVersionUID = 1;
  private static final ClassTag<Batch> BATCHES = ClassTag$.MODULE$.apply(Batch.class);

  private final Attempt attempt;
  private final int segment;

  private Rows(SparkContext spark, Attempt attempt, int segment) {
    super(spark, List$.MODULE$.empty(), BATCHES);
    this.attempt = attempt;
    this.segment = segment;
  }

  static JavaRDD<Batch> of(SparkContext spark, Attempt attempt, int segment) {
    return new Rows(spark, attempt, segment).toJavaRDD();
  }

  @Override
  public Partition[] getPartitions() {
    int count = attempt.handle.get().point.segments.get(segment).partitions;
    return IntStream.range(0, count).mapToObj(Share::new).toArray(Partition[]::new);
  }

  /** Only the deprecated converter is in both Scala 2.12 and 2.13. */
  @Override
  @SuppressWarnings("deprecation")
  public Iterator<Batch> compute(Partition share, TaskContext task) {
    attempt.begin(0);
    Point.Segment records = attempt.data.point.segments.get(segment);
    long start = records.cut(share.index());
    long end = records.cut(share.index() + 1);
    return scala.collection.JavaConverters.asScalaIterator(
        Batch.range(start, end, attempt.data.input.rows));
  }

  private static final class Share implements Partition {
    private static final long serialVersionUID = 1;
    private final int index;

    Share(int index) {
      this.index = index;
    }

    @Override
    public int index() {
      return index;
    }
  }
}
