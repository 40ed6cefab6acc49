// The real Guava's side of guava_peer_test.cpp.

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
  /** Either "sizes FILE", or "filters DIRECTORY CAPACITY RATE". */
  public static void main(String[] arguments) throws IOException {
    Path path = Path.of(arguments[1]);
    if (arguments[0].equals("sizes")) {
      for (String line : Files.readAllLines(path)) System.out.println(size(line.split(" ")));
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

  /** The header that a capacity and a rate give. */
  static String size(String[] target) throws IOException {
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
     * For each strategy, builds a filter of the first keys in NAME.keys and reads Bloomery's. It
     * reports what each put returned, each filter's answer for every key, and the expected rate.
     */
    <T> void run(String name, Funnel<? super T> funnel, Function<String, T> parse)
        throws IOException {
      List<T> keys = Files.readAllLines(file(name, "keys")).stream().map(parse).toList();
      for (byte strategy = 0; strategy < 2; strategy++) {
        // Reading is the one public way to a filter of the old strategy.
        byte[] empty = stream(BloomFilter.create(funnel, capacity, rate));
        empty[0] = strategy;
        BloomFilter<T> built = BloomFilter.readFrom(new ByteArrayInputStream(empty), funnel);
        byte[] ours = Files.readAllBytes(file(name + strategy, "bloomery"));
        BloomFilter<T> read = BloomFilter.readFrom(new ByteArrayInputStream(ours), funnel);
        Files.write(
            file(name + strategy, "report"),
            List.of(
                digits(keys.subList(0, capacity), built::put),
                digits(keys, built::mightContain),
                digits(keys, read::mightContain),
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
