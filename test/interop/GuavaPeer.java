// The Java half of guava_peer_test.cpp: builds and reads filters with the real Guava.

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import com.google.common.io.BaseEncoding;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

public class GuavaPeer {
  /** The arguments are either "sizes FILE", or "filters DIRECTORY CAPACITY RATE". */
  public static void main(String[] arguments) throws IOException {
    Path path = Path.of(arguments[1]);
    if (arguments[0].equals("sizes")) {
      for (String line : Files.readAllLines(path)) System.out.println(headerFor(line.split(" ")));
      return;
    }
    var trial = new Trial(path, Integer.parseInt(arguments[2]), Double.parseDouble(arguments[3]));
    Function<String, byte[]> unhex = BaseEncoding.base16().lowerCase()::decode;
    trial.run("string", Funnels.stringFunnel(UTF_8), unhex.andThen(b -> new String(b, UTF_8)));
    trial.run("chars", Funnels.unencodedCharsFunnel(), unhex.andThen(b -> new String(b, UTF_16BE)));
    trial.run("bytes", Funnels.byteArrayFunnel(), unhex);
    trial.run("int", Funnels.integerFunnel(), Integer::valueOf);
    trial.run("long", Funnels.longFunnel(), Long::valueOf);
  }

  static byte[] stream(BloomFilter<?> filter) throws IOException {
    var out = new ByteArrayOutputStream();
    filter.writeTo(out);
    return out.toByteArray();
  }

  /** Returns, in hex, the stream header that Guava chooses for a capacity and a rate. */
  static String headerFor(String[] target) throws IOException {
    try {
      var filter =
          BloomFilter.create(
              Funnels.longFunnel(), Long.parseLong(target[0]), Double.parseDouble(target[1]));
      return BaseEncoding.base16().lowerCase().encode(stream(filter), 0, 6);
    } catch (IllegalArgumentException refused) {
      return "refused";
    }
  }

  record Trial(Path directory, int capacity, double rate) {
    /**
     * For each strategy, builds a filter of the first `capacity` keys in NAME.keys, and loads the
     * one that Bloomery saved. Writes Guava's filter, and a report of four lines: what each put
     * returned, both filters' answers for every key, and the expected false-positive rate.
     */
    <T> void run(String name, Funnel<? super T> funnel, Function<String, T> parse)
        throws IOException {
      List<T> keys = Files.readAllLines(file(name, "keys")).stream().map(parse).toList();
      for (byte strategy = 0; strategy < 2; strategy++) {
        // readFrom is the only public way to get a filter of the older strategy.
        byte[] empty = stream(BloomFilter.create(funnel, capacity, rate));
        empty[0] = strategy;
        BloomFilter<T> built = BloomFilter.readFrom(new ByteArrayInputStream(empty), funnel);
        byte[] saved = Files.readAllBytes(file(name + strategy, "bloomery"));
        BloomFilter<T> loaded = BloomFilter.readFrom(new ByteArrayInputStream(saved), funnel);
        Files.write(
            file(name + strategy, "report"),
            List.of(
                digits(keys.subList(0, capacity), built::put),
                digits(keys, built::mightContain),
                digits(keys, loaded::mightContain),
                Double.toString(built.expectedFpp())));
        Files.write(file(name + strategy, "guava"), stream(built));
      }
    }

    Path file(String name, String extension) {
      return directory.resolve(name + "." + extension);
    }

    static <T> String digits(List<T> keys, Predicate<T> answer) {
      var digits = new StringBuilder();
      for (T key : keys) digits.append(answer.test(key) ? '1' : '0');
      return digits.toString();
    }
  }
}
