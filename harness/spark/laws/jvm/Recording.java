package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.util.AccumulatorV2;

/** An accumulator that the probe saved, with what its application added. An element is an index. */
public final class Recording implements Subject {
  private final byte[] accumulator;
  private final List<byte[]> terms = new ArrayList<>();

  private Recording(Path folder) throws IOException {
    accumulator = Files.readAllBytes(folder.resolve("accumulator.ser"));
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.sorted().toArray(Path[]::new)) {
        if (file.getFileName().toString().matches("term-.*\\.ser")) {
          terms.add(Files.readAllBytes(file));
        }
      }
    }
  }

  public static void main(String[] args) throws IOException {
    new Adapter(load -> new Recording(Path.of(load.get("folder").asText())), find -> Set.of()).serve();
  }

  @Override
  public Map<String, Object> describe() throws Exception {
    List<Object> shown = new ArrayList<>();
    for (byte[] term : terms) {
      shown.add(Values.plain(OnSpark.deserialize(term)));
    }
    return Map.of("recorded", shown);
  }

  @Override
  public AccumulatorV2<Object, Object> create() throws Exception {
    return OnSpark.receive(accumulator);
  }

  @Override
  public Object argument(String term, JsonNode index) throws Exception {
    return OnSpark.deserialize(terms.get(index.asInt()));
  }
}
