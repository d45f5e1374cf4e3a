package castally.probe;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;

/** The file of JSON lines to which every process of a run appends what it sees. */
public final class Events {
  static final Path FOLDER = Path.of(System.getenv("CASTALLY_PROBE"));
  static final long PROCESS = ProcessHandle.current().pid();

  private static FileOutputStream file;
  private static ObjectMapper mapper;

  /** The probe's own work inside a method of Spark's. */
  public interface Observing {
    /** Does that work. */
    void run() throws Exception;
  }

  private Events() {}

  /** An object of these names and values, in turn. */
  public static Map<String, Object> object(Object... fields) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < fields.length; i += 2) {
      object.put((String) fields[i], fields[i + 1]);
    }
    return object;
  }

  /** Appends an event in one write, so that the lines of different processes never mix. */
  public static synchronized void write(String event, Object... fields) {
    try {
      if (file == null) {
        file = new FileOutputStream(FOLDER.resolve("events").toFile(), true);
        mapper = new ObjectMapper();
      }
      long micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
      String line = mapper.writeValueAsString(new Object[] {micros, Map.of(event, object(fields))});
      file.write((line + '\n').getBytes(StandardCharsets.UTF_8));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** A failure of the probe must not fail the job, nor pass for a clean run. */
  public static void guard(Observing work) {
    try {
      work.run();
    } catch (Exception | LinkageError error) {
      blind(error + " in " + (error.getStackTrace().length > 0 ? error.getStackTrace()[0] : "?"));
    }
  }

  /** Says that the probe missed something. It loads no library, so a class may be loading. */
  static void blind(String reason) {
    try {
      Files.writeString(
          FOLDER.resolve("blind"),
          reason.replace('\n', ' ') + '\n',
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
