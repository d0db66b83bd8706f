"""The C++ core: all of ferpy's pixel and network arithmetic. Needs only NumPy.

`_core.pyi` gives each function's shapes and units.
"""

import os

from fercore._core import *  # noqa: F403
from fercore._core import __pyx_capi__ as __pyx_capi__
from fercore._core import __version__ as __version__


def get_include() -> str:
    """The folder of C headers that a module which uses `cimport fercore` compiles against."""
    return os.path.join(os.path.dirname(__file__), "include")
