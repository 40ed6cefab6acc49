// Holds the reference's synopses to the headers: each declaration in a synopsis is in its header,
// token for token, and each public declaration of a header is in a synopsis.
#include <algorithm>
#include <chrono>
#include <concepts>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "support/filter_members.hpp"
#include "tree/declarations.hpp"
#include "tree/source_files.hpp"

namespace bloomery::test {
namespace {

using declarations = std::vector<declaration>;
/// By a header's path within include/bloomery.
using declarations_by_header = std::map<std::string, declarations>;

/// Where a header has a private name or `auto`, the reference gives the type that it stands for.
struct respelling {
  std::string_view within;  ///< A class, or empty for the functions outside of any.
  std::string_view in_header;
  std::string_view in_reference;
};

constexpr respelling respellings[] = {
    {"", "auto attach", "attached_filter<Filter> attach"},
    {"", "std::derived_from<detail::keyed_filter_tag>", "class"},
    {"basic_any_filter", "auto kind", "std::string kind"},
    {"basic_any_filter", "auto can_erase", "bool can_erase"},
    {"basic_any_filter", "auto optimized_for", "std::optional<optimize_for> optimized_for"},
    {"basic_any_filter", "with_storage<", "basic_any_filter<Key, Hasher,"},
    {"basic_compact_filter", "rebind<", "basic_compact_filter<Key, Hasher,"},
    {"basic_scalable_filter", "typename Chain::options_type", "growth_options"},
    {"basic_window_filter", "typename Chain::options_type", "window_options"},
    {"basic_expiring_filter", "typename Chain::options_type", "std::chrono::milliseconds"},
    {"chained_filter", "template <class F, class Other>", "template <class Other>"},
    {"chained_filter", "chained_filter<F, Key, Hasher, Other>", "Other"},
    {"chained_filter", "Filter&", "chained_filter&"},
    {"shared_filter", "time_to_live", "std::optional<std::chrono::milliseconds>"}};

// The compiler confirms the types that the table states.
static_assert(std::same_as<decltype(attach<standard_filter<int>>("")),
                           attached_filter<standard_filter<int>>>);
static_assert(std::same_as<decltype(any_filter<int>().kind()), std::string>);
static_assert(std::same_as<decltype(any_filter<int>().can_erase()), bool>);
static_assert(
    std::same_as<decltype(any_filter<int>().optimized_for()), std::optional<optimize_for>>);
static_assert(std::constructible_from<scalable_filter<int>, int, double, growth_options>);
static_assert(std::constructible_from<window_filter<int>, int, double, window_options>);
static_assert(
    std::constructible_from<expiring_filter<int>, int, double, std::chrono::milliseconds>);

/// What the reference leaves out. A declaration that has one of these pieces of code is either
/// described in docs/extending.md, or is public only so that the library can reach it.
constexpr std::string_view left_out[] = {
    // The stored form of a filter.
    "describe(", "describe_new(", "slice_words(", "restore(", "enable_stored_filter<",
    // Copies and moves.
    "operator=", "~", "(const basic_any_filter&)", "(basic_any_filter&&", "(const chained_filter&)",
    "(chained_filter&&)",
    // The library's own.
    "detail::", "solution&", "Chain slices", "base_slice", "slice_type =", "cells(", "crowd",
    "logged_core", "const base& filter(", "is_error_code_enum", "struct version",
    "struct tracking_level"};

/// Surrounds each token with spaces, so that a search finds only whole tokens.
std::string padded(const tokens& code) { return ' ' + spell(code) + ' '; }

bool is_left_out(const tokens& text) {
  return std::ranges::any_of(left_out, [whole = padded(text)](std::string_view piece) {
    return whole.find(padded(tokenize(piece))) != std::string::npos;
  });
}

tokens replaced(const tokens& text, std::string_view from, std::string_view to) {
  return tokenize(boost::algorithm::replace_all_copy(padded(text), padded(tokenize(from)),
                                                     padded(tokenize(to))));
}

tokens respelled(tokens text, std::string_view within) {
  for (const respelling& rule : respellings) {
    if (rule.within == within) text = replaced(text, rule.in_header, rule.in_reference);
  }
  return text;
}

/// A comment in `shown` stands for any tokens.
bool matches(std::span<const std::string> shown, std::span<const std::string> real) {
  if (shown.empty()) return real.empty();
  if (shown.front() != placeholder) {
    return !real.empty() && shown.front() == real.front() &&
           matches(shown.subspan(1), real.subspan(1));
  }
  for (std::size_t skipped = 1; skipped <= real.size(); ++skipped) {
    if (matches(shown.subspan(1), real.subspan(skipped))) return true;
  }
  return false;
}

/// The declarations of all headers.
class library {
 public:
  library() {
    for (const std::filesystem::path& file : files_in("include/bloomery", {".hpp"})) {
      const std::string name = file.lexically_relative(root / "include/bloomery").generic_string();
      BOOST_TEST_CHECKPOINT("reading " << name);
      for (declaration& item : declarations_in(contents_of(file))) {
        if (item.kind == declaration::category::class_type) classes_.emplace(item.name, item);
        if (!item.internal && !name.starts_with("detail/")) {
          public_[name].push_back(std::move(item));
        } else if (item.kind == declaration::category::concept_name) {
          internal_concepts_.insert(item.name);
        }
      }
    }
  }

