import asyncio
import contextlib
import functools
import inspect
import pickle
import threading

import numpy as np
import pytest

import gpumetrics
from gpumetrics import EventKind, span, zone
from support import run_python

SIGNS = {EventKind.ZONE_BEGIN: "+", EventKind.ZONE_END: "-", EventKind.SPAN_BEGIN: "<", EventKind.SPAN_END: ">"}


@pytest.fixture
def timeline():
    with gpumetrics.Timeline() as timeline:
        yield timeline


@pytest.fixture
def events(timeline):
    reader = timeline.reader()

    def events():
        return [event for batch in reader.drain() for event in batch.events()]

    return events


def spell(events):
    return " ".join(SIGNS.get(event.kind, "") + event.name.rpartition(".")[2] for event in events)


def test_zones_nest_recurse_and_end_on_an_exception(events):
    @zone
    def down(depth):
        return down(depth - 1) if depth else 1 / 0

    with pytest.raises(ZeroDivisionError):
        down(99)
    assert spell(events()) == " ".join(["+down"] * 100 + ["-down"] * 100)


def test_zones_work_for_methods_exit_stacks_and_names_made_at_run_time(events):
    class Game:
        @zone("tick")
        def tick(self, *, step):
            return self, step

    game = Game()
    assert game.tick(step=2) == (game, 2)
    assert list(inspect.signature(game.tick).parameters) == ["step"]
    with contextlib.ExitStack() as stack:
        stack.enter_context(zone("".join(["a", "é"])))
        gpumetrics.next_zone("b")
    assert spell(events()) == "+tick -tick +aé -aé +b -b"


def test_many_short_lived_names_are_not_confused(events):
    for number in range(3000):
        gpumetrics.mark(f"n{number}")
    assert [event.name for event in events()] == [f"n{number}" for number in range(3000)]


def test_a_generator_has_a_zone_for_each_stretch(events):
    @zone
    def echo():
        try:
            sent = yield 1
            yield sent
        except KeyError:
            return "caught"

    generator = echo()
    assert next(generator) == 1
    gpumetrics.mark("between")
    assert generator.send(2) == 2
    with pytest.raises(StopIteration, match="caught"):
        generator.throw(KeyError())
    assert inspect.isgeneratorfunction(echo)
    assert spell(events()) == "+echo -echo between +echo -echo +echo -echo"


def test_a_span_covers_a_whole_function_or_generator(events):
    @span("steps")
    def steps():
        yield

    @span("consume")
    def consume():
        for _ in steps():
            gpumetrics.mark("between")

    consume()
    assert spell(events()) == "<consume <steps between >steps >consume"


def test_overlapping_coroutines_each_get_a_span(events):
    @zone
    async def task(number):
        await asyncio.sleep(0)
        return number

    async def both():
        return await asyncio.gather(task(1), task(2))

    assert inspect.iscoroutinefunction(task)
    assert asyncio.run(both()) == [1, 2]
    first, second, *ends = recorded = events()
    assert spell(recorded) == "<task <task >task >task"
    assert [end.start_ns for end in ends] == [first.time_ns, second.time_ns]


def test_an_async_generator_is_closed_inside_its_span(events):
    @zone
    async def numbers():
        try:
            yield (yield 1)
        finally:
            await asyncio.sleep(0)
            gpumetrics.mark("cleanup")

    async def consume():
        async with contextlib.aclosing(numbers()) as generator:
            return await anext(generator), await generator.asend(5)

    assert asyncio.run(consume()) == (1, 5)
    assert spell(events()) == "<numbers cleanup >numbers"


def test_a_zone_across_a_yield_warns_and_stays_nested(events):
    def leaky():
        with zone("inner"):
            yield

    generator = leaky()
    next(generator)
    with zone("consumer"), pytest.warns(RuntimeWarning, match="span"):
        next(generator, None)
    assert spell(events()) == "+inner +consumer -consumer -inner"


def test_tasks_that_interleave_one_zone_warn(events):
    async def handle():
        with zone("request"):
            await asyncio.sleep(0)

    async def both():
        await asyncio.gather(handle(), handle())

    with pytest.warns(RuntimeWarning, match="span"):
        asyncio.run(both())
    with zone("later"):
        pass
    assert spell(events()) == "+request +request -request -request +later -later"


