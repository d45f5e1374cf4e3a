package castally.probe;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.StackWalker.StackFrame;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.util.AccumulatorV2;

/** The user's accumulators on the driver: where each is made, and its values. */
public final class Accumulators {
  /** How many of its terms a class is checked with. */
  private static final int SAVED_TERMS = 32;

  private static final int LARGEST_TERM = 1 << 20;
  private static final Map<Object, String> LIVE = new IdentityHashMap<>();
  private static final Map<String, Integer> SAVED = new ConcurrentHashMap<>();

  private Accumulators() {}

  /** Whether the user has made one in this JVM. */
  public static synchronized boolean any() {
    return !LIVE.isEmpty();
  }

  static String id(int context, AccumulatorV2<?, ?> accumulator) {
    return "jvm-" + context + "-" + accumulator.id();
  }

  static boolean isCustom(AccumulatorV2<?, ?> accumulator) {
    return !Caller.isLibrary(accumulator.getClass().getName());
  }

  /** Spark registers many of its own, which differ only in who asked. */
  public static void registered(Object accumulator) {
    if (!accumulator.getClass().getName().startsWith("org.apache.spark.sql.")) {
      Events.guard(() -> registered((AccumulatorV2<?, ?>) accumulator));
    }
  }

  private static void registered(AccumulatorV2<?, ?> accumulator) throws Exception {
    StackFrame asker =
        Caller.nearest(
            type ->
                !type.startsWith("castally.probe.")
                    && !type.equals(AccumulatorV2.class.getName())
                    && !type.equals("org.apache.spark.SparkContext"));
    boolean isCustom = isCustom(accumulator);
    if (asker == null || (Caller.isLibrary(asker.getClassName()) && !isCustom)) {
      return;
    }
    String id = id(Contexts.current, accumulator);
    synchronized (Accumulators.class) {
      LIVE.put(accumulator, id);
    }
    Adds.FIELD.set(accumulator, new Adds(accumulator, null));
    CodeSource source = accumulator.getClass().getProtectionDomain().getCodeSource();
    Events.write(
        "accumulator",
        "id", id,
        "name", Scala.orNull(accumulator.name()),
        "class", accumulator.getClass().getName(),
        "location", Caller.line(accumulator.getClass()),
        "is_custom", isCustom,
        "initial", Values.of(accumulator),
        "context", Contexts.current,
        "code", source == null ? null : Path.of(source.getLocation().toURI()).toString());
    if (isCustom) {
      save(id, "accumulator.ser", accumulator);
    }
  }

  /** Called first in reset and setValue, also on the copies that Spark makes. */
  public static void resetting(Object accumulator) {
    String id;
    synchronized (Accumulators.class) {
      id = LIVE.get(accumulator);
    }
    if (id != null) {
      read(id, accumulator);
    }
  }

  static synchronized void readAll() {
    LIVE.forEach((accumulator, id) -> read(id, accumulator));
    LIVE.clear();
  }

  private static void read(String id, Object accumulator) {
    Events.write("value", "accumulator", id, "value", Values.of((AccumulatorV2<?, ?>) accumulator));
  }

  static void saveTerm(int context, AccumulatorV2<?, ?> accumulator, Object term) {
    String id = id(context, accumulator);
    int number = SAVED.merge(id, 1, Integer::sum);
    if (number <= SAVED_TERMS) {
      save(id, "term-" + Events.PROCESS + "-" + number + ".ser", term);
    }
  }

  /** For the law checker, which says so if it finds too little here. */
  private static void save(String id, String name, Object object) {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    } catch (IOException | RuntimeException | AssertionError notSerializable) {
      return;
    }
    if (bytes.size() <= LARGEST_TERM) {
      Path folder = Events.FOLDER.resolve("laws").resolve(id);
      Events.guard(
          () -> Files.write(Files.createDirectories(folder).resolve(name), bytes.toByteArray()));
    }
  }
}
