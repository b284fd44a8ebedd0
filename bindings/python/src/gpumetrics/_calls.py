"""Calling the library, waiting in it, and being called by it."""

import math
import sys
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any, Protocol

from . import _native
from ._enums import LogLevel, Result
from ._errors import InvalidOperationError, error_for
from ._marshal import new, text
from .raw import ffi, lib

# Python runs signal handlers only between calls, so this is how long Ctrl-C can take.
_WAIT_SLICE_SECONDS = 0.05


class LogSink(Protocol):
    def _log(self, level: LogLevel, message: str) -> None: ...


class _Thread(threading.local):
    is_in_callback = False


log_sinks: weakref.WeakValueDictionary[int, LogSink] = weakref.WeakValueDictionary()
_thread = _Thread()
_postponed: list[Callable[[], None]] = []


def call(function: Any, /, *arguments: Any) -> int:
    """Calls without the GIL, and raises for an error."""
    if _thread.is_in_callback:
        raise InvalidOperationError("A function that the library calls must not call the library.")
    result: int = function(*arguments)
    message = text(lib.gpum_last_error_message()) if result < 0 else ""
    if messages := _native.take_log():
        _deliver(messages)
    if _postponed:
        run_postponed()
    if result < 0:
        raise error_for(result, message)
    return result


def get(c_type: str, function: Any, /, *arguments: Any) -> Any:
    """Calls a function whose last parameter is a number or a handle that it writes."""
    out = ffi.new(f"{c_type}*")
    call(function, *arguments, out)
    return out[0]


def get_struct(name: str, function: Any, /, *arguments: Any) -> Any:
    out = new(name)
    call(function, *arguments, out)
    return out


def wait(attempt: Callable[[int], int], timeout: float | None) -> int:
    """Repeats `attempt(timeout_ns)` while it gives NOT_READY, for up to `timeout` seconds."""
    if timeout is not None and math.isnan(timeout):
        raise ValueError("The timeout is NaN.")
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while True:
        left = max(0.0, deadline - time.monotonic())
        result = attempt(round(min(left, _WAIT_SLICE_SECONDS) * 1e9))
        if result != Result.NOT_READY or left <= _WAIT_SLICE_SECONDS:
            return result


def _deliver(messages: list[tuple[int, int, bytes]]) -> None:
    for key, level, message in messages:
        if (sink := log_sinks.get(key)) is not None:
            try:
                sink._log(LogLevel(level), message.decode(errors="replace"))
            except Exception as error:  # The call that happened to come next is not at fault.
                sys.excepthook(type(error), error, error.__traceback__)


def outside_callbacks(action: Callable[[], None]) -> None:
    """For finalizers, which the collector may run while the library is calling us and holds its locks."""
    if _thread.is_in_callback:
        _postponed.append(action)
    else:
        action()


def run_postponed() -> None:
    while True:
        try:
            action = _postponed.pop()
        except IndexError:
            return
        action()


class Callback:
    """A C function that runs a Python one. An exception gives C `on_error`, and is raised later by `call`."""

    def __init__(self, signature: str, function: Callable[..., Any], on_error: Any) -> None:
        errors: list[BaseException] = []

        def run(*arguments: Any) -> Any:
            _thread.is_in_callback = True
            try:
                return function(*arguments)
            finally:
                _thread.is_in_callback = False

        def keep(kind: object, error: BaseException, traceback: Any) -> None:
            _thread.is_in_callback = False
            errors.append(error.with_traceback(traceback))

        self._errors = errors
        self.pointer = ffi.callback(signature, run, error=on_error, onerror=keep)

    def call(self, function: Callable[..., int], /, *arguments: Any) -> int:
        """Calls what may call back. The callback's exception comes before the library's own."""
        try:
            return function(*arguments)
        finally:
            if self._errors:
                error = self._errors[0]
                self._errors.clear()
                raise error
