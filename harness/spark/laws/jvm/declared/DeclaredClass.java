package castally.laws;

import static castally.laws.Adapter.JSON;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.util.AccumulatorV2;

/** An accumulator known only by its class, whose declared types say what it may take. */
public class DeclaredClass implements Subject {
  private final Construction construction;
  private final Map<String, Term> terms = new LinkedHashMap<>();

  DeclaredClass(Construction construction, List<Term> terms) {
    this.construction = construction;
    terms.forEach(term -> this.terms.putIfAbsent(term.text, term));
  }

  public static void main(String[] args) throws IOException {
    new Adapter(
        load -> named(load.get("class").asText(), load.get("arguments")),
        find -> JarScan.accumulators(find.get("jars"))).serve();
  }

  private static Subject named(String name, JsonNode arguments) throws Exception {
    OnSpark.provideEnvironment();
    Class<?> type;
    try {
      type = Class.forName(name);
    } catch (ClassNotFoundException missing) {
      throw new Refusal("no jar holds it. Give its full name, with $ before a nested class");
    } catch (NoClassDefFoundError missing) {
      throw new Refusal("it needs " + missing.getMessage() + ". Add that jar with another --jar");
    }
    if (!AccumulatorV2.class.isAssignableFrom(type)) {
      throw new Refusal("it does not extend org.apache.spark.util.AccumulatorV2");
    }
    if (Modifier.isAbstract(type.getModifiers())) {
      throw new Refusal("it is abstract. Name a class that extends it");
    }
    Subject internal = SparkInternals.subject(type, arguments);
    return internal != null
        ? internal
        : new DeclaredClass(Construction.find(type, arguments), Term.allFor(inputType(type)));
  }

  /** The declared type of an element. Only the method shows a Scala primitive. */
  static JavaType inputType(Class<?> type) {
    JavaType declared = JSON.constructType(type);
    JavaType[] parameters = JSON.getTypeFactory().findTypeParameters(declared, AccumulatorV2.class);
    if (parameters.length > 0 && !parameters[0].isJavaLangObject()) {
      return parameters[0];
    }
    for (Method add : type.getMethods()) {
      if (add.getName().equals("add") && add.getParameterCount() == 1
          && add.getParameterTypes()[0].isPrimitive()) {
        return JSON.constructType(add.getParameterTypes()[0]);
      }
    }
    return JSON.constructType(Object.class);
  }

  @Override
  public Map<String, Object> describe() {
    List<Object> described = new ArrayList<>();
    terms.values().forEach(term -> described.add(term.describe()));
    return Map.of("terms", described, "notes", construction.notes);
  }

  @Override
  @SuppressWarnings("unchecked")
  public AccumulatorV2<Object, Object> create() throws Exception {
    return (AccumulatorV2<Object, Object>) construction.call.call();
  }

  @Override
  public Object argument(String term, JsonNode element) throws Exception {
    return terms.get(term).maker.make(element);
  }
}
