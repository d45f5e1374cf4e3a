package castally.laws;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.module.scala.DefaultScalaModule;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.util.AccumulatorV2;

/**
 * Carries out the law checker's operations on a Spark AccumulatorV2. It judges nothing.
 * docs/laws.md describes the protocol.
 */
public final class Adapter {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final OutputStream REPLIES = new FileOutputStream(FileDescriptor.out);

  private final Class<?> type;
  private final JsonNode arguments;
  private final JavaType input;
  /** Scala erases Long and Int to Object, so whole numbers are tried as each. */
  private final ObjectMapper withInts = new ObjectMapper();
  private final ObjectMapper withLongs;
  private final Map<Integer, AccumulatorV2<Object, Object>> slots = new HashMap<>();

  private Adapter(JsonNode load) throws Exception {
    type = Class.forName(load.get("class").asText());
    if (!AccumulatorV2.class.isAssignableFrom(type)) {
      throw new Refusal("it does not extend org.apache.spark.util.AccumulatorV2");
    }
    arguments = load.get("arguments");
    input = inputType();
    if (arguments.size() > 0 || elementTypes().size() > 1 && !input.isJavaLangObject()) {
      withInts.registerModule(new DefaultScalaModule());
    }
    withLongs = withInts.copy().enable(DeserializationFeature.USE_LONG_FOR_INTS);
    create();
  }

  /** The declared type of an element. Only the method shows a Scala primitive. */
  private JavaType inputType() {
    JavaType declared = JSON.constructType(type);
    JavaType[] parameters = JSON.getTypeFactory().findTypeParameters(declared, AccumulatorV2.class);
    if (parameters.length > 0 && !parameters[0].isJavaLangObject()) {
      return parameters[0];
    }
    for (Method add : type.getMethods()) {
      if (add.getName().equals("add") && add.getParameterCount() == 1
          && add.getParameterTypes()[0].isPrimitive()) {
        return JSON.constructType(add.getParameterTypes()[0]);
      }
    }
    return JSON.constructType(Object.class);
  }

  private List<String> elementTypes() {
    switch (input.getRawClass().getSimpleName()) {
      case "long": case "Long": case "int": case "Integer": case "short": case "Short":
        return List.of("int");
      case "double": case "Double": case "float": case "Float":
        return List.of("float");
      case "String":
        return List.of("string");
      default:
        return List.of("string", "int", "float");
    }
  }

  private List<String> terms() {
    return elementTypes().size() == 1
        ? List.of("x")
        : List.of("x", "x: Int", "(x, 1)", "(x, 1): Int", "(x, 1.0)", "[x]", "{x: 1}", "{x: 1}: Int");
  }

  private Object term(String term, JsonNode x) throws IOException {
    JsonNode wrapped = x;
    if (term.startsWith("(x, 1)")) {
      wrapped = JSON.createArrayNode().add(x).add(1);
    } else if (term.equals("(x, 1.0)")) {
      wrapped = JSON.createArrayNode().add(x).add(1.0);
    } else if (term.equals("[x]")) {
      wrapped = JSON.createArrayNode().add(x);
    } else if (term.startsWith("{x: 1}")) {
      wrapped = JSON.createObjectNode().put(x.asText(), 1);
    }
    return (term.endsWith(": Int") ? withInts : withLongs).treeToValue(wrapped, input);
  }