@pytest.mark.parametrize("decorator", [zone, zone("make"), span("make")], ids=["bare", "zone", "span"])
def test_decorators_keep_static_and_class_methods_and_refuse_classes(decorator, events):
    class Game:
        @decorator
        @staticmethod
        def make(number):
            return number

        @decorator
        @classmethod
        def kind(cls):
            return cls

    assert (Game().make(1), Game().kind()) == (1, Game)
    assert len(events()) == 4
    for other in (Game, property(int), 1):
        with pytest.raises(TypeError):
            decorator(other)


def test_a_decorator_with_no_name_is_refused():
    with pytest.raises(TypeError, match="name"):
        zone(functools.partial(int))
    with pytest.raises(TypeError, match="name"):
        span(lambda: None)


def test_zones_and_errors_can_be_pickled():
    error = pickle.loads(pickle.dumps(gpumetrics.BusyError("why")))
    assert (str(error), error.code) == ("why", gpumetrics.Result.BUSY)
    assert pickle.loads(pickle.dumps(zone("é"))) is zone("é")


def test_a_second_timeline_can_replace_the_first(timeline, events):
    with pytest.raises(gpumetrics.BusyError, match="replace=True"):
        gpumetrics.Timeline()
    gpumetrics.mark("old")
    with gpumetrics.Timeline(replace=True) as second:
        reader = second.reader()
        gpumetrics.mark("new")
        assert reader.events_to_pandas()["name"].tolist() == ["new"]
    assert timeline.closed
    assert spell(events()) == "old"


def test_a_span_ends_on_another_thread(events):
    thread = threading.Thread(target=span("job").begin().end)
    thread.start()
    thread.join()
    begin, end = events()
    assert (end.start_ns, end.track.thread_id) == (begin.time_ns, thread.native_id)


def test_threads_have_their_own_zones(events):
    barrier = threading.Barrier(4)

    def work():
        with zone("shared"):
            barrier.wait()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    ends = [event for event in events() if event.kind == EventKind.ZONE_END and event.start_ns]
    assert {event.track.thread_id for event in ends} == {thread.native_id for thread in threads}


def test_values_stay_exact(timeline):
    reader = timeline.reader()
    for number in (2**63 - 1, np.int32(-1), np.float32(0.5), np.array(1.5)):
        gpumetrics.value("number", number)
    with pytest.raises(OverflowError):
        gpumetrics.value("number", 2**63)
    timeline.flush()
    frame = reader.events_to_pandas()
    assert frame["integer"].dropna().tolist() == [2**63 - 1, -1]
    assert frame["float"].dropna().tolist() == [0.5, 1.5]
    assert frame["bytes"].isna().all()


def test_a_paused_timeline_records_nothing(timeline, events):
    timeline.pause()
    with zone("no"), span("no"):
        assert timeline.info().is_paused
        timeline.resume()
    now = gpumetrics.now_ns()
    assert gpumetrics.record_event(EventKind.MARK, "yes", time_ns=now)
    assert [(event.name, event.time_ns) for event in events()] == [("yes", now)]


@pytest.mark.parametrize(
    ("name", "error"),
    [
        (1, TypeError),
        ([], TypeError),
        ("a\0", ValueError),
        ("\ud800", UnicodeError),
        ("a" * 5000, gpumetrics.InvalidParameterError),
    ],
    ids=range(5),
)
def test_bad_names_raise(name, error):
    with pytest.raises(error):
        zone(name)


def test_names_past_the_limit_are_dropped_without_an_exception():
    code = """
        import gpumetrics
        for number in range(17_000):
            gpumetrics.mark(f"{number:4096}")
        with gpumetrics.Timeline() as timeline:
            with gpumetrics.zone("a" * 4096), gpumetrics.zone("b" * 4096), gpumetrics.span("c" * 4096):
                pass
            timeline.flush()
            print(timeline.info().dropped_events)
    """
    assert run_python(code) == "2\n"
