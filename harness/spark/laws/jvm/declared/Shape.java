package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.LongNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** How to build one object of a declared type from a few scalars. */
final class Shape {
  /** Stands for a scalar in a pattern. */
  static final String HOLE = "?";
  private static final int MOST_COMBINATIONS = 256;

  interface Builder<T> {
    Object build(List<T> parts) throws Exception;
  }

  /** How it reads, as in "(?, ?)". */
  final String pattern;
  /** For each hole, "int", "float" or "string". */
  final List<String> scalars;
  private final Builder<JsonNode> builder;

  Shape(String pattern, List<String> scalars, Builder<JsonNode> builder) {
    this.pattern = pattern;
    this.scalars = scalars;
    this.builder = builder;
  }

  /** A shape for each way to choose one shape for every part. */
  static List<Shape> compose(
      String open, String separator, String close, List<List<Shape>> parts, Builder<Object> whole) {
    List<List<Shape>> choices = List.of(List.of());
    for (List<Shape> alternatives : parts) {
      choices = choices.stream()
          .flatMap(chosen -> alternatives.stream().map(next -> append(chosen, next)))
          .limit(MOST_COMBINATIONS)
          .collect(Collectors.toList());
    }
    List<Shape> shapes = new ArrayList<>();
    for (List<Shape> chosen : choices) {
      String pattern =
          chosen.stream().map(part -> part.pattern).collect(Collectors.joining(separator, open, close));
      List<String> scalars = new ArrayList<>();
      chosen.forEach(part -> scalars.addAll(part.scalars));
      shapes.add(new Shape(pattern, scalars, values -> {
        List<Object> built = new ArrayList<>();
        int used = 0;
        for (Shape part : chosen) {
          built.add(part.make(values.subList(used, used + part.scalars.size())));
          used += part.scalars.size();
        }
        return whole.build(built);
      }));
    }
    return shapes;
  }

  private static List<Shape> append(List<Shape> chosen, Shape next) {
    List<Shape> longer = new ArrayList<>(chosen);
    longer.add(next);
    return longer;
  }

  static JsonNode shift(JsonNode number, int by) {
    if (!number.isNumber()) {
      return number;
    }
    return number.isIntegralNumber()
        ? LongNode.valueOf(number.asLong() + by)
        : DoubleNode.valueOf(number.asDouble() + by);
  }

  boolean isScalar() {
    return pattern.startsWith(HOLE);
  }

  Object make(List<JsonNode> values) throws Exception {
    return builder.build(values);
  }

  String text(List<String> names) {
    String text = pattern;
    for (String name : names) {
      text = text.replaceFirst("\\" + HOLE, name);
    }
    return text;
  }
}
