"""Sources, and the metrics, groups and prototypes that they list."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex

from ._arrays import Value, value_of
from ._calls import call, get, get_struct
from ._context import Context, Device, DeviceId, Selection, c_device, c_selection, joined, or_default
from ._cupti import load_cupti_for
from ._enums import (
    Aggregation,
    Category,
    Direction,
    GraphicsApi,
    Kind,
    OptionType,
    PassMode,
    Reach,
    SourceType,
    Status,
    Storage,
)
from ._errors import NotFoundError
from ._handle import Handle
from ._marshal import c_text, decode, decode_array, expect, new
from ._plan import Column, Plan, copy_plan
from .raw import ffi, lib


@dataclass(frozen=True, slots=True)
class _Described:
    index: int
    uri: str
    portable_name: str
    name: str
    symbol: str
    description: str
    unit: str
    source: str
    unsupported_reason: str
    formula: str
    categories: Category
    kind: Kind
    storage: Storage
    aggregation: Aggregation
    reach: Reach
    direction: Direction
    id: int
    child: int | None
    child_index: int


@dataclass(frozen=True, slots=True)
class Metric(_Described):
    group: int


@dataclass(frozen=True, slots=True)
class Group:
    """Metrics that the hardware collects together."""

    index: int
    name: str
    symbol: str
    source: str
    first_metric: int
    metric_count: int
    max_metrics_per_pass: int
    is_extra: bool
    categories: Category
    exclusive_set: int


@dataclass(frozen=True, slots=True)
class OptionRange:
    """Both ends are legal. `name` is how a URI spells the value, if not as a number."""

    min: int
    max: int
    name: str


@dataclass(frozen=True, slots=True)
class Option:
    symbol: str
    type: OptionType
    storage: Storage
    ranges: tuple[OptionRange, ...]


@dataclass(frozen=True, slots=True)
class Prototype(_Described):
    """A template that becomes a metric once it has option values."""

    options: tuple[Option, ...]


@dataclass(frozen=True, slots=True)
class Instance:
    """`metric` is None until it is prepared."""

    uri: str
    name: str
    symbol: str
    description: str
    unit: str
    prototype: int
    metric: int | None


@dataclass(frozen=True, slots=True)
class SourceInfo:
    name: str
    type: SourceType
    graphics_api: GraphicsApi
    device: DeviceId
    child_count: int
    metric_count: int
    group_count: int
    prototype_count: int
    instance_count: int


class Reading(NamedTuple):
    """`value` is None unless `status` is valid."""

    value: Value | None
    status: Status


class Source(Handle):
    """The catalogue of the provider `name` on one device. Without a name, of every available provider that fits.

    `selection` says what such a composite is meant for: a provider that it names by URI is included, even "simulated".
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        device: Device | DeviceId | None = None,
        type: SourceType = SourceType.ANY,
        graphics_api: GraphicsApi = GraphicsApi.NONE,
        categories: Category | None = None,
        extra_groups: bool = False,
        process_id: int = 0,
        selection: Selection | None = None,
        chip: str | None = None,
        context: Context | None = None,
    ) -> None:
        context = or_default(context)
        selection = None if selection is None else joined(selection)
        desc = new(
            "gpum_source_desc",
            type=type,
            graphics_api=graphics_api,
            categories=categories or 0,
            flags=lib.GPUM_SOURCE_EXTRA_GROUPS if extra_groups else 0,
            process_id=process_id,
            device=c_device(device),
            name=c_text(name),
            selection=c_text(selection),
            chip=c_text(chip),
        )
        load_cupti_for(name, selection, None if chip is None else "nvidia.range")
        self._subject = name or selection
        self._create("gpum_source", lib.gpum_source_create, context.handle, desc, kept=context)

    @classmethod
    def composite(cls, *children: Source) -> Source:
        """Joins sources of one context and device."""
        handles = [expect(Source, child).handle for child in children]
        return cls._adopt(get("gpum_source", lib.gpum_source_create_composite, handles, len(handles)), *children)

    def _destroy(self) -> None:
        call(lib.gpum_source_destroy, self.handle)

    def info(self) -> SourceInfo:
        with self._guard:
            return decode(SourceInfo, get_struct("gpum_source_info", lib.gpum_source_get_info, self.handle))

    def children(self) -> list[Source]:
        handles = (
            get("gpum_source", lib.gpum_source_get_child, self.handle, i) for i in range(self.info().child_count)
        )
        return [Source._adopt(handle, self) for handle in handles]

    def metrics(self, pattern: str = "*") -> list[Metric]:
        """Those whose URI or portable name matches, supported or not."""
        return [self.metric(index) for index in self._match(lib.gpum_source_match_metrics, pattern)]

    def metric(self, key: str | int) -> Metric:
        """By URI, portable name or index."""
        index = self._index(lib.gpum_source_find_metric, key)
        with self._guard:
            info = get_struct("gpum_metric_info", lib.gpum_source_get_metric, self.handle, index)
            return decode(Metric, info, index=index)

    def metric_by_id(self, group: int, id: int) -> Metric:
        """By its group's index and the driver's number for it."""
        return self.metric(get("uint32_t", lib.gpum_source_find_metric_by_id, self.handle, group, id))

    def groups(self) -> list[Group]:
        indices = range(self.info().group_count)
        with self._guard:
            infos = (get_struct("gpum_group_info", lib.gpum_source_get_group, self.handle, i) for i in indices)
            return [decode(Group, info, index=index) for index, info in enumerate(infos)]

    def read(self, metric: Metric | Instance | str | int) -> Reading:
        """A time-based metric's present value."""
        found = self.metric(metric.uri if isinstance(metric, Metric | Instance) else metric)
        bits = ffi.new("uint64_t*")
        status = Status(get("gpum_status", lib.gpum_source_read, self.handle, found.index, bits))
        return Reading(value_of(bits[0], found.storage, status), status)

    def prototypes(self, pattern: str = "*") -> list[Prototype]:
        return [self.prototype(index) for index in self._match(lib.gpum_source_match_prototypes, pattern)]

    def prototype(self, key: str | int) -> Prototype:
        """By URI or index."""
        index = self._index(lib.gpum_source_find_prototype, key)
        with self._guard:
            info = get_struct("gpum_metric_info", lib.gpum_source_get_prototype, self.handle, index)
            infos = (
                get_struct("gpum_option_info", lib.gpum_source_get_option, self.handle, index, i)
                for i in range(info.option_count)
            )
            options = tuple(decode(Option, each, ranges=decode_array(OptionRange, each, "range")) for each in infos)
            return decode(Prototype, info, index=index, options=options)

    def instantiate(
        self,
        prototype: Prototype | str | int,
        options: Mapping[OptionType | str, int] | None = None,
        *,
        name: str | None = None,
        symbol: str | None = None,
        description: str | None = None,
        unit: str | None = None,
    ) -> Instance:
        """Adds a pending instance. An option's key is its type, or a vendor option's symbol. 1 switches one on."""
        key = prototype.uri if isinstance(prototype, Prototype) else prototype
        values = [
            {"type": OptionType.VENDOR, "symbol": c_text(option), "value": value}
            if isinstance(option, str)
            else {"type": option, "value": value}
            for option, value in (options or {}).items()
        ]
        desc = new(
            "gpum_instance_desc",
            prototype=self._index(lib.gpum_source_find_prototype, key),
            option_count=len(values),
            option_stride=ffi.sizeof("gpum_option_value"),
            options=ffi.new("gpum_option_value[]", values),
            name=c_text(name),
            symbol=c_text(symbol),
            description=c_text(description),
            unit=c_text(unit),
        )
        with self._guard:
            return decode(Instance, get_struct("gpum_instance_info", lib.gpum_source_instantiate, self.handle, desc))

    def instances(self) -> list[Instance]:
        """Pending and prepared."""
        with self._guard:
            count = get_struct("gpum_source_info", lib.gpum_source_get_info, self.handle).instance_count
            infos = (
                get_struct("gpum_instance_info", lib.gpum_source_get_instance, self.handle, i) for i in range(count)
            )
            return [decode(Instance, info) for info in infos]

    def remove_instance(self, instance: Instance | str) -> None:
        """Only a pending one can be removed."""
        uri = instance.uri if isinstance(instance, Instance) else instance
        with self._guard:
            call(lib.gpum_source_remove_instance, self.handle, c_text(uri))

    def prepare(self, name_prefix: str | None = None, symbol_prefix: str | None = None) -> None:
        """Packs the pending instances into new groups, after which they are ordinary metrics."""
        call(lib.gpum_source_prepare, self.handle, c_text(name_prefix), c_text(symbol_prefix))

    def select(self, metrics: Selection) -> tuple[Column, ...]:
        """The columns that a selection comes to. Naming a prototype's URI instantiates and prepares it."""
        selection = get("gpum_selection", lib.gpum_selection_create, self.handle, c_selection(metrics))
        try:
            info = get_struct("gpum_selection_info", lib.gpum_selection_get_info, selection)
            return decode_array(Column, info, "column")
        finally:
            call(lib.gpum_selection_destroy, selection)

    def plan(self, metrics: Selection, pass_mode: PassMode = PassMode.ROTATE) -> Plan:
        return copy_plan(lib.gpum_plan_create, self.handle, c_selection(metrics), pass_mode)

    def _index(self, find: Any, key: str | int) -> int:
        if isinstance(key, str):
            return int(get("uint32_t", find, self.handle, c_text(key)))
        if not isinstance(key, SupportsIndex):
            raise TypeError(f"Expected a name or an index, not {key!r}.")
        if not 0 <= key < lib.GPUM_NO_INDEX:
            raise NotFoundError(f"Nothing has the index {key}.")
        return int(key)

    def _match(self, match: Any, pattern: str) -> list[int]:
        capacity = get("uint32_t", match, self.handle, c_text(pattern), ffi.NULL, 0)
        indices = ffi.new("uint32_t[]", capacity)
        call(match, self.handle, c_text(pattern), indices, capacity, ffi.new("uint32_t*"))
        return list(indices)
