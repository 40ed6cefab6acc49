// The one interface to a filter whose type is known only at run time. Local, shared and foreign
// filters implement it, and `any_filter` and the command hold it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/kind.hpp"
#include "bloomery/detail/occupancy.hpp"
#include "bloomery/image.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::detail {

/// What a user asks of a new filter.
struct filter_request {
  std::string_view kind;
  std::uint64_t capacity = 0;
  double error_rate = 0;
  seed salt{};
  hash_identity hashing{};
  std::optional<std::chrono::milliseconds> lifetime{};
  std::optional<optimize_for> goal{};
};

/// What shows of a filter without reading its cells. What it does not record is zero or empty.
struct filter_summary : filter_request {
  std::string layout{};
  unsigned cell_bits = 1;
  std::vector<slice_descriptor> slices{};
};

struct filter_occupancy {
  occupancy_stats whole;
  std::vector<occupancy_stats> slices;
};

/// Each member means what it does on the library's filters and their cores, but a batch may have
/// any length. One that `can` does not allow throws `std::invalid_argument`. Guava's digests have
/// 128 bits, so in its filters each key takes two of ours.
class digest_filter {
 public:
  using batch = std::span<const digest>;

  virtual ~digest_filter() = default;

  /// One of `kind_names`, or a foreign format.
  [[nodiscard]] std::string_view kind() const noexcept { return kind_; }
  [[nodiscard]] capabilities can() const noexcept { return can_; }

  virtual void contains(batch digests, bool* answers) const = 0;
  virtual void insert(batch /*digests*/, bool* /*answers*/) {
    refuse("insert", &capabilities::insert);
  }
  virtual void erase(batch /*digests*/, bool* /*answers*/) {
    refuse("erase", &capabilities::erase);
  }
  virtual std::uint64_t fold(double /*error_rate*/) { refuse("fold", &capabilities::fold); }
  virtual void intersect(const digest_filter& /*other*/) {
    refuse("intersect", &capabilities::intersect);
  }
  /// All at once if the kind can, and else one after another.
  virtual void merge(std::span<const digest_filter* const> /*others*/,
                     std::optional<max_error_rate> /*accepted*/) {
    refuse("merge", &capabilities::merge);
  }
  virtual void optimize(optimize_for goal);

  [[nodiscard]] virtual std::uint64_t size_bytes() const = 0;
  /// Reads every cell.
  [[nodiscard]] virtual filter_occupancy occupancy() const = 0;

  // A filter in Bloomery's own format need only have the first two, from which the others follow.

  [[nodiscard]] virtual descriptor describe() const;
  [[nodiscard]] virtual std::vector<std::span<const word>> slice_words() const;
  [[nodiscard]] virtual filter_summary summary() const;
  /// The kind's own lines in `bloomery info`.
  [[nodiscard]] virtual std::vector<report_field> facts() const;
  virtual void write(const byte_sink& sink) const;

  // Only `any_filter` calls these, so only the filters that it can hold have them.

  [[nodiscard]] virtual std::unique_ptr<digest_filter> clone() const;
  [[nodiscard]] virtual bool contains_one(digest /*hashed*/) const { refuse_as_not_local(); }
  virtual void prefetch(digest /*hashed*/) const {}
  virtual bool insert_one(digest /*hashed*/) { refuse("insert", &capabilities::insert); }
  virtual bool erase_one(digest /*hashed*/) { refuse("erase", &capabilities::erase); }
  [[nodiscard]] virtual std::uint64_t count(digest /*hashed*/) const {
    refuse("count", &capabilities::count);
  }
  virtual bool try_contains(kernel::integers /*keys*/, bool* /*answers*/) const { return false; }
  virtual bool try_insert(kernel::integers /*keys*/, bool* /*answers*/) { return false; }
  /// The changes of a log that have no member here.
  virtual void apply(log_record& /*change*/, bool* /*answers*/) { refuse_as_not_local(); }
  virtual void enforce_limits(bool /*enforced*/) {}
  virtual void clear() { refuse("clear", &capabilities::insert); }
  [[nodiscard]] virtual std::uint64_t capacity() const { refuse_as_not_local(); }
  [[nodiscard]] virtual double estimated_size() const { refuse_as_not_local(); }
  [[nodiscard]] virtual double estimated_error_rate() const { refuse_as_not_local(); }
  [[nodiscard]] virtual double estimated_union_size(const digest_filter& /*other*/) const {
    refuse_as_not_local();
  }

