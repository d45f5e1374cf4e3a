package castally.laws;

import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import scala.Tuple2;
import scala.collection.mutable.Builder;

/** Builds arrays, and Java's and Scala's collections. A map's items are Tuple2s. */
final class Containers {
  private static final List<Class<?>> USUAL = List.of(ArrayList.class, HashSet.class, TreeSet.class,
      ArrayDeque.class, HashMap.class, TreeMap.class, ConcurrentHashMap.class);

  private Containers() {}

  static boolean isMap(Class<?> raw) {
    return Map.class.isAssignableFrom(raw) || scala.collection.Map.class.isAssignableFrom(raw);
  }

  static boolean isContainer(Class<?> raw) {
    return raw.isArray() || isMap(raw) || raw == Iterable.class
        || Collection.class.isAssignableFrom(raw) || raw.getName().startsWith("scala.collection.");
  }

  @SuppressWarnings("unchecked")
  static Object of(Class<?> raw, List<Object> items) throws ReflectiveOperationException {
    if (raw.isArray()) {
      Object array = Array.newInstance(raw.getComponentType(), items.size());
      for (int index = 0; index < items.size(); index++) {
        Array.set(array, index, items.get(index));
      }
      return array;
    }
    if (raw.getName().startsWith("scala.")) {
      Builder<Object, ?> builder = (Builder<Object, ?>) Construction.onCompanion(raw, "newBuilder");
      items.forEach(builder::$plus$eq);
      return builder.result();
    }
    Class<?> concrete = USUAL.stream().filter(raw::isAssignableFrom).findFirst().orElse(raw);
    Object container = concrete.getConstructor().newInstance();
    for (Object item : items) {
      if (container instanceof Map) {
        ((Map<Object, Object>) container).put(((Tuple2<?, ?>) item)._1(), ((Tuple2<?, ?>) item)._2());
      } else {
        ((Collection<Object>) container).add(item);
      }
    }
    return container;
  }
}
