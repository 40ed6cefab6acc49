// The command on input as users have it: columns, packed files, mixed case, and bad records.
#include "bloomery/bloomery.hpp"
#include "shell.hpp"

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
  BOOST_TEST(ok({"query", "f", "--count", "--csv", "2", "1.csv"}) == "1\n");
  BOOST_TEST(ok({"dedup", "--csv", "host", "2.csv", "1.csv"}) == "n,host\n3,b\n4,a\n2,c\n");
  ok({"remove", "f", "--json-key", "/h"}, R"({"h": "\u0061"})");
  BOOST_TEST(ok({"query", "f", "-z"}, "a\0b\0b\n\0"s) == "b\0"s);
  BOOST_TEST(ok({"dedup", "--json-key=/id"}, "{\"id\": 1}\n{ \"id\":1}\n") == "{\"id\": 1}\n");

  refused({"add", "f", "--csv", "url", "1.csv"},
          {"1.csv: line 1: ", "no column url", "'n', 'host'"});
  refused({"add", "f", "--csv", "1"}, {"--delimiter"}, "a;b\n");
  refused({"add", "f", "--field", "2"}, {"line 2: field 2", "--skip-bad"}, "a b\nc\n");
  refused({"add", "f", "--json-key", "id"}, {"/id"});
  refused({"add", "f", "--delimiter", ";"}, {"--field or --csv"});
  refused({"add", "f", "--field=1", "--csv=1"}, {"--field", "--csv"});
}

BOOST_AUTO_TEST_CASE(bad_records_can_be_counted_and_passed_over) {
  std::string text = "a 1\n";
  for (int count = 0; count < 250; ++count) text += "bad\n";
  const outcome result = run({"dedup", "--field=2", "--skip-bad"}, text + "b\0\nc 2\n"s);
  BOOST_CHECK(result.status == 0 && result.out == "a 1\nc 2\n");
  check_has(result.error, {"standard input: line 2: field 2", "skipped 251 bad records"});
  BOOST_TEST(std::ranges::count(result.error, '\n') == 8);
}

BOOST_AUTO_TEST_CASE(packed_input_is_read_whole_or_not_at_all) {
  for (const std::string packer : {"gzip", "zstd"}) {
    const std::string first = run_program({packer}, lines(9000)).out;
    const std::string both =
        first + run_program({packer}, "").out + run_program({packer}, lines(9, 9000)).out;
    BOOST_CHECK(ok({"dedup"}, both) == lines(9009));
    ok({"create", "f", "--force"});
    const std::string before = contents_of(here / "f");
    for (const std::size_t size :
         {std::size_t{5}, first.size() / 2, first.size() - 1, both.size() - 1}) {
      refused({"add", "f", "--skip-bad"}, {"standard input: ", packer, "cut short"},
              both.substr(0, size));
    }
    std::string wrong_checksum = first;
    wrong_checksum[first.size() - (packer == "gzip" ? 6 : 2)] ^= 1;
    refused({"add", "f", "--skip-bad"}, {packer, "damaged"}, wrong_checksum);
    refused({"add", "f"}, {packer, "damaged"}, first + "stray text\n");
    BOOST_CHECK(contents_of(here / "f") == before);
  }
  BOOST_TEST(ok({"dedup"}, "(") == "(\n");
}

BOOST_AUTO_TEST_CASE(input_of_another_form_is_told_its_cause) {
  refused({"dedup"}, {"-z"}, "a\0b\0"s);
  refused({"dedup", "--skip-bad"}, {"Parquet"}, "PAR1\x15\0"s);
  ok({"create", "f"});
  const outcome padded = run({"add", "f"}, "a\nb \nc \n");
  check_has(padded.error, {"line 2 ends in a blank", "--field"});
  BOOST_CHECK(padded.status == 0 && std::ranges::count(padded.error, '\n') == 1);
  BOOST_TEST(found("f", "a\nb\n") == 1U);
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

BOOST_AUTO_TEST_CASE(several_filters_are_asked_or_intersected) {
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

BOOST_AUTO_TEST_CASE(a_large_filter_is_checked_and_asked_in_little_memory) {
  ok({"create", "f", "--kind=blocked", "--capacity=100M"});
  ok({"add", "f"}, "a\n");
  const channel in = channel::pipe();
  const channel out = channel::pipe();
  const process asking = start({"query", "f"}, in.outlet, out.inlet);
  in.inlet.write("b\na\n");
  BOOST_TEST(out.outlet.read() == "a\n");
  BOOST_TEST(asking.peak_memory_bytes() < std::filesystem::file_size(here / "f") / 2);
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
  check_has(page.out, {"intersect [OPTIONS] OUT IN...", "--checkpoint TIME"});
  const auto completed = [&](const std::string& typed) {
    return run_program(
               {"bash"},
               ok({"help", "--bash"}) + "COMP_WORDS=(bloomery " + typed +
                   "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _bloomery; echo ${COMPREPLY[*]}")
        .out;
  };
  BOOST_TEST(completed("ded") == "dedup\n");
  BOOST_TEST(completed("dedup x --che") == "--checkpoint\n");
  BOOST_TEST(completed("create f --kind co") == "counting compact\n");
  BOOST_TEST(completed("add se") == "\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test
