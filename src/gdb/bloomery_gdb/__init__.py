"""The gdb printer for Bloomery's filters. Each module imports only those above it.

memory   objects in the program's memory, and their layouts
stats    the figures of a filter, and their line
bloom    the figures of fixed-size filters and chains
compact  the figures of a compact filter
filters  from a filter's type to its kind and figures, through any wrapper
lookup   what gdb calls
"""
