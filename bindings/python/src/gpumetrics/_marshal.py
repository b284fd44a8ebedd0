"""Python's values to C's, and back."""

import dataclasses
import functools
import os
import typing
from collections.abc import Callable, Iterator
from typing import Any, SupportsFloat

from .raw import ffi, lib

type StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_ABSENT = {
    "uint16_t": lib.GPUM_NO_CPU,
    "uint32_t": lib.GPUM_NO_INDEX,
    "uint64_t": lib.GPUM_NO_VALUE,
    "int64_t": lib.GPUM_NO_TIME,
}


def expect[T](kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"Expected a {kind.__name__}, not {value!r}.")
    return value


def _terminated(data: bytes) -> Any:
    if b"\0" in data:
        raise ValueError(f"{data.decode(errors='replace')!r} has an embedded NUL character.")
    return ffi.new("char[]", data)


def c_text(text: str | None) -> Any:
    return ffi.NULL if text is None else _terminated(expect(str, text).encode())


def c_path(path: StrPath) -> Any:
    return _terminated(os.fsencode(path))


def c_pointer(address: Any) -> Any:
    """From None, an integer, or a cffi pointer."""
    if isinstance(address, (str, bytes)):  # cffi would take a character's code for the address.
        raise TypeError(f"Expected an address or a cffi pointer, not {address!r}.")
    return ffi.NULL if address is None else ffi.cast("void*", address)


def nanoseconds(seconds: float | None) -> int:
    """None is the library's default."""
    if seconds is None:
        return 0
    if not isinstance(seconds, SupportsFloat):
        raise TypeError(f"Expected a number of seconds, not {seconds!r}.")
    if not 0 < float(seconds) * 1e9 < 2**63:
        raise ValueError(f"Expected a positive number of seconds, of at most 292 years, not {seconds}.")
    return max(1, round(float(seconds) * 1e9))


# A struct does not keep alive what it points to, so each of these is held until the struct is collected.
def _release(pointees: object, struct: object) -> None:
    pass


def new(name: str, /, **fields: Any) -> Any:
    """A pointer to a zeroed struct with its size set, that keeps its fields' strings and arrays."""
    pointer_type, size = _struct_type(name)
    struct = ffi.new(pointer_type)
    struct.struct_size = size
    for field, value in fields.items():
        try:
            setattr(struct, field, value)
        except OverflowError:
            raise ValueError(f"{value} is out of range for {field}.") from None
        except TypeError:
            raise TypeError(f"{value!r} is of the wrong type for {field}.") from None
    return ffi.gc(struct, functools.partial(_release, fields)) if fields else struct


@functools.cache
def _struct_type(name: str) -> tuple[Any, int]:
    return ffi.typeof(f"{name}*"), ffi.sizeof(name)


def text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace") if pointer else ""


def texts(pointers: Any, count: int) -> list[str]:
    return [text(pointers[index]) for index in range(count)]


def address(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def elements(array: Any, count: int, stride: int) -> Iterator[Any]:
    pointer_type, first = ffi.typeof(array), address(array)
    return (ffi.cast(pointer_type, first + index * stride) for index in range(count))


def decode[Record](kind: type[Record], struct: Any, /, **given: Any) -> Record:
    """Copies a struct into a dataclass, by field name. An `int | None` is None where C has its mark for absence."""
    c_type = ffi.typeof(struct)
    readers = _readers(kind, c_type.item if c_type.kind == "pointer" else c_type, tuple(given))  # type: ignore[arg-type]
    return kind(**{name: read(getattr(struct, name)) for name, read in readers}, **given)


def decode_array[Record](kind: type[Record], owner: Any, element: str) -> tuple[Record, ...]:
    """Decodes `<element>s` of a struct that also has `<element>_count` and `<element>_stride`."""
    array = (getattr(owner, element + suffix) for suffix in ("s", "_count", "_stride"))
    return tuple(decode(kind, item) for item in elements(*array))


@functools.cache
def _readers(kind: Any, c_type: Any, given: tuple[str, ...]) -> list[tuple[str, Callable[[Any], Any]]]:
    c_fields = dict(c_type.fields)
    hints = typing.get_type_hints(kind)
    return [(name, _reader(hint, c_fields[name].type)) for name, hint in hints.items() if name not in given]


def _reader(hint: Any, c_type: Any) -> Callable[[Any], Any]:
    if hint is str:
        return text
    if typing.get_origin(hint) is typing.Union:
        absent = _ABSENT[c_type.cname]
        return lambda value: None if value == absent else value
    if dataclasses.is_dataclass(hint):
        return getattr(hint, "_from_c", functools.partial(decode, typing.cast(type, hint)))
    return typing.cast(Callable[[Any], Any], hint)
