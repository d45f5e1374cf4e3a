package castally;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The state of set, count-by-key and top-k, which differ only in how they are read. */
final class KeyCounts extends Tally.OfTexts {
  private static final long serialVersionUID = 1;

  private final String kind;
  private final int k;
  private transient HashMap<String, Count> counts = new HashMap<>();

  /** Changed in place, so that an add boxes nothing. */
  private static final class Count {
    long value;
  }

  KeyCounts(String kind, int k) {
    this.kind = kind;
    this.k = k;
  }

  @Override
  KeyCounts zero() {
    return new KeyCounts(kind, k);
  }

  @Override
  boolean isZero() {
    return counts.isEmpty();
  }

  @Override
  void add(String key) {
    add(key, 1);
  }

  private void add(String key, long times) {
    Count count = counts.get(key);
    if (count == null) {
      count = new Count();
      counts.put(key, count);
    }
    count.value += times;
  }

  @Override
  void merge(Tally.State other) {
    ((KeyCounts) other).counts.forEach((key, count) -> add(key, count.value));
  }

  @Override
  Object reading() {
    if (kind.equals("set")) {
      return Json.ok(counts.keySet().stream().sorted(Keys::compare).collect(Collectors.toList()));
    }
    if (kind.equals("count-by-key")) {
      Map<String, Long> values = new HashMap<>();
      counts.forEach((key, count) -> values.put(key, count.value));
      return Json.ok(values);
    }
    Comparator<Map.Entry<String, Count>> most = Comparator.comparingLong(e -> -e.getValue().value);
    return Json.ok(
        counts.entrySet().stream()
            .sorted(most.thenComparing(Map.Entry::getKey, Keys::compare))
            .limit(k)
            .map(entry -> List.<Object>of(entry.getKey(), entry.getValue().value))
            .collect(Collectors.toList()));
  }

  /** Accumulators always travel by Java serialization, which is slow for many small objects. */
  private void writeObject(ObjectOutputStream output) throws IOException {
    output.defaultWriteObject();
    output.writeInt(counts.size());
    for (Map.Entry<String, Count> entry : counts.entrySet()) {
      byte[] key = entry.getKey().getBytes(StandardCharsets.UTF_8);
      output.writeInt(key.length);
      output.write(key);
      output.writeLong(entry.getValue().value);
    }
  }

  private void readObject(ObjectInputStream input) throws IOException, ClassNotFoundException {
    input.defaultReadObject();
    int size = input.readInt();
    counts = new HashMap<>(Math.max(16, (int) (size / 0.75) + 1));
    for (int i = 0; i < size; i++) {
      byte[] key = new byte[input.readInt()];
      input.readFully(key);
      add(new String(key, StandardCharsets.UTF_8), input.readLong());
    }
  }
}
