// The groups of tables that the benchmark prints.
#pragma once

namespace bloomery::bench {

/// Blocked, standard and partitioned filters against Boost.Bloom and the memory limit.
void integers_against_boost();
void low_rate_against_boost();
void urls_against_boost();
/// The false-positive rate on such keys, beside Boost.Bloom's.
void evenly_spaced_integers();
/// A user's loop that calls `prefetch`.
void prefetch_against_batches();
/// Making a filter from a capacity and a rate.
void construction();
/// Counting, scalable and window filters against textbook code.
void against_textbook();
/// Two threads against one, and whole-filter passes against memcpy.
void threads_and_sweeps();
/// The compact filter against an exact set, its concurrent twin, and itself.
void compact_against_others();
/// Its `load` and `estimated_size`.
void compact_loading();
/// `any_filter` against the types that it stands for.
void erased_against_known();

}  // namespace bloomery::bench
