// Uses one filter with nothing but the header of its name, and then with each header that the
// reference names for storing it. `.ci/run headers` compiles this once for each filter.
#ifndef BLOOMERY_FILTER
#define BLOOMERY_FILTER standard_filter
#endif
#define BLOOMERY_QUOTED(path) #path
// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a part of a path.
#define BLOOMERY_HEADER_OF(name) BLOOMERY_QUOTED(bloomery/name.hpp)
// clang-format on

#include BLOOMERY_HEADER_OF(BLOOMERY_FILTER)

using filter_type = bloomery::BLOOMERY_FILTER<std::string>;

template <class Filter>
Filter with_a_key() {
  if constexpr (Filter::can.insert) {
    Filter filter(100, 0.01);
    filter.insert("a");
    filter.insert_many({"b"});
    if constexpr (Filter::can.erase) filter.erase("b");
    if constexpr (Filter::can.merge) filter.merge(Filter(filter));
    return filter;
  } else {
    return Filter({"a"}, 0.01);
  }
}

bool finds_it() {
  const auto filter = with_a_key<filter_type>();
  return filter.may_contain("a") && filter.may_contain_many({"a"}).all() &&
         filter.estimated_size() > 0;
}

#include "bloomery/file.hpp"

bool reloads() {
  bloomery::save(with_a_key<filter_type>(), "filter");
  return bloomery::load<filter_type>("filter") == bloomery::map<filter_type>("filter");
}

#include "bloomery/attach.hpp"

template <class Filter>
void attach_it() {
  if constexpr (Filter::can.insert) bloomery::attach<Filter>("filter").insert("c");
}
template void attach_it<filter_type>();

#include <boost/archive/binary_oarchive.hpp>

#include "bloomery/archive.hpp"

void archive_it(boost::archive::binary_oarchive& archive, const filter_type& filter) {
  archive << filter;
}
