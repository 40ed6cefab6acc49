"""Finds the printer for a value that gdb is about to print."""

import gdb
import gdb.printing

from .filters import FILTER_NAME, describe
from .memory import Damaged, UnknownLayout

_INDIRECT = (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)


class _Line:
    def __init__(self, text):
        self._text = text

    def to_string(self):
        return self._text


class _FilterLookup(gdb.printing.PrettyPrinter):
    def __call__(self, value):
        """Returns the printer of a filter, or of a reference or a pointer to one.

        Returns None, for gdb's own display, for any other value and for one that is not in memory.
        """
        outer = value.type.strip_typedefs()
        gdb_type = outer.target().strip_typedefs() if outer.code in _INDIRECT else outer
        if not FILTER_NAME.fullmatch(gdb_type.tag or ""):
            return None
        try:
            address = (value.referenced_value() if outer.code in _INDIRECT else value).address
            address = 0 if address is None else int(address)
        except gdb.error:  # The value was optimized out.
            return None
        if not address:
            return None
        try:
            line = describe(address, gdb_type)
        except UnknownLayout:
            return None
        except (Damaged, gdb.error):
            line = "<uninitialized or damaged filter>"
        return _Line(f"{address:#x} {line}" if outer.code == gdb.TYPE_CODE_PTR else line)


def register():
    gdb.printing.register_pretty_printer(None, _FilterLookup("bloomery"), replace=True)
