"""Vulkan sessions. A Vulkan handle, function or struct is passed as its address, or as a cffi pointer."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import Any

from . import _recorder
from ._calls import call, get, get_struct
from ._catalog import Source
from ._context import Context, Selection, c_selection, or_default
from ._enums import PassMode
from ._errors import Error
from ._marshal import c_pointer, c_text, decode, new, texts
from ._native import Claim, Scope
from ._recorder import ReservedScope
from ._session import DeviceSession, c_recorders
from .raw import ffi, lib

__all__ = [
    "Features",
    "PassFlags",
    "Recorder",
    "RecorderFlags",
    "Requirements",
    "Session",
    "Submit",
    "enabled_features",
    "requirements",
]

_VK_ERROR_UNKNOWN = -13


class Features(IntFlag):
    """What a VkDevice has enabled."""

    NONE = 0
    PIPELINE_STATISTICS = lib.GPUM_VK_FEATURE_PIPELINE_STATISTICS
    PRECISE_OCCLUSION = lib.GPUM_VK_FEATURE_PRECISE_OCCLUSION
    HOST_QUERY_RESET = lib.GPUM_VK_FEATURE_HOST_QUERY_RESET
    CALIBRATED_TIMESTAMPS = lib.GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS
    GEOMETRY_SHADER = lib.GPUM_VK_FEATURE_GEOMETRY_SHADER
    TESSELLATION_SHADER = lib.GPUM_VK_FEATURE_TESSELLATION_SHADER
    MESH_SHADER_QUERIES = lib.GPUM_VK_FEATURE_MESH_SHADER_QUERIES
    DEVICE_GROUP = lib.GPUM_VK_FEATURE_DEVICE_GROUP
    COUNTERS = lib.GPUM_VK_FEATURE_COUNTERS
    MULTIPLE_COUNTER_POOLS = lib.GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS
    INTEL_REPORTS = lib.GPUM_VK_FEATURE_INTEL_REPORTS


class RecorderFlags(IntFlag):
    NONE = 0
    COUNT = lib.GPUM_VK_RECORDER_COUNT
    MESH_DRAWS = lib.GPUM_VK_RECORDER_MESH_DRAWS
    OWN_STATISTICS = lib.GPUM_VK_RECORDER_OWN_STATISTICS
    OWN_OCCLUSION = lib.GPUM_VK_RECORDER_OWN_OCCLUSION
    REUSABLE = lib.GPUM_VK_RECORDER_REUSABLE
    SECONDARY = lib.GPUM_VK_RECORDER_SECONDARY
    CONTINUES_PASS = lib.GPUM_VK_RECORDER_CONTINUES_PASS
    RESUMES_PASS = lib.GPUM_VK_RECORDER_RESUMES_PASS
    NO_QUERIES = lib.GPUM_VK_RECORDER_NO_QUERIES
    WHOLE_BUFFER = lib.GPUM_VK_RECORDER_WHOLE_BUFFER
    DECLARES_PASSES = lib.GPUM_VK_RECORDER_DECLARES_PASSES


class PassFlags(IntFlag):
    NONE = 0
    SECONDARIES = lib.GPUM_VK_PASS_SECONDARIES
    SUSPENDING = lib.GPUM_VK_PASS_SUSPENDING


@dataclass(frozen=True, slots=True)
class Requirements:
    required: Features
    optional: Features
    missing: Features
    extensions: tuple[str, ...]


@functools.cache
def _system_loader() -> int | None:
    return ctypes.cast(ctypes.CDLL("libvulkan.so.1").vkGetInstanceProcAddr, ctypes.c_void_p).value


def _c_instance(instance: Any, physical_device: Any, get_instance_proc_addr: Any) -> dict[str, Any]:
    return {
        "instance": c_pointer(instance),
        "physical_device": c_pointer(physical_device),
        "get_instance_proc_addr": c_pointer(get_instance_proc_addr or _system_loader()),
    }


def requirements(
    instance: Any,
    physical_device: Any,
    metrics: Selection | None = None,
    *,
    api_version: int = 0,
    get_instance_proc_addr: Any = None,
    context: Context | None = None,
) -> Requirements:
    """What to enable in vkCreateDevice for a selection. `api_version` is the instance's."""
    instance_fields = _c_instance(instance, physical_device, get_instance_proc_addr)
    desc = new("gpum_vk_requirements_desc", **instance_fields, api_version=api_version, metrics=c_selection(metrics))
    c = get_struct("gpum_vk_requirements", lib.gpum_vk_get_requirements, or_default(context).handle, desc)
    return decode(Requirements, c, extensions=tuple(texts(c.extensions, c.extension_count)))


def enabled_features(device_create_info: Any) -> Features:
    """Reads them from the VkDeviceCreateInfo that you gave vkCreateDevice."""
    return Features(get("gpum_vk_features", lib.gpum_vk_get_enabled_features, c_pointer(device_create_info)))


