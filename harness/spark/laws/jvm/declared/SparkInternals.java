package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.AggregatingAccumulator$;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.AccumulatorV2;
import scala.Option;
import scala.Tuple2;

/** The few accumulators inside Spark that their types do not say how to use. */
final class SparkInternals {
  private SparkInternals() {}

  /** Null for any other class. */
  static Subject subject(Class<?> type, JsonNode arguments) throws Exception {
    switch (type.getName()) {
      case "org.apache.spark.api.python.PythonAccumulatorV2":
        throw new Refusal("it merges nothing, and only passes updates on to Python."
            + " Check the job's AccumulatorParam with --python");
      case "org.apache.spark.sql.execution.AggregatingAccumulator":
        return new Observation("apply");
      case "org.apache.spark.sql.execution.LastAttemptAggregatingAccumulator":
        return new Observation("lastAttempt");
      case "org.apache.spark.sql.execution.streaming.operators.stateful.StateStoreInstanceMetricAccumulator":
        return new DeclaredClass(Construction.find(type, arguments), List.of(storeMetric()));
      case "org.apache.spark.sql.execution.metric.SQLMetric":
        // Spark takes a negative metric as not set. A term that wraps x keeps it positive.
        Shape count = new Shape("a count of ?", List.of("int"), x -> x.get(0).asLong());
        return new DeclaredClass(Construction.find(type, arguments), List.of(Term.of(count)));
      case "org.apache.spark.sql.util.MapperRowCounter":
        return new RowCounter(type, arguments);
      default:
        return null;
    }
  }

  /** A partition and one of its metrics, whose declared type is only an interface. */
  private static Term storeMetric() throws ReflectiveOperationException {
    Object metric = Class
        .forName("org.apache.spark.sql.execution.streaming.state.StateStoreSnapshotLastUploadInstanceMetric")
        .getConstructor(Option.class, String.class)
        .newInstance(Option.empty(), "default");
    return Term.of(new Shape("(?, {metric: ?})", List.of("int", "int"), pair -> {
      List<Object> entries = List.of(new Tuple2<>(metric, pair.get(1).asLong()));
      return new Tuple2<>(pair.get(0).asInt(), Containers.of(scala.collection.immutable.Map.class, entries));
    }));
  }

  /** Behind Dataset.observe. Only the driver's copy has a value. */
  private static final class Observation extends DeclaredClass {
    Observation(String factory) {
      super(
          new Construction(() -> sumAndMax(factory), List.of("It observes the sum and the max of x.")),
          List.of(Term.of(new Shape("InternalRow(?)", List.of("int"),
              x -> new GenericInternalRow(new Object[] {x.get(0).asLong()})))));
    }

    private static Object sumAndMax(String factory) throws ReflectiveOperationException {
      Attribute x = DataTypeUtils.toAttribute(DataTypes.createStructField("x", DataTypes.LongType, false));
      Expression sum = new Sum(x).toAggregateExpression();
      Expression max = new Max(x).toAggregateExpression();
      Class<?> seq = scala.collection.immutable.List.class;
      Object companion = AggregatingAccumulator$.MODULE$;
      for (var apply : companion.getClass().getMethods()) {
        if (apply.getName().equals(factory) && apply.getParameterCount() == 2) {
          return apply.invoke(companion, Containers.of(seq, List.of(sum, max)), Containers.of(seq, List.of(x)));
        }
      }
      throw new NoSuchMethodException("AggregatingAccumulator." + factory);
    }

    @Override
    public Object read(AccumulatorV2<Object, Object> state) throws Exception {
      AccumulatorV2<Object, Object> driver = create();
      driver.merge(state);
      InternalRow row = (InternalRow) driver.value();
      return new Object[] {row.get(0, DataTypes.LongType), row.get(1, DataTypes.LongType)};
    }
  }

  /** A count for each partition, which a task must name before it adds. */
  private static final class RowCounter extends DeclaredClass {
    RowCounter(Class<?> type, JsonNode arguments) throws Refusal {
      super(
          new Construction(Construction.find(type, arguments).call, List.of("Its counts are read as their sum.")),
          Term.allFor(inputType(type)));
    }

    @Override
    public void add(AccumulatorV2<Object, Object> state, Object count) throws Exception {
      // Once it holds several partitions it takes no adds, so those go through a merge.
      boolean merged = ((List<?>) state.value()).size() > 1;
      AccumulatorV2<Object, Object> counter = merged ? create() : state;
      if (counter.isZero()) {
        counter.getClass().getMethod("setPartitionId", Integer.class)
            .invoke(counter, TaskContext.getPartitionId());
      }
      counter.add(count);
      if (merged) {
        state.merge(counter);
      }
    }

    @Override
    public Object read(AccumulatorV2<Object, Object> state) {
      return ((List<?>) state.value()).stream().mapToLong(each -> (Long) ((Tuple2<?, ?>) each)._2()).sum();
    }
  }
}
