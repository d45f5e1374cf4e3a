package castally;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A point that is open: its data on every JVM, and the values that the driver will broadcast. */
final class OpenPoint {
  final PointData data;
  final PointData.Handle handle;

  private final Cluster cluster;
  private final Map<String, List<Contents>> shardsByFile = new HashMap<>();

  OpenPoint(Cluster cluster, Path folder) throws IOException, InterruptedException {
    this.cluster = cluster;
    data = new PointData(folder);
    handle = data.ship(cluster.spark);
    if (data.point.lookup.equals("broadcast")) {
      for (Point.Table table : data.point.tables) {
        for (Point.Version version : table.versions) {
          Contents whole = data.read(version.file);
          shardsByFile.put(
              version.file, table.shards == 1 ? List.of(whole) : whole.shards(table.shards));
        }
      }
    }
    prepare();
    handle.files.unpersist(true);
    // Gives back the heap that earlier points grew, so that peak memory is this point's own.
    cluster.everywhere(Usage::collectGarbage);
    Usage.collectGarbage();
  }

  /** Waits for a full cluster, and stocks any executor that replaced a lost one. */
  void prepare() throws InterruptedException {
    // For good, so that no sample depends on the failures of an earlier one.
    Exclusions.lift(cluster.spark.sc());
    cluster.awaitExecutors();
    PointData.Handle shipped = handle;
    cluster.everywhere(() -> shipped.get().input.rows);
  }

  List<Contents> shards(Point.Version version) {
    return shardsByFile.get(version.file);
  }

  void close() {
    cluster.everywhere(handle::drop);
    handle.drop();
    handle.files.destroy(true);
  }
}
