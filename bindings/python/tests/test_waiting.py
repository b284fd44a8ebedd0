import contextlib
import gc
import os
import random
import signal
import threading
import time

import pytest

import gpumetrics
from support import record_frame, scopes_of


@pytest.fixture
def sampler():
    return gpumetrics.Sampler("simulated:triangles", period=0.001)


def test_a_wait_times_out(sampler):
    start = time.monotonic()
    assert sampler.reader().wait(0.12) is None
    assert time.monotonic() - start >= 0.12


def test_a_wait_in_the_library_lets_other_threads_run(sampler):
    reader = sampler.reader()
    batch = gpumetrics.raw.ffi.new("gpum_batch*", {"struct_size": gpumetrics.raw.ffi.sizeof("gpum_batch")})
    threading.Timer(0.02, sampler.tick).start()
    assert gpumetrics.raw.lib.gpum_reader_wait(reader.handle, 20 * 10**9, batch) == gpumetrics.Result.SUCCESS
    gpumetrics.raw.lib.gpum_batch_release(batch.handle)


def test_ctrl_c_ends_a_wait(sampler):
    reader = sampler.reader()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    start = time.monotonic()
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        reader.wait(20)
    signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - start < 5
    sampler.tick()
    assert len(reader.wait()) == 1


def test_iteration_ends_when_another_thread_closes_the_sampler(sampler):
    reader = sampler.reader()
    assert sampler.start().info().is_running
    first = reader.wait()
    threading.Timer(0.02, sampler.close).start()
    frames = [frame for batch in [first, *reader] for frame in batch.frames]
    assert frames == list(range(len(frames)))
    assert reader.ended


def interrupt(action, times):
    """Raises KeyboardInterrupt at a random point of a loop around `action`, again and again."""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.collect()
    gc.disable()  # A finalizer would swallow the exception.
    try:
        for _ in range(times):
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, random.uniform(2e-5, 3e-4))
                deadline = time.monotonic() + 5
                while time.monotonic() < deadline:
                    action()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        gc.enable()


def test_ctrl_c_leaves_nothing_locked():
    with gpumetrics.Source("simulated") as source:
        interrupt(source.info, 300)
    with gpumetrics.Session("simulated:triangles") as session:
        recorder = session.record()
        interrupt(recorder.share_timestamp, 300)
        with recorder.scope("still works"):
            pass


def test_frames_go_on_after_ctrl_c():
    with gpumetrics.Session("simulated:triangles") as session:
        interrupt(session.end_frame, 100)
        reader = session.reader()
        record_frame(session, "draw")
    assert [row.values for row in scopes_of(reader)] == [{"simulated:triangles": 20_000}]


def test_ctrl_c_leaves_no_zone_open():
    def work():
        with gpumetrics.zone("outer"), gpumetrics.zone("inner"):
            pass

    interrupt(work, 300)
    with pytest.raises(gpumetrics.InvalidOperationError, match="No zone is open"):
        gpumetrics.next_zone("next")


def test_the_batch_that_comes_with_ctrl_c_is_kept(sampler):
    reader = sampler.reader()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt_then_tick():
        os.kill(os.getpid(), signal.SIGINT)
        sampler.tick()

    timer = threading.Timer(0.01, interrupt_then_tick)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        reader.wait(20)
    timer.join()
    signal.signal(signal.SIGINT, previous)
    assert reader.to_pandas()["simulated:triangles"].tolist() == [20_000]
