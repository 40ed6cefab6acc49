"""The figures of Bloom filters: the fixed-size ones, and chains of slices."""

import collections
import math

import gdb

from .memory import Object, Vector, pointer_size, read, require
from .stats import Stats

WORD_BYTES = 8
CACHE_LINE_BYTES = 64
MAX_SLICES = 1024
# A filter with more bytes of cells than this is sampled, in evenly spaced pieces.
MAX_SAMPLE_BYTES = 1 << 20
PIECE_BYTES = 1 << 10
# An expiring filter's slice is live in this many periods.
LIVE_PERIODS = 5

Words = collections.namedtuple("Words", "address size_bytes")


def words_of(storage):
    """Returns the `Words` of a storage policy."""
    if "view_" in storage:
        storage = storage["view_"]
    if "words_" in storage:
        address = storage["words_"].pointer()
        return Words(address, storage["count_"].integer() * WORD_BYTES if address else 0)
    blocks = Vector(storage["bits_"]["m_bits"])
    return Words(blocks.address, blocks.size_bytes)


def bytes_of_cells(cells, cell_bits):
    return (cells * cell_bits + 63) // 64 * WORD_BYTES


def _popcount(number):
    return number.bit_count() if hasattr(number, "bit_count") else bin(number).count("1")


class Slice:
    """The geometry and the memory of a `bloomery::slice`."""

    def __init__(self, cell_array):
        self.words = words_of(cell_array["storage_"])
        self.shape = None
        self.heap_bytes = self.words.size_bytes
        if not self.words.size_bytes:
            return
        shape = cell_array["shape_"]
        self.shape = read(shape.address, shape.size)
        self.cells = shape["cells"].integer()
        self.probes = shape["probes"].integer()
        widths = [
            bits
            for bits in (1, 2, 4, 8, 16, 32)
            if bytes_of_cells(self.cells, bits) == self.words.size_bytes
        ]
        require(widths and 0 < self.probes < (1 << 16))
        self.cell_bits = widths[0]
        for part, storage in (("full_counts_", "slots_"), ("locks_", "locks")):
            if part in cell_array and storage in cell_array[part]:
                self.heap_bytes += words_of(cell_array[part][storage]).size_bytes

    def sample(self, max_bytes):
        """Returns the words, or the same pieces of any slice of this size if they are more."""
        address, size = self.words
        if size <= max_bytes:
            return read(address, size)
        piece = min(PIECE_BYTES, max_bytes) // WORD_BYTES * WORD_BYTES
        count = max_bytes // piece
        starts = (size // WORD_BYTES * i // count * WORD_BYTES for i in range(count))
        return b"".join(read(address + start, piece) for start in starts)

    def keys_for(self, occupied):
        """Does what `keys_for_occupancy` does."""
        occupied = min(occupied, self.cells - 0.5)
        return -self.cells / self.probes * math.log1p(-occupied / self.cells)


def _occupied_in_any(slices, max_bytes):
    """Counts the cells that are not zero in any of `slices`, which have one geometry."""
    union = 0
    for each in slices:
        sample = each.sample(max_bytes)
        union |= int.from_bytes(sample, "little")
    bits = slices[0].cell_bits
    shift = 1
    while shift < bits:
        union |= union >> shift
        shift *= 2
    lowest_bits = sum(1 << bit for bit in range(0, 64, bits)).to_bytes(WORD_BYTES, "little")
    union &= int.from_bytes(lowest_bits * (len(sample) // WORD_BYTES), "little")
    return _popcount(union) * slices[0].words.size_bytes / len(sample)


def _distinct_keys(slices):
    """Does what `estimate_distinct_keys` does. Each slice gets its share of the sample."""
    min_clear_cells = 16
    total_bytes = sum(each.words.size_bytes for each in slices)
    by_shape = collections.defaultdict(list)
    for each in slices:
        by_shape[each.shape].append(each)
    keys = 0
    for group in by_shape.values():
        first = group[0]
        require(all(each.words.size_bytes == first.words.size_bytes for each in group))
        max_bytes = max(PIECE_BYTES, MAX_SAMPLE_BYTES * first.words.size_bytes // total_bytes)
        occupied = _occupied_in_any(group, max_bytes)
        if occupied + min_clear_cells <= first.cells:
            keys += first.keys_for(occupied)
        else:
            keys += sum(each.keys_for(_occupied_in_any([each], max_bytes)) for each in group)
    return keys


def fixed_size_stats(bloom):
    """Returns the figures of a `basic_filter`, or of Guava's or Parquet's filter."""
    cells = Slice(bloom["core_"])
    records_target = "capacity_" in bloom
    stats = Stats(
        keys=0,
        capacity=bloom["capacity_"].integer() if records_target else 0,
        error_rate=bloom["error_rate_"].real() if records_target else 0,
        size_bytes=bloom.size + cells.heap_bytes,
        may_lack_target=True,
        approximate=cells.words.size_bytes > MAX_SAMPLE_BYTES,
    )
    current_rate = 0
    if cells.shape:
        try:
            occupied = min(_occupied_in_any([cells], MAX_SAMPLE_BYTES), cells.cells)
        except gdb.MemoryError:  # A core dump may leave out a mapped file.
            stats.keys = None
            return stats
        stats.keys = cells.keys_for(occupied)
        if stats.capacity:
            stats.overfull = stats.keys > stats.capacity + 3 * math.sqrt(stats.capacity)
        else:
            stats.overfull = occupied * 3 > cells.cells * 2
        # This is the rate if all parts are equally full. Uneven blocks only raise it.
        current_rate = (occupied / cells.cells) ** cells.probes
    if stats.overfull or not stats.error_rate:
        stats.min_current_error_rate = current_rate
    return stats


def _items_of(slice_list):
    """Returns a list's `sized_slice`s, those that it has retired, and the bytes that hold both."""
    if "items_" in slice_list:
        items = Vector(slice_list["items_"], MAX_SLICES)
        return list(items), [], items.capacity_bytes
    # The items of a concurrent list are aligned to a cache line, after the links of their node.
    item = slice_list["active_"].layout.element()
    active, retired = (
        [Object(node + CACHE_LINE_BYTES, item) for node in slice_list[name].list_nodes(MAX_SLICES)]
        for name in ("active_", "retired_")
    )
    node_bytes = (len(active) + len(retired)) * (CACHE_LINE_BYTES + item.size)
    slot_bytes = 2 * MAX_SLICES * pointer_size() if slice_list["slots_"].pointer() else 0
    return active, retired, node_bytes + slot_bytes


def _ledger_bytes(ledger):
    node_links = 4 * pointer_size()
    maps = (ledger["pending"], ledger["notes"])
    return sum(each.map_size() * (node_links + each.layout.element().size) for each in maps)


def chain_stats(bloom, grows_capacity):
    """Returns the figures of a scalable, window or expiring filter."""
    chain = bloom["core_"]
    items, retired, heap_bytes = _items_of(chain["slices_"])
    slices = [Slice(item["cells"]) for item in items + retired]
    heap_bytes += sum(each.heap_bytes for each in slices)
    live = slices[: len(items)]
    require(all(each.shape for each in live))
    if "ledger_" in chain:
        heap_bytes += _ledger_bytes(chain["ledger_"])
    expires = "expiry_" in chain and "periods" in chain["expiry_"]
    if expires:
        # The clock cannot be read without a call, so the newest slice's period stands in for it.
        stored = Vector(chain["expiry_"]["periods"], MAX_SLICES)
        heap_bytes += stored.capacity_bytes
        periods = [period.integer() for period in stored]
        live = [each for each, period in zip(live, periods) if period + LIVE_PERIODS > periods[-1]]
    try:
        keys = _distinct_keys(live)
    except gdb.MemoryError:  # A core dump may leave out a mapped file.
        keys = None
    capacities = [item["capacity"] for item in items] if grows_capacity else [chain["capacity_"]]
    return Stats(
        keys=keys,
        capacity=sum(capacity.integer() for capacity in capacities),
        error_rate=chain["error_rate_"].real(),
        size_bytes=bloom.size + heap_bytes,
        approximate=sum(each.words.size_bytes for each in live) > MAX_SAMPLE_BYTES,
        as_of_last_insert=expires and bool(keys),
    )
