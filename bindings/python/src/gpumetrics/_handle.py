"""The life of an object that the library owns."""

import atexit
import warnings
import weakref
from typing import Any, ClassVar, Self

from ._calls import outside_callbacks, run_postponed
from ._native import Guard
from .raw import lib

_objects: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()


class Handle:
    """Closed by `close`, at the end of a `with` block, or when it is collected."""

    handle: Any
    """For the functions of `gpumetrics.raw`."""

    _turn_at_exit: ClassVar[int] = 0
    """Producers have turn 1, and captures 2, so that they get everything. The rest stay open for daemon threads."""
    _needs_finalizing = False

    def _own(self, handle: Any, *kept: object) -> None:
        """`kept` lives as long as this does."""
        self.handle = handle
        self._kept = list(kept)
        self._guard = Guard()
        self._needs_finalizing = True
        _objects[id(self)] = self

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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._needs_finalizing:
            outside_callbacks(self._finalize)

    def __reduce__(self) -> Any:
        raise TypeError(f"A {type(self).__name__} cannot be copied or pickled.")


@atexit.register
def _close_all() -> None:
    """While a capture's thread can still run Python."""
    run_postponed()
    living = [item for reference in _objects.valuerefs() if (item := reference()) is not None]
    for item in sorted(living, key=lambda item: item._turn_at_exit):
        item._needs_finalizing = False
        if item._turn_at_exit:
            item._finalize()
