package castally.laws;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.module.scala.DefaultScalaModule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Converts the user's own elements and arguments to declared types. */
final class FromJson {
  private static final ObjectMapper INTS = new ObjectMapper().registerModule(new DefaultScalaModule());
  private static final ObjectMapper LONGS = INTS.copy().enable(DeserializationFeature.USE_LONG_FOR_INTS);

  private FromJson() {}

  static Object withInts(JsonNode json, JavaType type) throws IOException {
    return convert(INTS, json, type);
  }

  static Object withLongs(JsonNode json, JavaType type) throws IOException {
    return convert(LONGS, json, type);
  }

  private static Object convert(ObjectMapper mapper, JsonNode json, JavaType type) throws IOException {
    if (!type.getRawClass().getName().equals("org.apache.spark.sql.Row") || !json.isContainerNode()) {
      return mapper.treeToValue(json, type);
    }
    List<String> names = new ArrayList<>();
    json.fieldNames().forEachRemaining(names::add);
    List<Object> values = new ArrayList<>();
    for (JsonNode column : json) {
      values.add(mapper.treeToValue(column, Object.class));
    }
    return new NamedRow(values.toArray(), names);
  }
}
