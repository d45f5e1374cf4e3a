package castally.laws;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One way to make an argument for `add` from an element x, or from a key k and a value v. */
final class Term {
  interface Maker {
    Object make(JsonNode element) throws Exception;
  }

  final String text;
  final Maker maker;
  /** The type of x or k to generate. Empty if the term is only for the user's own elements. */
  private final List<String> elements;
  private final boolean pair;
  private final boolean guessed;

  private Term(String text, List<String> elements, boolean pair, boolean guessed, Maker maker) {
    this.text = text;
    this.elements = elements;
    this.pair = pair;
    this.guessed = guessed;
    this.maker = maker;
  }

  /** The likeliest first. */
  static List<Term> allFor(JavaType input) {
    List<Term> terms = new ArrayList<>();
    List<Shape> shapes = Shapes.of(input);
    shapes.stream().filter(Shape::isScalar).forEach(shape -> terms.add(of(shape)));
    if (terms.size() == 1) {
      return terms;
    }
    // Scala erases Long and Int to Object, so the whole numbers in JSON are tried as each.
    terms.add(0, new Term("x", List.of(), false, false, x -> FromJson.withLongs(x, input)));
    terms.add(1, new Term("x, with Ints", List.of(), false, false, x -> FromJson.withInts(x, input)));
    shapes.stream().filter(shape -> !shape.isScalar()).forEach(shape -> terms.add(of(shape)));
    return terms;
  }

  /** Text is the key and numbers are values. If all are alike, the first is the key. */
  static Term of(Shape shape) {
    List<String> types = shape.scalars;
    if (types.size() == 1) {
      String text = shape.text(List.of("x"));
      return new Term(text, types, false, !shape.isScalar(), x -> shape.make(List.of(x)));
    }
    boolean mixed = types.contains("string") && types.stream().distinct().count() > 1;
    // For each scalar, -1 for the key, or else what is added to the value.
    List<Integer> offsets = new ArrayList<>();
    List<String> names = new ArrayList<>();
    int values = 0;
    for (String type : types) {
      boolean key = mixed ? type.equals("string") : offsets.isEmpty();
      names.add(key ? "k" : values == 0 ? "v" : "v + " + values);
      offsets.add(key ? -1 : values++);
    }
    String keyType = types.contains("string") ? "string" : "int";
    return new Term(shape.text(names), List.of(keyType), true, true, pair -> {
      List<JsonNode> scalars = new ArrayList<>();
      offsets.forEach(by -> scalars.add(by < 0 ? pair.get(0) : Shape.shift(pair.get(1), by)));
      return shape.make(scalars);
    });
  }

  Map<String, Object> describe() {
    return Map.of("text", text, "elements", elements, "pair", pair, "guessed", guessed, "seen", true);
  }
}
