"""NumPy's views of the library's memory, and the values in it."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._enums import Status, Storage
from ._marshal import address
from .raw import ffi, lib

type Value = int | float | bool

# Each lies in the first bytes of its eight, on a little-endian machine.
DTYPES: dict[int, np.dtype[Any]] = {
    Storage.U64: np.dtype("<u8"),
    Storage.U32: np.dtype("<u4"),
    Storage.I64: np.dtype("<i8"),
    Storage.F32: np.dtype("<f4"),
    Storage.F64: np.dtype("<f8"),
    Storage.BOOL: np.dtype("?"),
}


class _Memory:
    """An array's base. Unlike a memoryview it cannot be released, or made writable."""

    __slots__ = ("__array_interface__", "_owner")

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self._owner = owner
        self.__array_interface__ = interface


def view(owner: object, pointer: Any, count: int, dtype: np.dtype[Any] | None = None, stride: int = 0) -> NDArray[Any]:
    """A read-only array that keeps `owner` alive. By default its elements are of the pointer's type."""
    dtype = _dtype_of(ffi.typeof(pointer).item) if dtype is None else dtype
    if count == 0:
        return np.frombuffer(b"", dtype)
    data, strides = (address(pointer), True), (stride or dtype.itemsize,)
    interface = {"version": 3, "data": data, "shape": (count,), "strides": strides, "typestr": dtype.str}
    array = np.asarray(_Memory(owner, interface))
    return array.view(dtype) if dtype.names else array


@functools.cache
def _dtype_of(c_type: Any) -> np.dtype[Any]:
    if c_type.kind == "struct":
        fields = {n: (_dtype_of(f.type), f.offset) for n, f in c_type.fields if f.type.kind == "primitive"}
        formats, offsets = zip(*fields.values(), strict=True)
        return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": ffi.sizeof(c_type)})
    return np.dtype(np.uintp if c_type.kind == "pointer" else c_type.cname.removesuffix("_t"))


def value_of(bits: int, storage: int, status: int = Status.VALID) -> Value | None:
    if status != Status.VALID:
        return None
    value: Value = np.frombuffer(bits.to_bytes(8, "little"), DTYPES[storage])[0].item()
    return value


def absent_mark(array: NDArray[Any]) -> int:
    """What stands for a missing element."""
    mark: int = {"<u4": lib.GPUM_NO_INDEX, "<u8": lib.GPUM_NO_VALUE, "<i8": lib.GPUM_NO_TIME}[array.dtype.str]
    return mark
