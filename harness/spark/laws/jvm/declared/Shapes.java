package castally.laws;

import static castally.laws.Adapter.JSON;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import scala.Option;
import scala.Tuple2;

/** The shapes that a declared type may have. There are several where Scala erased a primitive. */
final class Shapes {
  private static final int DEEPEST = 4;
  private static final List<Class<?>> ERASED =
      List.of(Long.class, Integer.class, Double.class, String.class, Boolean.class);
  /** A vector often has to be as long as the state. */
  private static final int[] VECTOR_LENGTHS = {Construction.FIRST_NUMBER, 4, 3, 2, 1};

  private Shapes() {}

  static List<Shape> of(JavaType type) {
    return of(type, 0);
  }

  private static List<Shape> of(JavaType type, int depth) {
    Class<?> raw = type.getRawClass();
    Shape scalar = scalar(raw, Shape.HOLE);
    if (scalar != null) {
      return List.of(scalar);
    }
    List<Shape> erased = ERASED.stream()
        .filter(raw::isAssignableFrom)
        .map(each -> scalar(each, Shape.HOLE + ": " + each.getSimpleName().replace("Integer", "Int")))
        .collect(Collectors.toList());
    if (!erased.isEmpty() || depth == DEEPEST) {
      return erased;
    }
    if (raw.getName().equals("org.apache.spark.sql.Row")) {
      return rows();
    }
    if (raw == Option.class || raw == Optional.class) {
      return Shape.compose("Some(", "", ")", parameters(type, depth, 1),
          one -> raw == Option.class ? Option.apply(one.get(0)) : Optional.of(one.get(0)));
    }
    if (Containers.isMap(raw)) {
      return Shape.compose("{", ": ", "}", parameters(type, depth, 2),
          entry -> Containers.of(raw, List.of(new Tuple2<>(entry.get(0), entry.get(1)))));
    }
    if (Containers.isContainer(raw)) {
      JavaType item = type.hasContentType() ? type.getContentType() : type.containedTypeOrUnknown(0);
      return collections(raw, of(item, depth + 1));
    }
    if (raw.getName().matches("org\\.apache\\.spark\\.ml(lib)?\\.linalg\\.Vector")) {
      return of(classNamed(raw.getPackageName() + ".DenseVector"), depth);
    }
    return Modifier.isAbstract(raw.getModifiers()) ? List.of() : objects(type, depth);
  }

  private static JavaType classNamed(String name) {
    return JSON.getTypeFactory().constructFromCanonical(name);
  }

  private static Shape scalar(Class<?> raw, String pattern) {
    switch (raw.getName()) {
      case "java.lang.String":
        return new Shape(pattern, List.of("string"), x -> x.get(0).asText());
      case "long": case "java.lang.Long": case "int": case "java.lang.Integer":
      case "short": case "java.lang.Short": case "java.math.BigInteger":
        return new Shape(pattern, List.of("int"), x -> JSON.treeToValue(x.get(0), raw));
      case "double": case "java.lang.Double": case "float": case "java.lang.Float":
      case "java.math.BigDecimal":
        return new Shape(pattern, List.of("float"), x -> JSON.treeToValue(x.get(0), raw));
      case "scala.math.BigDecimal":
        return new Shape(pattern, List.of("float"),
            x -> scala.math.BigDecimal.exact(new BigDecimal(x.get(0).asText())));
      case "scala.math.BigInt":
        return numbered(pattern, n -> new scala.math.BigInt(BigInteger.valueOf(n)));
      case "boolean": case "java.lang.Boolean":
        return numbered(pattern + " is odd", n -> n % 2 != 0);
      case "byte": case "java.lang.Byte":
        return numbered(pattern, n -> (byte) n);
      case "char": case "java.lang.Character":
        return numbered(pattern + " as a letter", n -> (char) ('a' + Math.floorMod(n, 26)));
      case "java.util.Date": case "java.sql.Timestamp":
        return numbered(pattern + " ms after 1970", Timestamp::new);
      case "java.time.Instant":
        return numbered(pattern + " ms after 1970", Instant::ofEpochMilli);
      case "java.time.LocalDate":
        return numbered(pattern + " days after 1970", LocalDate::ofEpochDay);
      case "java.sql.Date":
        return numbered(pattern + " days after 1970", n -> java.sql.Date.valueOf(LocalDate.ofEpochDay(n)));
      default:
        Object[] constants = raw.getEnumConstants();
        return constants == null ? null : numbered(
            pattern + " as " + raw.getSimpleName(), n -> constants[Math.floorMod(n, constants.length)]);
    }
  }

