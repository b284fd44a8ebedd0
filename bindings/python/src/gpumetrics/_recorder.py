"""Recorders. Their scopes are in the extension."""

import contextlib
from dataclasses import dataclass
from typing import Any

from ._calls import call
from ._enums import Boundary, Queries
from ._errors import Error
from ._handle import Handle
from ._native import Claim, Scope, ScopeRecorder
from .raw import lib
lazy from ._session import BaseSession


@dataclass(frozen=True, slots=True)
class Name:
    """A scope's name, looked up ahead of time."""

    id: int


@dataclass(frozen=True, slots=True)
class ReservedScope:
    """A scope that any of a session's recorders can record a part of, or use as a parent."""

    id: int


class BaseRecorder(ScopeRecorder):
    """Records scopes. It may move between threads, but only one uses it at a time."""

    handle: Any

    def _bind(self, handle: Any) -> None:
        self.handle = handle
        self._id = handle.id

    def _call(self, function: Any, *arguments: Any) -> None:
        with Claim(self):
            call(function, self.handle, *arguments)

    def _scope_with_options(
        self,
        name: str | Name | ReservedScope,
        *,
        boundary: Boundary = Boundary.REGION,
        tag: int = 0,
        parent: Scope | ReservedScope | None = None,
    ) -> Scope:
        interned = name.id if isinstance(name, Name) else 0
        reserved = name.id if isinstance(name, ReservedScope) else 0
        if not isinstance(parent, Scope | ReservedScope | None):
            raise TypeError(f"Expected a scope or a reserved scope as the parent, not {parent!r}.")
        if parent is not None and parent.id == 0:
            raise ValueError("The parent has not begun.")
        return self._make_scope(name, interned, reserved, parent.id if parent else 0, boundary, tag)

    def share_timestamp(self) -> None:
        """Says that there was no work since a scope last began or ended, so that the next one can use its time."""
        self._call(lib.gpum_recorder_share_timestamp)

    def set_own_queries(self, kinds: Queries) -> None:
        """Says which kinds of your own queries may be active from here on."""
        self._call(lib.gpum_recorder_set_own_queries, kinds)

    def pause(self) -> None:
        """New scopes are skipped. Open ones keep their time, and get partial counts."""
        self._call(lib.gpum_recorder_pause)

    def resume(self) -> None:
        self._call(lib.gpum_recorder_resume)


class Recorder(BaseRecorder, Handle):
    """The recorder of one command buffer. A `with` block ends it, and a submit uses it up.

    `close` frees one that is reusable, or that will never be submitted.
    """

    def _own(self, handle: Any, *kept: Any) -> None:
        self._session: BaseSession = kept[0]
        self._bind(handle)
        super()._own(handle)

    def _destroy(self) -> None:
        with self._session._recorders_lock:
            if not self.closed:
                self._call(lib.gpum_recorder_release)

    def end(self) -> None:
        """Call it before the command buffer is ended."""
        self._call(lib.gpum_recorder_end)

    def __exit__(self, *exception: object) -> None:
        if exception[0] is None:
            self.end()
            return
        with contextlib.suppress(Error):  # The exception on its way out says more.
            self.end()
