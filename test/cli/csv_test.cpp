// Tests the CSV and TSV reader on the kinds of file that spreadsheets and databases export, fed
// from memory. reading.hpp explains the notation of the expected results, such as "3!" and "1?".
#include <random>

#include <boost/test/unit_test.hpp>

#include "reading.hpp"

// NOLINTBEGIN(performance-inefficient-string-concatenation): short test inputs are clearest with +.
namespace bloomery::test {
namespace {

using namespace std::string_literals;

const cli::record_format by_id{.columns = {"id"}};

BOOST_AUTO_TEST_SUITE(csv)

BOOST_AUTO_TEST_CASE(quoting_follows_rfc_4180) {
  check_keys(bom + "\"n\",id\r\n1,a\r\n2,\"a\"\r\n\r\n,\r\n\"3\r\n\",\"b,\"\"\r\n\r\n\"\r\n5,\"d\"",
             {'#' + bom + "\"n\",id", "a", "a", "b,\"\r\n\r\n", "d", "6?"}, by_id);
  check_keys("a:2:b\n1:x:y\n", {"#a:2:b", "y"}, {.columns = {"3"}, .delimiter = ':'});
  check_keys("b\tc\ny z\t\"x\"\n", {"#b\tc", "x"}, {.columns = {"c"}, .delimiter = '\t'});
  check_keys("n,id\r\r\n1,a\r\r\n2,\"b\"\r\r\n", {"#n,id\r", "a", "b"}, by_id);
}

BOOST_AUTO_TEST_CASE(random_values_survive_quoting_and_parsing) {
  std::mt19937 random(1);
  for (const char separator : {',', ';', '|'}) {
    std::string text = "n"s + separator + "id\n";
    words expected{"#n"s + separator + "id"};
    for (int cell = 0; cell < 1000; ++cell) {
      std::string value = "x";
      while (random() % 5 != 0) value += "\"\",;|\t\r\n y"[random() % 10];
      if (random() % 2 == 0) value += '"';
      value = value.ends_with('"') ? value : value + 'z';
      if (cell % 2 == 1) expected.push_back(value);
      std::string quoted = "\"";
      for (const char byte : value) quoted.append(byte == '"' ? 2 : 1, byte);
      const bool plain = value.find_first_of("\r\n"s + separator) == std::string::npos;
      text += (plain ? value : quoted + '"') + (cell % 2 == 0 ? separator : '\n');
    }
    words keys = read_transcript(text, 100, by_id);
    std::erase_if(keys, [](const std::string& entry) { return entry.ends_with('?'); });
    BOOST_TEST(keys == expected, boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_CASE(the_header_is_the_first_row_that_names_the_column) {
  for (const std::string titles :
       {"", "Account export\n\n", "Export;;\n;;\n", "# by id, of 5\" disks\n#\n", "sep=;\n",
        "\"sep=;\"\r\n", "\"All\" accounts\n", "\"Two\nlines\"\n", "From;2024\nTo;2025\n"}) {
    for (const std::string header : {" Id ;Name;x", "\"ID\";\"Name, full\";x", "id;\"a\nb\";x"}) {
      check_keys(titles + header + "\n1,5;a;b\n", {'#' + header, "1,5"}, by_id);
    }
  }
  for (const std::string separator : {",", ";", "\t", "|"}) {
    check_keys("n" + separator + " \"id\"\n1" + separator + "a\n",
               {"#n" + separator + " \"id\"", "a"}, by_id);
    check_keys("Title\nn" + separator + "x\n1" + separator + "a\n", {"#n" + separator + "x", "a"},
               {.columns = {"2"}});
  }
  check_keys(bom + "Title\nid\na;b\n", {'#' + bom + "id", "a;b"}, by_id);
  check_keys("n,ИМЯ,\xc9\n1,a,b\n", {"#n,ИМЯ,\xc9", "a"}, {.columns = {"имя"}});
  check_keys("ID,id,Id\na,b,c\n", {"#ID,id,Id", "b"}, by_id);
  check_keys("Sales,by year\nn,2020,x\n1,a,b\n", {"#n,2020,x", "a"}, {.columns = {"2020"}});
  check_keys("sep=;\na,b;c\n1,2;3\n", {"#a,b;c", "1,2"}, {.columns = {"1"}});
  check_keys("", {}, by_id);
}

BOOST_AUTO_TEST_CASE(names_match_in_either_case_of_each_letter) {
  for (const auto& [name, column] : {std::pair("PRÉNOM"s, "prénom"s),
                                     {"İl", "il"},
                                     {"ΟΔΟΣ", "οδοσ"},
                                     {"straße", "STRAẞE"},
                                     {"Gr\xf6\xdf"
                                      "E",
                                      "gr\xf6\xdf"
                                      "e"}}) {
    check_keys("n," + name + "\n1,a\n", {"#n," + name, "a"}, {.columns = {column}});
  }
  check_read_fails("n,straße\n", {.columns = {"strasse"}}, "no header has");
  check_read_fails("n,\xe4\n", {.columns = {"\xf6"}}, "no header has");
}

BOOST_AUTO_TEST_CASE(a_number_that_also_names_another_column_is_ambiguous) {
  const std::string frame = "0,1,2\na,b,c\n";
  check_read_fails(frame, {.columns = {"1"}}, R"(give 01 for the number, or '"1"' for the name)");
  check_read_fails("1,1\na,b\n", {.columns = {"1"}}, "give 01");
  check_read_fails("b\t1\n", {.columns = {"1"}, .tsv = true}, "give 01");
  check_keys(frame, {"#0,1,2", "a"}, {.columns = {"01"}});
  check_keys(frame, {"#0,1,2", "b"}, {.columns = {"\"1\""}});
  check_keys(frame, {"#0,1,2", "a"}, {.columns = {"0"}});
  check_keys(frame, {"0", "a"}, {.columns = {"1"}, .no_header = true});
  check_keys("1,2\na,b\n", {"#1,2", "b"}, {.columns = {"2"}});
}

BOOST_AUTO_TEST_CASE(a_lone_cr_is_text_only_within_quotes) {
  check_keys("\"n\rm\",id\r\n1,\"a\rb\"\r\r\n\"2\n\r2\",c\n", {"#\"n\rm\",id", "a\rb", "c"}, by_id);
  check_keys("id\na\rb\n\"c\"\r\"d\"\ne\nf\rg\r", {"#id", "e", "2!", "3!", "5!!"}, by_id);
  check_keys("id\n\"a\rb\"\n", {"#id", "2!"}, {.columns = {"id"}, .tsv = true});
  check_read_fails("id,n\ra,\"1\n2\"\rb,3\r", by_id, "a CR alone");
}

BOOST_AUTO_TEST_CASE(a_missing_or_ambiguous_header_is_an_error) {
  check_read_fails("Title\nn,host\n1,a\n", by_id, "no header has column id; line 2 is n,host");
  check_read_fails("a,b\n1,3\n", {.columns = {"3"}}, "line 1 is a,b");
  check_read_fails("\"id\" ,b\n", by_id, "stray quote");
  check_read_fails("id,a;id\n", by_id, "may be ',' or ';'; give --delimiter");
  check_read_fails("Name;Price, EUR\n", {.columns = {"1"}}, "--delimiter");
  check_read_fails("Title\na;b\n1;2\n", {.columns = {"1"}}, "not the header of line 1");
  for (const char* text : {"ID\nid,name\n", "ID\nname;id\n", "Id;7\nTo;9\nDate;Id;Sum\n"}) {
    check_read_fails(text, by_id, "not the header of line 1");
  }
  check_read_fails("id,id\n", by_id, "give its number");
  check_read_fails("Id, ID\n", by_id, "give its number");
  check_read_fails("id\r1\r2", by_id, "a CR alone");
  check_read_fails("id" + std::string(1'000'000, ','), by_id, "a million columns");
  std::string many_titles;
  for (int line = 0; line < 1000; ++line) many_titles += "x\n";
  BOOST_CHECK(read_transcript(many_titles + "id\na", 4096, by_id) == words({"#id", "a", "1001?"}));
  BOOST_TEST(read_transcript(many_titles + "x\nid\na", 4096, by_id).back() == "1001!!");
  check_keys("n,kind\n1,id\n2,x\n", {"#1,id", "x", "2?"}, by_id);
}

BOOST_AUTO_TEST_CASE(a_bad_record_does_not_lose_the_good_ones_after_it) {
  check_keys("i,id\n1\n3,a,b\n\"4\n\"\n6,\"open\n7,ok\n8,\"q\"\n9,\"open\n10,end",
             {"#i,id", "ok", "q", "end", "2!", "3!", "4!", "6!", "9!"}, by_id);
}

BOOST_AUTO_TEST_CASE(a_quote_within_a_field_is_text) {
  check_keys("n,id\nA1,27\" monitor\n5\",say \"\"x\"\"\n",
             {"#n,id", "27\" monitor", "say \"\"x\"\""}, by_id);
}

BOOST_AUTO_TEST_CASE(a_quote_that_swallows_rows_is_reported) {
  const std::string films = "id\ttitle\n1\t\"Open\n2\tb\n3\t12\"\n4\td\n";
  check_keys(films, {"#id\ttitle", "\"Open", "b", "12\"", "d"},
             {.columns = {"title"}, .tsv = true});
  check_read_fails(films, by_id, "spans whole rows; --tsv");
  check_read_fails("id\tt\n1\t\"Open\" door\n", by_id, "--tsv");
  check_keys("id\tt\n1\t\"Open\n\n3\t12\"\n", {"#id\tt", "1", "2?"}, by_id);
  check_keys("id,t\n1,\"Open\n2,b\n3,12\"\n", {"#id,t", "1", "2?"}, by_id);
  check_keys("id,t\n1,\"Main St\nLyon, FR\"\n", {"#id,t", "1"}, by_id);
  check_keys("id\tt\n1\t\"two\nlines\"\n", {"#id\tt", "1"}, by_id);
  check_keys("\"id\"\n\"a\"\n", {"#\"id\"", "\"a\"", "1?"}, {.columns = {"id"}, .tsv = true});
}

BOOST_AUTO_TEST_CASE(empty_padded_and_short_rows_are_kept) {
  check_keys("n,id\n1,\n2,a\n3,\"\"\n4,\n", {"#n,id", "-1,", "a", "-3,\"\"", "-4,"}, by_id);
  check_keys("n,id\nAl,a\nBo, b\nCy,\"c \"\n", {"#n,id", "a", " b", "c ", "3?"}, by_id);
  check_keys("id,n\na,1\nTotal: 1\n", {"#id,n", "a", "Total: 1", "3?"}, by_id);
}

BOOST_AUTO_TEST_CASE(concatenated_exports_give_the_same_keys_as_separate_ones) {
  for (const std::string& start : {""s, bom, "Export\n\n"s, "sep=,\n"s, "Export,\n"s}) {
    for (const std::string second : {"id,n", "\"ID\", N"}) {
      check_keys(start + "id,n\na,1\n" + start + second + "\nb,2\n",
                 {'#' + (start == bom ? bom : "") + "id,n", "a", "b"}, by_id);
    }
  }
  check_keys(bom + "May\nid,n\na,1\n" + bom + "June\nid,n\nb,2", {'#' + bom + "id,n", "a", "b"},
             by_id);
  check_keys("May,\nid,n\na,1\nJune,\nid,n\nb,2", {"#id,n", "a", "June", "b", "5?"}, by_id);
  check_keys("x,n\na,1\nx,n\nb,2\n", {"#x,n", "a", "b"}, {.columns = {"1"}});
  check_keys("id\na\n" + bom + "id\nb\n", {"#id", "a", "b"}, by_id);
  for (const std::string& second : {"n,id"s, "id;n"s, "\"id\";\"n\""s, "x,id,n"s, bom + "x,id"}) {
    check_keys("id,n\na,1\n" + second + "\n2,b\n", {"#id,n", "a", "3!!"}, by_id);
  }
}

BOOST_AUTO_TEST_CASE(a_row_with_the_keys_name_in_another_column_is_reported) {
  for (const std::string second : {"name,id", "name, ID ", "\"name\",\"Id\"", "item,id"}) {
    check_keys("id,n\na,1\nb,2\n" + second + "\nx,c\n", {"#id,n", "a", "b", "4!!"}, by_id);
  }
  check_keys("n,id\n1,a\n2,b\nid,name\nc,x\n", {"#n,id", "a", "b", "4!!"}, by_id);
  check_keys("id,n,m\na,1,2\nname,id\n", {"#id,n,m", "a", "3!!"}, by_id);
  check_keys("id,n\na,1\nline1,id\n", {"#id,n", "a", "line1", "3?"}, by_id);
  check_keys("id,n\na,1\nname,id\n", {"#id,n", "a", "name"}, {.columns = {"1"}});
  check_keys("id,n\na,1\nb,idea\nc,it\n", {"#id,n", "a", "b", "c"}, by_id);
}

BOOST_AUTO_TEST_CASE(a_record_may_have_a_columns_name_for_a_value) {
  check_keys("id,by,or\na,or,by\nor,x,y\n", {"#id,by,or", "a", "or"}, by_id);
  check_keys("id\nego\nid\n", {"#id", "ego", "id", "3?"}, by_id);
  check_keys("id,n\nid,1\n", {"#id,n", "id", "2?"}, by_id);
}

BOOST_AUTO_TEST_CASE(the_input_may_lack_a_header_and_have_comments) {
  const cli::record_format second{.columns = {"2"}, .comment_prefix = "#", .no_header = true};
  check_keys(bom + "# a,\"b\n2;a\n#\n2;a\n3;\"b\n#c\"\n4;d # e\n",
             {'#' + bom, "a", "a", "b\n#c", "d # e"}, second);
  check_read_fails("a\nb,c\n", second, "too few columns");
  check_keys("# n, id\nid,n\n\t#a,1\n", {"#id,n", "\t#a", "3?"},
             {.columns = {"id"}, .comment_prefix = "#"});
}

BOOST_AUTO_TEST_CASE(a_key_may_have_several_columns) {
  const cli::record_format both{.columns = {"b", "1"}};
  check_keys("a,n,b\nx,1,\"y,z\"\n\"z,x\",2,y\n,3,y\n,4,\nx,5\nx ,6,y",
             {"#a,n,b", "y,z\0x"s, "y\0z,x"s, "y\0"s, "-,4,", "y\0x "s, "6!", "7?"}, both);
  check_keys("a,b\nx,y\na,b\n", {"#a,b", "y\0x"s}, both);
  check_read_fails("b,c\n", both, "given twice");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test
// NOLINTEND(performance-inefficient-string-concatenation)
