package castally;

import java.util.regex.Pattern;

/** A scenario's condition. {@link #bind} readies it for the rows of an input. */
final class Condition {
  enum Kind { ALWAYS, HIT, MISS, MALFORMED, NUMBER, TEXT, PATTERN }

  private Kind kind;
  private String column;
  private double number;
  private String text;
  /** Whether it holds for a cell that is less than, equal to and greater than the operand. */
  private boolean[] accepts;

  private transient Input input;
  private transient Input.Column cells;
  private transient Pattern pattern;

  void bind(Input input) {
    this.input = input;
    cells = input.columns.get(column);
    if (kind == Kind.PATTERN) {
      // The flags that bring Java's dialect closest to the harness's.
      pattern = Pattern.compile(text, Pattern.UNICODE_CHARACTER_CLASS | Pattern.UNIX_LINES);
    }
  }

  boolean always() {
    return kind == Kind.ALWAYS;
  }

  boolean holds(int row, boolean hit) {
    if (kind == Kind.HIT || kind == Kind.MISS) {
      return hit == (kind == Kind.HIT);
    }
    if (kind == Kind.MALFORMED || input.isMalformed(row)) {
      return kind == Kind.MALFORMED && input.isMalformed(row);
    }
    if (kind == Kind.NUMBER) {
      double cell = cells.number(row);
      return cells.hasNumber(row) && accepts[cell < number ? 0 : cell == number ? 1 : 2];
    }
    if (kind == Kind.TEXT) {
      return accepts[1 + Integer.signum(Keys.compare(cells.texts[row], text))];
    }
    return pattern.matcher(cells.texts[row]).find();
  }
}
