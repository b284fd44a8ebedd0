"""Sessions: what all have, those that use no graphics API, and Level Zero's."""

import contextlib
import operator
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ._calls import call, get, get_struct, wait
from ._context import Context, Selection, c_selection, or_default
from ._enums import ClockState, PassMode
from ._errors import Error, InvalidOperationError
from ._handle import Handle
from ._marshal import c_pointer, c_text, decode, expect, new
from ._native import Claim
from ._plan import Plan, copy_plan
from ._reader import Reader, create_reader
from ._recorder import BaseRecorder, Name, Recorder, ReservedScope
from .raw import ffi, lib


@dataclass(frozen=True, slots=True)
class SessionInfo:
    clock_state: ClockState
    clock_uncertainty_ns: int | None
    dropped_scopes: int
    submits_in_flight: int
    query_slots: int
    is_device_lost: bool
    pass_count: int
    disjoint_events: int


class BaseSession(Handle):
    """Measures scopes on one device."""

    _turn_at_exit = 1

    def _open(self, context: Context | None, create: Any, desc: Any, *more_outputs: Any) -> None:
        self._context = or_default(context)
        self._recorders: weakref.WeakSet[BaseRecorder] = weakref.WeakSet()
        self._recorders_lock = threading.RLock()
        self._next_frame = 0
        self._create("gpum_session", lambda out: create(self._context.handle, desc, out, *more_outputs))

    def _begin[R: Recorder](self, kind: type[R], begin: Any, *arguments: Any) -> R:
        # Without the lock after a fork, where the call only fails and the lock's holder may be gone.
        with contextlib.nullcontext() if self.closed else self._recorders_lock:
            recorder = kind._adopt(get("gpum_recorder", begin, self.handle, *arguments), self)
            self._recorders.add(recorder)
        return recorder

    def _call(self, function: Any, *arguments: Any) -> int:
        """For the calls that submit a GL or CUDA session's recorder."""
        return call(function, self.handle, *arguments)

    def _destroy(self) -> None:
        with self._recorders_lock, Claim(*self._recorders):
            call(lib.gpum_session_destroy, self.handle, 0)

    def close(self, timeout: float | None = 10) -> None:
        """Waits for submitted work and gives its results to the readers. After `timeout` seconds: a BusyError."""
        if not self.closed:
            with contextlib.suppress(Error):  # A session that cannot wait, as on a lost device, can be destroyed.
                self.wait(timeout)
        super().close()

    def reader(self, max_rows: int = 0) -> Reader:
        """Of the rows that finish from now on. It keeps `max_rows` unread ones, or the library's default number."""
        return create_reader(Reader, lib.gpum_session_create_reader, self, max_rows)

    def wait(self, timeout: float | None = None) -> bool:
        """Waits until the readers have the results of everything submitted. False after `timeout` seconds."""
        return bool(wait(lambda ns: self._call(lib.gpum_session_wait, ns), timeout) == lib.GPUM_SUCCESS)

    def end_frame(self, frame: int | None = None) -> None:
        """Ends this frame and all earlier ones. By default, the one after the last. NO_FRAME discards the work."""
        frame = self._next_frame if frame is None else frame
        self._use(frame)
        self._call(lib.gpum_session_end_frame, frame)

    def _use(self, frame: int) -> None:
        """Before the call, which may end the frame and still raise, as after Ctrl-C. A gap does no harm."""
        if operator.index(frame) < lib.GPUM_NO_FRAME:
            self._next_frame = max(self._next_frame, int(frame) + 1)

    def begin_pass(self, frame: int, index: int) -> None:
        """Begins a pass of a replay. `passes` is the easier way."""
        self._use(frame)
        self._call(lib.gpum_session_begin_pass, frame, index)

    def end_pass(self, timeout: float | None = None) -> bool:
        """Waits for the pass's work. After a TimeoutError, call it again. False if the passes' scopes differed."""
        result = wait(lambda ns: self._call(lib.gpum_session_end_pass, ns), timeout)
        if result == lib.GPUM_NOT_READY:
            raise TimeoutError("The pass's work has not finished.")
        return bool(result == lib.GPUM_SUCCESS)

    def passes(self, frame: int | None = None) -> Iterator[int]:
        """Replays a frame: do the same work in each turn of `for _ in session.passes()`, and do not leave early."""
        frame = self._next_frame if frame is None else frame
        for index in range(self.info().pass_count):
            self.begin_pass(frame, index)
            yield index
            self.end_pass()

    def select(self, metrics: Selection) -> None:
        """For recorders and frames that begin afterwards. An error keeps the old selection."""
        self._call(lib.gpum_session_select, c_selection(metrics))

    def plan(self) -> Plan:
        return copy_plan(lib.gpum_session_get_plan, self.handle)

    def pause(self) -> None:
        """Recorders that begin while the session is paused start paused."""
        call(lib.gpum_session_pause, self.handle)

    def resume(self) -> None:
        call(lib.gpum_session_resume, self.handle)

    def info(self) -> SessionInfo:
        return decode(SessionInfo, get_struct("gpum_session_info", lib.gpum_session_get_info, self.handle))

    def intern(self, text: str) -> Name:
        """Looks a scope's name up once. It is good for every session of the context."""
        return Name(get("gpum_name", lib.gpum_name_intern, self._context.handle, c_text(text)).id)

    def reserve_scope(self, name: str, parent: ReservedScope | None = None) -> ReservedScope:
        parent_handle = {"id": 0 if parent is None else expect(ReservedScope, parent).id}
        return ReservedScope(get("gpum_scope", lib.gpum_scope_reserve, self.handle, parent_handle, c_text(name)).id)


