// Decides from two descriptors whether their filters hash keys alike. Comparing `hash_identity` for
// equality is not enough, because older releases recorded less about the same hashing. The default
// hasher has an *earlier* and a *portable* scheme, which `key_form` in digest.hpp describes.
#pragma once

#include <string_view>

#include "bloomery/digest.hpp"
#include "bloomery/hash_identity.hpp"

namespace bloomery {

struct descriptor;

namespace detail {

/// Returns the identity that saving the filter writes: `description.hashing`, or what releases 1.0
/// and 1.1 recorded in its place if the seed has `key_form::earlier`.
[[nodiscard]] hash_identity stored_identity(const descriptor& description);

/// Returns the `key_form` for the seed of a loaded filter, since files do not store the form. That
/// is `earlier` if `stored` may come from release 1.0 or 1.1 and its keys are not just strings or
/// integers, which both schemes treat alike. Otherwise it is `unset`.
[[nodiscard]] key_form key_form_of(const hash_identity& stored);

/// Does the part of `check_opens_as` that compares hasher, key encoding and fingerprint.
void check_same_hashing(const descriptor& stored, const descriptor& expected);

/// Checks two existing filters before a merge or an intersection. Throws `format_error` unless they
/// have the same kind, layout and cell width, and would give each key one digest with equal seeds.
void check_can_combine(const descriptor& theirs, descriptor ours);

/// The error message for combining filters of `key_form::earlier` and `key_form::portable`.
inline constexpr std::string_view key_form_mismatch_message =
    "the filters differ in their digests, since one hashes UUIDs or wide text as release 1.1 "
    "did: make the new filter with the old one's hash_seed()";

}  // namespace detail
}  // namespace bloomery
