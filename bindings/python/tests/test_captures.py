import csv
import io
import json
import os
import threading

import pytest

import gpumetrics
from gpumetrics import Capture, CaptureFile, ExportFormat
from support import record_frame, rows_of


@pytest.fixture
def sampler():
    return gpumetrics.Sampler("simulated:triangles")


@pytest.fixture
def data(sampler):
    file = io.BytesIO()
    with Capture(file, sampler, codec=gpumetrics.Codec.DENSE) as capture:
        for _ in range(3):
            sampler.tick()
            capture.flush()
        assert capture.info().bytes == file.tell()
    return file.getvalue()


def test_a_capture_goes_through_memory(data):
    assert CaptureFile(data).to_pandas()["simulated:triangles"].tolist() == [20_000] * 3


def test_a_cut_capture_says_so(data):
    file = CaptureFile(data[:-1])
    assert len(rows_of(file)) == 3
    assert file.info().is_cut_short
    assert not file.export(io.BytesIO(), ExportFormat.PERFETTO)
    with pytest.warns(RuntimeWarning, match="cut short"):
        assert len(file.to_pandas()) == 3


def test_bad_files_raise(tmp_path):
    with pytest.raises(gpumetrics.BadFileError):
        CaptureFile(b"not a capture, though long enough to be one")
    with pytest.raises(gpumetrics.Error, match="missing"):
        CaptureFile(tmp_path / "missing")
    with pytest.raises(gpumetrics.Error, match="missing"):
        Capture(tmp_path / "missing/out.gpum")
    with pytest.raises(TypeError, match="binary"):
        Capture(io.StringIO())
    with pytest.raises(TypeError, match="sampler"):
        Capture(tmp_path / "out", "simulated:triangles")
    assert list(tmp_path.iterdir()) == []


def test_an_export_reports_progress(data, tmp_path):
    fractions = []
    assert CaptureFile(data).export(tmp_path / "out", ExportFormat.JSONL, progress=fractions.append)
    lines = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert [line["values"] for line in lines if line["type"] == "sample"] == [{"simulated:triangles": 20_000}] * 3
    assert fractions
    assert all(0 <= fraction <= 1 for fraction in fractions)


def test_an_exports_format_follows_its_ending(data, tmp_path):
    CaptureFile(data).export(tmp_path / "out.CSV")
    with (tmp_path / "out.CSV").open() as file:
        assert [row["simulated:triangles"] for row in csv.DictReader(file)] == ["20000"] * 3
    with pytest.raises(ValueError, match="Give a format"):
        CaptureFile(data).export(tmp_path / "out.txt")


def test_an_exception_stops_an_export(data, tmp_path):
    with pytest.raises(ZeroDivisionError):
        CaptureFile(data).export(tmp_path / "out.csv", progress=lambda _: 1 / 0)
    assert list(tmp_path.iterdir()) == []


def test_a_files_own_error_is_raised(sampler):
    file = io.BytesIO()
    capture = Capture(file, sampler)
    file.close()
    sampler.tick()
    with pytest.raises(ValueError, match="closed file"):
        capture.close()
    assert capture.closed


def test_a_flight_recorder_takes_batches_and_saves(data, tmp_path):
    with gpumetrics.FlightRecorder(60) as recorder:
        recorder.add(*CaptureFile(data))
        recorder.save(tmp_path / "saved")
    assert len(rows_of(CaptureFile(tmp_path / "saved"))) == 3


def test_a_capture_that_ends_before_its_timeline_has_every_event(tmp_path):
    with gpumetrics.Timeline() as timeline, Capture(tmp_path / "out", timeline):
        gpumetrics.mark("last")
    assert CaptureFile(tmp_path / "out").events_to_pandas()["name"].tolist() == ["last"]


def test_each_frame_has_the_whole_file_and_tells_its_streams_apart(sampler, tmp_path):
    with (
        gpumetrics.Session("simulated:pixels") as session,
        gpumetrics.Timeline() as timeline,
        Capture(tmp_path / "out", sampler, session, timeline),
    ):
        sampler.tick()
        record_frame(session, "draw")
        gpumetrics.mark("mark")
    file = CaptureFile(tmp_path / "out")
    for _ in range(2):
        rows = file.to_pandas().sort_values("stream_kind", key=lambda kinds: kinds.astype(str))
        assert rows["stream_kind"].tolist() == ["sampler", "session", "session"]
        assert rows["simulated:triangles"].isna().tolist() == [False, True, True]
        assert rows["stream"].nunique() == 2
        assert set(rows["process_id"]) == {os.getpid()}
        events = file.events_to_pandas()[["name", "process_id", "thread_id"]]
        assert events.to_numpy().tolist() == [["mark", os.getpid(), threading.get_native_id()]]


def test_a_buffered_file_is_flushed(sampler, tmp_path):
    with (tmp_path / "out").open("wb") as file:
        with Capture(file, sampler):
            sampler.tick()
        assert len(CaptureFile(tmp_path / "out").to_pandas()) == 1
