// A filter in a Boost archive. The input is an image, which is resealed and put in an archive of
// each kind, and then four bytes that say how to damage the archive, if at all.
#include "bloomery/bloomery.hpp"
#include "fuzz.hpp"
#include "support/archives.hpp"

namespace bloomery::fuzz {

/// Is archived as a filter is, whatever its bytes.
struct any_image {
  std::vector<std::byte> bytes;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    detail::write_to_archive(detail::adapt_archive(archive), bytes.size(),
                             [&](const byte_sink& sink) { sink(bytes); });
  }
};

}  // namespace bloomery::fuzz

BOOST_CLASS_VERSION(bloomery::fuzz::any_image, bloomery::detail::archive_version)
BOOST_CLASS_TRACKING(bloomery::fuzz::any_image, boost::serialization::track_never)

namespace bloomery::fuzz {
namespace {

struct damage {
  std::uint16_t position;
  char flipped_bits;
  std::uint8_t cut_bytes;
};

template <class Archive, class Filter, class Before = Filter>
void open(const any_image& image, damage how) {
  constexpr unsigned flags = boost::archive::no_header;
  std::string bytes = Archive::write(flags, image);
  char& victim = bytes[how.position % bytes.size()];
  victim = static_cast<char>(victim ^ how.flipped_bits);
  bytes.resize(bytes.size() - std::min<std::size_t>(bytes.size(), how.cut_bytes));
  static const Filter before{Before(5, 0.25)};
  Filter target = before;
  try {
    Archive::read(flags, bytes, target);
    static_cast<void>(target.may_contain("key"));
  } catch (const format_error&) {
    require(target == before, "a refused load leaves its target");
  } catch (const boost::archive::archive_exception&) {
    // In Boost's own tags around the filter.
  }
}

}  // namespace

void run(std::span<const std::byte> input) {
  damage how{};
  if (input.size() % cache_line_bytes == sizeof how) {
    std::memcpy(&how, input.last(sizeof how).data(), sizeof how);
    input = input.first(input.size() - sizeof how);
  }
  const any_image image{resealed(input)};
  open<test::binary_archive, scalable_counting_filter<std::string>>(image, how);
  open<test::binary_archive, window_filter<std::string>>(image, how);
  open<test::text_archive, standard_filter<std::string>>(image, how);
  open<test::xml_archive, blocked_filter<std::string>>(image, how);
  open<test::binary_archive, any_filter<std::string>, blocked_filter<std::string>>(image, how);
}

}  // namespace bloomery::fuzz
