// Compares the hash identities of two descriptors, allowing for what older releases recorded.
// `key_form` in digest.hpp describes the earlier and the portable scheme, and hash_identity.hpp the
// basic and extended fingerprints.
#include "bloomery/detail/descriptor_hashing.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "bloomery/descriptor.hpp"
#include "bloomery/error.hpp"
#include "bloomery/hash_identity.hpp"

namespace bloomery::detail {
namespace {

/// Tells whether `extended` is an `extended_fingerprint` of the basic fingerprint `basic`.
bool extends_fingerprint(std::uint64_t extended, std::uint64_t basic) {
  return static_cast<std::uint8_t>(extended) == extended_fingerprint_tag && basic % 2 == 1 &&
         extended >> 32 == basic >> 32;
}

/// Only the default hasher has basic and extended fingerprints. Any other hasher's fingerprints
/// must be equal.
bool fingerprints_agree(const hash_identity& a, const hash_identity& b) {
  if (a.fingerprint == b.fingerprint) return true;
  return a.hasher == default_hasher_name && (extends_fingerprint(a.fingerprint, b.fingerprint) ||
                                             extends_fingerprint(b.fingerprint, a.fingerprint));
}

bool has_standard_hash_suffix(const hash_identity& hashing) {
  return hashing.key_encoding.find(standard_hash_prefix) != std::string::npos;
}

bool names_default_hasher(const hash_identity& hashing) {
  return hashing.hasher == default_hasher_name || hashing.hasher == portable_hasher_name;
}

/// Removes the sizes in brackets from a key encoding, which gives it as releases 1.0 and 1.1 wrote
/// it: "(float[64],string[4])" becomes "(float,string)".
std::string without_bracketed_sizes(std::string encoding) {
  for (const std::string_view prefix : {"float[", "string["}) {
    for (std::size_t index = 0; (index = encoding.find(prefix, index)) != std::string::npos;) {
      index += prefix.size() - 1;  // Now at the opening bracket.
      encoding.erase(index, encoding.find(']', index) - index + 1);
    }
  }
  return encoding;
}

}  // namespace

hash_identity without_standard_hash(hash_identity hashing) {
  std::string& encoding = hashing.key_encoding;
  encoding.resize(std::min(encoding.size(), encoding.rfind(standard_hash_prefix)));
  return hashing;
}

hash_identity stored_identity(const descriptor& description) {
  const hash_identity& hashing = description.hashing;
  const bool uses_earlier_form =
      description.hash_seed.form == key_form::earlier && hashing.earlier != nullptr;
  return uses_earlier_form ? hashing.earlier() : hashing;
}

key_form key_form_of(const hash_identity& stored) {
  const std::string& encoding = stored.key_encoding;
  // Both schemes treat strings and integers alike. Only the portable one writes sizes in brackets.
  const bool may_be_earlier = stored.hasher == default_hasher_name && encoding != "string" &&
                              encoding != "integer" &&
                              encoding == without_bracketed_sizes(encoding);
  return may_be_earlier ? key_form::earlier : key_form::unset;
}

void check_same_hashing(const descriptor& stored, const descriptor& expected) {
  hash_identity theirs = stored_identity(stored);
  hash_identity ours = expected.hashing;
  // A filter from release 1.0 or 1.1 is compared with our identity as those releases recorded it.
  // If our digests differ between the two schemes (the hasher's name is then the portable one), the
  // stored seed must also select the earlier scheme.
  if (ours.earlier != nullptr && key_form_of(theirs) == key_form::earlier &&
      (stored.hash_seed.form == key_form::earlier || ours.hasher == default_hasher_name)) {
    ours = ours.earlier();
  }
  // An encoding without the standard library's fingerprint agrees with any such fingerprint.
  const bool standard_hashes_differ = has_standard_hash_suffix(theirs) &&
                                      has_standard_hash_suffix(ours) &&
                                      theirs.key_encoding != ours.key_encoding;
  theirs = without_standard_hash(theirs);
  ours = without_standard_hash(ours);
  // The default hasher's name follows from the key type, so a difference between its two names is
  // reported as a difference in key type.
  const bool both_default = names_default_hasher(theirs) && names_default_hasher(ours);
  if (theirs.hasher != ours.hasher && !both_default) {
    fail<format_error>("the stored filter uses the hasher ", theirs.hasher, ", not ", ours.hasher);
  }
  if (theirs.key_encoding != ours.key_encoding || theirs.hasher != ours.hasher) {
    fail<format_error>("the stored filter has ", theirs.key_encoding, " keys, not ",
                       ours.key_encoding, " keys");
  }
  if (standard_hashes_differ) {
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

void check_can_combine(const descriptor& theirs, descriptor ours) {
  const hash_identity their_hashing = stored_identity(theirs);
  hash_identity& our_hashing = ours.hashing;
  our_hashing = stored_identity(ours);
  // Unlike a filter that is being loaded, ours holds keys and cannot switch to the earlier scheme.
  our_hashing.earlier = nullptr;
  const auto is_earlier_than = [](const hash_identity& a, const hash_identity& b) {
    return a.hasher == default_hasher_name && a.fingerprint != 0 &&
           b.hasher == portable_hasher_name;
  };
  if (is_earlier_than(our_hashing, their_hashing) || is_earlier_than(their_hashing, our_hashing)) {
    fail<format_error>(key_form_mismatch_message);
  }
  // An encoding that records no sizes agrees with one that does.
  if (our_hashing.key_encoding == without_bracketed_sizes(their_hashing.key_encoding) ||
      their_hashing.key_encoding == without_bracketed_sizes(our_hashing.key_encoding)) {
    our_hashing.key_encoding = their_hashing.key_encoding;
  }
  check_opens_as(theirs, ours);
}

}  // namespace bloomery::detail
