"""Batches: finished rows as columns, or events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from . import _native
from ._arrays import DTYPES, Value, absent_mark, value_of, view
from ._calls import call, get
from ._context import DeviceId
from ._enums import Boundary, EventKind, RowFlags, Status, Storage, StreamKind, TrackFlags
from ._marshal import decode, decode_array, elements, text, texts
from ._plan import Column
from .raw import ffi, lib
lazy from ._pandas import frame_of_rows


@dataclass(frozen=True, slots=True)
class Stream:
    """What made a batch."""

    kind: StreamKind
    index: int
    process_id: int
    device: DeviceId
    device_name: str
    source: str


@dataclass(frozen=True, slots=True)
class Frame:
    """A complete frame. The three times cover its outermost scopes."""

    frame: int
    sum_ns: int | None
    busy_ns: int | None
    span_ns: int | None
    time_status: Status
    row_count: int
    dropped_scopes: int
    skipped_scopes: int
    mismatched_scopes: int
    pass_index: int | None


@dataclass(frozen=True, slots=True)
class SubmitRecord:
    submit: int
    time_ns: int
    thread_id: int
    queue: int


@dataclass(frozen=True, slots=True)
class Row:
    """A scope, a frame or a sample. A value is None unless its status is valid."""

    name: str
    frame: int
    submit: int | None
    queue: str | None
    id: int
    parent: int
    path: tuple[str, ...]
    boundary: Boundary
    index: int
    tag: int
    start_ns: int | None
    end_ns: int | None
    flags: RowFlags
    values: dict[str, Value | None]
    statuses: dict[str, Status]


@dataclass(frozen=True, slots=True)
class Track:
    """A thread, or one of a GPU's engines or streams."""

    id: int
    name: str
    flags: TrackFlags
    process_id: int
    thread_id: int
    priority: int


@dataclass(frozen=True, slots=True)
class Event:
    """`value` is a value's number, or the bytes of a buffer, copy or memset."""

    kind: EventKind
    name: str
    track: Track
    time_ns: int
    start_ns: int | None
    context_id: int
    value: Value | None
    data: bytes | None
    version: int
    cpu: int | None


def decode_frame(frame: Any) -> Frame:
    index = getattr(frame, "pass")
    return decode(Frame, frame, pass_index=None if index == lib.GPUM_NO_INDEX else index)


def _optional(array: NDArray[Any]) -> list[Any]:
    absent = absent_mark(array)
    return [None if item == absent else item for item in array.tolist()]


class _RowField[Element: np.generic]:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, batch: Batch, owner: type | None = None) -> NDArray[Element]:
        if batch is None:
            return self
        return view(batch._lease, getattr(batch._c, self._name), len(batch))