def c_recorders(recorders: Iterable[Recorder]) -> dict[str, Any]:
    """The fields that every submit's description has."""
    handles = [recorder.handle for recorder in recorders]
    return {"recorders": ffi.new("gpum_recorder[]", handles), "recorder_count": len(handles)}


class DeviceSession(BaseSession):
    """A session on a device of yours, which must outlive it. Python cannot see that, so only `close` destroys it."""

    def _close_unasked(self) -> None:
        raise InvalidOperationError("Its device may be gone, so it is leaked. Close it before you destroy the device.")


class ImmediateSession(BaseSession):
    """A session on the context that is current, with one recorder that `end_frame` submits."""

    def _open(self, context: Context | None, create: Any, desc: Any, *more_outputs: Any) -> None:
        handle = ffi.new("gpum_recorder*")
        super()._open(context, create, desc, handle)
        self.recorder = BaseRecorder()
        self.recorder._bind(handle[0])
        self._recorders.add(self.recorder)
        self.scope = self.recorder.scope

    def _call(self, function: Any, *arguments: Any) -> int:
        with Claim(self.recorder):
            return super()._call(function, *arguments)


class _SubmittingSession(BaseSession):
    def record(self, commands: Any = None) -> Recorder:
        """Begins a recorder. `commands` is an address: a Level Zero command list, or one for your own sources."""
        return self._begin(Recorder, lib.gpum_recorder_begin, c_pointer(commands))

    def submit(self, *recorders: Recorder, frame: int = 0, queue: str | None = None) -> None:
        """Says that the recorders' work is on its way. By default it is in the frame after the last that was ended."""
        with Claim(*recorders):
            desc = new("gpum_submit_desc", **c_recorders(recorders), frame=frame, queue=c_text(queue))
            call(lib.gpum_session_submit, self.handle, desc)


class Session(_SubmittingSession):
    """A session that uses no graphics API: for "simulated", "process" and your own sources."""

    def __init__(
        self,
        metrics: Selection | None = None,
        *,
        pass_mode: PassMode = PassMode.ROTATE,
        clock_source: str | None = None,
        max_scopes: int = 0,
        context: Context | None = None,
    ) -> None:
        desc = new(
            "gpum_session_desc",
            metrics=c_selection(metrics),
            pass_mode=pass_mode,
            clock_source=c_text(clock_source),
            max_scopes=max_scopes,
        )
        self._open(context, lib.gpum_session_create, desc)


class LevelZeroSession(_SubmittingSession, DeviceSession):
    """Hardware counters for scopes on Level Zero command lists. The two handles are addresses."""

    def __init__(
        self,
        ze_context: Any,
        ze_device: Any,
        metrics: Selection | None = None,
        *,
        pass_mode: PassMode = PassMode.ROTATE,
        max_scopes: int = 0,
        context: Context | None = None,
    ) -> None:
        desc = new(
            "gpum_ze_session_desc",
            context=c_pointer(ze_context),
            device=c_pointer(ze_device),
            metrics=c_selection(metrics),
            pass_mode=pass_mode,
            max_scopes=max_scopes,
        )
        self._open(context, lib.gpum_ze_session_create, desc)
