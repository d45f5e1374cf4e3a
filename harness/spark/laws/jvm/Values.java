package castally.laws;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Turns a Java or Scala value into lists, maps and scalars, the same for all equal values. */
final class Values {
  private Values() {}

  static Object plain(Object value) {
    if (value == null || value instanceof Boolean || value instanceof String) {
      return value;
    }
    if (value instanceof Number) {
      return number((Number) value);
    }
    if (value instanceof Optional) {
      return plain(((Optional<?>) value).orElse(null));
    }
    if (value instanceof AtomicReference) {
      return plain(((AtomicReference<?>) value).get());
    }
    if (value instanceof DoubleSummaryStatistics) {
      DoubleSummaryStatistics stats = (DoubleSummaryStatistics) value;
      return Map.of("count", stats.getCount(), "sum", stats.getSum(), "min", stats.getMin(), "max", stats.getMax());
    }
    if (value instanceof Map.Entry) {
      Map.Entry<?, ?> entry = (Map.Entry<?, ?>) value;
      return plain(new Object[] {entry.getKey(), entry.getValue()});
    }
    if (value instanceof Map) {
      Map<String, Object> map = new TreeMap<>();
      ((Map<?, ?>) value).forEach((key, item) -> map.put(String.valueOf(plain(key)), plain(item)));
      return map;
    }
    if (value instanceof scala.collection.Map) {
      Map<String, Object> map = new TreeMap<>();
      for (Object entry : items(((scala.collection.Map<?, ?>) value).iterator())) {
        map.put(String.valueOf(((List<?>) entry).get(0)), ((List<?>) entry).get(1));
      }
      return map;
    }
    List<Object> items = items(value);
    if (items == null) {
      return fields(value);
    }
    if (value instanceof Set || value instanceof scala.collection.Set
        || value instanceof PriorityQueue || value instanceof scala.collection.mutable.PriorityQueue) {
      items.sort(Comparator.comparing(String::valueOf));
    }
    return items;
  }

  private static Object number(Number number) {
    if (number instanceof BigInteger || number instanceof scala.math.BigInt) {
      BigInteger whole = new BigInteger(number.toString());
      return whole.bitLength() < 64 ? (Object) whole.longValue() : whole.toString();
    }
    boolean fractional = number instanceof Double || number instanceof Float
        || number instanceof BigDecimal || number.doubleValue() != (double) number.longValue();
    // Jackson writes NaN and the infinities as strings.
    return fractional ? (Object) number.doubleValue() : (Object) number.longValue();
  }

  /** The plain items of a collection, an array or a tuple, or else null. */
  private static List<Object> items(Object value) {
    if (value instanceof scala.collection.Iterator) {
      scala.collection.Iterator<?> each = (scala.collection.Iterator<?>) value;
      return drain(each::hasNext, each::next);
    }
    if (value instanceof scala.collection.Iterable) {
      return items(((scala.collection.Iterable<?>) value).iterator());
    }
    if (value instanceof scala.Product && value.getClass().getName().startsWith("scala.")) {
      return items(((scala.Product) value).productIterator());
    }
    Iterator<?> each;
    if (value instanceof Iterable) {
      each = ((Iterable<?>) value).iterator();
    } else if (value.getClass().isArray()) {
      each = IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)).iterator();
    } else {
      return null;
    }
    return drain(each::hasNext, each::next);
  }

  private static List<Object> drain(BooleanSupplier hasNext, Supplier<?> next) {
    List<Object> items = new ArrayList<>();
    while (hasNext.getAsBoolean()) {
      items.add(plain(next.get()));
    }
    return items;
  }

  /** An object's lasting fields. The JDK's hold spare capacity and caches, so their text is used. */
  private static Object fields(Object value) {
    if (value instanceof Enum || value instanceof scala.Enumeration.Value
        || value.getClass().getName().matches("java\\..*|.*\\.UTF8String")) {
      return value.toString();
    }
    Map<String, Object> fields = new TreeMap<>();
    for (Field field : lastingFields(value.getClass())) {
      try {
        field.setAccessible(true);
        fields.put(field.getName(), plain(field.get(value)));
      } catch (IllegalAccessException | java.lang.reflect.InaccessibleObjectException closed) {
        return value.toString();
      }
    }
    return fields.isEmpty() ? value.getClass().getName() : fields;
  }

  static List<Field> lastingFields(Class<?> type) {
    List<Field> fields = type.getSuperclass() == null ? new ArrayList<>() : lastingFields(type.getSuperclass());
    for (Field field : type.getDeclaredFields()) {
      if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
          && !field.isSynthetic() && !field.getName().contains("$outer")) {
        fields.add(field);
      }
    }
    return fields;
  }
}
