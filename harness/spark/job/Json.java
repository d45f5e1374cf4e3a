package castally;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Values in the forms that serde gives the harness's types. */
final class Json {
  static final ObjectMapper MAPPER =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, Visibility.ANY)
          .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

  private Json() {}

  /** An object of these names and values, in turn. Values may be null. */
  static Map<String, Object> object(Object... fields) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < fields.length; i += 2) {
      object.put((String) fields[i], fields[i + 1]);
    }
    return object;
  }

  static Object ok(Object value) {
    return Collections.singletonMap("Ok", value);
  }

  static Object error(String reason) {
    return Map.of("Err", reason);
  }

  static Object duration(long nanos) {
    long length = Math.max(0, nanos);
    return Map.of("secs", length / 1_000_000_000, "nanos", length % 1_000_000_000);
  }

  /** The first line of an error, and of its root cause if that says more. */
  static String describe(Throwable error) {
    Throwable root = error;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String first = firstLine(error);
    return first.contains(firstLine(root)) ? first : first + ": " + firstLine(root);
  }

  private static String firstLine(Throwable error) {
    return error.toString().lines().findFirst().orElse("");
  }
}
