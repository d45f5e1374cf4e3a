package castally;

import java.io.Serializable;
import java.util.ArrayList;
import org.apache.spark.broadcast.Broadcast;

/** Where a lookup step finds one version of a table. */
final class Source implements Serializable {
  private static final long serialVersionUID = 1;

  final int version;
  final String file;
  /** Empty if the table is captured, or read from its file. */
  final ArrayList<Broadcast<Contents>> broadcasts = new ArrayList<>();
  /** The shards themselves, if they travel in the task's closure. */
  final ArrayList<Contents> captured = new ArrayList<>();

  /** What this task has fetched so far. */
  private transient Contents[] shards;

  Source(Point.Table table, int version) {
    this.version = version;
    file = table.version(version).file;
  }

  Contents shard(int index, PointData data) {
    if (shards == null) {
      shards = new Contents[count()];
    }
    if (shards[index] == null) {
      shards[index] =
          !broadcasts.isEmpty()
              ? broadcasts.get(index).value()
              : !captured.isEmpty() ? captured.get(index) : data.read(file);
    }
    return shards[index];
  }

  Batch lookUp(Batch batch, PointData data) {
    boolean[] hits = new boolean[batch.size];
    int count = count();
    Contents whole = count == 1 ? shard(0, data) : null;
    for (int i = 0; i < batch.size; i++) {
      int row = batch.row(i);
      if (!data.input.isMalformed(row)) {
        Contents table = count == 1 ? whole : shard(Keys.partition(data.keys[row], count), data);
        hits[i] = table.hits(row, data.keys);
      }
    }
    return batch.withHits(hits);
  }

  private int count() {
    return Math.max(1, broadcasts.size() + captured.size());
  }
}
