"""Readers."""

import warnings
from collections.abc import Iterator
from typing import Any

lazy import pandas as pd

from ._batch import Batch
from ._calls import call, get, wait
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

    def _destroy(self) -> None:
        call(lib.gpum_reader_destroy, self.handle)

    def poll(self) -> Batch | None:
        """The next batch, if there is one yet."""
        out = new("gpum_batch")
        return self._batch(call(lib.gpum_reader_poll, self.handle, out), out)

    def wait(self, timeout: float | None = None) -> Batch | None:
        """The next batch. None after `timeout` seconds, or at the end."""
        out = new("gpum_batch")
        return self._batch(wait(lambda ns: call(lib.gpum_reader_wait, self.handle, ns, out), timeout), out)

    def _batch(self, result: int, out: Any) -> Batch | None:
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
        """Drains the rows into a frame, with a column for each metric. Events are passed over.

        Integers stay exact, and what was not measured is `pandas.NA`. `statuses` adds "<metric>.status" to say why.
        """
        return frame_of_rows(self._everything(), statuses)

    def events_to_pandas(self) -> pd.DataFrame:
        """Drains the events into a frame. Rows are passed over."""
        return frame_of_events(self._everything())

    def _everything(self) -> Iterator[Batch]:
        yield from self.drain()
        if self.dropped_rows or self.dropped_events:
            lost = f"{self.dropped_rows} rows and {self.dropped_events} events"
            warnings.warn(f"The frame is incomplete: {lost} were dropped.", RuntimeWarning, stacklevel=4)


def create_reader(function: Any, producer: Handle, max_rows: int) -> Reader:
    desc = new("gpum_reader_desc", max_rows=max_rows)
    return Reader._adopt(get("gpum_reader", function, producer.handle, desc), producer)
