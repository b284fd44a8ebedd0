"""Samplers."""

from dataclasses import dataclass
from typing import Self

from ._calls import call, get_struct
from ._catalog import Source
from ._context import Selection, c_selection, selection_text
from ._handle import Handle
from ._marshal import decode, expect, nanoseconds, new
from ._plan import Plan, copy_plan
from ._reader import Reader, create_reader
from .raw import lib


@dataclass(frozen=True, slots=True)
class SamplerInfo:
    is_running: bool
    period_ns: int
    samples: int
    missed_ticks: int
    is_device_lost: bool


class Sampler(Handle):
    """Measures a selection over one window of time after another. `period` is in seconds, and 0.1 by default."""

    _turn_at_exit = 1

    def __init__(
        self, metrics: Selection = "device.*", *, period: float | None = None, source: Source | None = None
    ) -> None:
        self._subject = selection = selection_text(metrics)
        source = Source(selection=selection) if source is None else expect(Source, source)
        desc = new("gpum_sampler_desc", metrics=c_selection(selection), period_ns=nanoseconds(period))
        self._create("gpum_sampler", lib.gpum_sampler_create, source.handle, desc, kept=source)

    def _destroy(self) -> None:
        call(lib.gpum_sampler_destroy, self.handle)

    def reader(self, max_rows: int = 0) -> Reader:
        """Of the samples from now on. It keeps `max_rows` unread ones, or the library's default number."""
        return create_reader(Reader, lib.gpum_sampler_create_reader, self, max_rows)

    def start(self) -> Self:
        """Samples each period, on a thread of the library's that needs no GIL."""
        call(lib.gpum_sampler_start, self.handle)
        return self

    def stop(self) -> None:
        call(lib.gpum_sampler_stop, self.handle)

    def tick(self) -> None:
        """Takes one sample, of the time since the last. For a sampler that is not running."""
        call(lib.gpum_sampler_tick, self.handle)

    def info(self) -> SamplerInfo:
        return decode(SamplerInfo, get_struct("gpum_sampler_info", lib.gpum_sampler_get_info, self.handle))

    def plan(self) -> Plan:
        return copy_plan(lib.gpum_sampler_get_plan, self.handle)
