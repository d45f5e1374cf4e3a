package castally;

import java.util.Arrays;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one step of one task does to each batch: it adds, and then it filters. */
final class Work {
  private final Attempt attempt;
  private final int[] accumulators;
  private final Condition keep;
  private final Position position;
  private final Source[] joined;
  private final Set<String> columns;
  /** Null if the step reads a column that lookups find. */
  private final Condition.Test[] onInput;

  /** {@code keep} is null unless the step is a filter. */
  Work(Attempt attempt, int[] accumulators, Condition keep, Position position, Source[] joined) {
    this.attempt = attempt;
    this.accumulators = accumulators;
    this.keep = keep;
    this.position = position;
    this.joined = joined;
    Point point = attempt.data.point;
    columns = point.found.isEmpty() ? Set.of() : columns();
    boolean finds = !Collections.disjoint(columns, point.found.keySet());
    onInput = finds ? null : tests(attempt.data.input);
  }

  private Set<String> columns() {
    Stream<String> added =
        Arrays.stream(accumulators)
            .mapToObj(attempt.data.point.accumulators::get)
            .flatMap(it -> Stream.concat(it.when.columns(), Stream.of(it.of, it.by)));
    return Stream.concat(added, keep == null ? Stream.empty() : keep.columns())
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  /** One for each accumulator, and then the filter's. */
  private Condition.Test[] tests(Input input) {
    var tests = new Condition.Test[accumulators.length + 1];
    for (int i = 0; i < accumulators.length; i++) {
      tests[i] = attempt.data.point.accumulators.get(accumulators[i]).when.on(input);
    }
    tests[accumulators.length] = keep == null ? Condition.ALWAYS : keep.on(input);
    return tests;
  }

  Batch apply(Batch batch) {
    if (onInput != null) {
      return apply(batch, attempt.data.input, onInput);
    }
    Input rows = Joined.of(batch, columns, joined, attempt.data);
    return apply(batch.renumbered(), rows, tests(rows)).withRowsOf(batch);
  }

  private Batch apply(Batch batch, Input input, Condition.Test[] tests) {
    for (int i = 0; i < accumulators.length; i++) {
      Point.Accumulator wanted = attempt.data.point.accumulators.get(accumulators[i]);
      boolean counts = position.shuffled && "count".equals(wanted.of);
      Input.Column of = counts ? null : input.columns.get(wanted.of);
      Input.Column by = input.columns.get(wanted.by);
      Kinds.add(wanted, attempt.accumulators[accumulators[i]], batch.where(tests[i]), of, by);
    }
    return batch.where(tests[accumulators.length]);
  }
}
