package castally.probe;

import castally.agent.Agent;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkSubmitArguments;

/** The start and end of a SparkContext, and the master that it gets. */
public final class Contexts {
  private static final Pattern LOCAL =
      Pattern.compile("local(?:\\[(\\d+|\\*)(?:\\s*,\\s*(\\d+))?])?");

  /** The number of this JVM's latest context among all of the run, or -1. */
  public static volatile int current = -1;

  /** The parallelism of a local master that was moved to an executor process, or 0. */
  private static int movedThreads;

  private Contexts() {}

  /** In cluster mode no context would ever start here. */
  public static void submitting(Object arguments) {
    refuseRemote(((SparkSubmitArguments) arguments).master());
  }

  /** A client of Spark Connect is fine if its server is in this JVM. */
  public static void connecting() {
    if (current < 0) {
      Agent.refuse(
          "the job uses Spark Connect, whose driver runs elsewhere. Give it a local master");
    }
  }

  private static void refuseRemote(String master) {
    if (master != null && !master.startsWith("local")) {
      Agent.refuse(
          "the job's master is " + master + ", and the probe cannot get inside executors on other"
              + " machines. Give it a local master, such as local[2]");
    }
  }

  /** Gives the context its settings. */
  public static Object starting(Object given) throws IOException {
    SparkConf conf = ((SparkConf) given).clone();
    for (String line : Files.readAllLines(Events.FOLDER.resolve("settings"))) {
      String[] words = line.split("\t", 3);
      if (words[0].equals("set") || !conf.contains(words[1])) {
        conf.set(words[1], words[2]);
      }
    }
    String master = conf.get("spark.master", null);
    refuseRemote(master);
    int number = 0;
    while (!Events.FOLDER.resolve("context-" + number).toFile().createNewFile()) {
      number++;
    }
    current = number;
    Matcher local = LOCAL.matcher(master == null ? "" : master);
    int threads = local.matches() ? threads(local) : 0;
    movedThreads = Faults.killsExecutor(number) ? threads : 0;
    if (movedThreads > 0) {
      moveToExecutor(conf);
    }
    Stages.clear();
    Events.write(
        "context",
        "context", number,
        "master", master,
        "threads", threads,
        "version", org.apache.spark.package$.MODULE$.SPARK_VERSION(),
        "java", System.getProperty("java.home") + "/bin/java",
        "class_path", System.getProperty("java.class.path"),
        "spark_core", Patcher.core.toString(),
        "is_python", Caller.nearest(type -> type.startsWith("py4j.")) != null,
        "has_home", System.getenv("SPARK_HOME") != null);
    return conf;
  }

  private static int threads(Matcher local) {
    String threads = local.group(1) == null ? "1" : local.group(1);
    return threads.equals("*") ? Runtime.getRuntime().availableProcessors()
                               : Integer.parseInt(threads);
  }

  /** Only an executor with a process of its own can be killed. */
  private static void moveToExecutor(SparkConf conf) {
    long megabytes = Math.max(1024, Runtime.getRuntime().maxMemory() >> 20);
    conf.setMaster("local-cluster[1," + movedThreads + "," + megabytes + "]");
    conf.set("spark.executor.memory", megabytes + "m");
    conf.set("spark.executor.cores", Integer.toString(movedThreads));
    conf.set("spark.master.rest.enabled", "false");
    conf.set("spark.locality.wait", "0");
    conf.setIfMissing("spark.executor.extraClassPath", System.getProperty("java.class.path"));
    String version = scala.util.Properties.versionNumberString();
    conf.setExecutorEnv("SPARK_SCALA_VERSION", version.substring(0, version.lastIndexOf('.')));
  }

  /** A local master fails the job at the first failed attempt, where a cluster tries four. */
  public static Object withRetries(Object master) {
    Matcher local = LOCAL.matcher((String) master);
    boolean needsRetries = Faults.any() && local.matches() && local.group(2) == null;
    return needsRetries ? "local[" + threads(local) + ",4]" : master;
  }

  /** The job is cut into the same partitions wherever its tasks run. */
  public static Object parallelism(Object cores) {
    boolean isSet = org.apache.spark.SparkEnv.get().conf().contains("spark.default.parallelism");
    return movedThreads > 0 && !isSet ? movedThreads : cores;
  }

  /** A worker would write into Spark's own folder. */
  public static Object workFolder(Object given) {
    return given != null ? given : Events.FOLDER.resolve("work").toString();
  }

  /** Python workers need the probe even if the job has replaced PYTHONPATH. */
  public static Object pythonPath(Object path) {
    return System.getenv("CASTALLY_PYTHON") + File.pathSeparator + path;
  }

  /** The last moment at which values can be read. */
  public static void stopping() {
    Events.guard(Accumulators::readAll);
  }
}
