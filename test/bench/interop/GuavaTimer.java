// The real Guava's side of guava.cpp.

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

public class GuavaTimer {
  /** Enough for the optimising compiler to have taken over, many times. */
  static final long WARM_UP_NANOSECONDS = 1_000_000_000;

  /**
   * "long|string REPEATS FILTER KEYS...". For each file of keys, prints the median nanoseconds per
   * mightContain and how many keys were found. One funnel to a process keeps every call inlined.
   */
  public static void main(String[] arguments) throws IOException {
    int repeats = Integer.parseInt(arguments[1]);
    Path filter = Path.of(arguments[2]);
    for (String file : Arrays.copyOfRange(arguments, 3, arguments.length)) {
      List<String> lines = Files.readAllLines(Path.of(file));
      if (arguments[0].equals("long")) {
        // Boxed beforehand, which is not timed.
        Long[] keys = lines.stream().map(Long::parseUnsignedLong).toArray(Long[]::new);
        time(read(filter, Funnels.longFunnel()), keys, repeats);
      } else {
        time(read(filter, Funnels.stringFunnel(UTF_8)), lines.toArray(String[]::new), repeats);
      }
    }
  }

  static <T> BloomFilter<T> read(Path file, Funnel<T> funnel) throws IOException {
    try (var in = new BufferedInputStream(Files.newInputStream(file))) {
      return BloomFilter.readFrom(in, funnel);
    }
  }

  static <T> void time(BloomFilter<T> filter, T[] keys, int repeats) {
    long warm = System.nanoTime() + WARM_UP_NANOSECONDS;
    long found = 0;
    while (System.nanoTime() < warm) found = count(filter, keys);
    double[] nanoseconds = new double[repeats];
    for (int repeat = 0; repeat < repeats; repeat++) {
      long begun = System.nanoTime();
      found = count(filter, keys);
      nanoseconds[repeat] = (double) (System.nanoTime() - begun) / keys.length;
    }
    Arrays.sort(nanoseconds);
    System.out.println(nanoseconds[repeats / 2] + " " + found);
  }

  static <T> long count(BloomFilter<T> filter, T[] keys) {
    long found = 0;
    for (T key : keys) found += filter.mightContain(key) ? 1 : 0;
    return found;
  }
}
