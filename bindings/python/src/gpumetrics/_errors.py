"""Exceptions: one class for each of the library's error codes."""

from ._enums import Result


class Error(Exception):
    """A call failed. `str` gives the library's message, which says what to do."""

    code = Result.FAILED


class NotFoundError(Error, LookupError):
    code = Result.NOT_FOUND


class InvalidOperationError(Error):
    code = Result.INVALID_OPERATION


class InvalidParameterError(Error, ValueError):
    code = Result.INVALID_PARAMETER


class NoMetricsError(Error):
    code = Result.NO_METRICS


class OutOfMemoryError(Error):
    code = Result.OUT_OF_MEMORY


class UnsupportedError(Error):
    code = Result.UNSUPPORTED


class PermissionDeniedError(Error):
    code = Result.PERMISSION_DENIED


class BusyError(Error):
    code = Result.BUSY


class DeviceLostError(Error):
    code = Result.DEVICE_LOST


class BadFileError(Error):
    code = Result.BAD_FILE


_BY_CODE: dict[int, type[Error]] = {kind.code: kind for kind in Error.__subclasses__()}


def error_for(code: int, message: str) -> Error:
    return _BY_CODE.get(code, Error)(message)
