"""Batches as pandas frames. Only this module imports pandas."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import absent_mark, view
from ._batch import Batch
from ._enums import Boundary, EventKind, Status, StreamKind
from ._marshal import text
from .raw import ffi, lib

try:
    import pandas as pd
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("Frames need pandas. Install it with: pip install pandas", name="pandas") from error

# Each column's field of the batch, and type.
_ROW_FIELDS = {
    "frame": ("frames", np.uint64),
    "boundary": ("boundaries", np.uint8),
    "index": ("indices", np.uint32),
    "tag": ("tags", np.uint64),
    "id": ("ids", np.uint64),
    "parent": ("parents", np.uint64),
    "submit": ("submits", np.uint64),
    "start_ns": ("start_ns", np.int64),
    "end_ns": ("end_ns", np.int64),
    "flags": ("flags", np.uint8),
}
_TRACK_FIELDS = {
    "track_id": ("id", np.uint64),
    "process_id": ("process_id", np.uint32),
    "thread_id": ("thread_id", np.uint32),
}
_EVENT_FIELDS = {
    "kind": np.uint16,
    "time_ns": np.int64,
    "start_ns": np.int64,
    "context_id": np.uint64,
    "value": np.uint64,
    "cpu": np.uint16,
}


class _Numbers:
    """A column that is gathered a batch at a time. It copies, so that no batch is held."""

    def __init__(self, dtype: Any) -> None:
        self._pieces = [np.empty(0, dtype)]

    def add(self, piece: NDArray[Any]) -> None:
        self._pieces.append(piece.copy())

    def joined(self) -> NDArray[Any]:
        return np.concatenate(self._pieces)


class _Labels:
    """A categorical column, of keys that mean something only in their batch."""

    def __init__(self) -> None:
        self._codes = _Numbers(np.int32)
        self._labels: dict[str, int] = {}

    def add(self, keys: NDArray[Any], label_of: Callable[[int], str | None]) -> None:
        distinct, inverse = np.unique(keys, return_inverse=True)
        labels = map(label_of, distinct.tolist())
        codes = [-1 if label is None else self._labels.setdefault(label, len(self._labels)) for label in labels]
        self._codes.add(np.array(codes, np.int32)[inverse])

    def joined(self) -> Any:
        return pd.Categorical.from_codes(self._codes.joined(), pd.Index(list(self._labels), dtype=str))


class _Streams:
    """The columns that say where each row is from. They are the same throughout a batch."""

    def __init__(self) -> None:
        self._fields: list[tuple[int, int, int]] = []
        self._devices: list[str | None] = []
        self._counts: list[int] = []

    def add(self, batch: Batch, count: int) -> None:
        stream = batch._c.stream
        self._fields.append((stream.index, stream.kind, stream.process_id))
        self._devices.append(text(stream.device_name) or None)
        self._counts.append(count)

    def joined(self) -> dict[str, Any]:
        indices, kinds, processes = np.array(self._fields, np.uint32).reshape(-1, 3).T
        columns = {
            "stream": indices,
            "stream_kind": _named(kinds, StreamKind),
            "process_id": processes,
            "device": pd.Categorical(self._devices),
        }
        return {name: column.repeat(np.array(self._counts, np.intp)) for name, column in columns.items()}


def _named(numbers: NDArray[Any], kind: Callable[[int], object]) -> Any:
    labels = _Labels()
    labels.add(numbers, lambda number: str(kind(number)))
    return labels.joined()


def _nullable(values: NDArray[Any], is_missing: NDArray[np.bool_]) -> Any:
    kind: Any = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}.get(
        values.dtype.kind, pd.arrays.IntegerArray
    )
    return kind(values, is_missing)


def _optional(values: NDArray[Any]) -> Any:
    return _nullable(values, values == absent_mark(values))


def _metric(pieces: list[tuple[int, NDArray[Any], NDArray[np.uint8]]], rows: int) -> tuple[Any, NDArray[np.uint8]]:
    """Rows of another stream or selection lack the metric."""
    values = np.zeros(rows, np.result_type(*{piece.dtype for _, piece, _ in pieces}))
    statuses = np.full(rows, Status.NOT_COLLECTED, np.uint8)
    for first, piece, piece_statuses in pieces:
        values[first : first + len(piece)] = piece
        statuses[first : first + len(piece)] = piece_statuses
    return _nullable(values, statuses != lib.GPUM_STATUS_VALID), statuses


def _add_labels(labels: dict[str, _Labels], batch: Batch) -> None:
    labels["name"].add(view(batch, batch._c.names, len(batch)), lambda pointer: text(ffi.cast("char*", pointer)))
    labels["path"].add(batch.paths, lambda path: "/".join(batch.path(path)))
    labels["queue"].add(batch.queues, lambda queue: None if queue == lib.GPUM_NO_INDEX else batch.queue_names[queue])


def frame_of_rows(batches: Iterable[Batch], with_statuses: bool) -> pd.DataFrame:
    labels = {name: _Labels() for name in ("name", "path", "queue")}
    numbers = {name: _Numbers(dtype) for name, (_, dtype) in _ROW_FIELDS.items()}
    streams = _Streams()
    metrics = defaultdict(list)
    rows = 0
    for batch in filter(len, batches):
        _add_labels(labels, batch)
        for name, (field, _) in _ROW_FIELDS.items():
            numbers[name].add(getattr(batch, field))
        streams.add(batch, len(batch))
        for name in batch.column_names:
            metrics[name].append((rows, batch.values(name).copy(), batch.statuses(name).copy()))
        rows += len(batch)

    columns = {name: column.joined() for name, column in (labels | numbers).items()} | streams.joined()
    columns["boundary"] = _named(columns["boundary"], Boundary)
    for name in ("submit", "start_ns", "end_ns"):
        columns[name] = _optional(columns[name])
    for metric, pieces in metrics.items():
        name = f"{metric}.value" if metric in columns else metric  # A formula may be called anything.
        columns[name], statuses = _metric(pieces, rows)
        if with_statuses:
            columns[f"{metric}.status"] = _named(statuses, Status)
    return pd.DataFrame(columns, copy=False)


def _add_events(labels: dict[str, _Labels], numbers: dict[str, _Numbers], batch: Batch) -> None:
    events = batch.event_array
    labels["name"].add(events["name_id"], batch.event_name)
    labels["track"].add(events["track"], lambda track: batch.tracks[track].name)
    for name, (field, dtype) in _TRACK_FIELDS.items():
        numbers[name].add(np.array([getattr(track, field) for track in batch.tracks], dtype)[events["track"]])
    numbers["stream"].add(np.full(len(events), batch._c.stream.index, np.uint32))
    for name in _EVENT_FIELDS:
        numbers[name].add(events[name])


def frame_of_events(batches: Iterable[Batch]) -> pd.DataFrame:
    labels = {name: _Labels() for name in ("name", "track")}
    dtypes = {"stream": np.uint32} | {name: dtype for name, (_, dtype) in _TRACK_FIELDS.items()} | _EVENT_FIELDS
    numbers = {name: _Numbers(dtype) for name, dtype in dtypes.items()}
    for batch in batches:
        if batch._c.event_count:
            _add_events(labels, numbers, batch)

    columns = {name: column.joined() for name, column in (labels | numbers).items()}
    kinds, bits = columns["kind"], columns.pop("value")
    is_integer, is_float = kinds == EventKind.I64, kinds == EventKind.F64
    columns["kind"] = _named(kinds, EventKind)
    columns["start_ns"] = _optional(columns["start_ns"])
    columns["thread_id"] = _nullable(columns["thread_id"], columns["thread_id"] == 0)
    columns["cpu"] = _nullable(columns["cpu"], columns["cpu"] == lib.GPUM_NO_CPU)
    columns["duration_ns"] = columns["time_ns"] - columns["start_ns"]
    columns["integer"] = _nullable(bits.astype(np.int64), ~is_integer)
    columns["float"] = _nullable(bits.view(np.float64).copy(), ~is_float)
    columns["bytes"] = _nullable(bits, is_integer | is_float | (bits == lib.GPUM_NO_VALUE))
    return pd.DataFrame(columns, copy=False)
