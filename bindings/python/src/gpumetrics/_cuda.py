"""CUDA sessions."""

import ctypes

from ._context import Context, Selection, c_selection
from ._cupti import load_packaged_cupti
from ._enums import PassMode
from ._marshal import new
from ._session import ImmediateSession
from .raw import lib


def _make_a_context_current() -> None:
    """As CUDA's runtime does at a thread's first work. After a failure, the library says what is missing."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return
    context = ctypes.c_void_p()
    has_none = driver.cuInit(0) == 0 and driver.cuCtxGetCurrent(ctypes.byref(context)) == 0 and not context
    if has_none and driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0:
        driver.cuCtxSetCurrent(context)


class CudaSession(ImmediateSession):
    """Hardware counters for scopes around CUDA work.

    It is on the thread's current context, or with none on the first GPU's primary one, which CUDA's runtime uses.
    """

    def __init__(
        self,
        metrics: Selection | None = None,
        *,
        pass_mode: PassMode = PassMode.ROTATE,
        max_ranges: int = 0,
        context: Context | None = None,
    ) -> None:
        desc = new("gpum_cuda_session_desc", metrics=c_selection(metrics), pass_mode=pass_mode, max_ranges=max_ranges)
        load_packaged_cupti()
        _make_a_context_current()
        self._open(context, lib.gpum_cuda_session_create, desc)
