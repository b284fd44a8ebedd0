"""The C ABI as it is, through cffi. The headers are its reference. Its functions take an object's `handle`."""

from typing import Any

from . import _declarations, _native

__all__ = ["ffi", "lib"]

ffi: Any = _declarations.ffi
# Looking symbols up through the extension finds the very copy of the library that it is linked to.
lib: Any = ffi.dlopen(_native.__file__)


def _check_abi(version: int) -> None:
    major, minor = divmod(version, 1 << 16)
    if major != lib.GPUM_ABI_MAJOR or minor < lib.GPUM_ABI_MINOR:
        raise ImportError(
            f"This package needs ABI {lib.GPUM_ABI_MAJOR}.{lib.GPUM_ABI_MINOR} of libgpumetrics, and the one that was "
            f"loaded has {major}.{minor}. Look for another copy in LD_LIBRARY_PATH or LD_PRELOAD."
        )


_check_abi(lib.gpum_abi_version())
