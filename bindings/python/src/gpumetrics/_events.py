"""The timeline, and the events that are not in the extension."""

import contextlib
import itertools
import struct
import weakref
from collections.abc import Buffer, Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self, cast

from ._batch import Batch
from ._calls import call, get_struct
from ._context import Context, joined, or_default
from ._cupti import load_cupti_for
from ._decorators import decorate_with_span
from ._enums import EventKind
from ._errors import BusyError, Error, InvalidOperationError, error_for
from ._handle import Handle
from ._marshal import c_text, decode, new, text
from ._reader import Reader, create_reader
from .raw import ffi, lib

# Far from the numbers that a program would choose, and exact as doubles, which is how trace viewers read them.
_span_ids = itertools.count(1 << 52)


@dataclass(frozen=True, slots=True)
class TimelineInfo:
    is_paused: bool
    dropped_events: int
    buffer_bytes_used: int


class EventReader(Reader):
    _has_events = True

    def drain(self) -> Iterator[Batch]:
        """All that has been recorded so far."""
        for timeline in self._kept:
            with contextlib.suppress(Error):  # A closed one has given everything.
                cast(Timeline, timeline).flush()
        return super().drain()


_timelines: weakref.WeakSet[Timeline] = weakref.WeakSet()


class Timeline(Handle):
    """Collects the process's events, and the GPU's work from the sources in `activity`.

    A process has one at a time. `replace` closes the one that there is, as a notebook's cell needs to be run again.
    """

    _turn_at_exit = 1

    def __init__(
        self,
        *,
        activity: Iterable[str] | str = (),
        paused: bool = False,
        buffer_bytes: int = 0,
        replace: bool = False,
        context: Context | None = None,
    ) -> None:
        context = or_default(context)
        sources = joined(activity)
        desc = new("gpum_timeline_desc", is_paused=bool(paused), buffer_bytes=buffer_bytes, activity=c_text(sources))
        load_cupti_for(sources)
        if replace:
            for earlier in list(_timelines):
                earlier.close()
        try:
            self._create("gpum_timeline", lib.gpum_timeline_create, context.handle, desc, kept=context)
        except BusyError as error:
            if not all(earlier.closed for earlier in _timelines):
                error.add_note("Close the earlier Timeline, or use Timeline(replace=True).")
            raise
        _timelines.add(self)

    def _destroy(self) -> None:
        call(lib.gpum_timeline_destroy, self.handle)

    def reader(self, max_events: int = 0) -> Reader:
        """Of the events from now on. It keeps `max_events` unread ones, or the library's default number."""
        return create_reader(EventReader, lib.gpum_timeline_create_reader, self, max_events)

    def flush(self) -> None:
        """Gives the readers all that has been recorded, as `drain` does. Otherwise that takes up to about 10 ms."""
        call(lib.gpum_timeline_flush, self.handle)

    def pause(self) -> None:
        call(lib.gpum_timeline_pause, self.handle)

    def resume(self) -> None:
        call(lib.gpum_timeline_resume, self.handle)

    def info(self) -> TimelineInfo:
        return decode(TimelineInfo, get_struct("gpum_timeline_info", lib.gpum_timeline_get_info, self.handle))


def now_ns() -> int:
    """The clock of every time in the results."""
    return int(lib.gpum_now_ns())


def set_thread_name(name: str) -> None:
    call(lib.gpum_thread_set_name, c_text(name))


def set_thread_context(context_id: int) -> None:
    """Gives the thread's later events a number of yours, such as a job's. 0 is none."""
    lib.gpum_thread_set_context(context_id)


def _bits_of(value: int | float, kind: EventKind) -> int:
    try:
        return int.from_bytes(struct.pack("<d" if kind == EventKind.F64 else "<q", value), "little")
    except struct.error, TypeError:
        raise ValueError(f"The value {value!r} does not fit an event of the kind {kind}.") from None


def record_event(
    kind: EventKind,
    name: str,
    *,
    value: int | float = 0,
    time_ns: int | None = None,
    context_id: int = 0,
    data: Buffer = b"",
    version: int = 0,
    span_ns: int = 0,
) -> bool:
    """Records any event, with every option. The last three are a buffer's. False if it was not recorded."""
    name_id = lib.gpum_event_name_intern(c_text(name))
    if name_id == 0:
        if lib.gpum_last_error() == lib.GPUM_ERROR_OUT_OF_MEMORY:
            return False
        raise error_for(lib.gpum_last_error(), text(lib.gpum_last_error_message()))
    contents = ffi.from_buffer(data)
    desc = new(
        "gpum_event_desc",
        kind=kind,
        name=name_id,
        flags=0 if time_ns is None else lib.GPUM_EVENT_HAS_TIME,
        time_ns=time_ns or 0,
        context_id=context_id,
        value=_bits_of(value, kind),
        data=contents,
        size=len(contents),
        version=version,
        span_ns=span_ns,
    )
    return bool(call(lib.gpum_event_record, desc) == lib.GPUM_SUCCESS)


class Span:
    """Like a zone, but it need not nest, and may end on another thread. `span` makes one."""

    def __init__(self, name: str, context_id: int | None) -> None:
        if not isinstance(name, str):
            raise TypeError(f"A name must be a str, not {name!r}.")
        self._name = name
        self._given_id = context_id
        self._open: tuple[int, bool] | None = None

    def __repr__(self) -> str:
        return f"span({self._name!r})"

    def begin(self) -> Self:
        if self._open is not None:
            raise InvalidOperationError("The span is open already.")
        context_id = next(_span_ids) if self._given_id is None else self._given_id
        self._open = context_id, record_event(EventKind.SPAN_BEGIN, self._name, context_id=context_id)
        return self

    def end(self) -> None:
        if self._open is None:
            raise InvalidOperationError("The span is not open.")
        (context_id, was_recorded), self._open = self._open, None
        if was_recorded:
            record_event(EventKind.SPAN_END, self._name, context_id=context_id)

    def __enter__(self) -> Self:
        return self.begin()

    def __exit__(self, *exception: object) -> None:
        self.end()

    def __call__[F: Callable[..., Any]](self, function: F) -> F:
        return cast(F, decorate_with_span(lambda: Span(self._name, self._given_id), function))


def span(name: str, context_id: int | None = None) -> Span:
    """A span, for `with`, as a decorator, or to `begin` and `end`. Without a `context_id` each use gets its own."""
    return Span(name, context_id)
