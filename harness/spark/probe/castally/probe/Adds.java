package castally.probe;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.DoubleAccumulator;
import org.apache.spark.util.LongAccumulator;

/** Watches the adds to one accumulator object, and credits each to the evaluation that made it. */
public final class Adds {
  static final Field FIELD = Scala.field(AccumulatorV2.class, Patch.WATCH);

  /** So many of an evaluation's adds are traced to their lines, and ever fewer after that. */
  private static final int TRACED = 64;

  private final AccumulatorV2<?, ?> accumulator;

  /** Null for the driver's own object. */
  private final TaskWatch task;

  private final List<Slot> slots = new ArrayList<>();
  private Slot last = new Slot(null);
  private boolean isReportedAsShared;

  /** The adds of one evaluation. */
  final class Slot {
    final Evaluation evaluation;
    final Set<String> lines = new LinkedHashSet<>();
    long adds;
    long nextTraced;
    long wholeSum;
    double floatSum;

    Slot(Evaluation evaluation) {
      this.evaluation = evaluation;
    }

    void trace(Object term) {
      nextTraced = adds < TRACED ? adds + 1 : adds + adds / 4;
      String line = Caller.line(accumulator.getClass());
      if (line != null) {
        lines.add(line);
      }
      if (term != null && Accumulators.isCustom(accumulator)) {
        Accumulators.saveTerm(task == null ? Contexts.current : task.context, accumulator, term);
      }
    }

    Object describe() {
      Object value = null;
      if (accumulator.getClass() == LongAccumulator.class) {
        value = Values.snapshot(wholeSum);
      } else if (accumulator.getClass() == DoubleAccumulator.class) {
        value = Values.snapshot(floatSum);
      } else if (task != null && slots.size() == 1) {
        value = Values.of(accumulator);
      }
      String id = Accumulators.id(task == null ? Contexts.current : task.context, accumulator);
      return Events.object(
          "accumulator", id, "adds", adds > 0 ? adds : null, "value", value, "lines", lines);
    }
  }

  Adds(AccumulatorV2<?, ?> accumulator, TaskWatch task) {
    this.accumulator = accumulator;
    this.task = task;
  }

  /** A task has deserialized its copy of an accumulator. */
  public static void arrived(Object given) throws IllegalAccessException {
    var accumulator = (AccumulatorV2<?, ?>) given;
    TaskWatch task = TaskWatch.get();
    boolean isSparks =
        !Accumulators.isCustom(accumulator)
            && !accumulator.getClass().getName().startsWith("org.apache.spark.util.");
    if (task != null && !isSparks) {
      var adds = new Adds(accumulator, task);
      FIELD.set(accumulator, adds);
      task.accumulators.add(adds);
    }
  }

  /** A class may be changed through methods other than add. That is then the whole task's doing. */
  void creditUnseen(Evaluation action) {
    if (slots.isEmpty() && !accumulator.isZero()) {
      slotOf(action);
    }
  }

  /** Called first in every add. */
  public static void adding(Object watch, long term) {
    if (watch != null) {
      Slot slot = ((Adds) watch).count();
      slot.wholeSum += term;
      if (slot.adds >= slot.nextTraced) {
        slot.trace(term);
      }
    }
  }

  /** Called first in every add. */
  public static void adding(Object watch, double term) {
    if (watch != null) {
      Slot slot = ((Adds) watch).count();
      slot.floatSum += term;
      if (slot.adds >= slot.nextTraced) {
        slot.trace(term);
      }
    }
  }

  /** Called first in every add. */
  public static void adding(Object watch, Object term) {
    if (term instanceof Long) {
      adding(watch, ((Long) term).longValue());
    } else if (term instanceof Double) {
      adding(watch, ((Double) term).doubleValue());
    } else if (watch != null) {
      Slot slot = ((Adds) watch).count();
      if (slot.adds >= slot.nextTraced) {
        slot.trace(term);
      }
    }
  }

  private Slot count() {
    if (task == null) {
      return countOnDriver();
    }
    Slot slot = last;
    if (slot.evaluation != task.current) {
      slot = last = slotOf(task.current);
    }
    slot.adds++;
    return slot;
  }

  private synchronized Slot countOnDriver() {
    TaskWatch running = TaskWatch.get();
    if (running != null && running.isOptimizer()) {
      Slot slot = slotOf(running.current);
      slot.adds++;
      return slot;
    }
    if (running != null && !isReportedAsShared) {
      isReportedAsShared = true;
      String id = Accumulators.id(running.context, accumulator);
      Events.write("shared", "accumulator", id, "location", Caller.line(accumulator.getClass()));
    }
    last.nextTraced = Long.MAX_VALUE;
    return last;
  }

  private Slot slotOf(Evaluation evaluation) {
    for (int i = slots.size() - 1; i >= 0; i--) {
      if (slots.get(i).evaluation == evaluation) {
        return slots.get(i);
      }
    }
    var slot = new Slot(evaluation);
    slots.add(slot);
    evaluation.slots.add(slot);
    return slot;
  }
}