 protected:
  digest_filter(std::string_view kind_name, capabilities able) : kind_(kind_name), can_(able) {}

  /// Names this kind, and those that are `able`.
  [[noreturn]] void refuse(std::string_view verb, bool capabilities::*able) const;

 private:
  [[noreturn]] void refuse_as_not_local() const;

  std::string_view kind_;
  capabilities can_;
};

template <storage_policy Storage>
using section_source = std::function<Storage(std::size_t)>;

// The local filters, from the table of kinds. Each keeps the `hashing` that it is given.

[[nodiscard]] std::unique_ptr<digest_filter> make_filter(const filter_request& wanted);
[[nodiscard]] std::unique_ptr<digest_filter> restore_filter(
    const descriptor& stored, const section_source<storage::owned<>>& cells);
/// The result must not be changed.
[[nodiscard]] std::unique_ptr<digest_filter> restore_filter(
    const descriptor& stored, const section_source<storage::view>& cells);

/// A scalable filter that has no cells yet.
[[nodiscard]] const digest_filter& blank_filter();

/// One that holds nothing acts as `blank_filter`. Copies of one that is not writable share theirs.
template <bool Writable>
class any_core {
 public:
  using digest_type = digest;
  using batch = digest_filter::batch;
  static constexpr bool writable = Writable;
  static constexpr bool erasable = Writable;
  static constexpr bool fuses = true;

  any_core() = default;
  explicit any_core(std::shared_ptr<digest_filter> held) noexcept : held_(std::move(held)) {}
  any_core(const any_core& other)
      : held_(Writable && other.held_ ? other.held_->clone() : other.held_) {}
  any_core(any_core&&) noexcept = default;
  any_core& operator=(const any_core& other) {
    if (this != &other) *this = any_core(other);
    return *this;
  }
  any_core& operator=(any_core&&) noexcept = default;
  ~any_core() = default;

  [[nodiscard]] const std::shared_ptr<digest_filter>& held() const noexcept { return held_; }
  [[nodiscard]] const digest_filter& read() const { return held_ ? *held_ : blank_filter(); }
  [[nodiscard]] digest_filter& write() {
    if (!held_) held_ = blank_filter().clone();
    return *held_;
  }

  [[nodiscard]] bool contains(digest hashed) const { return read().contains_one(hashed); }
  void prefetch(digest hashed) const { read().prefetch(hashed); }
  void contains(batch digests, bool* answers) const { read().contains(digests, answers); }
  bool try_contains(kernel::integers keys, bool* out) const {
    return read().try_contains(keys, out);
  }

  bool insert(digest hashed) { return write().insert_one(hashed); }
  void insert(batch digests, bool* answers) { write().insert(digests, answers); }
  bool try_insert(kernel::integers keys, bool* out) { return write().try_insert(keys, out); }

  bool erase(digest hashed) { return write().erase_one(hashed); }
  void erase(batch digests, bool* answers) { write().erase(digests, answers); }
  void enforce_limits(bool enforced) { write().enforce_limits(enforced); }
  void clear() { write().clear(); }
  void apply(log_record& change, bool* answers) { write().apply(change, answers); }

  [[nodiscard]] std::uint64_t size_bytes() const { return read().size_bytes(); }
  [[nodiscard]] double estimated_size() const { return read().estimated_size(); }
  [[nodiscard]] double estimated_error_rate() const { return read().estimated_error_rate(); }

 private:
  std::shared_ptr<digest_filter> held_;
};

}  // namespace bloomery::detail
