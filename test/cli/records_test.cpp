// End-to-end tests of the command on realistic input: columns, compressed files, mixed case and bad
// records. The last cases cover queries of several or large filters, and the help.
#include "bloomery/bloomery.hpp"
#include "shell.hpp"
#include "waiting.hpp"

// NOLINTBEGIN(performance-inefficient-string-concatenation): short test inputs are clearest with +.
namespace bloomery::test {
namespace {

using namespace std::string_literals;

BOOST_FIXTURE_TEST_SUITE(records, shell)

BOOST_AUTO_TEST_CASE(the_key_is_a_part_and_the_whole_record_is_printed) {
  ok({"create", "f", "--kind=compact"});
  ok({"add", "f", "--field", "2"}, "0.0.0.0 a\n0.0.0.0\tb  # c\n");
  BOOST_TEST(ok({"query", "f"}, "a\nb\nc\n") == "a\nb\n");
  set_contents(here / "1.csv", "n,host\r\n\"x\ny\",\"a\"\r\n2,c\r\n");
  set_contents(here / "2.csv", "n,host\n3,b\n4,a\n");
  BOOST_TEST(ok({"query", "f", "--csv", "host", "1.csv", "2.csv"}) ==
             "n,host\n\"x\ny\",\"a\"\n3,b\n4,a\n");
  BOOST_TEST(ok({"query", "f", "--count", "--csv", "2", "--header", "1.csv"}) == "1\n");
  BOOST_TEST(ok({"dedup", "--csv", "host", "2.csv", "1.csv"}) == "n,host\n3,b\n4,a\n2,c\n");
  ok({"remove", "f", "--json-key", "/h"}, R"({"h": "\u0061"})");
  BOOST_TEST(ok({"query", "f", "-z"}, "a\0b\0b\n\0"s) == "b\0"s);
  BOOST_TEST(ok({"dedup", "--json-key=/id"}, "{\"id\": 1}\n{ \"id\":1}\n") == "{\"id\": 1}\n");

  refused({"add", "f", "--csv", "url", "1.csv"},
          {"1.csv: no header has column url", "line 1 is n,host"});
  refused({"add", "f", "--csv", "1", "--header"}, {"--delimiter"}, "a;b,c\n");
  refused({"add", "f", "--field", "2"}, {"line 2: field 2", "--skip-bad"}, "a b\nc\n");
  refused({"add", "f", "--json-key", "id"}, {"/id"});
  refused({"add", "f", "--delimiter", ";"}, {"--field or --csv"});
  refused({"add", "f", "--field=1", "--csv=1"}, {"--field", "--csv"});
}

BOOST_AUTO_TEST_CASE(csv_and_tsv_are_read_as_they_are_exported) {
  const std::string bom = "\xef\xbb\xbf";
  set_contents(here / "1.csv", bom + "Account export\r\n\r\n Id ;Name\r\n1;a\r\n2;a\r\n");
  set_contents(here / "2.csv", bom + "id;name\n2;b\n3;a\n");
  set_contents(here / "3.csv", "name;id\nc;4\n");
  BOOST_TEST(ok({"dedup", "--csv", "id", "1.csv", "2.csv"}) == bom + " Id ;Name\n1;a\n2;a\n3;a\n");
  BOOST_TEST(ok({"dedup", "--csv", "id", "--csv", "name", "2.csv", "2.csv"}) ==
             contents_of(here / "2.csv"));
  BOOST_TEST(ok({"dedup", "--csv=2", "--no-header", "2.csv", "2.csv"}) ==
             contents_of(here / "2.csv"));
  BOOST_TEST(ok({"dedup", "--tsv=b"}, "a\tb\n1\t\"x\n2\t\"x\n3\tx\"\n") ==
             "a\tb\n1\t\"x\n3\tx\"\n");
  BOOST_TEST(ok({"dedup", "--field=2", "--comment=#"}, "#\n::1 a # b\n::2 a\n") == "::1 a # b\n");

  ok({"create", "f"});
  ok({"add", "f", "--csv=id", "1.csv", "3.csv"});
  BOOST_TEST(ok({"query", "f"}, "1\n2\n3\n4\n") == "1\n2\n4\n");
  refused({"dedup", "--csv=id", "2.csv", "3.csv"}, {"3.csv has other columns"});
  refused({"query", "f", "--csv=id", "2.csv", "3.csv"}, {"3.csv has other columns"});
  refused({"dedup", "--csv=id", "--no-header"}, {"by number"});
  refused({"dedup", "--no-header"}, {"--csv or --tsv"});
  refused({"dedup", "--csv=a", "--tsv=b"}, {"--csv", "--tsv"});
}

BOOST_AUTO_TEST_CASE(a_columns_number_needs_to_know_whether_there_is_a_header) {
  ok({"create", "f", "--kind=compact"});
  for (const char* const option : {"--csv", "--tsv"}) {
    for (const words& command : {words{"build", "new"},
                                 {"add", "f"},
                                 {"remove", "f"},
                                 {"query", "f"},
                                 {"dedup", "--state=new"}}) {
      refused({command[0], command[1], option, "2"}, {"--header", "--no-header"}, "1,a\n");
      refused({command[0], command[1], option, "a", option, "1"}, {"--header"}, "1,a\n");
    }
  }
  BOOST_TEST(!std::filesystem::exists(here / "new"));
  ok({"build", "ranks", "--csv=2", "--no-header"}, "1,google.com\n2,example.com\n");
  BOOST_TEST(found("ranks", "google.com\nexample.com\n") == 2U);

  const std::string users = "alice@example.com,1\nbob@example.com,1\n";
  BOOST_TEST(ok({"dedup", "--csv=1", "--no-header"}, users) == users);
  refused({"dedup", "--csv=1", "--header"}, {"line 1: 1 is the number of one column"}, users);
  const std::string years = "n,2020\na,7\nb,7\n";
  BOOST_TEST(ok({"dedup", "--csv=2020", "--header"}, years) == "n,2020\na,7\n");
  BOOST_TEST(ok({"dedup", "--csv=\"2020\""}, years) == "n,2020\na,7\n");
  BOOST_TEST(ok({"dedup", "--csv=n", "--header"}, years) == years);
  refused({"dedup", "--csv=1", "--header", "--no-header"}, {"--header", "--no-header"});
  refused({"dedup", "--header"}, {"--csv or --tsv"});
}

BOOST_AUTO_TEST_CASE(lines_that_end_in_cr_alone_stop_every_subcommand) {
  ok({"create", "f", "--kind=compact"});
  for (const words& command :
       {words{"build", "new"}, {"add", "f"}, {"remove", "f"}, {"query", "f"}, {"dedup", "-"}}) {
    refused({command[0], command[1], "--skip-bad"}, {"line 1: a CR alone"}, "a\rb\r");
  }
  const std::string log = "10%\r99%\ndone\n";
  const outcome whole_lines = run({"dedup"}, log + log);
  BOOST_TEST(whole_lines.status == 0);
  BOOST_TEST(whole_lines.out == log);
  check_has(whole_lines.error, {"line 1 has a CR alone"});
  refused({"add", "f"}, {"line 2: a CR alone", "--skip-bad"}, "a\n" + log);
  refused({"dedup", "--field=1"}, {"a CR alone"}, log);
  refused({"dedup", "--key-type=integer"}, {"a CR alone"}, "1\r2\n");
}

BOOST_AUTO_TEST_CASE(an_empty_key_is_never_a_duplicate_and_is_in_no_filter) {
  set_contents(here / "t", "n,id\n1,\n2,7\n3,\n4,7\n5,8\n6,\n");
  const auto run_with_three_empty_keys = [&](words command) {
    command.insert(command.end(), {"--csv=id", "t"});
    const outcome result = run(command);
    BOOST_TEST(result.status == 0);
    check_has(result.error, {"3 records have an empty key"});
    return result.out;
  };
  const std::string unique = "n,id\n1,\n2,7\n3,\n5,8\n6,\n";
  BOOST_TEST(run_with_three_empty_keys({"dedup"}) == unique);
  BOOST_TEST(run_with_three_empty_keys({"dedup", "--state=s"}) == unique);
  BOOST_TEST(run_with_three_empty_keys({"dedup", "--state=s"}) == "n,id\n1,\n3,\n6,\n");
  for (const char* const window : {"--window=4", "--window=1000"}) {
    channel out = channel::pipe();
    const std::string state = "--state="s + window;
    process running = start({"dedup", state, window, "--csv=id", "t"}, nothing, out.inlet);
    out.inlet.close();
    BOOST_TEST(read_to_end(out) == unique);
    BOOST_TEST(running.wait() == 0);
  }
  ok({"create", "f", "--kind=compact"});
  run_with_three_empty_keys({"add", "f"});
  BOOST_CHECK(!load<any_filter<std::string>>(here / "f").may_contain(""));
  BOOST_TEST(run_with_three_empty_keys({"query", "f"}) == "n,id\n2,7\n4,7\n5,8\n");
  BOOST_TEST(run_with_three_empty_keys({"query", "f", "--absent"}) == "n,id\n1,\n3,\n6,\n");
  BOOST_TEST(run_with_three_empty_keys({"query", "f", "--absent", "--count"}) == "3\n");
  run_with_three_empty_keys({"remove", "f"});
}

BOOST_AUTO_TEST_CASE(a_long_record_takes_memory_near_its_size) {
  std::string array = "[";
  while (array.size() < 4 << 20) array += "1,";
  for (const auto& [option, text] : {std::pair("--json-key=/0", array + "1]\n"),
                                     std::pair("--csv=a", "a\n" + array + "\nb\n")}) {
    const channel in = channel::pipe();
    const channel out = channel::pipe();
    words command = bloomery({"dedup", "--window=9", "--skip-bad", option});
    // ASan would hold on to the memory that has been freed.
    command.insert(command.begin(), {"env", "ASAN_OPTIONS=quarantine_size_mb=0"});
    const process running(command, in.outlet, out.inlet, handle("/dev/null", O_WRONLY));
    in.inlet.write(text.front() == '[' ? "[0]\n" : "a\n");
    static_cast<void>(out.outlet.read());
    const std::size_t before = running.peak_memory_bytes();
    in.inlet.write(text);
    static_cast<void>(out.outlet.read());
    BOOST_TEST(running.peak_memory_bytes() - before < 10 * text.size());
  }
}

BOOST_AUTO_TEST_CASE(bad_records_can_be_counted_and_skipped) {
  std::string text = "a 1\n";
  for (int count = 0; count < 250; ++count) text += "bad\n";
  const outcome result = run({"dedup", "--field=2", "--skip-bad"}, text + "b\0\nc 2\n"s);
  BOOST_TEST(result.status == 0);
  BOOST_TEST(result.out == "a 1\nc 2\n");
  check_has(result.error, {"standard input: line 2: field 2", "skipped 251 bad records"});
  BOOST_TEST(std::ranges::count(result.error, '\n') == 8);
}

BOOST_AUTO_TEST_CASE(truncated_or_damaged_compressed_input_changes_nothing) {
  for (const std::string compressor : {"gzip", "zstd"}) {
    const std::string first = run_program({compressor}, lines(9000)).out;
    const std::string both =
        first + run_program({compressor}, "").out + run_program({compressor}, lines(9, 9000)).out;
    BOOST_CHECK(ok({"dedup"}, both) == lines(9009));
    ok({"create", "f", "--force"});
    const std::string before = contents_of(here / "f");
    for (const std::size_t size :
         {std::size_t{5}, first.size() / 2, first.size() - 1, both.size() - 1}) {
      refused({"add", "f", "--skip-bad"}, {"standard input: ", compressor, "cut short"},
              both.substr(0, size));
    }
    std::string wrong_checksum = first;
    wrong_checksum[first.size() - (compressor == "gzip" ? 6 : 2)] ^= 1;
    refused({"add", "f", "--skip-bad"}, {compressor, "damaged"}, wrong_checksum);
    refused({"add", "f"}, {compressor, "damaged"}, first + "stray text\n");
    BOOST_CHECK(contents_of(here / "f") == before);
  }
  BOOST_TEST(ok({"dedup"}, "(") == "(\n");
}

BOOST_AUTO_TEST_CASE(compressed_input_may_be_concatenated_padded_and_nested) {
  const auto compressed = [&](const words& compressor, const std::string& text) {
    return run_program(compressor, text).out;
  };
  const std::string gzip = compressed({"gzip", "--rsyncable", "-9"}, "a\n");
  const std::string zstd = compressed({"zstd", "--long=31", "--no-check"}, "b\n");
  const std::string zeros(200'000, '\0');
  const std::string skippable_frame = "\x5f\x2a\x4d\x18\x02\0\0\0c\n"s;
  for (const std::string& text :
       {gzip + zeros + zstd + zeros, skippable_frame + gzip + skippable_frame + zstd,
        compressed({"zstd"}, gzip + zstd)}) {
    BOOST_TEST(ok({"dedup"}, text) == "a\nb\n");
  }
  refused({"dedup"}, {"too many times"},
          compressed({"gzip"}, compressed({"gzip"}, compressed({"gzip"}, gzip))));
  refused({"dedup", "--skip-bad"}, {"line 2: zstd data follows"}, "c\n" + zstd);
}

BOOST_AUTO_TEST_CASE(an_unsupported_format_is_named_in_the_error) {
  set_contents(here / "keys", "a\n");
  const std::vector<std::pair<words, std::string_view>> compressors{
      {{"xz"}, "xz"},
      {{"xz", "--format=lzma"}, "lzma"},
      {{"bzip2"}, "bzip2"},
      {{"lz4"}, "lz4"},
      {{"lz4", "-l"}, "lz4"},
      {{"tar", "-c", "keys"}, "tar"},
      {{"tar", "-cz", "keys"}, "tar"}};
  for (const auto& [compressor, name] : compressors) {
    const std::string compressed = run_program(compressor, "a\n").out;
    refused({"dedup"}, {"standard input: this is ", name}, compressed);
    refused({"dedup", "-z", "--skip-bad"}, {name}, compressed);
  }
  refused({"dedup", "-z"}, {"UTF-16"}, "\xff\xfeh\0"s);
  refused({"dedup"}, {"zlib"}, "x\x9c\x4b\xe4\x02");
  refused({"dedup", "-z"}, {"lzma"}, "]\0\0\0\x01\x02\0\0\0\0\0\0\0\0\x30"s);
  refused({"dedup"}, {"lzip"}, "LZIP\x01\x0c\0"s);
  refused({"dedup"}, {"bzip2"}, run_program({"bzip2"}, lines(30'000)).out);
}

BOOST_AUTO_TEST_CASE(text_is_never_taken_for_a_binary_format) {
  for (const char* const text :
       {"BZh91\n", "BZh91AY&SY\n", "BZh91AY&SY and more\n", "PAR1\n", "LZIP\n", "LZIP\x01id\n",
        "x^2\n", "x\x01id\n", "xک\n", "xگ\n", "7z\n", "PK\n", "Rar!\n", "]\n"}) {
    BOOST_TEST(ok({"dedup"}, text) == text);
  }
  BOOST_TEST(ok({"dedup", "-z"}, "]\0\0a long record\0"s) == "]\0a long record\0"s);
  const std::string like_tar = std::string(256, 'a') + "\0ustar\0"s;
  BOOST_TEST(ok({"dedup", "-z"}, like_tar) == like_tar);
  set_contents(here / "domains.com.br", "a.com.br\n");
  BOOST_TEST(ok({"dedup", "domains.com.br"}) == "a.com.br\n");
}

BOOST_AUTO_TEST_CASE(nuls_and_padded_keys_are_reported_with_advice) {
  refused({"dedup"}, {"-z"}, "a\0b\0"s);
  refused({"dedup", "--skip-bad"}, {"Parquet"}, "PAR1\x15\0"s);
  ok({"create", "f"});
  const outcome padded = run({"add", "f"}, "a\nb \nc \n");
  check_has(padded.error, {"line 2 begins or ends in a blank", "--field"});
  BOOST_TEST(padded.status == 0);
  BOOST_TEST(std::ranges::count(padded.error, '\n') == 1);
  BOOST_TEST(found("f", "a\nb\n") == 1U);
  BOOST_TEST(ok({"dedup"}, "b \nb\n") == "b \nb\n");
  check_has(run({"dedup", "--csv=mail"}, "name,mail\nBo, bo@example.com\n").error,
            {"line 2 has a key that begins or ends in a blank"});
}

BOOST_AUTO_TEST_CASE(ignoring_case_is_recorded_in_the_file) {
  ok({"create", "f", "--ignore-case"});
  ok({"add", "f"}, "Spam.Example\n");
  BOOST_TEST(ok({"query", "f"}, "SPAM.example\n") == "SPAM.example\n");
  BOOST_CHECK(
      (load<any_filter<std::string, ignore_case_hasher>>(here / "f").may_contain("spam.EXAMPLE")));
  BOOST_TEST(ok({"dedup", "--ignore-case", "--state", "s"}, "a\nA\nÉ\né\n") == "a\nÉ\né\n");
  BOOST_TEST(ok({"dedup", "--state", "s"}, "A\nb\nB\n") == "b\n");
  ok({"dedup", "--state", "exact"});
  refused({"dedup", "--state", "exact", "--ignore-case"}, {"without --ignore-case"});
  refused({"merge", "out", "s", "exact"}, {"hasher"});
}

BOOST_AUTO_TEST_CASE(several_filters_are_queried_or_intersected) {
  for (const std::string name : {"a", "b"}) {
    ok({"create", name, "--kind=blocked", "--capacity=100"});
    ok({"add", name}, name + "\nboth\n");
  }
  ok({"dedup", "--state", "c", "--ignore-case"}, "C\n");
  set_contents(here / "keys", "a\nb\nc\nd\nboth\n");
  BOOST_TEST(ok({"query", "a", "--also", "b", "--also", "c", "keys"}) == "a\nb\nc\nboth\n");
  BOOST_TEST(ok({"query", "--absent", "--also", "b", "a", "keys"}) == "c\nd\n");
  ok({"intersect", "out", "a", "b"});
  BOOST_TEST(ok({"query", "out", "keys"}) == "both\n");
  refused({"intersect", "c", "c", "c"}, {"does not intersect"});
}

BOOST_AUTO_TEST_CASE(a_large_filter_is_verified_and_queried_in_little_memory) {
  ok({"create", "f", "--kind=blocked", "--capacity=100M"});
  ok({"add", "f"}, "a\n");
  const channel in = channel::pipe();
  const channel out = channel::pipe();
  const process query = start({"query", "f"}, in.outlet, out.inlet);
  in.inlet.write("b\na\n");
  BOOST_TEST(out.outlet.read() == "a\n");
  BOOST_TEST(query.peak_memory_bytes() < std::filesystem::file_size(here / "f") / 2);
  std::fstream(here / "f").seekp(100'000'000).put('x');
  refused({"query", "f"}, {"f: ", "checksum"}, "a\n");
}

BOOST_AUTO_TEST_CASE(help_the_man_page_and_completion_have_the_options) {
  BOOST_TEST(ok({"help", "dedup"}) == ok({"dedup", "--help"}));
  BOOST_TEST(ok({"help"}) == ok({"--help"}));
  refused({"help", "dedupe"}, {"dedupe"});
  const std::filesystem::path share =
      std::filesystem::path(bloomery({})[0]).parent_path() / "../share";
  if (std::filesystem::exists(share)) {
    BOOST_TEST(contents_of(share / "man/man1/bloomery.1") == ok({"help", "--man"}));
    BOOST_TEST(contents_of(share / "bash-completion/completions/bloomery") ==
               ok({"help", "--bash"}));
  }
  const outcome page =
      run_program({"groff", "-man", "-ww", "-Tascii", "-P-cbou"}, ok({"help", "--man"}));
  BOOST_TEST(page.error == "");
  check_has(page.out,
            {"intersect [OPTIONS] OUT IN...", "--checkpoint TIME", "--optimize-for WORD"});
  const auto completions = [&](const std::string& typed) {
    return run_program(
               {"bash"},
               ok({"help", "--bash"}) + "COMP_WORDS=(bloomery " + typed +
                   "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _bloomery; echo ${COMPREPLY[*]}")
        .out;
  };
  BOOST_TEST(completions("ded") == "dedup\n");
  BOOST_TEST(completions("dedup x --che") == "--checkpoint\n");
  BOOST_TEST(completions("create f --kind co") == "counting compact\n");
  BOOST_TEST(completions("create f --optimize-for s") == "speed\n");
  BOOST_TEST(completions("add se") == "\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test
// NOLINTEND(performance-inefficient-string-concatenation)
