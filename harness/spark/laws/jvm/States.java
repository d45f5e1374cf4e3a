package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.LongAccumulator;

/** Carries out operations on the numbered states of one accumulator. */
final class States {
  private final Subject subject;
  private final Map<Integer, AccumulatorV2<Object, Object>> slots = new HashMap<>();

  States(Subject subject) throws Exception {
    this.subject = subject;
    // The first ones start Spark's logging, which on a busy machine would look like a hang.
    OnSpark.receive(OnSpark.inTask(0, 0, () -> OnSpark.send(new LongAccumulator())));
    subject.create();
  }

  Map<String, Object> perform(JsonNode request) throws Exception {
    int slot = request.path("to").asInt(-1);
    AccumulatorV2<Object, Object> to = slots.get(slot);
    AccumulatorV2<Object, Object> from = slots.get(request.path("from").asInt(-1));
    switch (request.get("op").asText()) {
      case "new":
        return put(slot, OnSpark.register(subject.create()));
      case "zero":
        return derive(slot, from.copyAndReset(), from);
      case "copy":
        return derive(slot, from.copy(), from);
      case "reset":
        to.reset();
        return Map.of();
      case "add":
        return add(to, request);
      case "merge":
        OnSpark.place(to, true);
        long started = System.nanoTime();
        to.merge(from);
        return since(started);
      case "ship":
        byte[] bytes = OnSpark.send(from);
        slots.put(slot, OnSpark.receive(bytes));
        return Map.of("bytes", bytes.length);
      case "value":
        return Collections.singletonMap("value", Values.plain(subject.read(from)));
      case "is_zero":
        return Map.of("value", from.isZero());
      case "heartbeat":
        Heartbeat heartbeat = new Heartbeat(subject, from, request.get("pause").asInt());
        return Collections.singletonMap("value", heartbeat.during(arguments(request)));
      default:
        throw new Refusal("there is no operation " + request.get("op"));
    }
  }

  private Map<String, Object> put(int slot, AccumulatorV2<Object, Object> state) throws Exception {
    OnSpark.place(state, true);
    slots.put(slot, state);
    return Map.of();
  }

  /** Spark passes the driver's id and name on to each task's copy. */
  private Map<String, Object> derive(
      int slot, AccumulatorV2<Object, Object> copy, AccumulatorV2<Object, Object> original)
      throws Exception {
    copy.metadata_$eq(original.metadata());
    return put(slot, copy);
  }

  private List<Object> arguments(JsonNode request) throws Exception {
    List<Object> arguments = new ArrayList<>();
    for (JsonNode element : request.get("elements")) {
      arguments.add(subject.argument(request.get("term").asText(), element));
    }
    return arguments;
  }

  private Map<String, Object> add(AccumulatorV2<Object, Object> to, JsonNode request)
      throws Exception {
    List<Object> arguments = arguments(request);
    OnSpark.place(to, false);
    return OnSpark.inTask(request.get("partition").asInt(), request.get("attempt").asInt(), () -> {
      long started = System.nanoTime();
      for (Object argument : arguments) {
        subject.add(to, argument);
      }
      return since(started);
    });
  }

  private static Map<String, Object> since(long started) {
    return Map.of("seconds", (System.nanoTime() - started) / 1e9);
  }
}
