"""The figures of a compact filter. kinds/compact/table/hash_table.hpp has a glossary."""

import math

import gdb

from .memory import Vector, require
from .stats import DEFAULT_CAPACITY, DEFAULT_ERROR_RATE, Stats

MAX_STRIPES = 64
MAX_DEPTH = 16
# Of a filter with more tables, about this many evenly spaced ones stand for all.
MAX_SAMPLED_TABLES = 1024


def _table_capacity(table, reserved):
    """Returns a table's part of `compact_core::capacity`, which omits the margin for chance."""
    depth = table["range"]["depth"].integer()
    require(depth <= MAX_DEPTH)
    share = -(-reserved >> depth)
    margin = int(5 * math.sqrt(share)) if depth else 0
    slots = table["shape"]["slot_capacity"].integer()
    return reserved >> depth if slots <= share + margin else slots


def _table_entries(table):
    header = table["stored_header"].target()
    require(header is not None)
    entries = header["used"].integer() - header["second_slots"].integer()
    require(entries >= 0)
    return entries


def _tables_and_bytes(state, storage_overhead):
    """Returns the tables of each stripe, and what `filter_state::heap_bytes` returns."""
    stripes = Vector(state["stripes"], MAX_STRIPES)
    readers = state["readers"].target()
    total = state.size + stripes.capacity_bytes
    total += readers.size if readers else 0
    tables_of_stripes = []
    for stripe in stripes:
        tables = Vector(stripe["tables"]["tables_"], (1 << MAX_DEPTH) // len(stripes))
        total += Vector(stripe["tables"]["pointers_"]).capacity_bytes + tables.capacity_bytes
        total += len(tables) * storage_overhead
        tables_of_stripes.append(tables)
    if any(tables_of_stripes):  # Closed stripes leave the count of their words as it was.
        total += state["size_bytes"].integer()
    return tables_of_stripes, total


def _add_tables(stats, tables_of_stripes):
    """Sets the keys and raises the capacity, from the tables' headers."""
    count = sum(map(len, tables_of_stripes))
    stride = -(-count // MAX_SAMPLED_TABLES)
    sample = [tables[i] for tables in tables_of_stripes for i in range(0, len(tables), stride)]
    capacity = sum(_table_capacity(table, stats.capacity) for table in sample)
    stats.capacity = max(stats.capacity, capacity * count // len(sample))
    try:
        stats.keys = sum(map(_table_entries, sample)) * count / len(sample)
    except gdb.MemoryError:  # A core dump may leave out a mapped file.
        stats.keys = None


def compact_stats(compact):
    """Returns the figures of a `basic_compact_filter`. Each of its entries counts as a key."""
    core = compact["core_"]
    size_bytes = compact.size + core["policy_"]["allocator_bytes"].integer()
    root = core["root_"].content().target()
    if root is None:
        return Stats(0, DEFAULT_CAPACITY, DEFAULT_ERROR_RATE, size_bytes)

    overhead = core["policy_"]["storage_overhead"].integer()
    array, lock, state = root["array"], root["lock"].target(), root["state"].target()
    size_bytes += root.size + (lock.size if lock else 0)
    tables_of_stripes, state_bytes = _tables_and_bytes(state, overhead) if state else ([], 0)
    settings = root["settings"]
    stats = Stats(
        keys=0,
        capacity=settings["reserved"].integer(),
        error_rate=settings["error_rate"].real(),
        size_bytes=size_bytes + state_bytes,
    )
    entries = array["entries_"].target()
    if entries:
        capacity = array["capacity_"].integer()
        stats.keys = array["size_"].integer()
        require(stats.keys <= capacity)
        stats.capacity = max(stats.capacity, capacity)
        stats.size_bytes += capacity * entries.size + (overhead if array["owner_"].pointer() else 0)
    else:
        require(any(tables_of_stripes))
        _add_tables(stats, tables_of_stripes)
    stats.approximate = bool(stats.keys)
    return stats