  [[nodiscard]] const declarations_by_header& public_declarations() const { return public_; }

  /// Returns the class's base, the base of that, and so on.
  [[nodiscard]] std::vector<std::string> ancestors(const declaration& type) const {
    std::vector<std::string> names;
    for (std::string name = type.base; !name.empty() && std::ranges::count(names, name) == 0;) {
      names.push_back(name);
      const auto found = classes_.find(name);
      name = found != classes_.end() ? found->second.base : "";
    }
    return names;
  }

  /// Returns the members that the library's class `name` declares, in all of its specializations.
  [[nodiscard]] declarations members_of(const std::string& name) const {
    declarations members;
    const auto [first, last] = classes_.equal_range(name);
    for (auto each = first; each != last; ++each) {
      std::ranges::copy(each->second.members, std::back_inserter(members));
    }
    return members;
  }

  [[nodiscard]] bool is_internal_class(const std::string& name) const {
    const auto found = classes_.find(name);
    return found != classes_.end() && found->second.internal;
  }

  /// Returns `text` with `class` in place of each concept that is not public.
  [[nodiscard]] tokens without_internal_concepts(const tokens& text) const {
    tokens result;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (!internal_concepts_.contains(text[at])) {
        result.push_back(text[at]);
        continue;
      }
      while (result.back() == "::") result.resize(result.size() - 2);
      result.emplace_back("class");
      if (at + 1 < text.size() && text[at + 1] == "<") at = past_brackets(text, at + 1) - 1;
    }
    return result;
  }

