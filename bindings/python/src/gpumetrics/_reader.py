"""Readers."""

import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

lazy import pandas as pd

from ._batch import Batch
from ._calls import call, get, wait
from ._errors import InvalidOperationError
from ._handle import Handle
from ._marshal import new
from .raw import lib
lazy from ._pandas import frame_of_events, frame_of_rows


class Reader(Handle):
    """One consumer's queue of batches. Iterating waits for each, until what it reads has been closed."""

    ended = False
    """It has given all that it ever will."""
    dropped_rows = 0
    """Lost so far by falling behind, as of the last read."""
    dropped_events = 0
    _has_events = False

    def _own(self, handle: Any, *kept: object) -> None:
        self._interrupted: list[Batch] = []
        super()._own(handle, *kept)

    def _destroy(self) -> None:
        call(lib.gpum_reader_destroy, self.handle)

    def poll(self) -> Batch | None:
        """The next batch, if there is one yet."""
        return self._next(lambda out: call(lib.gpum_reader_poll, self.handle, out))

    def wait(self, timeout: float | None = None) -> Batch | None:
        """The next batch. None after `timeout` seconds, or at the end."""
        return self._next(lambda out: wait(lambda ns: call(lib.gpum_reader_wait, self.handle, ns, out), timeout))

    def _next(self, read: Callable[[Any], int]) -> Batch | None:
        if self._interrupted:
            return self._interrupted.pop(0)
        out = new("gpum_batch")
        try:
            result = read(out)
        except BaseException:
            if out.handle.id:  # Ctrl-C during a wait is raised only when that returns, often with a batch.
                self._interrupted.append(Batch(out))
            raise
        batch = Batch(out) if result == lib.GPUM_SUCCESS else None
        self.ended = result == lib.GPUM_END
        self.dropped_rows = out.dropped_rows
        self.dropped_events = out.dropped_events
        return batch

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.wait, None)

    def drain(self) -> Iterator[Batch]:
        """The batches that are there, without waiting."""
        return iter(self.poll, None)

    def to_pandas(self, *, statuses: bool = False) -> pd.DataFrame:
        """Drains the rows into a frame, with a column for each metric.

        Integers stay exact, and what was not measured is `pandas.NA`. `statuses` adds "<metric>.status" to say why.
        """
        return frame_of_rows(self._for_frame(of_events=False), statuses)

    def events_to_pandas(self) -> pd.DataFrame:
        """Drains the events into a frame."""
        return frame_of_events(self._for_frame(of_events=True))

    def _for_frame(self, of_events: bool) -> Iterator[Batch]:
        if of_events != self._has_events:
            has, method = ("events", "events_to_pandas") if self._has_events else ("rows", "to_pandas")
            raise InvalidOperationError(f"This reader has only {has}. Use {method}.")
        yield from self.drain()
        self._warn_of_drops(of_events)

    def _warn_of_drops(self, of_events: bool) -> None:
        if count := self.dropped_events if of_events else self.dropped_rows:
            warn_of_loss(f"{count} {'events' if of_events else 'rows'} were dropped")


def warn_of_loss(reason: str) -> None:
    package = str(Path(__file__).parent)
    warnings.warn(f"The frame is incomplete: {reason}.", RuntimeWarning, skip_file_prefixes=(package + os.sep,))


def create_reader[R: Reader](kind: type[R], function: Any, producer: Handle, max_rows: int) -> R:
    desc = new("gpum_reader_desc", max_rows=max_rows)
    reader = kind._adopt(get("gpum_reader", function, producer.handle, desc), producer)
    reader._subject = producer._subject
    return reader
