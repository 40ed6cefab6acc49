// The sizes and member offsets of the types that the gdb printer reads, and that a program's debug
// information may lack: those of the library's sources, and those that only its sources construct.
//
// The compiler writes them as JSON into this file's object, from which the build takes
// layouts.json. The object is linked into nothing, and is compiled with `-fno-access-control`.
#include <chrono>
#include <cstddef>
#include <type_traits>

#include "../kinds/any/owned_or_borrowed.hpp"
#include "../kinds/any/typed_filter.hpp"
#include "../kinds/compact/state/filter_root.hpp"
#include "bloomery/basic_compact_filter.hpp"
#include "bloomery/basic_expiring_filter.hpp"
#include "bloomery/basic_filter.hpp"
#include "bloomery/basic_scalable_filter.hpp"
#include "bloomery/basic_static_filter.hpp"
#include "bloomery/basic_window_filter.hpp"
#include "bloomery/detail/prehashed.hpp"

#ifdef BLOOMERY_WITH_REDIS
#include "../redis/logged/logged_session.hpp"
#endif

// The names of the data members that the printer reads, in whichever type has them.
// clang-format off
#define BLOOMERY_MEMBERS(X)                                                                        \
  /* Filters and slices */                                                                         \
  X(filter_) X(core_) X(capacity_) X(error_rate_) X(shape_) X(cells) X(probes) X(storage_)         \
  X(view_) X(words_) X(count_) X(bits_) X(m_bits) X(full_counts_) X(slots_)                        \
  /* Chains */                                                                                     \
  X(slices_) X(items_) X(capacity) X(expiry_) X(periods) X(ledger_) X(pending) X(notes)            \
  /* Static filters */                                                                             \
  X(settings_) X(distinct_keys) X(error_rate)                                                      \
  /* Compact filters */                                                                            \
  X(policy_) X(storage_overhead) X(allocator_bytes) X(root_) X(settings) X(reserved) X(array)      \
  X(entries_) X(size_) X(owner_) X(lock) X(state) X(size_bytes) X(readers) X(stripes) X(tables)    \
  X(pointers_) X(tables_) X(stored_header) X(used) X(second_slots) X(range) X(depth) X(shape)      \
  X(slot_capacity)                                                                                 \
  /* Redis */                                                                                      \
  X(servers_) X(url_) X(name_) X(manifest_) X(description) X(cell_bits) X(slices) X(copy_)
// clang-format on

namespace bloomery::detail {
namespace {

/// Text that is built at compile time. Text that does not fit is a compile error.
struct json_text {
  constexpr json_text& operator<<(const char* text) {
    while (*text != '\0') characters[size++] = *text++;
    return *this;
  }
  constexpr json_text& operator<<(std::size_t number) {
    if (number >= 10) *this << number / 10;
    characters[size++] = static_cast<char>('0' + number % 10);
    return *this;
  }

  char characters[1 << 16]{};
  std::size_t size = 0;
};

/// Writes an object with the `size` of `T`, each of its listed members as a layout with an
/// `offset`, and the `element` that `T` points to or contains.
template <class T>
constexpr void write_layout(json_text& out, std::size_t offset = 0) {
  // NOLINTBEGIN(bugprone-sizeof-expression): a member or an element may be a pointer.
  out << R"({"offset":)" << offset << R"(,"size":)" << sizeof(T);
  if constexpr (std::is_pointer_v<T>) {
    write_layout<std::remove_pointer_t<T>>(out << R"(,"element":)");
  } else if constexpr (requires { sizeof(typename T::element_type); }) {
    write_layout<typename T::element_type>(out << R"(,"element":)");
  } else if constexpr (requires { sizeof(typename T::value_type); }) {
    write_layout<typename T::value_type>(out << R"(,"element":)");
  } else if constexpr (std::is_class_v<T>) {
#define BLOOMERY_WRITE_MEMBER(name)                                                         \
  if constexpr (requires { requires std::is_member_object_pointer_v<decltype(&T::name)>; }) \
    write_layout<decltype(T::name)>(out << ",\"." #name "\":", offsetof(T, name));
    BLOOMERY_MEMBERS(BLOOMERY_WRITE_MEMBER)
  }
  // NOLINTEND(bugprone-sizeof-expression)
  out << "}";
}

/// Writes the layout of what an `any_filter` holds, under the name "any KIND LAYOUT".
template <class Filter>
constexpr void write_held(json_text& out, const char* kind, const char* layout = "") {
  out << R"(,"any )" << kind << " " << layout << R"(":)";
  write_layout<typed_filter<Filter, Filter>>(out);
}

/// Writes the Bloom filters that built_in_kinds.cpp registers with this layout.
template <class Layout>
constexpr void write_bloom_filters(json_text& out, const char* kind_of_bits) {
  using cell::bit, cell::counter, std::chrono::system_clock;
  using words = owned_or_borrowed;
  const char* const name = Layout::name.data();
  write_held<basic_filter<digest, Layout, bit, prehashed, words>>(out, kind_of_bits, name);
  write_held<basic_filter<digest, Layout, counter, prehashed, words>>(out, "counting", name);
  write_held<basic_scalable_filter<digest, Layout, bit, prehashed, words>>(out, "scalable", name);
  write_held<basic_scalable_filter<digest, Layout, counter, prehashed, words>>(
      out, "scalable-counting", name);
  write_held<basic_window_filter<digest, Layout, prehashed, words>>(out, "window", name);
  write_held<basic_expiring_filter<digest, system_clock, Layout, prehashed, words>>(out, "expiring",
                                                                                    name);
}

constexpr json_text all_layouts() {
  json_text out;
  out << "BLOOMERY_LAYOUTS{";  // extract_layouts.cmake looks for this.
  write_layout<compact_core>(out << R"("bloomery::detail::compact_core":)");
  write_layout<erase_ledger>(out << R"(,"bloomery::detail::erase_ledger":)");
  write_layout<expiry>(out << R"(,"bloomery::detail::expiry":)");
#ifdef BLOOMERY_WITH_REDIS
  write_layout<redis::session>(out << R"(,"bloomery::redis::session":)");
  write_layout<redis::logged_session>(out << R"(,"bloomery::redis::logged_session":)");
#endif
  write_bloom_filters<layout::classic>(out, "standard");
  write_bloom_filters<layout::partitioned>(out, "partitioned");
  write_bloom_filters<layout::blocked>(out, "blocked");
  write_held<basic_compact_filter<digest, prehashed>>(out, "compact");
  write_held<basic_static_filter<digest, prehashed, owned_or_borrowed>>(out, "static");
  return out << "}";
}

[[gnu::used]] constexpr json_text layouts = all_layouts();

}  // namespace
}  // namespace bloomery::detail
