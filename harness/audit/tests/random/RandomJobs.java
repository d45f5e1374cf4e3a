import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.sql.SparkSession;

/**
 * Runs random jobs in one local application: {@code RandomJobs FOLDER SEED RDD_JOBS DATASET_JOBS}.
 *
 * <p>Each job has one named accumulator. FOLDER/truth.tsv gets a line for each, with its name,
 * Spark's value, the true count and what the job did. FOLDER/events gets the event log.
 */
public final class RandomJobs {
  private RandomJobs() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]).toAbsolutePath();
    SplittableRandom seeds = new SplittableRandom(Long.parseLong(arguments[1]));
    SparkSession session =
        SparkSession.builder()
            .appName("random jobs")
            .master("local[2,4]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.local.dir", folder.resolve("local").toString())
            .config("spark.sql.shuffle.partitions", "3")
            .config("spark.eventLog.enabled", "true")
            .config("spark.eventLog.dir", Files.createDirectories(folder.resolve("events")).toString())
            .getOrCreate();
    session.sparkContext().setLogLevel("OFF");
    session.sparkContext().setCheckpointDir(folder.resolve("checkpoints").toString());
    List<Job<?>> jobs = new ArrayList<>();
    for (int index = 0; index < Integer.parseInt(arguments[2]); index++) {
      jobs.add(new RddJob(session, "rdd_" + index, seeds.split(), folder));
    }
    for (int index = 0; index < Integer.parseInt(arguments[3]); index++) {
      jobs.add(new DatasetJob(session, "dataset_" + index, seeds.split(), folder));
    }
    List<String> lines = new ArrayList<>();
    jobs.forEach(job -> lines.add(job.run()));
    session.stop();
    Files.write(folder.resolve("truth.tsv"), lines);
  }
}
