"""Writing, reading and exporting captures."""

import io
import os
from collections.abc import Buffer, Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from ._batch import Batch
from ._calls import Callback, call, get_struct
from ._context import Context, or_default
from ._enums import Codec, ExportFormat, Result
from ._events import Timeline
from ._handle import Handle
from ._marshal import StrPath, c_path, c_text, decode, elements, expect, nanoseconds, new, text
from ._reader import Reader, warn_of_loss
from ._sampler import Sampler
from ._session import BaseSession
from .raw import ffi, lib


@runtime_checkable
class Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


@dataclass(frozen=True, slots=True)
class CaptureInfo:
    error: Result
    bytes: int
    dropped_rows: int
    dropped_events: int


@dataclass(frozen=True, slots=True)
class FileInfo:
    """`is_cut_short` is known once the file has been read to its end."""

    format_version: int
    size: int
    bytes_read: int
    is_cut_short: bool
    properties: dict[str, str]


class _Output:
    """A gpum_output, from a path or a binary file. It must outlive the library's use of it."""

    def __init__(self, target: StrPath | Writable | None) -> None:
        self._writer: Callback | None = None
        self._file: Any = target
        self.fields: dict[str, Any] = {}
        if isinstance(target, io.TextIOBase):
            raise TypeError("The file must be opened in binary mode.")
        if isinstance(target, Writable) and not isinstance(target, os.PathLike):
            self._writer = Callback("gpum_write_callback", _writing_to(target), on_error=1)
            self.fields["write"] = self._writer.pointer
        elif target is not None:
            self.fields["path"] = c_path(target)

    def call(self, *arguments: Any) -> int:
        return self._writer.call(call, *arguments) if self._writer else call(*arguments)

    def flush(self) -> None:
        """Empties a file's own buffer, so that what was written can be read by its path."""
        if hasattr(self._file, "flush") and not getattr(self._file, "closed", False):
            self._file.flush()


def _writing_to(file: Writable) -> Callable[[Any, Any, int], int]:
    def write(user_data: object, pointer: Any, size: int) -> int:
        data = ffi.buffer(pointer, size)[:]
        while data:  # An unbuffered file may take only a part.
            written = file.write(data)
            if written == 0 or (written is None and isinstance(file, io.RawIOBase)):
                raise BlockingIOError("The file takes no more bytes.")
            data = b"" if written is None else data[written:]
        return 0

    return write


def _adder_of(item: object) -> Any:
    match item:
        case BaseSession():
            return lib.gpum_capture_add_session
        case Sampler():
            return lib.gpum_capture_add_sampler
        case Timeline():
            return lib.gpum_capture_add_timeline
        case Batch():
            return lib.gpum_capture_add_batch
    raise TypeError(f"Expected a session, a sampler, a timeline or a batch, not {item!r}.")


# Of open captures. In a cycle with its capture, a file could otherwise be finalized first.
_outputs: dict[int, object] = {}


class BaseCapture(Handle):
    """Encodes the results of sessions, samplers and the timeline, on a thread of its own."""

    _turn_at_exit = 2

    def _open(
        self,
        output: StrPath | Writable | None,
        producers: tuple[BaseSession | Sampler | Timeline, ...],
        properties: Mapping[str, str] | None,
        context: Context | None,
        **fields: Any,
    ) -> None:
        context = or_default(context)
        for producer in producers:  # Before the file is touched.
            _adder_of(producer)
        self._output = _Output(output)
        self._subject = os.fsdecode(output) if isinstance(output, str | bytes | os.PathLike) else None
        pairs = [(c_text(expect(str, name)), c_text(expect(str, value))) for name, value in (properties or {}).items()]
        desc = new(
            "gpum_capture_desc",
            output=self._output.fields,
            properties=ffi.new("gpum_property[]", pairs),
            property_count=len(pairs),
            property_stride=ffi.sizeof("gpum_property"),
            **fields,
        )
        handle = ffi.new("gpum_capture*")
        try:
            self._output.call(lib.gpum_capture_create, context.handle, desc, handle)
        finally:
            self._own(handle[0], context)
            if not self.closed:
                _outputs[self.handle.id] = output
        self.add(*producers)

    def _destroy(self) -> None:
        try:
            self._output.call(lib.gpum_capture_close, self.handle)
            self._output.flush()
        finally:
            _outputs.pop(self.handle.id, None)

    def add(self, *items: BaseSession | Sampler | Timeline | Batch) -> None:
        """Takes all their results from now on, and keeps them from being collected. A batch is encoded at once."""
        for item in items:
            self._output.call(_adder_of(item), self.handle, item.handle)
            if not isinstance(item, Batch):
                self._kept.append(item)

    def flush(self) -> None:
        """Writes all that has finished. It does not wait for the GPU."""
        self._output.call(lib.gpum_capture_flush, self.handle)
        self._output.flush()

    def info(self) -> CaptureInfo:
        return decode(CaptureInfo, get_struct("gpum_capture_info", lib.gpum_capture_get_info, self.handle))


