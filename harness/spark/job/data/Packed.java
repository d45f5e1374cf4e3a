package castally;

/** One record in a long: its count, its row and whether it hit. */
final class Packed {
  private Packed() {}

  static long of(int row, int count, boolean hit) {
    return (long) count << 32 | (long) row << 1 | (hit ? 1 : 0);
  }

  static int row(long record) {
    return (int) record >>> 1;
  }

  static int count(long record) {
    return (int) (record >>> 32);
  }

  static boolean hit(long record) {
    return (record & 1) != 0;
  }

  static long withHit(long record, boolean hit) {
    return of(row(record), count(record), hit);
  }

  /** What a shuffle makes of two records with one key. */
  static long merge(long a, long b) {
    return of(Math.min(row(a), row(b)), count(a) + count(b), hit(a) || hit(b));
  }
}
