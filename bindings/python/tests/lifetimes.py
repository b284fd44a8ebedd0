"""Usage: lifetimes.py CASE. Ends objects' lives in unkind ways, in a process of its own."""

import gc
import io
import os
import random
import sys
import threading
import warnings

import gpumetrics
from support import record_frame


def everything():
    """One of each kind of object, busy, and an array of [20000]."""
    context = gpumetrics.Context()
    source = gpumetrics.Source("simulated", context=context)
    sampler = gpumetrics.Sampler("simulated:triangles", period=0.001, source=source)
    session = gpumetrics.Session("simulated:triangles", context=context)
    timeline = gpumetrics.Timeline(context=context)
    capture = gpumetrics.Capture(io.BytesIO(), sampler, session, timeline, context=context)
    readers = [each.reader() for each in (sampler, session, timeline)]
    stats = gpumetrics.Stats(rename=str.upper, context=context)
    record_frame(session, "draw")
    batch = readers[1].poll()
    stats.add(batch)
    recorder = session.record()
    scope = recorder.scope("open").__enter__()
    sampler.start()
    objects = [context, source, sampler, session, timeline, capture, *readers, stats, batch, recorder, scope]
    return objects, batch["simulated:triangles"][:1]


def use(item):
    try:
        for name in ("info", "metrics", "poll", "snapshot", "flush", "rows", "resume"):
            getattr(item, name, int)()
        if isinstance(item, gpumetrics.Recorder):
            with item.scope("more"):
                pass
    except gpumetrics.Error:
        pass


def close(item):
    try:  # noqa: SIM105
        getattr(item, "close", int)()
    except gpumetrics.BusyError:
        pass


def on_threads(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def close_in_order(objects):
    for item in objects:
        close(item)
        for other in objects:
            use(other)


def drop_in_order(objects):
    while objects:
        on_threads(objects.pop)


def drop_as_a_cycle(objects):
    cycle = [*objects]
    cycle.append(cycle)
    objects.clear()
    del cycle
    on_threads(gc.collect)


def close_while_in_use(objects):
    def each(action):
        order = random.sample(objects, len(objects))
        return lambda: [action(item) for item in order]

    on_threads(each(use), each(close), each(use), each(close))


def fork(objects):
    with gpumetrics.zone("across"):
        child = os.fork()
    if child == 0:
        assert all(getattr(item, "closed", True) for item in objects)
        close_in_order(objects)
        objects.clear()
        fresh, array = everything()
        close_in_order(fresh)
        sys.exit(array.tolist() != [20_000])
    assert os.waitpid(child, 0)[1] == 0
    assert not any(getattr(item, "closed", False) for item in objects)
    objects.clear()


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    sys.setswitchinterval(1e-5)
    for seed in range(5 if sys.argv[1] == "fork" else 30):
        random.seed(seed)
        objects, array = everything()
        random.shuffle(objects)
        try:
            globals()[sys.argv[1]](objects)
        finally:
            assert array.tolist() == [20_000]
        close_in_order(objects)
    left_for_the_exit = everything()
    print("survived")