  @SuppressWarnings("unchecked")
  private AccumulatorV2<Object, Object> create() throws Exception {
    List<String> others = new ArrayList<>();
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      others.add(constructor.toGenericString());
      if (constructor.getParameterCount() != arguments.size()) {
        continue;
      }
      Object[] values = new Object[arguments.size()];
      try {
        for (int i = 0; i < values.length; i++) {
          JavaType wanted = JSON.constructType(constructor.getGenericParameterTypes()[i]);
          values[i] = withLongs.treeToValue(arguments.get(i), wanted);
        }
      } catch (IOException misfit) {
        continue;
      }
      constructor.setAccessible(true);
      return (AccumulatorV2<Object, Object>) constructor.newInstance(values);
    }
    throw new Refusal("no constructor takes " + arguments + ". Give the arguments of one as JSON,"
        + " as in --args '[10]':\n  " + String.join("\n  ", others));
  }

  private Map<String, Object> perform(JsonNode request) throws Exception {
    int slot = request.path("to").asInt(-1);
    AccumulatorV2<Object, Object> to = slots.get(slot);
    AccumulatorV2<Object, Object> from = slots.get(request.path("from").asInt(-1));
    switch (request.get("op").asText()) {
      case "new":
        slots.put(slot, create());
        return Map.of();
      case "zero":
        slots.put(slot, from.copyAndReset());
        return Map.of();
      case "copy":
        slots.put(slot, from.copy());
        return Map.of();
      case "reset":
        to.reset();
        return Map.of();
      case "add":
        List<Object> terms = new ArrayList<>();
        for (JsonNode x : request.get("elements")) {
          terms.add(term(request.get("term").asText(), x));
        }
        return timed(() -> terms.forEach(to::add));
      case "merge":
        return timed(() -> to.merge(from));
      case "ship":
        return ship(slot, from);
      case "value":
        return Collections.singletonMap("value", Values.plain(from.value()));
      case "is_zero":
        return Map.of("value", from.isZero());
      default:
        throw new Refusal("there is no operation " + request.get("op"));
    }
  }

  private static Map<String, Object> timed(Runnable work) {
    long started = System.nanoTime();
    work.run();
    return Map.of("seconds", (System.nanoTime() - started) / 1e9);
  }

  @SuppressWarnings("unchecked")
  private Map<String, Object> ship(int slot, AccumulatorV2<Object, ?> state) throws Exception {
    // On the driver's side, Spark would write a zero in place of the state.
    for (Field field : AccumulatorV2.class.getDeclaredFields()) {
      if (field.getName().endsWith("atDriverSide")) {
        field.setAccessible(true);
        field.setBoolean(state, false);
      }
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(state);
    }
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
      slots.put(slot, (AccumulatorV2<Object, Object>) in.readObject());
    }
    return Map.of("bytes", bytes.size());
  }

  /** The exception, with the innermost line that is not a library's. */
  private static Map<String, Object> describe(Throwable error) {
    if (error instanceof InvocationTargetException || error instanceof ExceptionInInitializerError) {
      return describe(error.getCause());
    }
    if (error instanceof Refusal) {
      return Map.of("error", error.getMessage());
    }
    String summary = error.toString().lines().findFirst().orElse("");
    for (StackTraceElement frame : error.getStackTrace()) {
      if (!frame.getClassName().matches("(java|jdk|sun|scala|com\\.fasterxml|castally\\.laws)\\..*")) {
        return Map.of("error", summary + " (" + frame + ")");
      }
    }
    return Map.of("error", summary);
  }

  private static void reply(Map<String, Object> reply) throws IOException {
    String line = "\ncastally:" + JSON.writeValueAsString(reply) + "\n";
    REPLIES.write(line.getBytes(StandardCharsets.UTF_8));
  }

  public static void main(String[] args) throws IOException {
    BufferedReader requests =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    // The class gets no input, and whatever it prints goes to standard error.
    System.setIn(InputStream.nullInputStream());
    System.setOut(System.err);
    // A class that hangs must not outlive a checker that was killed.
    ProcessHandle.current().parent()
        .ifPresent(parent -> parent.onExit().thenRun(() -> Runtime.getRuntime().halt(1)));

    reply(Map.of("protocol", 1));
    Adapter adapter;
    try {
      adapter = new Adapter(JSON.readTree(requests.readLine()));
      // The first one starts Spark's logging, which on a busy machine would look like a hang.
      adapter.ship(-2, new org.apache.spark.util.CollectionAccumulator<>());
    } catch (ClassNotFoundException missing) {
      reply(Map.of("error", "no jar holds it. Give its full name, with $ before a nested class"));
      return;
    } catch (Throwable error) {
      reply(describe(error));
      return;
    }
    reply(Map.of("elements", adapter.elementTypes(), "terms", adapter.terms()));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      try {
        reply(adapter.perform(JSON.readTree(line)));
      } catch (Throwable error) {
        reply(describe(error));
      }
    }
  }

  /** A mistake on the command line, which needs no stack trace. */
  private static final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    Refusal(String message) {
      super(message);
    }
  }
}
