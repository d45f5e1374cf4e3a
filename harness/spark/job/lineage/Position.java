package castally;

import java.io.Serializable;
import java.util.List;

/** Where a function stands in its job: just before a given step. */
final class Position implements Serializable {
  private static final long serialVersionUID = 1;

  final int stage;
  /** Whether records have counts of their own. */
  final boolean shuffled;

  private final boolean lastStage;
  private final boolean cachedLater;
  /** Whether no step but a cache follows in this stage. */
  private final boolean lastSteps;

  Position(Point point, int step) {
    List<Point.Step> before = point.steps.subList(0, step);
    List<Point.Step> after = point.steps.subList(step, point.steps.size());
    stage = (int) before.stream().filter(other -> startsStage(point, other)).count();
    shuffled = before.stream().anyMatch(other -> other.kind.equals("shuffle"));
    lastStage = after.stream().noneMatch(other -> startsStage(point, other));
    cachedLater = after.stream().anyMatch(other -> other.kind.equals("cache"));
    lastSteps =
        after.stream()
            .takeWhile(other -> !startsStage(point, other))
            .allMatch(other -> other.kind.equals("cache"));
  }

  private static boolean startsStage(Point point, Point.Step step) {
    return step.kind.equals("shuffle")
        || step.kind.equals("lookup") && point.lookup.equals("shuffle-join");
  }

  /** Records go singly where a take pulls them, so that it stops where it would in any job. */
  int batchSize(Attempt attempt) {
    return lastStage && !cachedLater && attempt.takes() ? 1 : Batch.RECORDS;
  }

  boolean endsStage(Attempt attempt) {
    return lastSteps && !(lastStage && attempt.action.kind.equals("foreach"));
  }
}
