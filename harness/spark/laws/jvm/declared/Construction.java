package castally.laws;

import static castally.laws.Adapter.JSON;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.objenesis.ObjenesisStd;
import scala.Option;
import scala.math.Numeric;
import scala.math.Ordering$;
import scala.reflect.ClassTag$;

/** How to create an accumulator: with the user's arguments, then defaults, implicits and guesses. */
final class Construction {
  /** Whole numbers are guessed as 10, 20 and so on, in case they are a range. */
  static final int FIRST_NUMBER = 10;

  final Callable<Object> call;
  /** What the report should say about it. */
  final List<String> notes;

  Construction(Callable<Object> call, List<String> notes) {
    this.call = call;
    this.notes = notes;
  }

  /** With the shortest constructor that works. */
  static Construction find(Class<?> type, JsonNode given) throws Refusal {
    List<Constructor<?>> constructors = new ArrayList<>(List.of(type.getDeclaredConstructors()));
    constructors.removeIf(Constructor::isSynthetic);
    constructors.sort(Comparator.comparing((Constructor<?> each) -> each.getParameterCount())
        .thenComparing(Constructor::toString));
    StringBuilder failures = new StringBuilder();
    for (Constructor<?> constructor : constructors) {
      failures.append("\n  ").append(constructor.toGenericString());
      if (constructor.getParameterCount() < given.size()) {
        continue;
      }
      try {
        constructor.setAccessible(true);
        List<String> guesses = new ArrayList<>();
        constructor.newInstance(arguments(constructor, given, guesses));
        String note = "Its constructor was given a guess: " + String.join(", ", guesses)
            + ". To give the job's own arguments, use --args.";
        return new Construction(
            () -> constructor.newInstance(arguments(constructor, given, new ArrayList<>())),
            guesses.isEmpty() ? List.of() : List.of(note));
      } catch (Exception misfit) {
        failures.append(": ").append(Adapter.describe(misfit));
      }
    }
    throw new Refusal("no constructor could be called. Give the arguments of one as JSON, as in"
        + " --args '[10]', or check a subclass that passes them:" + failures);
  }

  private static Object[] arguments(Constructor<?> constructor, JsonNode given, List<String> guesses)
      throws Exception {
    Class<?> owner = constructor.getDeclaringClass();
    Parameter[] parameters = constructor.getParameters();
    Object[] values = new Object[parameters.length];
    int used = 0;
    for (int index = 0; index < values.length; index++) {
      JavaType type = JSON.constructType(parameters[index].getParameterizedType());
      if (index == 0 && type.getRawClass() == owner.getEnclosingClass()) {
        // The enclosing object's constructor may well start the job.
        values[index] = new ObjenesisStd().newInstance(type.getRawClass());
      } else if (used < given.size()) {
        values[index] = FromJson.withLongs(given.get(used++), type);
      } else if ((values[index] = implicit(type.getRawClass())) == null) {
        try {
          values[index] = onCompanion(owner, "$lessinit$greater$default$" + (index + 1));
        } catch (ClassNotFoundException | NoSuchFieldException | NoSuchMethodException noDefault) {
          values[index] = guess(type, guesses.size() + 1);
          guesses.add(JSON.writeValueAsString(Values.plain(values[index])));
        }
      }
    }
    return values;
  }

  /** Calls a method of the Scala object that has the class's name. */
  static Object onCompanion(Class<?> type, String method) throws ReflectiveOperationException {
    Class<?> companion = Class.forName(type.getName() + "$");
    return companion.getMethod(method).invoke(companion.getField("MODULE$").get(null));
  }

  private static Object implicit(Class<?> raw) {
    switch (raw.getName()) {
      case "java.util.Comparator":
        return Comparator.naturalOrder();
      case "scala.math.Ordering":
        return Ordering$.MODULE$.comparatorToOrdering(Comparator.<String>naturalOrder());
      case "scala.math.Numeric": case "scala.math.Integral":
        return Numeric.LongIsIntegral$.MODULE$;
      case "scala.math.Fractional":
        return Numeric.DoubleIsFractional$.MODULE$;
      case "scala.reflect.ClassTag":
        return ClassTag$.MODULE$.AnyRef();
      default:
        return null;
    }
  }

  /** Whatever may hold the first state is empty. */
  private static Object guess(JavaType type, int ordinal) throws Exception {
    Class<?> raw = type.getRawClass();
    if (raw.isArray() && raw.getComponentType().isPrimitive()) {
      return Array.newInstance(raw.getComponentType(), FIRST_NUMBER);
    }
    if (Containers.isContainer(raw)) {
      return Containers.of(raw, List.of());
    }
    if (raw == Option.class || raw == Optional.class) {
      return raw == Option.class ? Option.empty() : Optional.empty();
    }
    if (raw == double.class || raw == Double.class) {
      // The first may be a probability.
      return ordinal == 1 ? 0.5 : (double) FIRST_NUMBER * ordinal;
    }
    if (raw == String.class) {
      return "";
    }
    List<Shape> shapes = Shapes.of(type);
    if (!shapes.isEmpty() && shapes.get(0).isScalar()) {
      return shapes.get(0).make(Collections.nCopies(1, IntNode.valueOf(FIRST_NUMBER * ordinal)));
    }
    for (Constructor<?> constructor : raw.getDeclaredConstructors()) {
      if (constructor.getParameterCount() == 0 && constructor.trySetAccessible()) {
        return constructor.newInstance();
      }
    }
    if (shapes.isEmpty()) {
      throw new Refusal("a " + raw.getName() + " cannot be guessed");
    }
    return shapes.get(0).make(Collections.nCopies(shapes.get(0).scalars.size(), IntNode.valueOf(0)));
  }
}