  /** The user's own elements are not numbered, so Jackson reads them. */
  private static Shape numbered(String pattern, LongFunction<Object> from) {
    return new Shape(pattern, List.of("int"), x -> x.get(0).isNumber()
        ? from.apply(x.get(0).asLong())
        : JSON.treeToValue(x.get(0), from.apply(0).getClass()));
  }

  private static List<List<Shape>> parameters(JavaType type, int depth, int count) {
    List<List<Shape>> parameters = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      parameters.add(of(type.containedTypeOrUnknown(index), depth + 1));
    }
    return parameters;
  }

  private static List<Shape> collections(Class<?> raw, List<Shape> items) {
    List<Shape> shapes = new ArrayList<>();
    for (Shape item : items) {
      boolean vector = item.isScalar() && !item.scalars.contains("string") && !raw.getName().contains("Set");
      for (int length : vector ? VECTOR_LENGTHS : new int[] {1}) {
        String rest = length == 1 ? "" : " and the next " + (length - 1);
        shapes.add(new Shape("[" + item.pattern + rest + "]", item.scalars, values -> {
          List<Object> built = new ArrayList<>(List.of(item.make(values)));
          for (int index = 1; index < length; index++) {
            JsonNode next = Shape.shift(values.get(0), index);
            built.add(item.make(List.of(next)));
          }
          return Containers.of(raw, built);
        }));
      }
    }
    return shapes;
  }

  private static List<Shape> rows() {
    List<Shape> column = of(JSON.constructType(Object.class)).subList(0, 4);
    List<Shape> shapes = new ArrayList<>();
    for (int width : new int[] {2, 3}) {
      List<String> names = new ArrayList<>();
      shapes.addAll(Shape.compose("Row(", ", ", ")", Collections.nCopies(width, column),
          values -> new NamedRow(values.toArray(), names)));
    }
    return shapes;
  }

  /** A tuple, a case class or a record by its constructor, or a bean by its fields. */
  private static List<Shape> objects(JavaType type, int depth) {
    Class<?> raw = type.getRawClass();
    String open = (raw.getName().startsWith("scala.Tuple") ? "" : raw.getSimpleName()) + "(";
    List<Constructor<?>> constructors = new ArrayList<>(List.of(raw.getDeclaredConstructors()));
    constructors.removeIf(each -> List.of(each.getParameterTypes()).contains(raw) || !each.trySetAccessible());
    constructors.sort(Comparator.comparing((Constructor<?> each) -> -each.getParameterCount())
        .thenComparing(Constructor::toString));
    for (Constructor<?> constructor : constructors) {
      List<Shape> shapes;
      if (constructor.getParameterCount() > 0) {
        shapes = Shape.compose(open, ", ", ")", members(type, constructor.getGenericParameterTypes(), depth),
            values -> constructor.newInstance(values.toArray()));
      } else {
        List<Field> fields = Values.lastingFields(raw);
        fields.removeIf(field -> !field.trySetAccessible());
        Type[] types = fields.stream().map(Field::getGenericType).toArray(Type[]::new);
        shapes = Shape.compose(open, ", ", ")", members(type, types, depth), values -> {
          Object bean = constructor.newInstance();
          for (int index = 0; index < types.length; index++) {
            fields.get(index).set(bean, values.get(index));
          }
          return bean;
        });
      }
      shapes.removeIf(shape -> shape.scalars.isEmpty());
      if (!shapes.isEmpty()) {
        return shapes;
      }
    }
    return List.of();
  }

  /** A member that cannot be built is null, as a class seldom reads every field of a record. */
  private static List<List<Shape>> members(JavaType owner, Type[] types, int depth) {
    return Stream.of(types)
        .map(each -> of(JSON.getTypeFactory().resolveMemberType(each, owner.getBindings()), depth + 1))
        .map(shapes -> shapes.isEmpty() ? List.of(new Shape("null", List.of(), none -> null)) : shapes)
        .collect(Collectors.toList());
  }
}
