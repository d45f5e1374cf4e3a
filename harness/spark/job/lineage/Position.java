package castally;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.Stream;

/** Where a function stands in its job: after the first steps of a route. */
final class Position implements Serializable {
  private static final long serialVersionUID = 1;

  final int stage;
  /** Whether records have counts of their own. */
  final boolean shuffled;

  private final int passed;

  Position(Point point, int[] route, int passed) {
    this.passed = passed;
    stage = (int) steps(point, route).limit(passed).filter(step -> step.endsStage).count();
    shuffled = steps(point, route).limit(passed).anyMatch(step -> step.kind.equals("shuffle"));
  }

  private static Stream<Point.Step> steps(Point point, int[] route) {
    return Arrays.stream(route).mapToObj(point.steps::get);
  }

  /** The steps that follow, which depend on the branch whose action is running. */
  private Stream<Point.Step> after(Attempt attempt) {
    return steps(attempt.data.point, attempt.action.route).skip(passed);
  }

  /** Records go singly where a take pulls them, so that it stops where it would in any job. */
  int batchSize(Attempt attempt) {
    boolean pulled =
        attempt.takes()
            && after(attempt).noneMatch(step -> step.endsStage || step.kind.equals("cache"));
    return pulled ? 1 : Batch.RECORDS;
  }

  /** Whether no step but a cache follows in this stage. */
  boolean endsStage(Attempt attempt) {
    boolean lastStage = after(attempt).noneMatch(step -> step.endsStage);
    return after(attempt).takeWhile(step -> !step.endsStage).allMatch(it -> it.kind.equals("cache"))
        && !(lastStage && attempt.action.kind.equals("foreach"));
  }
}
