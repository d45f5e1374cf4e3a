package castally;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A scenario's condition, as the scenario crate's Question has resolved it. */
final class Condition {
  enum Kind { HIT, MALFORMED, WHOLE, FLOAT, TEXT, PATTERN, COLUMNS, ALL, ANY }

  /** A condition that is bound to the columns of an input. */
  interface Test {
    boolean holds(int row, boolean hit);
  }

  static final Test ALWAYS = (row, hit) -> true;

  private static final Pattern NUMBER =
      Pattern.compile("[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]{1,3})?");

  private Kind kind;
  private boolean wanted;
  private String column;
  private String other;
  private long whole;
  private double number;
  private String text;
  /** Whether it holds for a cell that is less than, equal to and greater than the operand. */
  private boolean[] accepts;
  private List<Condition> parts = List.of();

  private transient Pattern pattern;

  /** The columns that it reads, among nulls. */
  Stream<String> columns() {
    return Stream.concat(Stream.of(column, other), parts.stream().flatMap(Condition::columns));
  }

  Test on(Input input) {
    switch (kind) {
      case HIT:
        return (row, hit) -> hit == wanted;
      case MALFORMED:
        return (row, hit) -> input.isMalformed(row) == wanted;
      case ALL:
      case ANY:
        return combined(parts.stream().map(part -> part.on(input)).toArray(Test[]::new));
      default:
        IntPredicate comparison = comparison(input.columns.get(column), input.columns.get(other));
        return (row, hit) -> !input.isMalformed(row) && comparison.test(row);
    }
  }

  private Test combined(Test[] tests) {
    boolean decisive = kind == Kind.ANY;
    if (tests.length == 0 && !decisive) {
      return ALWAYS;
    }
    return (row, hit) -> {
      for (Test test : tests) {
        if (test.holds(row, hit) == decisive) {
          return decisive;
        }
      }
      return !decisive;
    };
  }

  private IntPredicate comparison(Input.Column cells, Input.Column others) {
    switch (kind) {
      case WHOLE:
        return cells.floats.length == 0
            ? row -> cells.hasNumber(row) && accepts(Long.compare(cells.ints[row], whole))
            : row -> cells.hasNumber(row) && accepts(-compare(whole, cells.floats[row]));
      case FLOAT:
        return cells.floats.length == 0
            ? row -> cells.hasNumber(row) && accepts(compare(cells.ints[row], number))
            : row -> cells.hasNumber(row) && accepts(Double.compare(cells.floats[row], number));
      case TEXT:
        return row -> !cells.isUnmatched(row) && accepts(Keys.compare(cells.texts[row], text));
      case COLUMNS:
        return row -> accepts(cells.texts[row], others.texts[row]);
      default:
        Pattern compiled = pattern();
        return row ->
            !cells.isUnmatched(row) && compiled.matcher(cells.texts[row]).find() == wanted;
    }
  }

  private synchronized Pattern pattern() {
    if (pattern == null) {
      // The flags that bring Java's dialect closest to the harness's.
      pattern = Pattern.compile(text, Pattern.UNICODE_CHARACTER_CLASS | Pattern.UNIX_LINES);
    }
    return pattern;
  }

  private boolean accepts(int order) {
    return accepts[1 + Integer.signum(order)];
  }

  /** Two cells compare as numbers if both are, and as texts if neither is. */
  private boolean accepts(String left, String right) {
    if (left.isEmpty() || right.isEmpty()) {
      return false;
    }
    boolean isNumber = NUMBER.matcher(left).matches();
    if (isNumber != NUMBER.matcher(right).matches()) {
      return Arrays.equals(accepts, new boolean[] {true, false, true});
    }
    return accepts(
        isNumber ? new BigDecimal(left).compareTo(new BigDecimal(right)) : Keys.compare(left, right));
  }

  /** The order of the true values, which a cast to double would lose. */
  private static int compare(long whole, double number) {
    return whole != number
        ? Double.compare(whole, number)
        : BigDecimal.valueOf(whole).compareTo(new BigDecimal(number));
  }
}
