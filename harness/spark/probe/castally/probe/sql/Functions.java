package castally.probe.sql;

import castally.probe.Accumulators;
import castally.probe.Events;
import castally.probe.Scala;
import castally.probe.TaskWatch;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.api.python.PythonFunction;
import org.apache.spark.api.python.SimplePythonFunction;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.PythonFuncExpression;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.JavaCode;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.QueryExecution;
import scala.collection.immutable.Nil$;

/**
 * Numbers each place where the user applies a function in a query, and follows that number to
 * where the function runs. Every action plans a query anew, so its RDDs say nothing of this.
 */
public final class Functions {
  /** Catalyst copies an expression's tags to whatever it makes of it. */
  private static final TreeNodeTag<Integer> NUMBER = new TreeNodeTag<>("castally.function");

  /** Above the ids of expressions, which number Python functions. */
  private static final AtomicInteger NEXT = new AtomicInteger(1 << 30);

  /** Lambdas are equal only to themselves. */
  private static final Map<Object, Integer> LAMBDAS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** For each class being generated, how often it has called each function. */
  private static final Map<Object, Map<Integer, Integer>> CALLS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private Functions() {}

  /** A Dataset has been made. Those that it was made from have their numbers already. */
  public static void analyzed(Object query) {
    Events.guard(() -> number(((QueryExecution) query).analyzed()));
  }

  private static void number(LogicalPlan plan) {
    if (!plan.containsPattern(TreePattern.SCALA_UDF())
        && !plan.containsPattern(TreePattern.PYTHON_UDF())
        && plan.innerChildren().isEmpty()) {
      return;
    }
    for (Expression expression : within(Scala.list(plan.expressions()))) {
      boolean isUdf = expression instanceof ScalaUDF || expression instanceof PythonFuncExpression;
      if (isUdf && expression.getTagValue(NUMBER).isEmpty()) {
        expression.setTagValue(NUMBER, NEXT.getAndIncrement());
      }
    }
    Scala.list(plan.children()).forEach(Functions::number);
    Scala.list(plan.innerChildren()).stream()
        .filter(LogicalPlan.class::isInstance)
        .forEach(inner -> number((LogicalPlan) inner));
  }

  /** These expressions and all that they are made of. */
  static List<Expression> within(List<Expression> roots) {
    List<Expression> all = new ArrayList<>(roots);
    for (int i = 0; i < all.size(); i++) {
      all.addAll(Scala.list(all.get(i).children()));
    }
    return all;
  }

  /** The number of the user's function that an expression calls, or null. */
  static Integer numberOf(Expression expression) {
    if (expression instanceof Invoke && ((Invoke) expression).targetObject() instanceof Literal) {
      Object target = ((Literal) ((Invoke) expression).targetObject()).value();
      boolean isCall = List.of("apply", "call").contains(((Invoke) expression).functionName());
      return isCall ? numberOfLambda(target) : null;
    }
    if (expression instanceof PythonFuncExpression) {
      return (int) ((PythonFuncExpression) expression).resultId().id();
    }
    return expression instanceof ScalaUDF ? applicationOf(expression) : null;
  }

  /** Tags stay on the driver, which is why a Python function is known to tasks by its result. */
  static Integer applicationOf(Expression udf) {
    return Scala.orNull(udf.getTagValue(NUMBER));
  }

  static int numberOfLambda(Object function) {
    return LAMBDAS.computeIfAbsent(function, it -> NEXT.getAndIncrement());
  }

  /** Makes generated code say when it is inside the function. */
  public static Object generated(Object code, Object expression, Object generator) {
    TaskWatch task = TaskWatch.get();
    if (Accumulators.any() || (task != null && task.hasAccumulators())) {
      Events.guard(() -> mark((ExprCode) code, numberOf((Expression) expression), generator));
    }
    return code;
  }

  private static void mark(ExprCode code, Integer number, Object generator) {
    if (number != null) {
      int copy =
          CALLS.computeIfAbsent(generator, it -> new HashMap<>()).merge(number, 1, Integer::sum);
      Block enter = statement("enter(" + number + ", " + (copy - 1) + ")");
      code.code_$eq(enter.$plus(code.code()).$plus(statement("leave()")));
    }
  }

  @SuppressWarnings("unchecked") // Scala's empty list is a list of anything.
  private static Block statement(String call) {
    var none = (scala.collection.immutable.List<?>) Nil$.MODULE$;
    String text = "\n" + TaskWatch.class.getName() + "." + call + ";\n";
    return new CodeBlock(new scala.collection.immutable.$colon$colon<>(
                             text, (scala.collection.immutable.List<String>) none),
        (scala.collection.immutable.List<JavaCode>) none);
  }

  /** A UDF is about to run without generated code. */
  public static void interpreting(Object udf) {
    Integer number = numberOf((Expression) udf);
    if (number != null) {
      TaskWatch.enter(number, 0);
    }
  }

  /** See {@link #interpreting}. */
  public static Object interpreted(Object result, Object udf) {
    if (numberOf((Expression) udf) != null) {
      TaskWatch.leave();
    }
    return result;
  }

  /** Puts a call to the probe's Python half in front of a pickled UDF, to say which it is. */
  public static Object sending(Object udf, Object given) {
    var function = (PythonFunction) given;
    Integer number = numberOf((Expression) udf);
    if (number == null || !(function instanceof SimplePythonFunction)) {
      return function;
    }
    TaskWatch task = TaskWatch.get();
    int[] place =
        task == null ? new int[] {-1, -1} : new int[] {task.current.rdd, task.current.partition};
    // Opcodes: GLOBAL, MARK, three INTs, TUPLE, REDUCE, POP.
    byte[] prefix = ("c_castally_probe.worker\nannounce\n(I" + number + "\nI" + place[0] + "\nI"
        + place[1] + "\ntR0")
                        .getBytes(StandardCharsets.US_ASCII);
    byte[] pickle = (byte[]) function.command().toArray(scala.reflect.ClassTag$.MODULE$.Byte());
    byte[] both = Arrays.copyOf(prefix, prefix.length + pickle.length);
    System.arraycopy(pickle, 0, both, prefix.length, pickle.length);
    return new SimplePythonFunction(
        both,
        function.envVars(),
        function.pythonIncludes(),
        function.pythonExec(),
        function.pythonVer(),
        function.broadcastVars(),
        function.accumulator());
  }
}
