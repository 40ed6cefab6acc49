// When two descriptors agree on how keys become digests.
#include <algorithm>
#include <string>
#include <string_view>

#include "bloomery/descriptor.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace {

bool refines(std::uint64_t fingerprint, std::uint64_t earlier) {
  return static_cast<std::uint8_t>(fingerprint) == refined_mark && earlier % 2 == 1 &&
         fingerprint >> 32 == earlier >> 32;
}

bool fingerprints_agree(const hash_identity& a, const hash_identity& b) {
  const bool ours = a.hasher == first_hasher;  // Another hasher's fingerprints have no known form.
  return a.fingerprint == b.fingerprint ||
         (ours && (refines(a.fingerprint, b.fingerprint) || refines(b.fingerprint, a.fingerprint)));
}

bool has_standard_hash_mark(const hash_identity& hashing) {
  return hashing.key_encoding.find(standard_hash_mark) != std::string::npos;
}

/// Less the widths of reals and the extents of arrays, as releases 1.0 and 1.1 recorded it.
std::string without_sizes(std::string encoding) {
  for (const std::string_view sized : {"float[", "string["}) {
    for (std::size_t at = 0; (at = encoding.find(sized, at)) != std::string::npos;) {
      at += sized.size() - 1;
      encoding.erase(at, encoding.find(']', at) - at + 1);
    }
  }
  return encoding;
}

}  // namespace

hash_identity without_standard_hash(hash_identity hashing) {
  std::string& keys = hashing.key_encoding;
  keys.resize(std::min(keys.size(), keys.rfind(standard_hash_mark)));
  return hashing;
}

hash_identity stored_identity(const descriptor& description) {
  const hash_identity& now = description.hashing;
  const bool earlier = description.hash_seed.form == key_form::earlier && now.earlier != nullptr;
  return earlier ? now.earlier() : now;
}

key_form key_form_of(const hash_identity& stored) {
  const std::string& keys = stored.key_encoding;
  const bool earlier = stored.hasher == first_hasher && keys != "string" && keys != "integer" &&
                       keys == without_sizes(keys);
  return earlier ? key_form::earlier : key_form::unset;
}

void check_hashes_as(const descriptor& stored, const descriptor& wanted) {
  hash_identity theirs = stored_identity(stored);
  hash_identity ours = wanted.hashing;
  // The seed has to tell the filter which way to hash, where the two ways differ.
  if (ours.earlier != nullptr && key_form_of(theirs) == key_form::earlier &&
      (stored.hash_seed.form == key_form::earlier || ours.hasher == first_hasher)) {
    ours = ours.earlier();
  }
  const bool other_standard_hash = has_standard_hash_mark(theirs) && has_standard_hash_mark(ours) &&
                                   theirs.key_encoding != ours.key_encoding;
  theirs = without_standard_hash(theirs);
  ours = without_standard_hash(ours);
  const bool default_hashers =
      (theirs.hasher == first_hasher || theirs.hasher == portable_hasher) &&
      (ours.hasher == first_hasher || ours.hasher == portable_hasher);
  if (theirs.hasher != ours.hasher && !default_hashers) {
    fail<format_error>("the stored filter uses the hasher ", theirs.hasher, ", not ", ours.hasher);
  }
  if (theirs.key_encoding != ours.key_encoding || theirs.hasher != ours.hasher) {
    fail<format_error>("the stored filter has ", theirs.key_encoding, " keys, not ",
                       ours.key_encoding, " keys");
  }
  if (other_standard_hash) {
    fail<format_error>(
        "the stored filter's keys hold paths or type indexes, which another standard library has "
        "hashed: rebuild it, with their strings as keys");
  }
  if (ours.fingerprint != 0 && !fingerprints_agree(ours, theirs)) {
    fail<format_error>(
        "the stored filter's keys went through another boost::hash (fingerprint ",
        theirs.fingerprint, ", here ", ours.fingerprint,
        "): rebuild it, or declare key_traits<Key>::stable if hash_value does not depend on Boost");
  }
}

void check_combines(const descriptor& theirs, descriptor ours) {
  const hash_identity other = stored_identity(theirs);
  hash_identity& own = ours.hashing;
  own = stored_identity(ours);
  own.earlier = nullptr;
  const auto is_earlier_than = [](const hash_identity& a, const hash_identity& b) {
    return a.hasher == first_hasher && a.fingerprint != 0 && b.hasher == portable_hasher;
  };
  if (is_earlier_than(own, other) || is_earlier_than(other, own)) {
    fail<format_error>(other_digests());
  }
  if (own.key_encoding == without_sizes(other.key_encoding) ||
      other.key_encoding == without_sizes(own.key_encoding)) {
    own.key_encoding = other.key_encoding;
  }
  check_opens_as(theirs, ours);
}

std::string_view other_digests() noexcept {
  return "the filters differ in their digests, since one hashes UUIDs or wide text as release 1.1 "
         "did: make the new filter with the old one's hash_seed()";
}

}  // namespace bloomery::detail
