"""Rolling statistics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import view
from ._batch import Batch, Frame, decode_frame
from ._calls import Callback, call, get_struct
from ._context import Context, or_default
from ._enums import FrameSeries, Status
from ._errors import InvalidOperationError
from ._handle import Handle
from ._marshal import c_text, decode, decode_array, elements, new, text
from ._plan import Column
from .raw import ffi, lib


@dataclass(frozen=True, slots=True)
class Summary:
    """The floats are NaN where there is no valid value."""

    last: float
    mean: float
    min: float
    max: float
    median: float
    p95: float
    p99: float
    count: int
    last_status: Status


@dataclass(frozen=True, slots=True)
class Entry:
    """One path, with a summary for each column's name."""

    index: int
    name: str
    path: int
    depth: int
    calls: int
    queue_name: str
    summaries: dict[str, Summary]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The last complete frame, and the window that ends with it. Entries are in tree order."""

    frame: Frame
    frame_count: int
    columns: tuple[Column, ...]
    entries: tuple[Entry, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """An element for each frame of the window that had the entry. A value is NaN unless it is valid."""

    frames: NDArray[np.uint64]
    values: NDArray[np.float64]
    statuses: NDArray[np.uint8]
    summary: Summary


def _renamer(rename: Callable[[str], str | None] | None) -> Callback:
    latest = ffi.NULL  # Kept until the library has copied it.

    def run(user_data: object, name: Any) -> Any:
        nonlocal latest
        latest = c_text(rename(text(name)) if rename else None)
        return latest

    return Callback("const char*(void*, const char*)", run, ffi.NULL)


def _copy_snapshot(c: Any) -> Snapshot:
    columns = decode_array(Column, c, "column")
    count = c.entry_count
    summaries = [decode(Summary, each) for each in elements(c.summaries, len(columns) * count, c.summary_stride)]
    entries = tuple(
        Entry(
            index=i,
            name=text(c.names[i]),
            path=c.paths[i],
            depth=c.depths[i],
            calls=c.calls[i],
            queue_name=text(c.queue_names[i]),
            summaries={column.name: each for column, each in zip(columns, summaries[i::count], strict=True)},
        )
        for i in range(count)
    )
    return Snapshot(decode_frame(c.frame), c.frame_count, columns, entries)


class Stats(Handle):
    """Statistics for each path and metric, over the last `window_frames` frames: 120 by default.

    `rename` gives the name to list a scope under, or None to keep its own. Siblings with one name share an entry.
    """

    def __init__(
        self,
        window_frames: int = 0,
        *,
        by_queue: bool = False,
        past_columns: bool = False,
        rename: Callable[[str], str | None] | None = None,
        context: Context | None = None,
    ) -> None:
        context = or_default(context)
        self._rename = _renamer(rename)
        self._column_names: list[str] | None = None
        desc = new(
            "gpum_stats_desc",
            window_frames=window_frames,
            flags=bool(by_queue) * lib.GPUM_STATS_BY_QUEUE | bool(past_columns) * lib.GPUM_STATS_PAST_COLUMNS,
            rename=self._rename.pointer if rename else ffi.NULL,
        )
        self._create("gpum_stats", lib.gpum_stats_create, context.handle, desc, kept=context)

    def _destroy(self) -> None:
        call(lib.gpum_stats_destroy, self.handle)

    def add(self, *batches: Batch) -> None:
        """The next batches of one reader, as in `stats.add(*reader.drain())`."""
        for batch in batches:
            if not isinstance(batch, Batch):
                raise TypeError(f"Expected a batch, not {batch!r}. For all of a reader's: add(*reader.drain()).")
            self._rename.call(call, lib.gpum_stats_add, self.handle, batch.handle)

    def snapshot(self) -> Snapshot | None:
        """A copy. None until a frame is complete."""
        out = new("gpum_snapshot")
        with self._guard:
            if call(lib.gpum_stats_snapshot, self.handle, out) != lib.GPUM_SUCCESS:
                return None
            snapshot = _copy_snapshot(out)
            self._column_names = [column.name for column in snapshot.columns]
            return snapshot

    def series(self, entry: Entry | int, column: str | FrameSeries) -> Series:
        """A copy of what lies behind a summary of the latest snapshot."""
        with self._guard:
            if self._column_names is None:
                raise InvalidOperationError("There is no snapshot yet. Take one first.")
            if isinstance(column, str) and column not in self._column_names:
                raise KeyError(f"The snapshot has no column {column!r}. It has {self._column_names}.")
            number = self._column_names.index(column) if isinstance(column, str) else column
            index = entry.index if isinstance(entry, Entry) else entry
            c = get_struct("gpum_series", lib.gpum_stats_get_series, self.handle, index, number)
            if not c.summary:
                raise InvalidOperationError("The latest snapshot has no entries.")
            frames, values, statuses = (view(self, each, c.count).copy() for each in (c.frames, c.values, c.statuses))
            return Series(frames, values, statuses, decode(Summary, c.summary))
