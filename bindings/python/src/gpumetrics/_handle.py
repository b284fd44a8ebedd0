"""The life of an object that the library owns."""

import atexit
import functools
import os
import reprlib
import warnings
import weakref
from typing import Any, ClassVar, Self

from ._calls import call, outside_callbacks, run_postponed
from ._native import Guard
from .raw import ffi, lib

_short = reprlib.Repr(maxstring=100)
_objects: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()


class Handle:
    """Closed by `close`, at the end of a `with` block, or when it is collected."""

    handle: Any
    """For the functions of `gpumetrics.raw`."""

    _turn_at_exit: ClassVar[int] = 0
    """Producers have turn 1, and captures 2, so that they get everything. The rest stay open for daemon threads."""
    _needs_finalizing = False
    _subject: str | None = None
    """What it was made from, for `repr`."""

    def _own(self, handle: Any, *kept: object) -> None:
        """`kept` lives as long as this does."""
        self.handle = handle
        self._kept = list(kept)
        self._guard = Guard()
        self._needs_finalizing = True
        _objects[id(self)] = self
        _close_all_at_exit(os.getpid())

    def _create(self, c_type: str, function: Any, /, *arguments: Any, kept: object = None) -> None:
        """Owns what `function` writes to its last parameter."""
        handle = ffi.new(f"{c_type}*")
        try:
            call(function, *arguments, handle)
            self._own(handle[0], kept)
        except BaseException:
            if handle.id:  # Ctrl-C is raised after the call has succeeded. The object may hold a GPU's counters.
                self._own(handle[0], kept)
                self._destroy()
            raise

    @classmethod
    def _adopt(cls, handle: Any, *kept: object) -> Self:
        self = cls.__new__(cls)
        self._own(handle, *kept)
        return self

    def _destroy(self) -> None:
        raise NotImplementedError

    @property
    def closed(self) -> bool:
        """Also true of an object that was inherited through a fork."""
        return not lib.gpum_handle_is_alive(self.handle.id)

    def close(self) -> None:
        """It may be repeated."""
        with self._guard:
            if not self.closed:
                self._destroy()
        self._kept = []

    def _close_unasked(self) -> None:
        self.close()

    def _finalize(self) -> None:
        self._needs_finalizing = False
        try:
            if not self.closed:
                self._close_unasked()
        except Exception as error:
            warnings.warn(f"A {type(self).__name__} was not closed cleanly: {error}", RuntimeWarning, stacklevel=1)

    def __repr__(self) -> str:
        state = "closed " if not hasattr(self, "handle") or self.closed else ""
        subject = f" of {_short.repr(self._subject)}" if self._subject else ""
        return f"<{state}{type(self).__name__}{subject}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._needs_finalizing:
            outside_callbacks(self._finalize)

    def __reduce__(self) -> Any:
        raise TypeError(f"A {type(self).__name__} cannot be copied or pickled.")


@functools.cache
def _close_all_at_exit(process: int) -> None:
    """Once in each process, because multiprocessing clears the exit functions of its children."""
    atexit.register(_close_all)


def _close_all() -> None:
    """While a capture's thread can still run Python."""
    run_postponed()
    living = [item for reference in _objects.valuerefs() if (item := reference()) is not None]
    for item in sorted(living, key=lambda item: item._turn_at_exit):
        item._needs_finalizing = False
        if item._turn_at_exit:
            item._finalize()


# Now, so that the program's own exit functions come first.
_close_all_at_exit(os.getpid())
