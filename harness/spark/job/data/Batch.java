package castally;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;

/**
 * Some records in primitive arrays, which never change. Steps work on a batch at a time, so that
 * interpreting a scenario costs nothing per record.
 */
final class Batch implements Serializable {
  private static final long serialVersionUID = 1;
  static final int RECORDS = 2048;

  final int size;
  /** The first of consecutive rows, if there is no array of them. */
  private final int first;
  private final int[] rows;
  /** Null if all are 1. */
  private final int[] counts;
  /** Null if all are false. */
  private final boolean[] hits;

  private Batch(int size, int first, int[] rows, int[] counts, boolean[] hits) {
    this.size = size;
    this.first = first;
    this.rows = rows;
    this.counts = counts;
    this.hits = hits;
  }

  /** The records from {@code start} to {@code end}, which wrap around the input's rows. */
  static Iterator<Batch> range(long start, long end, int rows) {
    return new Iterator<>() {
      private long next = start;

      @Override
      public boolean hasNext() {
        return next < end;
      }

      @Override
      public Batch next() {
        int row = (int) (next % rows);
        int size = (int) Math.min(Math.min(RECORDS, rows - row), end - next);
        next += size;
        return new Batch(size, row, null, null, null);
      }
    };
  }

  /** Batches of up to {@code most} packed records. */
  static <T> Iterator<Batch> gather(Iterator<T> items, ToLongFunction<T> record, int most) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return items.hasNext();
      }

      @Override
      public Batch next() {
        int[] rows = new int[most];
        int[] counts = new int[most];
        boolean[] hits = new boolean[most];
        int size = 0;
        for (; size < most && items.hasNext(); size++) {
          long packed = record.applyAsLong(items.next());
          rows[size] = Packed.row(packed);
          counts[size] = Packed.count(packed);
          hits[size] = Packed.hit(packed);
        }
        return new Batch(size, 0, rows, counts, hits);
      }
    };
  }

  /** What {@code item} makes of each packed record. It asks for a batch only when it must. */
  static <T> Iterator<T> scatter(Iterator<Batch> batches, LongFunction<T> item) {
    return new Iterator<>() {
      private Batch batch = new Batch(0, 0, null, null, null);
      private int next;

      @Override
      public boolean hasNext() {
        while (next == batch.size && batches.hasNext()) {
          batch = batches.next();
          next = 0;
        }
        return next < batch.size;
      }

      @Override
      public T next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        int i = next++;
        return item.apply(Packed.of(batch.row(i), batch.count(i), batch.hit(i)));
      }
    };
  }

  int row(int i) {
    return rows == null ? first + i : rows[i];
  }

  int count(int i) {
    return counts == null ? 1 : counts[i];
  }

  boolean hit(int i) {
    return hits != null && hits[i];
  }

  Batch withHits(boolean[] hits) {
    return new Batch(size, first, rows, counts, hits);
  }

  /** The same records, as rows 0, 1, 2 and so on of a table of their own. */
  Batch renumbered() {
    return new Batch(size, 0, null, counts, hits);
  }

  /** Undoes {@link #renumbered} for records that came of {@code original}. */
  Batch withRowsOf(Batch original) {
    int[] originalRows = new int[size];
    Arrays.setAll(originalRows, i -> original.row(row(i)));
    return new Batch(size, 0, originalRows, counts, hits);
  }

  Batch where(Condition.Test condition) {
    if (condition == Condition.ALWAYS) {
      return this;
    }
    int[] keptRows = new int[size];
    int[] keptCounts = counts == null ? null : new int[size];
    boolean[] keptHits = new boolean[size];
    int kept = 0;
    for (int i = 0; i < size; i++) {
      keptRows[kept] = row(i);
      keptHits[kept] = hit(i);
      if (keptCounts != null) {
        keptCounts[kept] = counts[i];
      }
      // Without a branch, since hits and misses come in no order.
      kept += condition.holds(row(i), hit(i)) ? 1 : 0;
    }
    return new Batch(kept, 0, keptRows, keptCounts, keptHits);
  }
}
