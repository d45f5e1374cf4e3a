package castally.probe.sql;

import castally.probe.Contexts;
import castally.probe.Events;
import castally.probe.Scala;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.LimitExec;
import org.apache.spark.sql.execution.MapElementsExec;
import org.apache.spark.sql.execution.ObjectProducerExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/** Records which of the user's functions each RDD of a query runs, and on which rows. */
public final class Operators {
  /** The operators that have an RDD of their own. Others are compiled into the one above. */
  private static final Set<Integer> EXECUTED = ConcurrentHashMap.newKeySet();

  private Operators() {}

  /** An operator has made its RDD. */
  public static Object executed(Object rdd, Object operator) {
    Events.guard(() -> executed((SparkPlan) operator, ((RDD<?>) rdd).id()));
    return rdd;
  }

  private static void executed(SparkPlan top, int rdd) {
    List<SparkPlan> own = new ArrayList<>(List.of(top));
    for (int i = 0; i < own.size(); i++) {
      Scala.list(own.get(i).children())
          .stream()
          .filter(it -> !EXECUTED.contains(it.id()))
          .forEach(own::add);
    }
    if (!EXECUTED.add(top.id())) {
      return;
    }
    own.forEach(it -> EXECUTED.add(it.id()));
    boolean isLimited = own.stream().anyMatch(LimitExec.class::isInstance);
    // Later operators lie deeper, and see at least the rows that the earlier ones see.
    Map<Integer, Map<String, Object>> functions = new LinkedHashMap<>();
    for (SparkPlan operator : own) {
      for (Integer number : functionsOf(operator)) {
        Map<String, Object> above = functions.get(number);
        Set<String> filters = new TreeSet<>(isLimited ? List.of("limit " + rdd) : List.of());
        Scala.list(operator.children()).forEach(child -> addFilters(child, filters));
        String identity = identity(operator, number);
        boolean isCopy = above != null && above.get("identity").equals(identity);
        functions.put(
            number,
            Events.object(
                "function", number,
                "identity", above == null || isCopy ? identity : above.get("identity") + identity,
                "is_copied", isCopy,
                "filters", filters));
      }
    }
    if (!functions.isEmpty()) {
      Events.write(
          "operator", "context", Contexts.current, "rdd", rdd, "functions", functions.values());
    }
  }

  /** Null stands for the function of a typed operator that is not compiled, such as mapGroups. */
  private static List<Integer> functionsOf(SparkPlan operator) {
    List<Integer> numbers = new ArrayList<>();
    if (operator instanceof MapElementsExec) {
      numbers.add(Functions.numberOfLambda(((MapElementsExec) operator).func()));
    } else if (operator instanceof ObjectProducerExec && isTyped(operator)) {
      numbers.add(null);
    }
    for (Expression expression : Functions.within(Scala.list(operator.expressions()))) {
      Integer number = Functions.numberOf(expression);
      if (number != null) {
        numbers.add(number);
      }
    }
    return numbers;
  }

  private static boolean isTyped(SparkPlan operator) {
    return List.of("MapPartitions", "MapGroups", "CoGroup").contains(operator.nodeName());
  }

  /** A UDF is numbered where it is applied. One lambda may serve several Datasets. */
  private static String identity(SparkPlan operator, Integer number) {
    if (operator instanceof ObjectProducerExec) {
      return "object " + ((ObjectProducerExec) operator).outputObjAttr().exprId().id();
    }
    for (Expression expression : Functions.within(Scala.list(operator.expressions()))) {
      if (!number.equals(Functions.numberOf(expression))) {
        continue;
      }
      if (expression instanceof Invoke) {
        Set<Long> columns = new TreeSet<>();
        Scala.list(expression.references().toSeq()).forEach(it -> columns.add(it.exprId().id()));
        return "lambda " + number + " on " + columns;
      }
      Integer application = Functions.applicationOf(expression);
      return "udf " + (application != null ? application : number);
    }
    throw new IllegalStateException("no function " + number);
  }

  /** Whatever keeps rows from reaching an operator, each as a digest that holds no user's text. */
  private static void addFilters(SparkPlan plan, Set<String> filters) {
    List<Expression> conditions = new ArrayList<>();
    if (plan instanceof FilterExec) {
      conditions.add(((FilterExec) plan).condition());
    } else if (plan instanceof BaseJoinExec && ((BaseJoinExec) plan).condition().isDefined()) {
      conditions.add(((BaseJoinExec) plan).condition().get());
    } else if (plan instanceof FileSourceScanExec) {
      conditions.addAll(Scala.list(((FileSourceScanExec) plan).partitionFilters()));
    } else if (plan instanceof LimitExec) {
      filters.add("limit " + ((LimitExec) plan).limit());
    } else if (plan instanceof QueryStageExec) {
      addFilters(((QueryStageExec) plan).plan(), filters);
    } else if (plan instanceof ReusedExchangeExec) {
      addFilters(((ReusedExchangeExec) plan).child(), filters);
    }
    for (int i = 0; i < conditions.size(); i++) {
      Expression condition = conditions.get(i);
      if (condition instanceof And) {
        conditions.addAll(Scala.list(condition.children()));
      } else {
        filters.add(Integer.toHexString(condition.toString().replaceAll("#\\d+", "").hashCode()));
      }
    }
    Scala.list(plan.children()).forEach(child -> addFilters(child, filters));
  }
}
