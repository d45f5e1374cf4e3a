package castally;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;

/** A table in the form that a Spark programmer would broadcast. */
abstract class Contents implements Serializable {
  private static final long serialVersionUID = 1;

  static Contents read(InputStream stream) throws IOException {
    var wire = new Wire(stream, "CCNT");
    switch (wire.word()) {
      case 0:
        return new Pairs(wire.texts(), wire.texts());
      case 1:
        return new Places(wire);
      case 2:
        return new Floats(wire);
      default:
        return new Bytes(wire);
    }
  }

  abstract long entries();

  /** Whether a well-formed row hits. Only tables with keys look at {@code keys}. */
  abstract boolean hits(int row, String[] keys);

  abstract long digest();

  /** What a map holds for a key, or null. */
  String value(String key) {
    throw new UnsupportedOperationException("only a map has values");
  }

  /** Each key, followed by its fields. */
  List<Object[]> rows() {
    throw new UnsupportedOperationException("this table has no keys");
  }

  /** The table cut by the partition of each key. */
  List<Contents> shards(int count) {
    throw new UnsupportedOperationException("only a map has shards");
  }

  static final class Pairs extends Contents {
    private static final long serialVersionUID = 1;
    private final HashMap<String, String> map;

    Pairs(String[] keys, String[] values) {
      map = new HashMap<>((int) (keys.length / 0.75) + 1);
      for (int i = 0; i < keys.length; i++) {
        map.put(keys[i], values[i]);
      }
    }

    @Override
    long entries() {
      return map.size();
    }

    @Override
    boolean hits(int row, String[] keys) {
      return map.containsKey(keys[row]);
    }

    @Override
    long digest() {
      return map.entrySet().stream().mapToLong(it -> Digest.of(it.getKey(), it.getValue())).sum();
    }

    @Override
    String value(String key) {
      return map.get(key);
    }

    @Override
    List<Object[]> rows() {
      List<Object[]> rows = new ArrayList<>(map.size());
      map.forEach((key, value) -> rows.add(new Object[] {key, value}));
      return rows;
    }

    @Override
    List<Contents> shards(int count) {
      Pairs[] shards = new Pairs[count];
      Arrays.setAll(shards, shard -> new Pairs(new String[0], new String[0]));
      for (Map.Entry<String, String> entry : map.entrySet()) {
        shards[Keys.partition(entry.getKey(), count)].map.put(entry.getKey(), entry.getValue());
      }
      return List.of(shards);
    }
  }

  static final class Place implements Serializable {
    private static final long serialVersionUID = 1;
    String key;
    String name;
    double latitude;
    double longitude;
  }

  static final class Places extends Contents {
    private static final long serialVersionUID = 1;
    private static final Comparator<Place> BY_KEY = (a, b) -> a.key.compareTo(b.key);
    private final Place[] places;

    Places(Wire wire) throws IOException {
      String[] keys = wire.texts();
      String[] names = wire.texts();
      double[] latitudes = wire.doubles(wire.length());
      double[] longitudes = wire.doubles(wire.length());
      places = new Place[keys.length];
      for (int i = 0; i < keys.length; i++) {
        places[i] = new Place();
        places[i].key = keys[i];
        places[i].name = names[i];
        places[i].latitude = latitudes[i];
        places[i].longitude = longitudes[i];
      }
      Arrays.sort(places, BY_KEY);
    }

    @Override
    long entries() {
      return places.length;
    }

    @Override
    boolean hits(int row, String[] keys) {
      var wanted = new Place();
      wanted.key = keys[row];
      return Arrays.binarySearch(places, wanted, BY_KEY) >= 0;
    }

    @Override
    long digest() {
      return Arrays.stream(places)
          .mapToLong(it -> Digest.of(it.key, it.name, it.latitude, it.longitude))
          .sum();
    }

    @Override
    List<Object[]> rows() {
      List<Object[]> rows = new ArrayList<>(places.length);
      for (Place place : places) {
        rows.add(new Object[] {place.key, place.name, place.latitude, place.longitude});
      }
      return rows;
    }
  }

  /** Numbers in several arrays of type {@code A}, as one array ends at 2 GiB. */
  private abstract static class Flat<A> extends Contents {
    private static final long serialVersionUID = 1;
    private static final int PART = 1 << 27;

    private final long length;
    private final ArrayList<A> parts = new ArrayList<>();

    Flat(Wire wire) throws IOException {
      length = wire.count();
      for (long left = length; left > 0; left -= PART) {
        parts.add(read(wire, (int) Math.min(PART, left)));
      }
    }

    abstract A read(Wire wire, int count) throws IOException;

    abstract boolean isHigh(A part, int index);

    abstract void update(CRC32 crc, A part);

    @Override
    long digest() {
      var crc = new CRC32();
      parts.forEach(part -> update(crc, part));
      return crc.getValue();
    }

    @Override
    long entries() {
      return parts.stream().mapToLong(Array::getLength).sum();
    }

    @Override
    boolean hits(int row, String[] keys) {
      int item = row < length ? row : row % Math.max(1, (int) length);
      return length > 0 && isHigh(parts.get(item / PART), item % PART);
    }
  }

  static final class Floats extends Flat<double[]> {
    private static final long serialVersionUID = 1;

    Floats(Wire wire) throws IOException {
      super(wire);
    }

    @Override
    double[] read(Wire wire, int count) throws IOException {
      return wire.doubles(count);
    }

    @Override
    boolean isHigh(double[] part, int index) {
      return part[index] >= 0.5;
    }

    @Override
    void update(CRC32 crc, double[] part) {
      Digest.update(crc, part);
    }
  }

  static final class Bytes extends Flat<byte[]> {
    private static final long serialVersionUID = 1;

    Bytes(Wire wire) throws IOException {
      super(wire);
    }

    @Override
    byte[] read(Wire wire, int count) throws IOException {
      return wire.bytes(count);
    }

    @Override
    boolean isHigh(byte[] part, int index) {
      return part[index] < 0;
    }

    @Override
    void update(CRC32 crc, byte[] part) {
      crc.update(part);
    }
  }
}
