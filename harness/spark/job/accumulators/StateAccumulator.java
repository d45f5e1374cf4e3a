package castally;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import org.apache.spark.util.AccumulatorV2;

/** An accumulator of a kind that Spark does not ship. Tasks lock it once for each batch. */
final class StateAccumulator extends AccumulatorV2<StateAccumulator.State, StateAccumulator.State> {
  private static final long serialVersionUID = 1;

  abstract static class State implements Serializable {
    private static final long serialVersionUID = 1;

    abstract State zero();

    abstract boolean isZero();

    abstract void merge(State other);

    /** The value in the harness's form for this kind, or why it has none. */
    abstract Object reading();
  }

  abstract static class OfTexts extends State {
    private static final long serialVersionUID = 1;

    abstract void add(String text);
  }

  abstract static class OfNumbers extends State {
    private static final long serialVersionUID = 1;

    abstract void add(double number);

    void add(long number) {
      add((double) number);
    }
  }

  private State state;

  StateAccumulator(State state) {
    this.state = state;
  }

  @Override
  public boolean isZero() {
    return state.isZero();
  }

  @Override
  public StateAccumulator copyAndReset() {
    return new StateAccumulator(state.zero());
  }

  @Override
  public StateAccumulator copy() {
    StateAccumulator copy = copyAndReset();
    copy.merge(this);
    return copy;
  }

  @Override
  public void reset() {
    state = state.zero();
  }

  @Override
  public synchronized void add(State delta) {
    state.merge(delta);
  }

  @Override
  public void merge(AccumulatorV2<State, State> other) {
    add(other.value());
  }

  @Override
  public State value() {
    return state;
  }

  /** Spark's heartbeat serializes a task's accumulators while the task adds to them. */
  private synchronized void writeObject(ObjectOutputStream output) throws IOException {
    output.defaultWriteObject();
  }
}
