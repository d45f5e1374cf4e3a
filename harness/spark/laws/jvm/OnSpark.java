package castally.laws;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.util.AccumulatorMetadata;
import org.apache.spark.util.AccumulatorV2;
import scala.Option;

/** What Spark gives an accumulator, without starting Spark. */
final class OnSpark {
  /** More than a case has parts. */
  private static final int PARTITIONS = 8;
  private static final Field AT_DRIVER_SIDE = field(AccumulatorV2.class, "atDriverSide");
  private static final Field PARTITION = field(TaskContextImpl.class, "partitionId");
  private static final Field PARTITION_COUNT = field(TaskContextImpl.class, "numPartitions");
  private static final Field TASK_ATTEMPT = field(TaskContextImpl.class, "taskAttemptId");
  private static final Field STAGE_ATTEMPT = field(TaskContextImpl.class, "stageAttemptNumber");

  private OnSpark() {}

  /** As `sc.register` leaves it. It keeps a name that it already has. */
  static AccumulatorV2<Object, Object> register(AccumulatorV2<Object, Object> state) {
    Option<String> name = state.metadata() == null ? Option.apply("accumulator") : state.name();
    state.metadata_$eq(new AccumulatorMetadata(1, name, false));
    return state;
  }

  static void place(AccumulatorV2<?, ?> state, boolean onDriver) throws IllegalAccessException {
    AT_DRIVER_SIDE.setBoolean(state, onDriver);
  }

  /** Does the work with a TaskContext, and then calls the task's completion listeners. */
  static <T> T inTask(int partition, int attempt, Callable<T> work) throws Exception {
    TaskContextImpl context = TaskContext$.MODULE$.empty();
    PARTITION.setInt(context, partition);
    PARTITION_COUNT.setInt(context, PARTITIONS);
    STAGE_ATTEMPT.setInt(context, attempt);
    TASK_ATTEMPT.setLong(context, attempt * PARTITIONS + partition);
    TaskContext$.MODULE$.setTaskContext(context);
    try {
      T result = work.call();
      context.markTaskCompleted(Option.empty());
      return result;
    } finally {
      TaskContext$.MODULE$.unset();
    }
  }

  /** Gives `SparkEnv.get` its settings, serializers and executor id. It has no services. */
  static void provideEnvironment() throws ReflectiveOperationException {
    if (SparkEnv.get() == null) {
      SparkConf conf = new SparkConf();
      Object[] parts = {"driver", conf, new JavaSerializer(conf)};
      // Each Spark has other parameters.
      Constructor<?> constructor = SparkEnv.class.getConstructors()[0];
      Object[] arguments = Stream.of(constructor.getParameterTypes())
          .map(type -> Stream.of(parts).filter(type::isInstance).findAny().orElse(null))
          .toArray();
      SparkEnv.set((SparkEnv) constructor.newInstance(arguments));
    }
  }

  /** As an executor sends it. On the driver's side, Spark would write a zero in its place. */
  static byte[] send(AccumulatorV2<?, ?> state) throws IOException, IllegalAccessException {
    place(state, false);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(state);
    }
    return bytes.toByteArray();
  }

  @SuppressWarnings("unchecked")
  static AccumulatorV2<Object, Object> receive(byte[] bytes)
      throws IOException, ClassNotFoundException {
    return (AccumulatorV2<Object, Object>) deserialize(bytes);
  }

  static Object deserialize(byte[] bytes) throws IOException, ClassNotFoundException {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return in.readObject();
    }
  }

  /** Scala may put the class's name before a private field's. */
  private static Field field(Class<?> owner, String name) {
    Field field = Stream.of(owner.getDeclaredFields())
        .filter(each -> each.getName().equals(name) || each.getName().endsWith("$$" + name))
        .findAny()
        .orElseThrow(() -> new IllegalStateException("this Spark has no " + name + " in " + owner));
    field.setAccessible(true);
    return field;
  }
}
