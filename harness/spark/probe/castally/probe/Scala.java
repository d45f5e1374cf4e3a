package castally.probe;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** Reads Scala's objects in a way that compiles for 2.12 and 2.13. */
public final class Scala {
  private Scala() {}

  /** The items of a collection. */
  public static <T> List<T> list(scala.collection.Iterable<T> items) {
    List<T> list = new ArrayList<>();
    for (scala.collection.Iterator<T> rest = items.iterator(); rest.hasNext(); ) {
      list.add(rest.next());
    }
    return list;
  }

  /** The content of an option, or null. */
  public static <T> T orNull(scala.Option<T> option) {
    return option.isDefined() ? option.get() : null;
  }

  /** A field that Spark keeps to itself, or that the probe has added. */
  static Field field(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException missing) {
      throw new IllegalStateException(missing);
    }
  }
}
