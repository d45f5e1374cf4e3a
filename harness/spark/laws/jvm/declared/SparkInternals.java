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
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.AccumulatorV2;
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
      case "org.apache.spark.sql.execution.LastAttemptAggregatingAccumulator":
        return new Observation(type);
      case "org.apache.spark.sql.util.MapperRowCounter":
        return new RowCounter(type, arguments);
      default:
        return null;
    }
  }

  /** Behind Dataset.observe. Only the driver's copy has a value. */
  private static final class Observation extends DeclaredClass {
    Observation(Class<?> type) {
      super(
          new Construction(() -> sumAndMax(type), List.of("It observes the sum and the max of x.")),
          List.of(Term.of(new Shape("InternalRow(?)", List.of("int"),
              x -> new GenericInternalRow(new Object[] {x.get(0).asLong()})))));
    }

    private static Object sumAndMax(Class<?> type) throws ReflectiveOperationException {
      Attribute x = DataTypeUtils.toAttribute(DataTypes.createStructField("x", DataTypes.LongType, false));
      Expression sum = new Sum(x).toAggregateExpression();
      Expression max = new Max(x).toAggregateExpression();
      Class<?> seq = scala.collection.immutable.List.class;
      Object companion = Class.forName(type.getName() + "$").getField("MODULE$").get(null);
      for (var apply : companion.getClass().getMethods()) {
        if (apply.getName().equals("apply") && apply.getParameterCount() == 2) {
          return apply.invoke(companion, Containers.of(seq, List.of(sum, max)), Containers.of(seq, List.of(x)));
        }
      }
      throw new NoSuchMethodException(type.getName() + ".apply");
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
      counter.getClass().getMethod("setPartitionId", int.class).invoke(counter, TaskContext.getPartitionId());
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
