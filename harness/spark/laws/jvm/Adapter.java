package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;

/**
 * Answers the law checker's requests about Spark AccumulatorV2 classes. It judges nothing.
 * docs/laws-protocol.md describes the protocol.
 */
final class Adapter {
  static final ObjectMapper JSON = new ObjectMapper();
  private static final OutputStream REPLIES = new FileOutputStream(FileDescriptor.out);

  interface Answer<T> {
    T to(JsonNode request) throws Exception;
  }

  private final Answer<Subject> loader;
  private final Answer<Set<String>> finder;
  private States states;

  Adapter(Answer<Subject> loader, Answer<Set<String>> finder) {
    this.loader = loader;
    this.finder = finder;
  }

  private Map<String, Object> answer(JsonNode request) throws Exception {
    switch (request.get("op").asText()) {
      case "find":
        return Map.of("classes", finder.to(request));
      case "load":
        Subject subject = loader.to(request);
        states = new States(subject);
        return subject.describe();
      default:
        return states.perform(request);
    }
  }

  /** The exception, with the innermost line that is not a library's. */
  static String describe(Throwable error) {
    if (error instanceof InvocationTargetException || error instanceof ExceptionInInitializerError) {
      return describe(error.getCause());
    }
    if (error instanceof Refusal) {
      return error.getMessage();
    }
    String summary = error.toString().lines().findFirst().orElse("");
    for (StackTraceElement frame : error.getStackTrace()) {
      if (!frame.getClassName().matches("(java|jdk|sun|scala|com\\.fasterxml|castally\\.laws)\\..*")) {
        return summary + " (" + frame + ")";
      }
    }
    return summary;
  }

  private static void reply(Map<String, Object> reply) throws IOException {
    String line = "\ncastally:" + JSON.writeValueAsString(reply) + "\n";
    REPLIES.write(line.getBytes(StandardCharsets.UTF_8));
  }

  void serve() throws IOException {
    BufferedReader requests =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    // The class gets no input, and whatever it prints goes to standard error.
    System.setIn(InputStream.nullInputStream());
    System.setOut(System.err);
    // A class that hangs must not outlive a checker that was killed.
    ProcessHandle.current().parent()
        .ifPresent(parent -> parent.onExit().thenRun(() -> Runtime.getRuntime().halt(1)));

    reply(Map.of("protocol", 2));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      try {
        reply(answer(JSON.readTree(line)));
      } catch (Throwable error) {
        reply(Map.of("error", describe(error)));
      }
    }
    // A thread that the class started must not keep the process alive.
    Runtime.getRuntime().halt(0);
  }
}
