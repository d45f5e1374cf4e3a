package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.util.AccumulatorV2;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.Opcodes;

/** Finds the accumulators in jars from their class files, so that none of their code runs. */
final class JarScan {
  private final Map<String, String> parents = new HashMap<>();
  private final Set<String> concrete = new TreeSet<>();

  private JarScan() {}

  static Set<String> accumulators(JsonNode jars) throws Exception {
    JarScan scan = new JarScan();
    for (JsonNode name : jars) {
      Path jar = Path.of(name.asText());
      try {
        if (Files.isDirectory(jar)) {
          scan.read(jar);
        } else {
          try (FileSystem files = FileSystems.newFileSystem(jar, (ClassLoader) null)) {
            scan.read(files.getPath("/"));
          }
        }
      } catch (IOException | RuntimeException error) {
        throw new Refusal(jar + " cannot be read as a jar: " + error);
      }
    }
    scan.concrete.removeIf(name -> !scan.isAccumulator(name) || suppliedBySpark(name, jars));
    return scan.concrete;
  }

  private void read(Path root) throws IOException {
    try (Stream<Path> walk = Files.walk(root)) {
      for (Path file : walk.toArray(Path[]::new)) {
        String path = root.relativize(file).toString();
        if (path.endsWith(".class") && !path.startsWith("META-INF")) {
          ClassReader header = new ClassReader(Files.readAllBytes(file));
          String name = header.getClassName().replace('/', '.');
          parents.put(name, String.valueOf(header.getSuperName()).replace('/', '.'));
          // Scala copies a @specialized class once for each primitive type.
          if ((header.getAccess() & Opcodes.ACC_ABSTRACT) == 0 && !name.endsWith("$sp")) {
            concrete.add(name);
          }
        }
      }
    }
  }

  private boolean isAccumulator(String name) {
    String ancestor = name;
    for (int steps = 0; steps < parents.size() && parents.containsKey(ancestor); steps++) {
      if (ancestor.equals(AccumulatorV2.class.getName())) {
        return true;
      }
      ancestor = parents.get(ancestor);
    }
    try {
      return AccumulatorV2.class.isAssignableFrom(uninitialized(ancestor));
    } catch (ClassNotFoundException | LinkageError inAnotherJar) {
      // Loading it will name the parent that is missing.
      return ancestor.contains("Accumulator");
    }
  }

  /** An assembly may hold a copy of Spark, which Spark's own jars hide. */
  private static boolean suppliedBySpark(String name, JsonNode jars) {
    try {
      var location = uninitialized(name).getProtectionDomain().getCodeSource().getLocation();
      for (JsonNode jar : jars) {
        if (Files.isSameFile(Path.of(jar.asText()), Path.of(location.toURI()))) {
          return false;
        }
      }
      return true;
    } catch (Exception | LinkageError unloadable) {
      return false;
    }
  }

  private static Class<?> uninitialized(String name) throws ClassNotFoundException {
    return Class.forName(name, false, JarScan.class.getClassLoader());
  }
}
