package castally;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;

/** What to run, as point.rs writes it. */
final class Point {
  /** The column that shuffles use. */
  String key;
  /** The columns that lookups find, by the name that the scenario uses. */
  Map<String, Found> found;
  /** How many steps come before the first branch. */
  int trunk;
  /** One of broadcast, shuffle-join, reread and sql. */
  String lookup;
  boolean stream;
  List<Table> tables;
  List<Step> steps;
  List<Action> actions;
  List<Accumulator> accumulators;
  List<Segment> segments;
  List<Fault> faults;

  static final class Table {
    String name;
    /** The column of the input that holds the keys to look up. */
    String key;
    /** The schema of its rows in SQL, if it has keys. */
    String fields;
    List<Version> versions;
    /** Null for Spark's own setting. */
    Long blockSize;
    boolean captured;
    boolean lazy;
    int shards;
    /** Zero for never. */
    int reloadEvery;
    boolean keepOld;

    Version version(int number) {
      return versions.get(number % versions.size());
    }

    boolean eager() {
      return !lazy && shards == 1;
    }
  }

  static final class Found {
    int table;
    int position;
    boolean numeric;
    boolean fractions;
    int scale;
  }

  static final class Version {
    String file;
    JsonNode digest;
  }

  static final class Step {
    /** One of lookup, add, filter, cache and shuffle. */
    String kind;
    boolean endsStage;
    int table;
    Condition keep;
    int[] accumulators = {};
  }

  static final class Action {
    /** One of count, collect, foreach, take and top. */
    String kind;
    int limit;
    /** The steps that lead to it. */
    int[] route;
    int[] accumulators = {};
  }

  static final class Accumulator {
    String name;
    String kind;
    Condition when;
    String of;
    String by;
    /** The decimal places that the whole numbers of a sum stand for. */
    int scale;
    int k;
    double[] bounds;
  }

  static final class Segment {
    long start;
    long end;
    int partitions;
    /** Null unless the job is paced. */
    Long dueNanos;

    /** The first record of a partition. */
    long cut(int partition) {
      return start + (end - start) * partition / partitions;
    }
  }

  static final class Fault {
    String kind;
    /** Job, stage, partition and attempt; or the job alone, for a fault after it. */
    List<Integer> moment;
    /** The target. Both are null for the moment's own executor or partition. */
    Integer executor;
    Integer partition;
    long millis;
    /** The harness's own form, to report back. */
    JsonNode original;
  }
}
