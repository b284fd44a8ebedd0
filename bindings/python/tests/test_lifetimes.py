import copy
import sys
import textwrap
from pathlib import Path

import pytest

import gpumetrics
from support import rows_of, run, run_python


@pytest.mark.parametrize("case", ["close_in_order", "drop_in_order", "drop_as_a_cycle", "close_while_in_use", "fork"])
def test_no_order_thread_or_fork_crashes(case):
    script = Path(__file__).with_name("lifetimes.py")
    assert run(sys.executable, "-X", "dev", script, case, quiet=True) == "survived\n"


def test_a_capture_is_finished_at_exit_while_daemons_wait(tmp_path):
    code = """
        import threading, gpumetrics
        sampler = gpumetrics.Sampler("simulated:triangles")
        capture = gpumetrics.Capture(open("out.gpum", "wb", buffering=0), sampler)
        threading.Thread(target=list, args=[sampler.reader()], daemon=True).start()
        sampler.tick()
    """
    run_python(code, cwd=tmp_path)
    file = gpumetrics.CaptureFile(tmp_path / "out.gpum")
    assert len(rows_of(file)) == 1
    assert not file.info().is_cut_short


def test_the_programs_exit_functions_can_still_use_a_capture(tmp_path):
    code = """
        import atexit, gpumetrics
        atexit.register(lambda: recorder.save("out.gpum"))
        recorder = gpumetrics.FlightRecorder(60, gpumetrics.Timeline())
        gpumetrics.mark("last")
    """
    run_python(code, cwd=tmp_path)
    assert gpumetrics.CaptureFile(tmp_path / "out.gpum").events_to_pandas()["name"].tolist() == ["last"]


def test_a_fork_does_not_wait_for_a_capture_that_is_calling_python():
    code = """
        import os, threading, warnings, gpumetrics
        warnings.simplefilter("ignore", DeprecationWarning)
        is_armed, is_writing, may_finish = (threading.Event() for _ in range(3))
        class Slow:
            def write(self, data):
                if is_armed.is_set():
                    is_writing.set()
                    may_finish.wait()
        sampler = gpumetrics.Sampler("simulated:triangles")
        with gpumetrics.Capture(Slow(), sampler):
            is_armed.set()
            sampler.tick()
            is_writing.wait()
            if os.fork() != 0:
                print(os.wait()[1])
                may_finish.set()
    """
    assert run_python(code) == "0\n"


def test_a_reader_keeps_what_it_reads():
    reader = gpumetrics.Sampler("simulated:triangles", period=0.001).start().reader()
    assert reader.wait()["simulated:triangles"][0] == 20_000


def test_a_closed_object_raises_and_none_can_be_copied():
    with gpumetrics.Source("simulated") as source, pytest.raises(TypeError):
        copy.copy(source)
    source.close()
    with pytest.raises(gpumetrics.Error, match="source"):
        source.info()


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_a_workers_capture_is_finished_when_it_exits(method, tmp_path):
    code = """
        import multiprocessing, sys, gpumetrics
        source = gpumetrics.Source("simulated")
        def work():
            global capture
            capture = gpumetrics.Capture("out.gpum", gpumetrics.Timeline())
            gpumetrics.mark("worked")
        if __name__ == "__main__":
            multiprocessing.get_context(sys.argv[1]).Process(target=work).start()
    """
    (tmp_path / "main.py").write_text(textwrap.dedent(code))
    run(sys.executable, "main.py", method, cwd=tmp_path, quiet=True)
    assert gpumetrics.CaptureFile(tmp_path / "out.gpum").events_to_pandas()["name"].tolist() == ["worked"]


def test_objects_say_what_they_are():
    with gpumetrics.Sampler("simulated:triangles") as sampler:
        assert repr(sampler.reader()) == "<Reader of 'simulated:triangles'>"
    assert repr(sampler) == "<closed Sampler of 'simulated:triangles'>"
    assert repr([gpumetrics.zone("a"), gpumetrics.span("b")]) == "[zone('a'), span('b')]"
