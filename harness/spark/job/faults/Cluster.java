package castally;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import org.apache.spark.storage.BlockManagerMaster;
import org.apache.spark.storage.StorageStatus;
import scala.Tuple2;

/** The executors, numbered from 0. One that replaces another takes its number. */
final class Cluster {
  final JavaSparkContext spark;

  private final int size;
  /** By Spark's id, the lost ones included. */
  private final Map<String, Integer> numbers = new HashMap<>();

  Cluster(JavaSparkContext spark, int size) {
    this.spark = spark;
    this.size = size;
  }

  void awaitExecutors() throws InterruptedException {
    await(() -> live().size() >= size && blockHolders().containsAll(live()));
    live().forEach(this::number);
  }

  /** Waits for as long as Spark runs. The harness holds the timeout. */
  void await(BooleanSupplier done) throws InterruptedException {
    while (!done.getAsBoolean()) {
      if (spark.sc().isStopped()) {
        throw new IllegalStateException("Spark stopped while castally waited for its executors");
      }
      Thread.sleep(5);
    }
  }

  /** Spark's ids, oldest first. */
  List<String> live() {
    List<String> ids = list(spark.sc().getExecutorIds());
    ids.sort(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
    return ids;
  }

  synchronized int number(String id) {
    if (!numbers.containsKey(id)) {
      List<Integer> taken = new ArrayList<>();
      live().forEach(other -> taken.add(numbers.get(other)));
      int free = 0;
      while (taken.contains(free)) {
        free++;
      }
      numbers.put(id, free);
    }
    return numbers.get(id);
  }

  /** Spark's id for the executor that has this number now, or null. */
  String id(int number) {
    return live().stream().filter(id -> number(id) == number).findAny().orElse(null);
  }

  /** Kills an executor, and returns once the driver knows that its blocks are gone. */
  void kill(String id) throws InterruptedException {
    spark.sc().killAndReplaceExecutor(id);
    await(() -> !live().contains(id) && !blockHolders().contains(id));
  }

  /** An RDD of empty partitions, from which a function of the index makes any other. */
  JavaRDD<Integer> partitions(int count) {
    return spark.parallelize(List.of(), count);
  }

  /** Each executor's answer, by its number. On an idle cluster this is a task on each. */
  <T> SortedMap<Integer, T> everywhere(Function0<T> question) {
    Runnable excludeAgain = Exclusions.lift(spark.sc());
    try {
      return askEach(question);
    } finally {
      excludeAgain.run();
    }
  }

  private <T> SortedMap<Integer, T> askEach(Function0<T> question) {
    Map<String, T> answers = new HashMap<>();
    List<String> live = live();
    while (live.isEmpty() || !answers.keySet().containsAll(live)) {
      partitions(Math.max(1, live.size()))
          .mapPartitions(
              none ->
                  List.of(new Tuple2<>(SparkEnv.get().executorId(), question.call())).iterator())
          .collect()
          .forEach(answer -> answers.put(answer._1(), answer._2()));
      live = live();
    }
    SortedMap<Integer, T> numbered = new TreeMap<>();
    live.forEach(id -> numbered.put(number(id), answers.get(id)));
    return numbered;
  }

  static BlockManagerMaster blocks() {
    return SparkEnv.get().blockManager().master();
  }

  private static Collection<String> blockHolders() {
    List<String> ids = new ArrayList<>();
    for (StorageStatus status : blocks().getStorageStatus()) {
      ids.add(status.blockManagerId().executorId());
    }
    return ids;
  }

  /** Scala 2.12 and 2.13 keep their converters in different places. */
  static <T> List<T> list(scala.collection.Iterable<T> items) {
    List<T> list = new ArrayList<>();
    for (scala.collection.Iterator<T> each = items.iterator(); each.hasNext(); ) {
      list.add(each.next());
    }
    return list;
  }
}
