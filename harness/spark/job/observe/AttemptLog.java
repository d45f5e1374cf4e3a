package castally;

import org.apache.spark.util.AccumulatorV2;

/**
 * What one attempt did. It is an accumulator only to travel with the attempt's result: it is
 * never merged, and {@link Tracer} reads it whether or not Spark merged the others.
 */
final class AttemptLog extends AccumulatorV2<Integer, AttemptLog> {
  private static final long serialVersionUID = 1;

  final boolean[] evaluated;
  /** The records yielded to a take so far, or -1 if there is none or it has had them all. */
  long stoppedAfter = -1;

  AttemptLog(int steps) {
    evaluated = new boolean[steps];
  }

  /** Notes that a step was evaluated. */
  @Override
  public void add(Integer step) {
    evaluated[step] = true;
  }

  @Override
  public boolean isZero() {
    for (boolean step : evaluated) {
      if (step) {
        return false;
      }
    }
    return stoppedAfter < 0;
  }

  /** The driver's stays zero, and Spark copies no other. */
  @Override
  public AttemptLog copy() {
    return new AttemptLog(evaluated.length);
  }

  @Override
  public void reset() {}

  @Override
  public void merge(AccumulatorV2<Integer, AttemptLog> other) {}

  @Override
  public AttemptLog value() {
    return this;
  }
}
