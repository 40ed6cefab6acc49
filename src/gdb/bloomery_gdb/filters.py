"""From a filter's type to its kind and its figures, through any wrapper around the filter."""

import json
import re

from . import bloom
from .compact import compact_stats
from .memory import Object, UnknownLayout, Vector, built_layout, layout_of, require
from .stats import DEFAULT_ERROR_RATE, Stats

MAX_REDIS_NAME_BYTES = 200

# The class templates behind the filters that users name.
FILTER_NAME = re.compile(
    r"bloomery::(basic_(|scalable_|window_|expiring_|compact_|static_|any_)filter|guava_filter"
    r"|detail::interop::foreign_filter|attached_filter|redis::shared_filter)<.*>"
)


def _split(name):
    """Returns the unqualified template of a type's name, and the names of its arguments."""
    template, _, rest = name.partition("<")
    arguments = [""]
    depth = 0
    for character in rest[:-1]:
        depth += (character in "<({") - (character in ">)}")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return template.rpartition("::")[2], [argument.strip() for argument in arguments]


def _kind_of(name):
    """Returns `filter_stats::kind` for the type of a filter that wraps no other."""
    template, arguments = _split(name)
    if template == "foreign_filter":
        return "guava" if "guava" in arguments[1] else "parquet"
    if template not in ("basic_filter", "basic_scalable_filter"):
        return template.replace("basic_", "").replace("_filter", "")
    counts = arguments[2] != "bloomery::cell::bit"
    if template == "basic_scalable_filter":
        return "scalable-counting" if counts else "scalable"
    if counts:
        return "counting"
    return "standard" if arguments[1] == "bloomery::layout::classic" else _split(arguments[1])[0]


def _static_stats(static):
    settings = static["core_"]["settings_"]
    keys = settings["distinct_keys"].integer()
    size_bytes = static.size + bloom.words_of(static["core_"]["storage_"]).size_bytes
    return Stats(keys, keys, settings["error_rate"].real(), size_bytes)


def _describe_local(local, kind):
    if kind == "compact":
        stats = compact_stats(local)
    elif kind == "static":
        stats = _static_stats(local)
    elif "slices_" in local["core_"]:
        stats = bloom.chain_stats(local, grows_capacity=kind.startswith("scalable"))
    else:
        stats = bloom.fixed_size_stats(local)
    return f"{kind} filter: {stats}"


def _describe_any(wrapper):
    held = wrapper["core_"]["filter_"].target()
    if held is None:
        size_bytes = built_layout("any scalable blocked").member("filter_")[1].size
        return f"scalable filter: {Stats(0, 0, DEFAULT_ERROR_RATE, size_bytes)}"
    template, arguments = _split(held.dynamic_type_name())
    require(template == "typed_filter")
    kind = _kind_of(arguments[0])
    layout = re.search(r"bloomery::layout::(\w+)|$", arguments[0]).group(1) or ""
    typed = Object(held.address, built_layout(f"any {kind} {layout}"))
    return _describe_local(typed["filter_"], kind)


def _describe_logged(wrapper, filter_name):
    state = wrapper["core_"]["state_"].target()
    if state is None:
        return "attached filter: moved from"
    return _describe_by_name(state["filter"].content(), filter_name)


def _describe_shared(wrapper, kind):
    """Shows a Redis filter as this client last read it. A Bloom filter's cells are not here."""
    session_type = "logged_session" if kind == "compact" else "session"
    address = wrapper["core_"]["remote_"].pointer()
    session = Object(address, built_layout("bloomery::redis::" + session_type))
    name = session["servers_"]["url_"]["name_"].text(MAX_REDIS_NAME_BYTES)
    if kind == "compact" and session["copy_"].has_value():
        stats = compact_stats(session["copy_"].content())
    else:
        stored = session["manifest_"]["description"]
        slices = Vector(stored["slices"], bloom.MAX_SLICES)
        cell_bits = stored["cell_bits"].integer()
        sized = slices if kind == "scalable" else [stored]
        stats = Stats(
            keys=None,
            capacity=sum(each["capacity"].integer() for each in sized),
            error_rate=stored["error_rate"].real(),
            size_bytes=sum(
                bloom.bytes_of_cells(each["shape"]["cells"].integer(), cell_bits) for each in slices
            ),
            may_lack_target=True,
        )
    return f"{kind} filter {json.dumps(name.decode(errors='replace'))} in Redis: {stats}"


def _describe_by_name(value, name):
    template, arguments = _split(name)
    if template == "basic_any_filter":
        return _describe_any(value)
    if template == "attached_filter":
        return _describe_logged(value, arguments[0])
    if template == "shared_filter":
        return _describe_shared(value, _kind_of(arguments[0]))
    if not FILTER_NAME.fullmatch(name):
        raise UnknownLayout()  # An attached filter of a user's own kind.
    return _describe_local(value, _kind_of(name))


def describe(address, gdb_type):
    """Returns the line for the filter at `address`, whose type has a `FILTER_NAME`."""
    # A `guava_filter` and a mapped `attached_filter` derive from the filter that has their cells.
    for field in gdb_type.fields():
        base = field.type.strip_typedefs()
        if field.is_base_class and FILTER_NAME.fullmatch(base.tag):
            return describe(address + field.bitpos // 8, base)
    return _describe_by_name(Object(address, layout_of(gdb_type)), gdb_type.tag)