class Batch:
    """What a reader gives. Its arrays are read-only views of the library's memory, and each keeps that alive.

    `batch["gpu.duration"]` is a metric's column, masked where it was not measured. The fields below have an element for
    each row, with NO_VALUE, NO_INDEX or NO_TIME for one that is missing.
    """

    frames = _RowField[np.uint64]()
    submits = _RowField[np.uint64]()
    queues = _RowField[np.uint32]()
    ids = _RowField[np.uint64]()
    parents = _RowField[np.uint64]()
    paths = _RowField[np.uint32]()
    boundaries = _RowField[np.uint8]()
    indices = _RowField[np.uint32]()
    tags = _RowField[np.uint64]()
    start_ns = _RowField[np.int64]()
    end_ns = _RowField[np.int64]()
    flags = _RowField[np.uint8]()

    def __init__(self, struct: Any) -> None:
        self._lease = _native.Lease(struct.handle.id)
        self._c = struct

    def __len__(self) -> int:
        """Rows. A timeline's batch has none."""
        return int(self._c.row_count)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} rows and {self._c.event_count} events, {self.column_names}>"

    def __reduce__(self) -> Any:
        raise TypeError("A Batch cannot be copied or pickled. Its arrays, rows(), events() and to_pandas() can.")

    @property
    def handle(self) -> Any:
        """For the functions of `gpumetrics.raw`. Do not release it."""
        return ffi.new("gpum_batch_handle*", self._c.handle)[0]

    # ---- Metrics ----

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return decode_array(Column, self._c, "column")

    @cached_property
    def _c_columns(self) -> dict[str, tuple[int, int]]:
        columns = elements(self._c.columns, self._c.column_count, self._c.column_stride)
        return {text(column.name): (index, column.storage) for index, column in enumerate(columns)}

    @property
    def column_names(self) -> list[str]:
        return list(self._c_columns)

    def _find(self, name: str) -> tuple[int, int]:
        try:
            return self._c_columns[name]
        except KeyError:
            raise KeyError(f"The batch has no column {name!r}. It has {self.column_names}.") from None

    def __contains__(self, name: str) -> bool:
        return name in self._c_columns

    def __getitem__(self, name: str) -> np.ma.MaskedArray[Any, np.dtype[Any]]:
        return np.ma.MaskedArray(self.values(name), mask=self.statuses(name) != lib.GPUM_STATUS_VALID)

    __iter__ = None  # Or Python would iterate through __getitem__. See `rows` and `column_names`.

    def values(self, name: str) -> NDArray[Any]:
        """In the metric's own type, with no mask: an element means something only if its status does."""
        index, storage = self._find(name)
        rows = len(self)
        return view(self._lease, self._c.values + index * rows, rows, DTYPES[storage], ffi.sizeof("uint64_t"))

    def statuses(self, name: str) -> NDArray[np.uint8]:
        rows = len(self)
        return view(self._lease, self._c.statuses + self._find(name)[0] * rows, rows)

    def floats(self, name: str) -> NDArray[np.float64]:
        """A copy, with NaN for each value that is not valid."""
        out = np.empty(len(self), np.float64)
        call(lib.gpum_batch_read_doubles, self.handle, self._find(name)[0], ffi.from_buffer("double[]", out), len(out))
        return out

    # ---- Rows ----

    @cached_property
    def names(self) -> list[str]:
        return texts(self._c.names, len(self))

    @cached_property
    def queue_names(self) -> list[str]:
        return texts(self._c.queue_names, self._c.queue_count)

    def path(self, path: int) -> tuple[str, ...]:
        """The chain of names, from the frame down, that an element of `paths` stands for."""
        if not 0 <= path < self._c.path_count:
            raise IndexError(f"The batch has no path {path}.")
        names = []
        while path != lib.GPUM_NO_INDEX:
            names.append(text(self._c.path_names[path]))
            path = self._c.path_parents[path] if self._c.path_parents else lib.GPUM_NO_INDEX
        return tuple(reversed(names))

    def find_row(self, frame: int, boundary: Boundary, index: int) -> int:
        """The row of a frame's scope, by its place among that boundary's scopes."""
        return int(get("uint32_t", lib.gpum_batch_find_row, self.handle, frame, boundary, index))

    def rows(self) -> list[Row]:
        """Copies of the rows. For many, the arrays are far faster."""
        values = {name: self[name].tolist() for name in self._c_columns}
        statuses = {name: self.statuses(name).tolist() for name in self._c_columns}
        fields = zip(
            self.names,
            self.frames.tolist(),
            _optional(self.submits),
            [None if queue is None else self.queue_names[queue] for queue in _optional(self.queues)],
            self.ids.tolist(),
            self.parents.tolist(),
            map(self.path, self.paths.tolist()),
            map(Boundary, self.boundaries.tolist()),
            self.indices.tolist(),
            self.tags.tolist(),
            _optional(self.start_ns),
            _optional(self.end_ns),
            map(RowFlags, self.flags.tolist()),
            ({name: column[row] for name, column in values.items()} for row in range(len(self))),
            ({name: Status(column[row]) for name, column in statuses.items()} for row in range(len(self))),
            strict=True,
        )
        return [Row(*each) for each in fields]

    def to_pandas(self, *, statuses: bool = False) -> pd.DataFrame:
        """As `Reader.to_pandas`."""
        return frame_of_rows([self], statuses)

    @cached_property
    def stream(self) -> Stream:
        return decode(Stream, self._c.stream)

    @cached_property
    def completed_frames(self) -> tuple[Frame, ...]:
        c = self._c
        return tuple(map(decode_frame, elements(c.completed_frames, c.completed_frame_count, c.completed_frame_stride)))

    @cached_property
    def submit_records(self) -> tuple[SubmitRecord, ...]:
        return decode_array(SubmitRecord, self._c, "submit_record")

    # ---- Events ----

    @cached_property
    def tracks(self) -> tuple[Track, ...]:
        return decode_array(Track, self._c, "track")

    @property
    def event_array(self) -> NDArray[np.void]:
        """A structured view of the events. `event_name` spells a `name_id`, and `track` indexes `tracks`."""
        return view(self._lease, self._c.events, self._c.event_count, stride=self._c.event_stride)

    def event_name(self, name_id: int) -> str:
        if not 0 <= name_id < self._c.path_count:
            raise IndexError(f"The batch has no name {name_id}.")
        return text(self._c.path_names[name_id])

    def events(self) -> list[Event]:
        """Copies of the events."""
        return [self._event(each) for each in elements(self._c.events, self._c.event_count, self._c.event_stride)]

    def _event(self, c: Any) -> Event:
        storage = {EventKind.I64: Storage.I64, EventKind.F64: Storage.F64}.get(c.kind)
        size = None if c.value == lib.GPUM_NO_VALUE else c.value
        value = size if storage is None else value_of(c.value, storage)
        data = bytes(ffi.buffer(c.data, c.value)) if c.kind == EventKind.BUFFER else None
        return decode(Event, c, track=self.tracks[c.track], value=value, data=data)
