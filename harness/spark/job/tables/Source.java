package castally;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import org.apache.spark.broadcast.Broadcast;

/** Where a lookup step finds one version of a table. */
final class Source implements Serializable {
  private static final long serialVersionUID = 1;

  final int table;
  final int version;
  final String file;
  /** Empty if the table is captured, or read from its file. */
  final ArrayList<Broadcast<Contents>> broadcasts = new ArrayList<>();
  /** The shards themselves, if they travel in the task's closure. */
  final ArrayList<Contents> captured = new ArrayList<>();

  /** What this task has fetched so far. */
  private transient Contents[] shards;

  Source(Point point, int table, int version) {
    this.table = table;
    this.version = version;
    file = point.tables.get(table).version(version).file;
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
    String[] keys = data.keys(table);
    Contents whole = count == 1 ? shard(0, data) : null;
    for (int i = 0; i < batch.size; i++) {
      int row = batch.row(i);
      if (!data.input.isMalformed(row)) {
        Contents shard = count == 1 ? whole : shard(Keys.partition(keys[row], count), data);
        hits[i] = shard.hits(row, keys);
      }
    }
    return batch.withHits(hits);
  }

  /** What the table holds for a row's key, or null. */
  String value(int row, PointData data) {
    if (data.input.isMalformed(row)) {
      return null;
    }
    String key = data.keys(table)[row];
    if (broadcasts.isEmpty() && captured.isEmpty()) {
      return data.resident(file).value(key);
    }
    return shard(count() == 1 ? 0 : Keys.partition(key, count()), data).value(key);
  }

  /** The digest of each shard, by its number, that this executor holds. It fetches none. */
  HashMap<Integer, Long> digests() {
    var digests = new HashMap<Integer, Long>();
    for (int index = 0; index < broadcasts.size() + captured.size(); index++) {
      if (broadcasts.isEmpty() || Pieces.isHeld(broadcasts.get(index))) {
        digests.put(index, shard(index, null).digest());
      }
    }
    return digests;
  }

  private int count() {
    return Math.max(1, broadcasts.size() + captured.size());
  }
}
