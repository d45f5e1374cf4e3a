package castally;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * The driver. It reads a JSON request from each line of standard input, answers each on a marked
 * line of standard output, and ends with its input.
 */
public final class Main {
  private static final String MARK = "castally-reply ";
  /** Less than the harness waits before it kills this process. */
  private static final long STOP_MILLIS = 20_000;

  private final PrintStream replies = System.out;
  private final Map<Integer, OpenPoint> visits = new HashMap<>();
  private JavaSparkContext spark;
  private Cluster cluster;

  private Main() {}

  /** The one argument is a scratch folder, which is removed at the end. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    var main = new Main();
    System.setOut(System.err);
    BlockingQueue<String> requests = new LinkedBlockingQueue<>();
    new Thread(() -> main.listen(requests, new File(arguments[0])), "castally-requests").start();
    while (true) {
      JsonNode request = Json.MAPPER.readTree(requests.take());
      main.reply(() -> main.serve(request));
    }
  }

  private Object serve(JsonNode request) throws Exception {
    int visit = request.path("visit").asInt();
    switch (request.get("command").asText()) {
      case "start":
        start();
        cluster = new Cluster(spark, request.get("executors").asInt());
        cluster.awaitExecutors();
        return Map.of(
            "spark.version", spark.version(),
            "scala.version", scala.util.Properties.versionNumberString(),
            "java.version", System.getProperty("java.version"));
      case "open":
        visits.put(visit, new OpenPoint(cluster, Path.of(request.get("folder").asText())));
        return null;
      case "sample":
        return new Sample(cluster, visits.get(visit)).take();
      case "close":
        visits.remove(visit).close();
        return null;
      default:
        throw new IllegalArgumentException("unknown request " + request);
    }
  }

  private synchronized void start() {
    // A context cannot be stopped until it exists, so it must not wait here for its executors.
    var conf = new SparkConf().setIfMissing("spark.scheduler.minRegisteredResourcesRatio", "0");
    spark = new JavaSparkContext(conf);
  }

  /** Waits for a start that is under way, which may already have asked for executors. */
  private synchronized void stop() {
    if (spark != null) {
      spark.stop();
    }
  }

  private void reply(Callable<Object> work) throws IOException {
    Object answer;
    try {
      answer = Json.ok(work.call());
    } catch (Throwable error) {
      error.printStackTrace();
      answer = Json.error(Json.describe(error));
    }
    byte[] line = Json.MAPPER.writeValueAsBytes(answer);
    replies.print("\n" + MARK);
    replies.write(line);
    replies.println();
    replies.flush();
  }

  /** The input also ends when the harness is killed, which may be in the middle of anything. */
  private void listen(BlockingQueue<String> requests, File scratch) {
    try (var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
      input.lines().forEach(requests::add);
      var stopping = new Thread(this::stop);
      stopping.start();
      stopping.join(STOP_MILLIS);
    } catch (IOException | InterruptedException error) {
      error.printStackTrace();
    } finally {
      ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
      FileUtil.fullyDelete(scratch);
      Runtime.getRuntime().halt(0);
    }
  }
}
