// Built with a release: stores filters in files, archives and Redis, with their answers.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <boost/archive/binary_oarchive.hpp>
#include <boost/archive/text_oarchive.hpp>
#include <boost/archive/xml_oarchive.hpp>

#include "stored.hpp"

namespace bloomery::test {
namespace {

/// Releases differ in where they keep the shared twin of a local filter.
namespace either {
using namespace bloomery::detail;
using namespace bloomery::redis;
}  // namespace either

template <class Filter>
void fill(Filter& filter, const std::filesystem::path& record) {
  using key_type = typename Filter::key_type;
  filter.insert_many(keys<key_type>(0, held));
  if constexpr (erases<Filter>) filter.erase_many(keys<key_type>(0, erased));
  const std::vector<key_type> last = keys<key_type>(held - 2, held);
  filter.insert_many(std::vector(2, last[0]));
  filter.insert_many(std::vector(copies, last[1]));
  std::ofstream(record) << answers(filter);
}

template <class Archive, class Filter>
void archive(const Filter& filter, const std::filesystem::path& path) {
  std::ofstream out(path, std::ios::binary);
  Archive(out) << boost::serialization::make_nvp("filter", filter);
}

#if BLOOMERY_VERSION >= 100200
/// Leaves the file of a process that was killed while it had `empty` attached, with changes that it
/// had synced and later ones.
template <class Filter>
void write_killed(const std::string& name, const Filter& empty) {
  save(empty, file(name, ".killed"));
  if (::fork() == 0) {
    auto attached = attach<Filter>(file(name, ".killed"));
    fill(attached, file(name, ".attached"));
    attached.sync();
    attached.insert(keys<typename Filter::key_type>(held - 3, held).front());
    std::ofstream(file(name, ".attached")) << answers(attached);
    std::raise(SIGKILL);
  }
  ::wait(nullptr);
}

template <class Filter>
void write_bare(const std::string& name, Filter filter) {
  const auto all = keys<typename Filter::key_type>(0, held);
  if constexpr (Filter::can.insert) {
    filter = Filter(held, 0.01, salt);
    filter.insert_many(all);
  } else {
    filter = Filter(all, 0.01, salt);
  }
  std::ofstream(file(name, ".answers")) << answers(filter);
  save(filter, file(name, ".bloom"));
  archive<boost::archive::text_oarchive>(filter, file(name, ".text"));
  write_file(file(name, ".bare"), [&](const byte_sink& sink) { sink(bare_bytes(filter)); });
}
#endif

/// Fills the empty `filter`, and stores it in files and archives.
template <class Filter>
void write_local(const std::string& name, Filter filter) {
#if BLOOMERY_VERSION >= 100200
  write_killed(name, filter);
#endif
  fill(filter, file(name, ".answers"));
  save(filter, file(name, ".bloom"));
  archive<boost::archive::text_oarchive>(filter, file(name, ".text"));
  archive<boost::archive::binary_oarchive>(filter, file(name, ".binary"));
  archive<boost::archive::xml_oarchive>(filter, file(name, ".xml"));
}

template <class Filter>
void write(const std::string& name, Filter filter) {
  const bool expires = requires { filter.lifetime(); };
  const std::uint64_t capacity = grows<Filter> || expires ? 100 : 3 * held;
  write_local(name, Filter(capacity, 0.01, salt));
  if constexpr (either::shareable_filter<Filter>) {
    const std::string url = setting("BLOOMERY_URL") + name;
    auto shared = either::shared_filter<Filter>::create(url, capacity, 0.01, salt);
    fill(shared, file(name, ".shared"));
#if BLOOMERY_VERSION >= 100100
    if (name == "scalable") redis::expire(url, std::chrono::hours(1));
#endif
  }
}

void write_all() {
  for_each_type([](const std::string& name, auto filter) { write(name, std::move(filter)); });
#if BLOOMERY_VERSION >= 100100
  toy::filter<uuid> own_kind(salt);
  fill(own_kind, file("toy", ".answers"));
  save(own_kind, file("toy", ".bloom"));
#endif
#if BLOOMERY_VERSION >= 100200
  for_each_bare_type(
      [](const std::string& name, auto filter) { write_bare(name, std::move(filter)); });
#endif
#if BLOOMERY_VERSION / 100 == 1002
  // Its log goes past the default capacity, which later releases do not allow.
  write_killed("unsized", standard_filter<uuid>());
#endif
#if BLOOMERY_VERSION >= 100300
  for_each_chosen_form([]<class Filter>(const std::string& name, const Filter& empty) {
    write_local(name, empty);
    if constexpr (Filter::can.live_in_redis) {
      const std::string url = setting("BLOOMERY_URL") + name;
      redis::push(empty, url);
      auto shared = redis::shared_filter<Filter>::open(url);
      fill(shared, file(name, ".shared"));
    }
  });
#endif
}

}  // namespace
}  // namespace bloomery::test

int main() { bloomery::test::write_all(); }