class Recorder(_recorder.Recorder):
    """To declare a render pass or vkCmdExecuteCommands: `cut`, record that command, then say what it was."""

    def cut(self) -> None:
        self._call(lib.gpum_vk_recorder_cut)

    def enter_pass(self, view_mask: int = 0, flags: PassFlags = PassFlags.NONE) -> None:
        self._call(lib.gpum_vk_recorder_enter_pass, view_mask, flags)

    def leave_pass(self) -> None:
        self._call(lib.gpum_vk_recorder_leave_pass)

    def executed(self, *secondaries: Recorder | None) -> None:
        """One for each command buffer, with None for one that has no recorder."""
        handles = [secondary.handle if secondary else {"id": 0} for secondary in secondaries]
        with Claim(self, *filter(None, secondaries)):
            call(lib.gpum_vk_recorder_executed, self.handle, handles, len(handles))


@dataclass(slots=True)
class Submit:
    """Your own vkQueueSubmit, inside `Session.submitting`."""

    counter_pass: int | None
    """With PassMode.RESUBMIT: the counterPassIndex to chain to each batch, if one is needed."""
    result: int = 0
    """Set it to the VkResult, if your binding does not raise for an error."""


def _submit_desc(recorders: Sequence[Recorder], frame: int, parts: Mapping[Scope, ReservedScope] | None) -> Any:
    parts = parts or {}
    return new(
        "gpum_vk_submit_desc",
        **c_recorders(recorders),
        frame=frame,
        parts=ffi.new("gpum_scope[]", [{"id": part.id} for part in parts]),
        wholes=ffi.new("gpum_scope[]", [{"id": whole.id} for whole in parts.values()]),
        part_count=len(parts),
    )


class Session(DeviceSession):
    """Measures scopes on a VkDevice. Close it before you destroy the device."""

    def __init__(
        self,
        instance: Any,
        physical_device: Any,
        device: Any,
        metrics: Selection | None = None,
        *,
        enabled_features: Features = Features.NONE,
        pass_mode: PassMode = PassMode.ROTATE,
        max_scopes: int = 0,
        get_instance_proc_addr: Any = None,
        get_device_proc_addr: Any = None,
        allocator: Any = None,
        context: Context | None = None,
    ) -> None:
        desc = new(
            "gpum_vk_session_desc",
            **_c_instance(instance, physical_device, get_instance_proc_addr),
            device=c_pointer(device),
            get_device_proc_addr=c_pointer(get_device_proc_addr),
            allocator=c_pointer(allocator),
            enabled_features=enabled_features,
            metrics=c_selection(metrics),
            max_scopes=max_scopes,
            pass_mode=pass_mode,
        )
        self._open(context, lib.gpum_vk_session_create, desc)

    def source(self, queue_family: int = 0) -> Source:
        """Lists what the session can measure on a queue family, and why not the rest."""
        handle = get("gpum_source", lib.gpum_vk_session_create_source, self.handle, queue_family)
        return Source._adopt(handle, self._context)

    def name_queue(self, queue: Any, queue_family: int, name: str) -> None:
        call(lib.gpum_vk_queue_set_name, self.handle, c_pointer(queue), queue_family, c_text(name))

    def record(
        self,
        command_buffer: Any,
        flags: RecorderFlags = RecorderFlags.NONE,
        *,
        queue_family: int = 0,
        view_mask: int = 0,
    ) -> Recorder:
        """Begins a recorder, straight after vkBeginCommandBuffer."""
        desc = new("gpum_vk_recorder_desc", flags=flags, queue_family=queue_family, view_mask=view_mask)
        return self._begin(Recorder, lib.gpum_vk_recorder_begin, c_pointer(command_buffer), desc)

    def submit(
        self,
        queue: Any,
        submits: Any,
        *recorders: Recorder,
        submit_count: int = 1,
        fence: Any = None,
        version: int = 1,
        frame: int = 0,
        parts: Mapping[Scope, ReservedScope] | None = None,
    ) -> None:
        """vkQueueSubmit, or with `version=2` vkQueueSubmit2. `submits` is the address of the first struct.

        `parts` makes hidden scopes of the recorders parts of reserved ones, in this submit.
        """
        if version not in (1, 2):
            raise ValueError(f"The version must be 1 or 2, not {version!r}.")
        function = lib.gpum_vk_queue_submit if version == 1 else lib.gpum_vk_queue_submit2
        desc = _submit_desc(recorders, frame, parts)
        with Claim(*recorders):
            call(function, self.handle, c_pointer(queue), submit_count, c_pointer(submits), c_pointer(fence), desc)

    @contextlib.contextmanager
    def submitting(
        self, queue: Any, *recorders: Recorder, frame: int = 0, parts: Mapping[Scope, ReservedScope] | None = None
    ) -> Iterator[Submit]:
        """Goes around your own vkQueueSubmit, and nothing else: an exception means that nothing was submitted."""
        desc = _submit_desc(recorders, frame, parts)
        with Claim(*recorders):
            handle = get("gpum_vk_submit", lib.gpum_vk_submit_prepare, self.handle, c_pointer(queue), desc)
            try:
                index = get("uint32_t", lib.gpum_vk_submit_get_counter_pass, handle)
                submit = Submit(None if index == lib.GPUM_NO_INDEX else index)
                yield submit
            except BaseException:
                with contextlib.suppress(Error):
                    call(lib.gpum_vk_submit_commit, handle, _VK_ERROR_UNKNOWN)
                raise
            call(lib.gpum_vk_submit_commit, handle, submit.result)
