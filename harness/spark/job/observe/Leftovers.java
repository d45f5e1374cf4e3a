package castally;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BroadcastBlockId;
import org.apache.spark.storage.StorageStatus;

/** What Spark's block managers still hold after a sample has released what it meant to. */
final class Leftovers {
  private Leftovers() {}

  static Object find(Cluster cluster, List<Pieces> made) {
    Set<Long> held = new HashSet<>();
    List<Object> resources = new ArrayList<>();
    for (StorageStatus status : Cluster.blocks().getStorageStatus()) {
      long cached = 0;
      for (BlockId block : Cluster.list(status.blocks().keys())) {
        if (block instanceof BroadcastBlockId) {
          held.add(((BroadcastBlockId) block).broadcastId());
        }
        cached += block.isRDD() ? 1 : 0;
      }
      if (cached > 0) {
        String holder = "executor " + cluster.number(status.blockManagerId().executorId());
        resources.add(Map.of("holder", holder, "what", "cached partitions", "count", cached));
      }
    }
    // The shards of a version are reported as one.
    Map<List<Object>, Map<String, Object>> live = new LinkedHashMap<>();
    for (Pieces pieces : made) {
      if (held.contains(pieces.broadcast.id())) {
        live.computeIfAbsent(List.of(pieces.table.name, pieces.version), key -> describe(pieces))
            .merge("bytes", pieces.bytes, (a, b) -> (Long) a + (Long) b);
      }
    }
    return Map.of("broadcasts", live.values(), "resources", resources);
  }

  private static Map<String, Object> describe(Pieces pieces) {
    return Json.object(
        "table", pieces.table.name,
        "version", pieces.version,
        "digest", pieces.table.version(pieces.version).digest);
  }
}
