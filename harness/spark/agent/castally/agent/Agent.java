package castally.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.jar.JarFile;

/**
 * Loads the probe into every JVM that has Spark on its class path.
 *
 * <p>Only the JVM knows which Spark it has, and Scala versions do not mix. So this class needs
 * nothing but the JDK, and asks castally for a probe that is compiled against that class path.
 */
public final class Agent {
  private static final String CONTEXT = "org/apache/spark/SparkContext";

  private Agent() {}

  /** Called by the JVM before the application's main method. */
  public static void premain(String options, Instrumentation instrumentation) throws Exception {
    if (System.getProperty("sun.java.command", "").startsWith("org.apache.spark.launcher.Main")) {
      return;
    }
    URL spark = ClassLoader.getSystemResource(CONTEXT + ".class");
    if (spark == null || !spark.getProtocol().equals("jar")) {
      instrumentation.addTransformer(new OutOfReach());
      return;
    }
    Path core = Path.of(((JarURLConnection) spark.openConnection()).getJarFileURL().toURI());
    instrumentation.appendToSystemClassLoaderSearch(new JarFile(probeFor(core)));
    Class.forName("castally.probe.Patcher")
        .getMethod("install", Instrumentation.class, Path.class)
        .invoke(null, instrumentation, core);
  }

  private static String probeFor(Path core) throws IOException, InterruptedException {
    boolean hasSql =
        ClassLoader.getSystemResource("org/apache/spark/sql/execution/SparkPlan.class") != null;
    var builder =
        new ProcessBuilder(
            System.getenv("CASTALLY_PROGRAM"),
            "--build-probe",
            core.toString(),
            System.getProperty("java.class.path"),
            Boolean.toString(hasSql));
    builder.environment().remove("JAVA_TOOL_OPTIONS");
    Process castally = builder.redirectErrorStream(true).start();
    String answer = new String(castally.getInputStream().readAllBytes(), UTF_8).strip();
    if (castally.waitFor() != 0) {
      refuse(answer);
    }
    return answer;
  }

  /** Ends this JVM before it does any work, and leaves the reason for castally. */
  public static void refuse(String reason) {
    try {
      Files.writeString(Path.of(System.getenv("CASTALLY_PROBE"), "refused"), reason);
    } catch (IOException error) {
      System.err.println("castally: " + reason);
    }
    Runtime.getRuntime().halt(3);
  }

  /** Notices a Spark that the probe could not see. */
  private static final class OutOfReach implements ClassFileTransformer {
    @Override
    public byte[] transform(
        ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
      if (CONTEXT.equals(name)) {
        refuse(
            "Spark is not on the JVM's own class path, so the probe cannot get inside. Start it in"
                + " a JVM of its own: with spark-submit, `fork := true` in sbt, or exec:exec in"
                + " Maven");
      } else if ("org/apache/spark/sql/connect/client/SparkConnectClient".equals(name)) {
        refuse("the job uses Spark Connect, whose driver runs elsewhere. Give it a local master");
      }
      return null;
    }
  }
}
