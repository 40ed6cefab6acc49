"""Makes gdb print each Bloomery filter as one line. Load it with `source .../printer.py`.

The printer only reads memory, so it also works on a core dump. `print -raw-values -- filter` shows
the members instead.
"""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
try:
    import bloomery_gdb.lookup
finally:
    del sys.path[0]

bloomery_gdb.lookup.register()
