"""Objects in the program's memory.

A *layout* has a type's size, its members, and the *element* that it points to or contains. It comes
from layouts.json if that has the type, and otherwise from the program's debug information.
"""

import functools
import json
import os
import re
import struct

import gdb


class Damaged(Exception):
    """The memory holds no valid filter."""


class UnknownLayout(Exception):
    """A type lacks what the printer reads, as a user's own storage policy does."""


def require(condition):
    if not condition:
        raise Damaged()


def read(address, size):
    require(0 <= address < (1 << 63))
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_integer(address, size):
    return int.from_bytes(read(address, size), "little")


def pointer_size():
    return gdb.lookup_type("void").pointer().sizeof


def read_pointer(address, index=0):
    """Returns element `index` of the array of pointers at `address`."""
    size = pointer_size()
    return read_integer(address + index * size, size)


def _read_c_string(address, max_size):
    text = b""
    while b"\0" not in text:
        require(len(text) < max_size)
        start = address + len(text)
        text += read(start, 256 - start % 256)  # An aligned piece ends within its page.
    return text.partition(b"\0")[0]


def _load_built_layouts():
    path = os.path.join(os.path.dirname(__file__), "layouts.json")
    if not os.path.exists(path):
        raise gdb.GdbError(
            f"{path} is missing: source the printer that Bloomery's build installs, "
            "or the one in src/gdb of its build folder"
        )
    with open(path, encoding="ascii") as file:
        return json.load(file)


_BUILT_LAYOUTS = _load_built_layouts()


class BuiltLayout:
    """A layout that layouts.cpp wrote."""

    def __init__(self, entry):
        self._entry = entry
        self.size = entry["size"]

    def member(self, name):
        """Returns the offset and the layout of a member, or None."""
        entry = self._entry.get("." + name)
        return entry and (entry["offset"], BuiltLayout(entry))

    def element(self):
        return BuiltLayout(self._entry["element"])


class DebugLayout:
    """A layout from debug information."""

    def __init__(self, gdb_type):
        self._type = gdb_type
        self._members = {}
        self.size = gdb_type.sizeof

    def member(self, name):
        """Returns the offset and the layout of a member, which may be inherited, or None."""
        if name not in self._members:
            self._members[name] = self._find(name)
        return self._members[name]

    def _find(self, name):
        if self._type.code != gdb.TYPE_CODE_STRUCT:
            return None
        fields = [field for field in self._type.fields() if hasattr(field, "bitpos")]
        for field in fields:
            if field.name == name:
                return field.bitpos // 8, layout_of(field.type)
        for field in fields:
            inherited = field.is_base_class and layout_of(field.type).member(name)
            if inherited:
                return field.bitpos // 8 + inherited[0], inherited[1]
        return None

    @functools.cached_property
    def _element(self):
        if self._type.code == gdb.TYPE_CODE_PTR:
            return layout_of(self._type.target())
        try:
            return layout_of(self._type.template_argument(0))
        except RuntimeError as error:
            raise UnknownLayout() from error

    def element(self):
        return self._element


def built_layout(name):
    if name not in _BUILT_LAYOUTS:
        raise UnknownLayout()
    return BuiltLayout(_BUILT_LAYOUTS[name])


def layout_of(gdb_type):
    gdb_type = gdb_type.strip_typedefs()
    return built_layout(gdb_type.tag) if gdb_type.tag in _BUILT_LAYOUTS else DebugLayout(gdb_type)


class Object:
    """An address and a layout. The standard types are read as libstdc++ and libc++ store them."""

    def __init__(self, address, layout):
        self.address = address
        self.layout = layout
        self.size = layout.size

    def __contains__(self, name):
        return self.layout.member(name) is not None

    def __getitem__(self, name):
        if name not in self:
            raise UnknownLayout()
        offset, layout = self.layout.member(name)
        return Object(self.address + offset, layout)

    def integer(self):
        return read_integer(self.address, self.size)

    def real(self):
        return struct.unpack("<d", read(self.address, 8))[0]

    def pointer(self):
        """Returns the address in a plain or a smart pointer."""
        return read_pointer(self.address)

    def target(self):
        """Returns what a plain or a smart pointer points to, or None."""
        address = self.pointer()
        return Object(address, self.layout.element()) if address else None

    def content(self):
        """Returns the value in a std::atomic, or in a std::optional that has one."""
        return Object(self.address, self.layout.element())

    def has_value(self):
        """Tells whether a std::optional has a value."""
        return read_integer(self.address + self.layout.element().size, 1) != 0

    def map_size(self):
        """Returns the number of elements in a std::map or std::multimap."""
        return read_pointer(self.address + self.size, -1)

    def list_nodes(self, max_count):
        """Returns the addresses of the nodes of a std::list."""
        nodes = []
        node = self.pointer()
        while node != self.address:
            require(len(nodes) < max_count)
            nodes.append(node)
            node = read_pointer(node)
        return nodes

    def text(self, max_size):
        """Returns the first `max_size` bytes of a std::string."""
        if self.size != 3 * pointer_size():  # libstdc++
            address, size = self.pointer(), read_pointer(self.address, 1)
        elif self.pointer() & 1:  # libc++, on the heap
            address, size = read_pointer(self.address, 2), read_pointer(self.address, 1)
        else:
            address, size = self.address + 1, read_integer(self.address, 1) >> 1
        return read(address, min(size, max_size))

    def dynamic_type_name(self):
        """Returns the name of a polymorphic object's class, from its std::type_info."""
        type_info = read_pointer(self.pointer(), -1)
        name = _read_c_string(read_pointer(type_info, 1), max_size=1024)
        require(re.fullmatch(rb"N8bloomery\w+", name))
        return gdb.execute("demangle -l c++ _Z" + name.decode(), to_string=True).strip()


class Vector:
    """The elements of a std::vector."""

    def __init__(self, vector, max_count=1 << 40):
        # In libstdc++, an allocator with state comes before the three pointers.
        pointers = vector["_M_impl"]["_M_start"] if "_M_impl" in vector else vector
        self.address, end, capacity_end = (read_pointer(pointers.address, i) for i in range(3))
        self._element = vector.layout.element()
        self.size_bytes = end - self.address
        self.capacity_bytes = capacity_end - self.address
        require(0 <= self.size_bytes <= min(self.capacity_bytes, max_count * self._element.size))
        require(self.size_bytes % self._element.size == 0)

    def __len__(self):
        return self.size_bytes // self._element.size

    def __getitem__(self, index):
        if not 0 <= index < len(self):
            raise IndexError(index)
        return Object(self.address + index * self._element.size, self._element)
