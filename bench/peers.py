"""The pipelines of public parts in the shared folder, which ferpy is timed against."""

import ctypes
import functools
from importlib import import_module
from typing import Any, NamedTuple

import fercore
from training.data import shared_folder
from training.sets import peer


class Peers(NamedTuple):
    full: Any
    baseline: Any


def available() -> bool:
    return (shared_folder() / "peers").is_dir()


def _keep_freed_memory() -> None:
    """The peers allocate large arrays for each frame; fresh pages for those would slow them."""
    trim_threshold, mmap_threshold = -1, -3  # glibc's names for mallopt
    for setting, size in ((trim_threshold, 1 << 30), (mmap_threshold, 1 << 25)):
        ctypes.CDLL(None).mallopt(setting, size)


@functools.cache
def load() -> Peers | None:
    """Made once, since compiling their networks takes seconds."""
    if not available():
        return None
    _keep_freed_memory()
    landmarker = peer("landmarker")  # first: it switches OpenVINO's telemetry off
    if fercore.instruction_set() == "avx2":
        openvino: Any = import_module("openvino")
        # Held to AVX2, it would still choose bfloat16 on a CPU that has it, and find no kernels.
        core = openvino.Core()
        core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        openvino.Core = lambda: core
    return Peers(landmarker.FullPeer(), landmarker.Baseline())