 private:
  declarations_by_header public_;
  std::multimap<std::string, declaration> classes_;
  std::set<std::string> internal_concepts_;
};

/// A declaration of a header, in the words that the reference has to use for it.
struct expectation {
  declaration real;
  tokens text;
  bool required = true;  ///< Whether it is a fault if the reference does not show it.
};

/// `owner` is the class that declares `real`, and `derived` the public class that inherits it.
expectation expect(const library& headers, const declaration& real, const std::string& owner = "",
                   const std::string& derived = "") {
  tokens text = headers.without_internal_concepts(real.text);
  std::erase(text, placeholder);      // The name of an unused parameter.
  text = replaced(text, ", }", "}");  // The comma after the last enumerator.
  text = respelled(text, owner);
  // A wrapper's synopsis says in words that it has the calls of what it wraps.
  const bool required = !is_left_out(text) && owner != "forwarding_filter";
  if (derived != owner) text = replaced(respelled(text, derived), owner, derived);
  return {real, text, required};
}

/// A class shows what it inherits from an internal class as its own.
std::vector<expectation> expect_members(const library& headers, const declaration& type) {
  std::vector<expectation> all;
  for (const declaration& member : type.members) {
    all.push_back(expect(headers, member, type.name, type.name));
  }
  for (const std::string& ancestor : headers.ancestors(type)) {
    if (!headers.is_internal_class(ancestor)) break;
    for (const declaration& member : headers.members_of(ancestor)) {
      all.push_back(expect(headers, member, ancestor, type.name));
    }
  }
  return all;
}

/// Adds to `faults` each of `shown` that is not expected, and each required one that is not shown.
void compare(const library& headers, const std::string& place, const declarations& shown,
             const std::vector<expectation>& expected, std::vector<std::string>& faults) {
  const auto same = [](const declaration& item, const expectation& other) {
    return item.inner_namespace == other.real.inner_namespace && matches(item.text, other.text);
  };
  for (const declaration& item : shown) {
    const auto found =
        std::ranges::find_if(expected, [&](const expectation& each) { return same(item, each); });
    if (found == expected.end()) {
      faults.push_back(place + " does not declare " + spell(item.text));
      continue;
    }
    if (!item.base.empty() && std::ranges::count(headers.ancestors(found->real), item.base) == 0) {
      faults.push_back(item.name + " does not derive from " + item.base);
    }
    if (item.has_body) {
      compare(headers, item.name, item.members, expect_members(headers, found->real), faults);
    }
  }
  for (const expectation& each : expected) {
    // A class is shown once, and not again for each specialization.
    const auto shows_it = [&](const declaration& item) {
      return same(item, each) ||
             (item.kind == declaration::category::class_type && item.name == each.real.name);
    };
    if (each.required && std::ranges::none_of(shown, shows_it)) {
      faults.push_back("no synopsis of " + place + " has " + spell(each.text));
    }
  }
}

/// Returns each difference between the synopses and the headers, in words.
std::vector<std::string> differences(const library& headers, declarations_by_header shown) {
  std::vector<std::string> faults;
  for (const auto& [header, real] : headers.public_declarations()) {
    std::vector<expectation> expected;
    for (const declaration& item : real) expected.push_back(expect(headers, item));
    compare(headers, header, shown[header], expected, faults);
    shown.erase(header);
  }
  for (const auto& unknown : shown) faults.push_back("there is no header " + unknown.first);
  return faults;
}

/// Returns all synopses of the reference, one after another.
std::string synopses() {
  std::string all;
  for (const std::filesystem::path& page : reference_pages()) {
    for (const std::string& code : code_blocks(page)) {
      if (is_synopsis(page, code)) all += code;
    }
  }
  return all;
}

declarations_by_header split_by_header(const std::string& code) {
  declarations_by_header shown;
  for (std::size_t at = 0; at != std::string::npos;) {
    const std::size_t name = at + synopsis_mark.size();
    const std::size_t next = code.find(synopsis_mark, name);
    const std::string header = code.substr(name, code.find('>', name) - name);
    BOOST_TEST_CHECKPOINT("reading the synopsis of " << header);
    std::ranges::move(declarations_in(code.substr(at, next - at)),
                      std::back_inserter(shown[header]));
    at = next;
  }
  return shown;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reference)

BOOST_AUTO_TEST_CASE(the_synopses_are_those_of_the_headers) {
  const library headers;
  BOOST_CHECK_GT(headers.public_declarations().size(), 60U);
  for (const std::string& fault : differences(headers, split_by_header(synopses()))) {
    BOOST_ERROR(fault);
  }
}

BOOST_AUTO_TEST_CASE(a_wrong_synopsis_is_noticed) {
  const library headers;
  const std::pair<std::string_view, std::string_view> mistakes[] = {
      {"unsigned count(", "std::uint64_t count("},
      {"void reserve(std::uint64_t keys);", "void reserve(int keys);"},
      {"void optimize(optimize_for goal);", ""},
      {"std::uint32_t generations = 5;", "std::uint32_t generations = 4;"},
      {"std::size_t slice_count() const noexcept;", "std::size_t slice_count() const;"},
      {"class Layout = layout::classic", "class Layout = layout::blocked"},
      {"format_error : public std::runtime_error", "format_error : public std::logic_error"},
      {"<bloomery/shard_of.hpp>", "<bloomery/mix.hpp>"}};
  const std::string correct = synopses();
  for (const auto& [right, wrong] : mistakes) {
    const std::string code = boost::algorithm::replace_first_copy(correct, right, wrong);
    BOOST_CHECK_MESSAGE(!differences(headers, split_by_header(code)).empty(), right);
  }
}

BOOST_AUTO_TEST_CASE(each_filter_has_a_header_of_its_name) {
  std::size_t filters = 0;
  for (const auto& [header, shown] : split_by_header(synopses())) {
    if (header.starts_with("redis/") || header.starts_with("interop/")) continue;
    for (const declaration& item : shown) {
      if (!item.name.ends_with("_filter") || std::ranges::count(item.text, "using") == 0) continue;
      BOOST_CHECK_EQUAL(header, item.name + ".hpp");
      ++filters;
    }
  }
  BOOST_CHECK_GE(filters, 15U);
}

BOOST_AUTO_TEST_CASE(every_member_of_a_filter_is_tried_on_the_wrappers) {
  // A wrapper has its own `swap`, and `plan` is static.
  member_names tried{"swap", "plan", "operator=="};
  for_each_member([&](std::string_view name, auto&&...) { tried.insert(name); });

  std::size_t members = 0;
  for (const auto& [header, shown] : split_by_header(synopses())) {
    if (!header.starts_with("basic_") && header != "keyed_filter.hpp") continue;
    for (const declaration& type : shown) {
      for (const declaration& member : type.members) {
        if (member.kind != declaration::category::function || member.name == type.name) continue;
        BOOST_CHECK_MESSAGE(tried.contains(member.name),
                            member.name << " is not in filter_members.hpp");
        ++members;
      }
    }
  }
  BOOST_CHECK_GT(members, 50U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test
