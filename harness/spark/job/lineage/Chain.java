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
  private final Source[] joined;

  Chain(Attempt attempt, Position position, int first, Source[] sources, Source[] joined) {
    this.attempt = attempt;
    this.position = position;
    this.first = first;
    this.sources = sources;
    this.joined = joined;
  }

  @Override
  public Iterator<Batch> call(Iterator<Batch> upstream) {
    attempt.begin(position.stage);
    Work[] works = new Work[sources.length];
    for (int i = 0; i < sources.length; i++) {
      attempt.trace.add(first + i);
      Point.Step step = attempt.data.point.steps.get(first + i);
      works[i] = new Work(attempt, step.accumulators, step.keep, position, joined);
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
        Batch batch = apply(batches.next(), works);
        if (last) {
          attempt.partWay();
        }
        return batch;
      }
    };
  }

  private Batch apply(Batch input, Work[] works) {
    Batch batch = input;
    for (int i = 0; i < sources.length; i++) {
      if (sources[i] != null) {
        batch = sources[i].lookUp(batch, attempt.data);
      }
      batch = works[i].apply(batch);
    }
    return batch;
  }
}
