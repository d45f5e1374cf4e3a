package castally;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The state of set, count-by-key, sum-by-key and top-k: a number for each key. Like Spark's own
 * OpenHashMap it probes flat arrays, since a HashMap's nodes would cost more cache misses.
 */
final class KeyCounts extends StateAccumulator.OfTexts {
  private static final long serialVersionUID = 1;
  private static final int LEAST_SLOTS = 16;

  private final String kind;
  private final int k;
  private final int scale;
  private transient int size;
  /** A power of two of slots, at most half of them used. */
  private transient String[] keys;
  private transient int[] hashes;
  private transient long[] counts;

  KeyCounts(String kind, int k, int scale) {
    this.kind = kind;
    this.k = k;
    this.scale = scale;
    clear(0);
  }

  private void clear(int room) {
    int slots = Math.max(LEAST_SLOTS, 4 * Integer.highestOneBit(room));
    size = 0;
    keys = new String[slots];
    hashes = new int[slots];
    counts = new long[slots];
  }

  @Override
  KeyCounts zero() {
    return new KeyCounts(kind, k, scale);
  }

  @Override
  boolean isZero() {
    return size == 0;
  }

  @Override
  void add(String key) {
    add(key, key.hashCode(), 1);
  }

  void add(String key, long units) {
    add(key, key.hashCode(), units);
  }

  private void add(String key, int hash, long times) {
    int mask = keys.length - 1;
    int mixed = hash * 0x9e3779b9;
    int slot = (mixed ^ mixed >>> 16) & mask;
    while (keys[slot] != key
        && keys[slot] != null
        && !(hashes[slot] == hash && keys[slot].equals(key))) {
      slot = slot + 1 & mask;
    }
    counts[slot] += times;
    if (keys[slot] == null) {
      keys[slot] = key;
      hashes[slot] = hash;
      if (++size > keys.length / 2) {
        resize(size);
      }
    }
  }

  private void resize(int room) {
    String[] oldKeys = keys;
    int[] oldHashes = hashes;
    long[] oldCounts = counts;
    clear(room);
    addAll(oldKeys, oldHashes, oldCounts);
  }

  private void addAll(String[] keys, int[] hashes, long[] counts) {
    for (int slot = 0; slot < keys.length; slot++) {
      if (keys[slot] != null) {
        add(keys[slot], hashes[slot], counts[slot]);
      }
    }
  }

  @Override
  void merge(StateAccumulator.State other) {
    var theirs = (KeyCounts) other;
    // Keys that come in the order of a larger table would crowd a smaller one.
    if (keys.length < theirs.keys.length) {
      resize(size + theirs.size);
    }
    addAll(theirs.keys, theirs.hashes, theirs.counts);
  }

  private Stream<Integer> slots() {
    return IntStream.range(0, keys.length).filter(slot -> keys[slot] != null).boxed();
  }

  @Override
  Object reading() {
    Comparator<Integer> byKey = Comparator.comparing(slot -> keys[slot], Keys::compare);
    if (kind.equals("set")) {
      return Json.ok(slots().sorted(byKey).map(slot -> keys[slot]).collect(Collectors.toList()));
    }
    if (!kind.equals("top-k")) {
      return Json.ok(
          slots()
              .collect(
                  Collectors.toMap(slot -> keys[slot], slot -> Kinds.total(counts[slot], scale))));
    }
    return Json.ok(
        slots()
            .sorted(Comparator.<Integer>comparingLong(slot -> -counts[slot]).thenComparing(byKey))
            .limit(k)
            .map(slot -> List.<Object>of(keys[slot], counts[slot]))
            .collect(Collectors.toList()));
  }

  /** Accumulators always travel by Java serialization, which is slow for many small objects. */
  private void writeObject(ObjectOutputStream output) throws IOException {
    output.defaultWriteObject();
    output.writeInt(size);
    for (int slot = 0; slot < keys.length; slot++) {
      if (keys[slot] != null) {
        byte[] key = keys[slot].getBytes(StandardCharsets.UTF_8);
        output.writeInt(key.length);
        output.write(key);
        output.writeLong(counts[slot]);
      }
    }
  }

  private void readObject(ObjectInputStream input) throws IOException, ClassNotFoundException {
    input.defaultReadObject();
    int count = input.readInt();
    clear(count);
    for (int i = 0; i < count; i++) {
      byte[] bytes = new byte[input.readInt()];
      input.readFully(bytes);
      String key = new String(bytes, StandardCharsets.UTF_8);
      add(key, key.hashCode(), input.readLong());
    }
  }
}
