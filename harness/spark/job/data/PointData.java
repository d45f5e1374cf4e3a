package castally;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.SparkFiles;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/**
 * A point and its data, as one JVM holds them. The files reach executors through Spark before
 * anything is timed, so no file system need be shared, and tasks carry only a {@link Handle}.
 */
final class PointData {
  private static final Map<Long, PointData> HELD = new ConcurrentHashMap<>();
  private static final int CHUNK = 1 << 24;

  final Point point;
  final Input input;
  /** The key of each row, if the job shuffles or ranks. */
  final String[] keys;

  private final Path folder;
  private final Map<List<Integer>, List<Point.Fault>> faults;
  private final Map<String, List<Object[]>> rows = new ConcurrentHashMap<>();
  private final Map<String, Contents> residents = new ConcurrentHashMap<>();

  PointData(Path folder) throws IOException {
    this.folder = folder;
    point = Json.MAPPER.readValue(folder.resolve("point.json").toFile(), Point.class);
    try (InputStream stream = open("input")) {
      input = new Input(stream);
    }
    keys = texts(point.key);
    faults = point.faults.stream().collect(Collectors.groupingBy(fault -> fault.moment));
  }

  private String[] texts(String column) {
    return input.columns.containsKey(column) ? input.columns.get(column).texts : null;
  }

  /** The key of each row for lookups in a table, if that has keys. */
  String[] keys(int table) {
    return texts(point.tables.get(table).key);
  }

  /** A table from this host's disk, which is read once. */
  Contents resident(String file) {
    return residents.computeIfAbsent(file, this::read);
  }

  List<Point.Fault> faultsAt(Integer... moment) {
    return faults.getOrDefault(List.of(moment), List.of());
  }

  /** Reads a table from this host's disk. */
  Contents read(String file) {
    try (InputStream stream = open(file)) {
      return Contents.read(stream);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** One share of the rows of a table, as a join reads them. They are parsed once. */
  List<Object[]> rows(String file, int share, int shares) {
    List<Object[]> all = rows.computeIfAbsent(file, name -> read(name).rows());
    long size = all.size();
    return all.subList((int) (size * share / shares), (int) (size * (share + 1) / shares));
  }

  private InputStream open(String file) throws IOException {
    return new BufferedInputStream(Files.newInputStream(folder.resolve(file)), 1 << 16);
  }

  /** Sends the files that executors need. Tables that are broadcast stay with the driver. */
  Handle ship(JavaSparkContext spark) throws IOException {
    List<String> names = new ArrayList<>(List.of("point.json", "input"));
    if (!point.lookup.equals("broadcast")) {
      point.tables.forEach(table -> table.versions.forEach(version -> names.add(version.file)));
    }
    Map<String, List<byte[]>> files = new HashMap<>();
    for (String name : names) {
      List<byte[]> chunks = new ArrayList<>();
      try (InputStream stream = open(name)) {
        for (byte[] chunk; (chunk = stream.readNBytes(CHUNK)).length > 0; ) {
          chunks.add(chunk);
        }
      }
      files.put(name, chunks);
    }
    var handle = new Handle(spark.broadcast(files));
    HELD.put(handle.files.id(), this);
    return handle;
  }

  static final class Handle implements Serializable {
    private static final long serialVersionUID = 1;
    final Broadcast<Map<String, List<byte[]>>> files;

    private Handle(Broadcast<Map<String, List<byte[]>>> files) {
      this.files = files;
    }

    PointData get() {
      return HELD.computeIfAbsent(files.id(), id -> unpack());
    }

    /** Frees this JVM's copy. */
    boolean drop() {
      PointData data = HELD.remove(files.id());
      return data != null && FileUtil.fullyDelete(data.folder.toFile());
    }

    private PointData unpack() {
      try {
        Path folder = Files.createTempDirectory(Path.of(SparkFiles.getRootDirectory()), "castally");
        for (Map.Entry<String, List<byte[]>> file : files.value().entrySet()) {
          Path path = Files.createFile(folder.resolve(file.getKey()));
          for (byte[] chunk : file.getValue()) {
            Files.write(path, chunk, StandardOpenOption.APPEND);
          }
        }
        var data = new PointData(folder);
        if (!data.point.lookup.equals("broadcast") && !data.point.lookup.equals("reread")) {
          data.point.tables.forEach(t -> t.versions.forEach(v -> data.rows(v.file, 0, 1)));
        }
        return data;
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }
  }
}
