package castally.probe;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.commons.SerialVersionUIDAdder;

/** Chooses the classes to patch as they load. It uses the ASM that Spark ships. */
public final class Patcher implements ClassFileTransformer {
  static final String ACCUMULATOR = "org/apache/spark/util/AccumulatorV2";
  static final String BROADCAST = "org/apache/spark/broadcast/Broadcast";
  static final String PYTHON_OPERATORS = "org/apache/spark/sql/execution/python/";

  /** The jar that holds Spark's core. */
  static Path core;

  private final Map<String, List<Hook>> hooks = new HashMap<>();
  private final Map<String, Boolean> accumulators = new ConcurrentHashMap<>();
  private final String sparkJars;

  private Patcher() {
    for (Hook hook : Hook.ALL) {
      hooks.putIfAbsent(hook.owner, new ArrayList<>());
      hooks.get(hook.owner).add(hook);
    }
    accumulators.put(ACCUMULATOR, true);
    sparkJars = core.getParent().endsWith("jars") ? core.getParent().toString() + '/' : "\0";
  }

  /** Called by the agent, with the jar that holds Spark's core. */
  public static void install(Instrumentation instrumentation, Path jar) {
    core = jar;
    instrumentation.addTransformer(new Patcher());
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (loader == null || name == null || name.startsWith("castally/probe/")) {
      return null;
    }
    try {
      boolean adds = isWatchedAccumulator(loader, name, domain, bytes);
      if (!adds
          && !hooks.containsKey(name)
          && !name.equals(BROADCAST)
          && !name.startsWith(PYTHON_OPERATORS)) {
        return null;
      }
      var reader = new ClassReader(bytes);
      var writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
      var patch = new Patch(writer, name, hooks.getOrDefault(name, List.of()), adds);
      // These gain a field, and what is serialized must still open in a JVM without the probe.
      boolean grows = name.equals(ACCUMULATOR) || name.equals(BROADCAST);
      reader.accept(grows ? new SerialVersionUIDAdder(patch) : patch, ClassReader.EXPAND_FRAMES);
      return writer.toByteArray();
    } catch (IOException | RuntimeException error) {
      // The JVM would swallow it, and the run would look clean.
      Events.blind("cannot patch " + name + ": " + error);
      return null;
    }
  }

  private boolean isWatchedAccumulator(
      ClassLoader loader, String name, ProtectionDomain domain, byte[] bytes) throws IOException {
    if (Caller.isLibrary(name.replace('/', '.'))) {
      return name.startsWith("org/apache/spark/util/")
          && name.endsWith("Accumulator")
          && ACCUMULATOR.equals(new ClassReader(bytes).getSuperName());
    }
    CodeSource source = domain == null ? null : domain.getCodeSource();
    boolean shipsWithSpark =
        source != null
            && source.getLocation() != null
            && source.getLocation().getPath().startsWith(sparkJars);
    return !shipsWithSpark && isAccumulator(loader, new ClassReader(bytes).getSuperName());
  }

  /** Reads the class as a file, since loading it in the middle of a load would skip its patch. */
  private boolean isAccumulator(ClassLoader loader, String name) throws IOException {
    if (name == null || name.startsWith("java/") || name.startsWith("scala/")) {
      return false;
    }
    Boolean known = accumulators.get(name);
    if (known == null) {
      try (InputStream file = loader.getResourceAsStream(name + ".class")) {
        known = file != null && isAccumulator(loader, new ClassReader(file).getSuperName());
      }
      accumulators.put(name, known);
    }
    return known;
  }
}
