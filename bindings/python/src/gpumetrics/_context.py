"""The context, its devices and its providers."""

import itertools
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from . import _native
from ._calls import call, get, get_struct, log_sinks
from ._cupti import load_packaged_cupti
from ._enums import Availability, DeviceType, GraphicsApi, LogLevel, SourceType
from ._errors import NoMetricsError
from ._handle import Handle
from ._marshal import StrPath, c_path, c_pointer, c_text, decode, expect, new, text
from .raw import ffi, lib

_logger = logging.getLogger("gpumetrics")
_logger.addHandler(logging.NullHandler())
_sink_keys = itertools.count(1)
_PCI_FIELDS = ("pci_domain", "pci_bus", "pci_device", "pci_function")


class HasUri(Protocol):
    """Such as a Metric, a Prototype or an Instance."""

    @property
    def uri(self) -> str: ...


type Selection = str | Iterable[str | HasUri]


@dataclass(frozen=True, slots=True)
class DeviceId:
    """Two ids name one GPU if either field matches. With neither, it is the default GPU."""

    uuid: UUID | None = None
    pci_address: tuple[int, int, int, int] | None = None
    """Domain, bus, device and function."""

    @staticmethod
    def _from_c(c: Any) -> DeviceId:
        uuid = UUID(bytes=bytes(c.uuid))
        pci_address = tuple(getattr(c, name) for name in _PCI_FIELDS)
        return DeviceId(uuid if uuid.int else None, pci_address if c.has_pci_address else None)


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    driver: str
    type: DeviceType
    id: DeviceId
    vendor_id: int
    product_id: int


@dataclass(frozen=True, slots=True)
class Provider:
    """A kind of source. If it cannot start, `reason` and `remedy` say why and what to do."""

    name: str
    description: str
    availability: Availability
    type: SourceType
    graphics_api: GraphicsApi
    library_version: str
    reason: str
    remedy: str


def c_device(device: Device | DeviceId | None) -> dict[str, Any]:
    if not isinstance(device, Device | DeviceId | None):
        raise TypeError(f"Expected one of devices(), or a DeviceId, not {device!r}.")
    device_id = device.id if isinstance(device, Device) else device or DeviceId()
    fields: dict[str, Any] = {"uuid": list(device_id.uuid.bytes)} if device_id.uuid else {}
    if device_id.pci_address is not None:
        fields.update(zip(_PCI_FIELDS, device_id.pci_address, strict=True), has_pci_address=1)
    return fields


def _log_with_logging(level: LogLevel, message: str) -> None:
    _logger.log(getattr(logging, level.name), "%s", message)


class Context(Handle):
    """Owns the device list and the log. Whatever takes a `context` uses `default_context()` without one.

    `log` gets each message when the call that caused it returns. By default it passes them to the logger "gpumetrics".
    """

    def __init__(
        self,
        *,
        log: Callable[[LogLevel, str], object] = _log_with_logging,
        log_level: LogLevel = LogLevel.WARNING,
        disabled_sources: Iterable[str] | str = (),
        procfs: StrPath | None = None,
        sysfs: StrPath | None = None,
    ) -> None:
        self._log_function = log
        key = next(_sink_keys)
        desc = new(
            "gpum_context_desc",
            log_level=log_level,
            log_callback=ffi.cast("gpum_log_callback", _native.LOG_CALLBACK),
            log_user_data=c_pointer(key),
            disabled_sources=c_text(joined(disabled_sources)),
            procfs=ffi.NULL if procfs is None else c_path(procfs),
            sysfs=ffi.NULL if sysfs is None else c_path(sysfs),
        )
        log_sinks[key] = self
        self._create("gpum_context", lib.gpum_context_create, desc)

    def _destroy(self) -> None:
        call(lib.gpum_context_destroy, self.handle)

    def _log(self, level: LogLevel, message: str) -> None:
        self._log_function(level, message)

    def devices(self) -> list[Device]:
        """The default GPU comes first. The first call loads the drivers."""
        with self._guard:
            indices = range(get("uint32_t", lib.gpum_device_count, self.handle))
            infos = (get_struct("gpum_device_info", lib.gpum_device_get_info, self.handle, i) for i in indices)
            return [decode(Device, info) for info in infos]

    def providers(self, device: Device | DeviceId | None = None) -> list[Provider]:
        """Every provider, and whether it can start on the device."""
        device_id = ffi.new("gpum_device_id*", c_device(device))
        load_packaged_cupti()
        with self._guard:
            return [
                decode(Provider, get_struct("gpum_provider_info", lib.gpum_provider_probe, self.handle, i, device_id))
                for i in range(get("uint32_t", lib.gpum_provider_count, self.handle))
            ]

    def split_selection(self, metrics: Selection, api: GraphicsApi) -> tuple[str, str]:
        """The entries of a selection that are for a session of `api`, and those that are for a sampler."""
        selection = c_selection(metrics)
        scopes, samples = (ffi.new("char[]", len(selection)) for _ in range(2))
        call(lib.gpum_selection_split, self.handle, selection, api, scopes, samples, len(selection))
        return text(scopes), text(samples)


def joined(entries: Selection) -> str:
    if isinstance(entries, str):
        return entries
    is_list = isinstance(entries, Iterable) and not isinstance(entries, bytes)
    names = [getattr(entry, "uri", entry) for entry in entries] if is_list else [None]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"Expected a str, or a list of names or metrics, not {entries!r}.")
    return ",".join(map(str, names))


def selection_text(metrics: Selection) -> str:
    """The library would take an empty one for its default."""
    if not (selection := joined(metrics)):
        raise NoMetricsError("The selection is empty.")
    return selection


def c_selection(metrics: Selection | None) -> Any:
    return c_text(None if metrics is None else selection_text(metrics))


_default: Context | None = None


def default_context() -> Context:
    """The one that is used where none is given. It is made anew after it was closed, and after a fork."""
    global _default
    if _default is None or _default.closed:
        _default = Context()
    return _default


def or_default(context: Context | None) -> Context:
    return default_context() if context is None else expect(Context, context)


def devices() -> list[Device]:
    """The GPUs, with the default one first."""
    return default_context().devices()


def providers(device: Device | DeviceId | None = None) -> list[Provider]:
    """Every provider, and whether it can start on the device."""
    return default_context().providers(device)
