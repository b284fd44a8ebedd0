"""OpenGL and OpenGL ES sessions."""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any

from ._calls import get
from ._catalog import Source
from ._context import Context, Selection, c_selection
from ._enums import PassMode, Queries
from ._errors import InvalidOperationError
from ._marshal import c_pointer, new, text
from ._native import Claim
from ._session import ImmediateSession
from .raw import ffi, lib

_WINDOW_SYSTEMS = (
    ("libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"),
    ("libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"),
    ("libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"),
)
_OWN_QUERIES = {
    Queries.STATISTICS: lib.GPUM_GL_OWN_STATISTICS,
    Queries.OCCLUSION: lib.GPUM_GL_OWN_OCCLUSION,
    Queries.ELAPSED_TIME: lib.GPUM_GL_OWN_TIMERS,
}


def _current_loader() -> int:
    """The proc-address function of the window system whose context is current. moderngl does not give its own."""
    for file, get_current_context, get_proc_address in _WINDOW_SYSTEMS:
        try:
            library = ctypes.CDLL(file, os.RTLD_NOLOAD)
        except OSError:
            continue
        if ctypes.CFUNCTYPE(ctypes.c_void_p)((get_current_context, library))():
            return ctypes.cast(library[get_proc_address], ctypes.c_void_p).value or 0
    raise InvalidOperationError(
        "No EGL or GLX context is current on this thread. Make one current first. For another window system, give "
        "`get_proc_address` and `get_current_context`."
    )


# Cached for good, because readers and sources of a session may call them after it has gone.
@functools.cache
def _c_get_proc_address(function: Callable[[str], int | None]) -> Any:
    return ffi.callback("void*(*)(const char*)", lambda name: c_pointer(function(text(name))))


@functools.cache
def _c_get_current_context(function: Callable[[], int | None]) -> Any:
    return ffi.callback("void*(*)(void)", lambda: c_pointer(function()))


class GLSession(ImmediateSession):
    """Measures scopes on the GL context that is current. Close it while that context still is.

    It takes only times unless `count` is set. GL allows one active query of a kind, so then name the kinds that you
    use yourself in `own_queries`. The two functions, or their addresses, are needed only outside EGL and GLX.
    """

    def __init__(
        self,
        metrics: Selection | None = None,
        *,
        count: bool = False,
        own_queries: Queries = Queries.NONE,
        calibrate: bool = True,
        pass_mode: PassMode = PassMode.ROTATE,
        max_scopes: int = 0,
        get_proc_address: Callable[[str], int | None] | int | None = None,
        get_current_context: Callable[[], int | None] | int | None = None,
        context: Context | None = None,
    ) -> None:
        loader = _c_get_proc_address(get_proc_address) if callable(get_proc_address) else get_proc_address
        current = _c_get_current_context(get_current_context) if callable(get_current_context) else get_current_context
        flags = sum(flag for kind, flag in _OWN_QUERIES.items() if kind & own_queries)
        desc = new(
            "gpum_gl_session_desc",
            flags=flags | bool(count) * lib.GPUM_GL_COUNT | (not calibrate) * lib.GPUM_GL_NO_CALIBRATION,
            get_proc_address=ffi.cast("gpum_gl_get_proc_address", loader or _current_loader()),
            get_current_context=ffi.cast("void*(*)(void)", current or 0),
            metrics=c_selection(metrics),
            max_scopes=max_scopes,
            pass_mode=pass_mode,
        )
        self._open(context, lib.gpum_gl_session_create, desc)

    def source(self) -> Source:
        """Lists what the session can measure, and why not the rest."""
        with Claim(self.recorder):
            return Source._adopt(get("gpum_source", lib.gpum_gl_session_create_source, self.handle), self._context)
