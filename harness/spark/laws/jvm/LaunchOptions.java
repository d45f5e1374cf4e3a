package castally.laws;

import org.apache.spark.launcher.JavaModuleOptions;

/** Prints the options that this Spark's spark-submit gives every JVM. */
public final class LaunchOptions {
  private LaunchOptions() {}

  public static void main(String[] args) {
    System.out.println(JavaModuleOptions.defaultModuleOptions());
  }
}
