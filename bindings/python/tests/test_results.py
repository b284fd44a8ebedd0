import gc
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import gpumetrics
from gpumetrics import Boundary, Status
from gpumetrics.raw import ffi, lib
from support import COUNTERS, record_frame, run_python


def sampled(metrics, ticks=1, **options):
    sampler = gpumetrics.Sampler(metrics, source=gpumetrics.Source("simulated", extra_groups=True))
    reader = sampler.reader(**options)
    for _ in range(ticks):
        sampler.tick()
    return reader


def test_an_array_is_the_librarys_memory_and_keeps_its_batch():
    batch = sampled("simulated:triangles").poll()
    handle, address = batch.handle.id, int(ffi.cast("uintptr_t", batch._c.values))
    piece = batch["simulated:triangles"][:1]
    assert piece.ctypes.data == address
    del batch
    gc.collect()
    assert lib.gpum_handle_is_alive(handle)
    assert piece.tolist() == [20_000]
    del piece
    assert not lib.gpum_handle_is_alive(handle)


def test_arrays_cannot_be_written():
    batch = sampled("simulated:triangles").poll()
    for array in (batch["simulated:triangles"].data, batch.statuses("simulated:triangles"), batch.start_ns):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_each_column_has_its_own_type():
    expected = {"device.power": 120.5, "simulated:voltage_offset": -25, "simulated:throttled": False}
    batch = sampled(list(expected)).poll()
    assert [batch[name].dtype.kind for name in batch.column_names] == ["f", "i", "b"]
    assert batch.rows()[0].values == expected
    assert batch.to_pandas()[list(expected)].iloc[0].to_dict() == expected
    with pytest.raises(KeyError, match=r"device\.power"):
        batch["power"]


def test_what_was_not_measured_is_never_a_number():
    batch = sampled(COUNTERS).poll()
    assert batch["simulated:pixels"][0] is np.ma.masked
    assert batch["simulated:pixels"].sum() is np.ma.masked
    assert math.isnan(batch.floats("simulated:pixels")[0])
    assert batch.rows()[0].values["simulated:pixels"] is None
    frame = sampled(COUNTERS, ticks=2).to_pandas(statuses=True)
    assert frame["simulated:pixels"].tolist() == [pd.NA, 2_073_600]
    assert frame["simulated:pixels.status"].tolist() == [str(Status.NOT_IN_THIS_PASS), "valid"]


def test_a_frame_spans_selections_and_keeps_64_bits():
    with gpumetrics.Session("simulated:triangles") as session:
        reader = session.reader()
        record_frame(session, "first")
        session.select("simulated:pixels")
        with session.record() as recorder, recorder.scope("é", tag=2**64 - 2), recorder.scope("first"):
            pass
        session.submit(recorder, queue="compute")
    frame = reader.to_pandas().query("name != 'frame'")
    assert frame["path"].tolist() == ["frame/first", "frame/é", "frame/é/first"]
    assert frame["queue"].tolist() == ["queue", "compute", "compute"]
    assert frame["tag"].tolist() == [0, 2**64 - 2, 0]
    assert frame["simulated:triangles"].tolist() == [20_000, pd.NA, pd.NA]


def test_frames_of_nothing_have_their_columns():
    with gpumetrics.Timeline() as timeline:
        assert timeline.reader().events_to_pandas()["duration_ns"].tolist() == []
    assert sampled("simulated:triangles", ticks=0).to_pandas()["name"].tolist() == []


def test_the_wrong_kind_of_frame_is_refused_and_takes_nothing():
    reader = sampled("simulated:triangles")
    with pytest.raises(gpumetrics.InvalidOperationError, match="Use to_pandas"):
        reader.events_to_pandas()
    assert len(reader.to_pandas()) == 1


def test_batches_are_not_pickled_but_what_they_give_is():
    batch = sampled(COUNTERS).poll()
    with pytest.raises(TypeError, match="rows"):
        pickle.dumps(batch)
    rows, array = pickle.loads(pickle.dumps((batch.rows(), batch["simulated:pixels"])))
    assert (rows, array.tolist()) == (batch.rows(), [None])


def test_a_frame_warns_of_dropped_rows():
    reader = sampled("simulated:triangles", ticks=10, max_rows=2)
    with pytest.warns(RuntimeWarning, match="rows were dropped") as caught:
        frame = reader.to_pandas()
    assert caught[0].filename == __file__
    assert len(frame) + reader.dropped_rows == 10


def test_pandas_is_optional():
    code = """
        import sys, gpumetrics
        gpumetrics.zone(lambda: None)()
        assert "numpy" not in sys.modules
        gpumetrics.Sampler("simulated:pixels").reader().poll()
        assert "pandas" not in sys.modules
        sys.modules["pandas"] = None
        try:
            gpumetrics.Sampler("simulated:pixels").reader().to_pandas()
        except ImportError as error:
            print(error)
    """
    assert "pip install pandas" in run_python(code)


def test_a_batch_describes_its_frames_and_submits():
    with gpumetrics.Session("simulated:triangles") as session:
        reader = session.reader()
        record_frame(session, "a", "b")
    batches = list(reader)
    assert reader.ended
    assert batches[0].names[batches[0].find_row(0, Boundary.REGION, 1)] == "b"
    assert [record.submit for record in batches[0].submit_records] == [0]
    assert [(frame.frame, frame.row_count) for frame in batches[-1].completed_frames] == [(0, 3)]


def test_statistics_with_renaming():
    stats = gpumetrics.Stats(2, rename=lambda name: name.rstrip("0123456789"))
    assert stats.snapshot() is None
    with gpumetrics.Session("simulated:triangles") as session:
        reader = session.reader()
        for count in (1, 2, 3):
            record_frame(session, *(f"draw{index}" for index in range(count)))
    stats.add(*reader.drain())
    _, entry = stats.snapshot().entries
    assert (entry.name, entry.calls, entry.summaries["simulated:triangles"].mean) == ("draw", 3, 50_000)
    assert stats.series(entry, "simulated:triangles").values.tolist() == [40_000, 60_000]
    assert stats.series(entry, gpumetrics.FrameSeries.CALLS).values.tolist() == [2, 3]


def test_a_callback_cannot_call_the_library():
    stats = gpumetrics.Stats(rename=lambda name: gpumetrics.Source("simulated").info().name)
    with gpumetrics.Session("simulated:triangles") as session:
        reader = session.reader()
        record_frame(session, "draw")
    with pytest.raises(gpumetrics.InvalidOperationError, match="must not call"):
        stats.add(*reader.drain())
