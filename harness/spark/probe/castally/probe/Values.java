package castally.probe;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.util.AccumulatorV2;

/** Digests and bounded snapshots of the user's values, whatever their classes. */
final class Values {
  private static final int MOST_SHOWN = 40;
  private static final int LONGEST_TEXT = 120;
  private static final int DEEPEST = 200;

  /** The fields that hold an object's state. One that is filled in on first use holds none. */
  private static final ClassValue<List<Field>> STATE =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          if (type.getSuperclass() == null || type.getClassLoader() == null) {
            return fields;
          }
          fields.addAll(get(type.getSuperclass()));
          for (Field field : type.getDeclaredFields()) {
            boolean isLazy =
                field.getName().startsWith("bitmap$")
                    || Arrays.stream(type.getDeclaredMethods())
                        .anyMatch(it -> it.getName().equals(field.getName() + "$lzycompute"));
            int unsent = Modifier.STATIC | Modifier.TRANSIENT;
            if ((field.getModifiers() & unsent) == 0 && !isLazy && field.trySetAccessible()) {
              fields.add(field);
            }
          }
          return fields;
        }
      };

  private final boolean orderMatters;
  private final Set<Object> path = Collections.newSetFromMap(new IdentityHashMap<>());
  private Double total;
  private long leaves;

  private Values(boolean orderMatters) {
    this.orderMatters = orderMatters;
  }

  static long digest(Object value) {
    return new Values(true).walk(value, true);
  }

  /** Null if the class cannot give its value, as some cannot while they are empty. */
  static Object of(AccumulatorV2<?, ?> accumulator) {
    try {
      return snapshot(accumulator.value());
    } catch (RuntimeException noValue) {
      return null;
    }
  }

  /** Spark merges in any order, so order is no part of this digest. */
  static Object snapshot(Object value) {
    var values = new Values(false);
    long digest = values.walk(value, true);
    Collection<?> items = items(value);
    return Events.object(
        "shown", values.leaves <= MOST_SHOWN ? shown(value, 0) : null,
        "items", items == null ? null : items.size(),
        "total", values.total == null || !Double.isFinite(values.total) ? null : values.total,
        "digest", digest >>> 12);
  }

  private static boolean isLeaf(Object value) {
    return value == null
        || value instanceof Number
        || value instanceof CharSequence
        || value instanceof Boolean
        || value instanceof Character
        || value instanceof Enum;
  }

  private static boolean isMap(Object value) {
    return value instanceof Map || value instanceof scala.collection.Map;
  }

  /** Null for what is no collection. A map's items are its entries. */
  private static Collection<?> items(Object value) {
    if (value instanceof Collection) {
      return (Collection<?>) value;
    } else if (value instanceof Map) {
      return ((Map<?, ?>) value).entrySet();
    } else if (value instanceof scala.collection.Iterable) {
      return Scala.list((scala.collection.Iterable<?>) value);
    } else if (value == null || !value.getClass().isArray()) {
      return null;
    }
    return new AbstractList<Object>() {
      @Override
      public Object get(int index) {
        return Array.get(value, index);
      }

      @Override
      public int size() {
        return Array.getLength(value);
      }
    };
  }

  private static Object[] entry(Object entry) {
    if (entry instanceof Map.Entry) {
      return new Object[] {((Map.Entry<?, ?>) entry).getKey(), ((Map.Entry<?, ?>) entry).getValue()};
    }
    return new Object[] {((scala.Tuple2<?, ?>) entry)._1(), ((scala.Tuple2<?, ?>) entry)._2()};
  }

  private long walk(Object value, boolean addsToTotal) {
    if (isLeaf(value)) {
      leaves++;
      if (!(value instanceof Number)) {
        return mix(String.valueOf(value).hashCode());
      }
      Number number = (Number) value;
      if (addsToTotal && !orderMatters) {
        total = (total == null ? 0 : total) + number.doubleValue();
      }
      return mix(number.longValue()) + Double.hashCode(number.doubleValue());
    }
    if (orderMatters && value instanceof byte[]) {
      return Arrays.hashCode((byte[]) value);
    }
    if (path.size() > DEEPEST || !path.add(value)) {
      return 0;
    }
    long digest = 0;
    Collection<?> items = items(value);
    if (items == null) {
      for (Field field : STATE.get(value.getClass())) {
        digest = mix(digest) + walk(read(field, value), addsToTotal);
      }
    } else if (isMap(value)) {
      for (Object item : items) {
        Object[] entry = entry(item);
        digest += mix(31 * walk(entry[0], false) + walk(entry[1], addsToTotal));
      }
    } else {
      boolean isOrdered =
          orderMatters && !(value instanceof Set || value instanceof scala.collection.Set);
      for (Object item : items) {
        digest = (isOrdered ? 31 * digest : digest) + mix(walk(item, addsToTotal));
      }
    }
    path.remove(value);
    return mix(digest);
  }

  private static Object read(Field field, Object object) {
    try {
      return field.get(object);
    } catch (IllegalAccessException unreadable) {
      return null;
    }
  }

  private static long mix(long bits) {
    long product = (bits + 1) * 0x9E3779B97F4A7C15L;
    return product ^ (product >>> 29);
  }

  private static Object shown(Object value, int depth) {
    Collection<?> items = depth < 4 ? items(value) : null;
    if (items == null) {
      boolean isJson =
          value instanceof Number && value.getClass().getName().startsWith("java.lang");
      return isJson || value == null ? value : text(value);
    }
    Map<String, Object> map = new TreeMap<>();
    List<Object> list = new ArrayList<>();
    for (Object item : items) {
      if (isMap(value)) {
        map.put(text(entry(item)[0]), shown(entry(item)[1], depth + 1));
      } else {
        list.add(shown(item, depth + 1));
      }
    }
    return isMap(value) ? map : list;
  }

  private static String text(Object value) {
    String text = String.valueOf(value);
    return text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "..." : text;
  }
}