class Capture(BaseCapture):
    """Writes the results of sessions, samplers and the timeline to a path or a binary file, until it is closed."""

    def __init__(
        self,
        output: StrPath | Writable,
        *producers: BaseSession | Sampler | Timeline,
        properties: Mapping[str, str] | None = None,
        codec: Codec = Codec.FAST,
        context: Context | None = None,
    ) -> None:
        self._open(output, producers, properties, context, codec=codec)


class FlightRecorder(BaseCapture):
    """Keeps the last `seconds` of results in memory, within `max_bytes`: 64 MiB by default."""

    def __init__(
        self,
        seconds: float,
        *producers: BaseSession | Sampler | Timeline,
        max_bytes: int = 0,
        properties: Mapping[str, str] | None = None,
        codec: Codec = Codec.FAST,
        context: Context | None = None,
    ) -> None:
        self._open(
            None, producers, properties, context, codec=codec, keep_ns=nanoseconds(seconds), keep_bytes=max_bytes
        )

    def save(self, output: StrPath | Writable) -> None:
        """Writes what it holds as a capture, and goes on recording."""
        target = _Output(output)
        target.call(lib.gpum_capture_save, self.handle, ffi.new("gpum_output*", target.fields))
        target.flush()


_FORMATS = frozendict(
    {
        ".pftrace": ExportFormat.PERFETTO,
        ".perfetto-trace": ExportFormat.PERFETTO,
        ".json": ExportFormat.CHROME,
        ".jsonl": ExportFormat.JSONL,
        ".csv": ExportFormat.CSV,
    }
)


def _format_of(output: StrPath | Writable) -> ExportFormat:
    ending = Path(os.fsdecode(output)).suffix.lower() if isinstance(output, str | bytes | os.PathLike) else ""
    if ending not in _FORMATS:
        raise ValueError(f"Give a format, or a path that ends in one of {', '.join(_FORMATS)}.")
    return _FORMATS[ending]


class CaptureFile(Reader):
    """A reader of a capture: a path, or the capture's own bytes.

    Its batches come once, as a file's lines do. A data frame or an export is always of the whole capture.
    """

    _is_at_start = True

    def __init__(self, source: str | os.PathLike[str] | Buffer, *, context: Context | None = None) -> None:
        self._context = or_default(context)
        self._source: Path | bytes
        if isinstance(source, str | os.PathLike):
            self._subject = os.fspath(source)
            self._source = Path(source).absolute()
            desc = new("gpum_file_desc", path=c_path(source))
        elif isinstance(source, Buffer):
            self._source = bytes(source)
            desc = new("gpum_file_desc", data=ffi.from_buffer(self._source), size=len(self._source))
        else:
            raise TypeError(f"Expected a path, or a capture's bytes, not {source!r}.")
        self._create("gpum_reader", lib.gpum_file_open, self._context.handle, desc, kept=self._context)

    def _next(self, read: Callable[[Any], int]) -> Batch | None:
        self._is_at_start = False
        return super()._next(read)

    def _for_frame(self, of_events: bool) -> Iterator[Batch]:
        if not (self._is_at_start or self.closed):
            with CaptureFile(self._source, context=self._context) as again:
                yield from again._for_frame(of_events)
            return
        yield from self.drain()
        self._warn_of_drops(of_events)
        if self.info().is_cut_short:
            warn_of_loss("the capture is cut short, or is still being written")

    def info(self) -> FileInfo:
        with self._guard:
            c = get_struct("gpum_file_info", lib.gpum_file_get_info, self.handle)
            pairs = elements(c.properties, c.property_count, c.property_stride)
            return decode(FileInfo, c, properties={text(pair.name): text(pair.value) for pair in pairs})

    def export(
        self,
        output: StrPath | Writable,
        format: ExportFormat | None = None,
        *,
        progress: Callable[[float], object] | None = None,
    ) -> bool:
        """Converts the whole capture. False if it is cut short. To give up, raise in `progress`, or press Ctrl-C.

        By default the format is the one that a path's ending stands for.
        """

        def report(user_data: object, fraction: float) -> int:
            if progress is not None:
                progress(fraction)
            return 0

        format = _format_of(output) if format is None else format
        target = _Output(output)
        # Even with no `progress`, because Python handles signals only while it runs.
        reporter = Callback("int32_t(void*, double)", report, on_error=1)
        desc = new("gpum_export_desc", format=format, output=target.fields, progress=reporter.pointer)
        result = reporter.call(target.call, lib.gpum_file_export, self.handle, desc)
        target.flush()
        return bool(result == lib.GPUM_SUCCESS)
