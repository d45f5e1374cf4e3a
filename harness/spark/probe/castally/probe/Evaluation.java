package castally.probe;

import java.util.ArrayList;
import java.util.List;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** A task's work on one partition of an RDD, or on its behalf in one function of a query. */
public final class Evaluation {
  /** Stands for the action's own function, and for no function of a query. */
  static final int NONE = -1;

  /** The RDD's id. */
  public final int rdd;

  /** The RDD's own partition. */
  public final int partition;

  final int function;

  /** Which of the optimizer's copies of the function it is. */
  final int copy;

  /** What the task was doing when this began, or was last entered. */
  Evaluation outer;

  boolean isWhole = true;
  final List<Evaluation> functions = new ArrayList<>(0);
  final List<Adds.Slot> slots = new ArrayList<>(0);

  Evaluation(int rdd, int partition, int function, int copy, Evaluation outer) {
    this.rdd = rdd;
    this.partition = partition;
    this.function = function;
    this.copy = copy;
    this.outer = outer;
  }

  Evaluation of(int function, int copy) {
    for (int i = 0; i < functions.size(); i++) {
      if (functions.get(i).function == function && functions.get(i).copy == copy) {
        return functions.get(i);
      }
    }
    functions.add(new Evaluation(rdd, partition, function, copy, this));
    return functions.get(functions.size() - 1);
  }

  void describe(List<Object> into, boolean isWhole) {
    if (function == NONE || !slots.isEmpty()) {
      into.add(
          Events.object(
              "rdd", rdd == NONE ? null : rdd,
              "partition", partition,
              "function", function == NONE ? null : function,
              "copy", copy,
              "is_whole", isWhole,
              "deltas", slots.stream().map(Adds.Slot::describe).toArray()));
    }
    functions.forEach(it -> it.describe(into, isWhole));
  }

  /** The records of an RDD, during whose making this is the task's current evaluation. */
  final class Records extends AbstractIterator<Object> {
    private final TaskWatch task;
    private final Iterator<?> records;

    Records(TaskWatch task, Iterator<?> records) {
      this.task = task;
      this.records = records;
      isWhole = false;
    }

    @Override
    public boolean hasNext() {
      Evaluation caller = task.current;
      task.current = Evaluation.this;
      try {
        return records.hasNext() || !(isWhole = true);
      } finally {
        task.current = caller;
      }
    }

    @Override
    public Object next() {
      Evaluation caller = task.current;
      task.current = Evaluation.this;
      try {
        return records.next();
      } finally {
        task.current = caller;
      }
    }
  }
}
