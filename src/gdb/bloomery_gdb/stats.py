"""The figures of a filter, and a line in the style of `to_string(filter_stats)`."""

import dataclasses
import math
from typing import Optional

from .memory import require

# Those of a default-constructed filter, as in geometry.hpp.
DEFAULT_CAPACITY = 1024
DEFAULT_ERROR_RATE = 0.01


def _format_rate(rate):
    return f"{rate * 100:.3g}%" if rate == 0 or rate >= 1e-4 else f"{rate:.3g}"


@dataclasses.dataclass
class Stats:
    keys: Optional[float]  # None if the cells cannot be read.
    capacity: int
    error_rate: float  # The requested rate.
    size_bytes: int
    may_lack_target: bool = False  # Whether the capacity and the rate may both be zero.
    approximate: bool = False  # Whether `keys` may differ from that of `stats()`.
    as_of_last_insert: bool = False  # Whether keys may have expired since.
    min_current_error_rate: Optional[float] = None
    overfull: bool = False

    def __post_init__(self):
        has_no_target = self.may_lack_target and self.error_rate == 0 == self.capacity
        require(has_no_target or 1e-100 < self.error_rate < 1)
        require(self.capacity < (1 << 56) and self.size_bytes < (1 << 48))

    def _keys_text(self):
        if self.keys is None:
            return "keys unknown"
        keys = math.floor(self.keys + 0.5)
        return (
            ("about " if self.approximate else "")
            + (f"{keys} key" if keys == 1 else f"{keys} keys")
            + (" as of the last insert" if self.as_of_last_insert else "")
        )

    def __str__(self):
        parts = [self._keys_text()]
        target = _format_rate(self.error_rate)
        if self.error_rate:
            parts.append(f"capacity {self.capacity}")
        if self.min_current_error_rate is not None:
            current = f"error rate at least {_format_rate(self.min_current_error_rate)}"
            parts.append(f"{current} (target {target})" if self.error_rate else current)
        elif self.error_rate:
            parts.append(f"target error rate {target}")
        parts.append(f"{self.size_bytes} bytes")
        if self.overfull:
            parts.append("overfull")
        return ", ".join(parts)
