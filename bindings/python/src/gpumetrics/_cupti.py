"""pip installs CUPTI where the loader does not look. The library takes one that the process already has."""

import ctypes
import os
import sys
from pathlib import Path

_PACKAGED = (Path("nvidia/cu13/lib/libcupti.so.13"), Path("nvidia/cuda_cupti/lib/libcupti.so.12"))
_SOURCES = ("nvidia.activity", "nvidia.pm", "nvidia.range")


def _loads(library: str, mode: int) -> bool:
    try:
        ctypes.CDLL(library, mode)
    except OSError:
        return False
    return True


def load_packaged_cupti() -> None:
    if os.environ.get("GPUMETRICS_CUPTI_LIBRARY") or any(_loads(file.name, os.RTLD_NOLOAD) for file in _PACKAGED):
        return
    for path in (Path(folder, file).absolute() for file in _PACKAGED for folder in sys.path):
        if _loads(str(path), os.RTLD_LOCAL):
            return


def load_cupti_for(*names: str | None) -> None:
    """Only if a name or a selection asks for one of its sources, because it is large."""
    if any(source in name for name in names if name for source in _SOURCES):
        load_packaged_cupti()
