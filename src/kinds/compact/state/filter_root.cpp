// Constructing a compact filter's root, and replacing its array or its tables under its locks.
#include "filter_root.hpp"

#include <utility>

#include "../sizing.hpp"

namespace bloomery::detail::compact {

filter_root::filter_root(const compact_policy& policy, const compact_settings& new_settings,
                         filter_contents contents)
    : settings(new_settings),
      array(std::move(contents.array)),
      lock(policy.concurrent ? std::make_unique<root_lock>() : nullptr) {
  if (policy.concurrent && array && !allows_array(settings, policy)) {
    contents.tables = tables_for(std::exchange(array, {}).entries(), settings, policy);
  } else if (policy.concurrent && contents.tables.size() == 1) {
    // The table of a plain filter would have to be split into one for each stripe.
    array = array_for(contents.tables, settings, policy);
  }
  if (!array) state = std::make_unique<filter_state>(*this, policy, std::move(contents.tables));
}

root_reader::root_reader(const filter_root* root) {
  if (root == nullptr) return;
  std::unique_lock lock = root->lock_out_writers();
  settings = root->settings;
  if (root->array) {
    array = &root->array;
    array_lock_ = std::move(lock);
    return;
  }
  state = root->state.get();
  if (root->lock) {
    table_readers_ = &root->lock->table_readers;
    ++*table_readers_;
  }
}

root_reader::~root_reader() {
  if (table_readers_ != nullptr) --*table_readers_;
}

root_writer::root_writer(filter_root& root, std::atomic<filter_state*>& active_state,
                         const compact_policy& policy, scope held)
    : root_(root), active_state_(active_state), policy_(policy) {
  if (!root.lock) return;
  root_lock_ = std::unique_lock(*root.lock);
  holds_stripes_ = root.array || held == scope::whole_filter;
  if (holds_stripes_ && !root.array) root.state->admit_writers(false);
}

root_writer::~root_writer() {
  if (holds_stripes_ && !root_.array) root_.state->admit_writers(true);
}

void root_writer::install(filter_contents contents, const compact_settings& settings) {
  const std::uint64_t old_bytes =
      root_.array ? root_.array.words().size_bytes() : root_.state->size_bytes.load();
  if (contents.size_bytes() > old_bytes) check_memory_cap(settings, policy_, contents.size_bytes());

  if (contents.array) {
    active_state_ = nullptr;
    if (!policy_.concurrent) {
      root_.state.reset();
    } else if (!root_.array) {
      root_.state->close_stripes();
    }
  } else if (root_.state) {
    root_.state->replace_all(std::move(contents.tables));
  } else {
    root_.state = std::make_unique<filter_state>(root_, policy_, std::move(contents.tables));
  }
  root_.array = std::move(contents.array);
  root_.settings = settings;
  // This comes last, since other threads use a new state, and the settings, as soon as they see it.
  if (!root_.array) active_state_ = root_.state.get();
}

}  // namespace bloomery::detail::compact
