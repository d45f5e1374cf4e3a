package castally;

import java.util.Iterator;
import org.apache.spark.api.java.function.FlatMapFunction;

/** Consecutive lookups, adds and filters, fused into one function over a partition. */
final class Chain implements FlatMapFunction<Iterator<Batch>, Batch> {
  private static final long serialVersionUID = 1;

  private final Attempt attempt;
  private final Position position;
  private final int first;
  /** One for each step, null but for lookups. */
  private final Source[] sources;

  Chain(Attempt attempt, Position position, int first, Source[] sources) {
    this.attempt = attempt;
    this.position = position;
    this.first = first;
    this.sources = sources;
  }

  @Override
  public Iterator<Batch> call(Iterator<Batch> upstream) {
    attempt.begin(position.stage);
    for (int i = 0; i < sources.length; i++) {
      attempt.trace.add(first + i);
    }
    int most = position.batchSize(attempt);
    Iterator<Batch> batches =
        most == Batch.RECORDS
            ? upstream
            : Batch.gather(Batch.scatter(upstream, record -> record), record -> record, most);
    boolean last = position.endsStage(attempt);
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return batches.hasNext();
      }

      @Override
      public Batch next() {
        Batch batch = apply(batches.next());
        if (last) {
          attempt.partWay();
        }
        return batch;
      }
    };
  }

  private Batch apply(Batch input) {
    Batch batch = input;
    for (int i = 0; i < sources.length; i++) {
      Point.Step step = attempt.data.point.steps.get(first + i);
      if (sources[i] != null) {
        batch = sources[i].lookUp(batch, attempt.data);
      }
      attempt.add(step.accumulators, batch, position.shuffled);
      if (step.keep != null) {
        batch = batch.where(step.keep);
      }
    }
    return batch;
  }
}
