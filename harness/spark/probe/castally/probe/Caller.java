package castally.probe;

import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.function.Predicate;

/** The user's own line on this thread's stack. */
public final class Caller {
  private static final StackWalker WALKER = StackWalker.getInstance();
  private static final String[] LIBRARIES = {
    "org.apache.spark.", "scala.", "java.", "jdk.", "sun.", "py4j.", "castally.probe.",
    "org.sparkproject.", "io.netty.", "org.apache.hadoop.", "com.google."
  };

  private Caller() {}

  static boolean isLibrary(String type) {
    for (String library : LIBRARIES) {
      if (type.startsWith(library)) {
        return !type.startsWith("org.apache.spark.examples.");
      }
    }
    return false;
  }

  /** The nearest frame whose class passes the test, or null. */
  static StackFrame nearest(Predicate<String> test) {
    return WALKER.walk(frames -> frames.filter(it -> test.test(it.getClassName())).findFirst())
        .orElse(null);
  }

  /** FILE:LINE of the nearest frame of the user's, not counting those of one class. */
  static String line(Class<?> inside) {
    return line(nearest(type -> !isLibrary(type) && !isOrExtends(inside, type)));
  }

  static String line(StackFrame frame) {
    return frame == null ? null : frame.getFileName() + ":" + frame.getLineNumber();
  }

  private static boolean isOrExtends(Class<?> type, String name) {
    return type != null && (type.getName().equals(name) || isOrExtends(type.getSuperclass(), name));
  }

  /** Records the call that starts a job or a query. Spark's own call site is often inside Spark. */
  public static void note() {
    Events.guard(() -> WALKER.walk(frames -> note(frames.iterator())));
  }

  private static Void note(Iterator<StackFrame> frames) {
    for (String called = ""; frames.hasNext(); ) {
      StackFrame frame = frames.next();
      if (!isLibrary(frame.getClassName())) {
        Events.write("call", "operation", called, "location", line(frame));
        break;
      }
      called = frame.getMethodName();
    }
    return null;
  }
}
