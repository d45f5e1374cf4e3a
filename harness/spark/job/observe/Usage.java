package castally;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** The CPU time and peak memory of this JVM, where Linux tells them. */
final class Usage {
  private static volatile long cpuAtReset;

  private Usage() {}

  static boolean collectGarbage() {
    System.gc();
    return true;
  }

  /** Starts both counts again, and says whether the system allows it. */
  static boolean reset() {
    cpuAtReset = cpu();
    try {
      Files.writeString(Path.of("/proc/self/clear_refs"), "5");
      return true;
    } catch (IOException notLinux) {
      return false;
    }
  }

  /** Nanoseconds of CPU and the most resident bytes since the reset. */
  static long[] read() throws IOException {
    long peak =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmHWM:"))
            .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
            .sum();
    return new long[] {cpu() - cpuAtReset, peak};
  }

  private static long cpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
  }
}
