import pytest

import gpumetrics
from support import COUNTERS, rows_of, scopes_of


@pytest.fixture
def session():
    with gpumetrics.Session("simulated:triangles") as session:
        yield session


@pytest.fixture
def recorder(session):
    return session.record()


@pytest.fixture
def finish(session, recorder):
    """Gives the paths of the recorder's scopes."""
    reader = session.reader()

    def finish():
        recorder.end()
        session.submit(recorder)
        session.close()
        return ["/".join(row.path[1:]) for row in scopes_of(reader)]

    return finish


def test_a_decorated_function_may_recurse_and_raise(recorder, finish):
    @recorder.scope("walk")
    def walk(depth):
        """Kept."""
        return walk(depth - 1) if depth else 1 / 0

    with pytest.raises(ZeroDivisionError):
        walk(1)
    assert walk.__doc__ == "Kept."
    assert finish() == ["walk", "walk/walk"]


def test_a_generators_scope_is_closed_while_it_waits(recorder, finish):
    @recorder.scope("step")
    def steps():
        yield

    for _ in steps():
        with recorder.scope("consumer"):
            pass
    assert finish() == ["step", "consumer", "step"]


def test_a_scope_refuses_a_coroutine(recorder):
    async def work():
        pass

    with pytest.raises(TypeError, match="async"):
        recorder.scope("work")(work)


def test_interned_reserved_hidden_and_paused_scopes(session, recorder, finish):
    whole = session.reserve_scope("whole")
    with recorder.scope(session.intern("part"), parent=whole):
        pass
    recorder.share_timestamp()
    with recorder.scope("hidden") as hidden:
        with recorder.scope(name="child"):
            pass
        hidden.hide()
    recorder.pause()
    with recorder.scope("skipped"):
        pass
    recorder.resume()
    assert finish() == ["whole/part", "child", "whole"]


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        (None, {}, TypeError),
        ("a\0", {}, ValueError),
        ("a", {"tag": -1}, ValueError),
        ("a", {"parent": "b"}, TypeError),
        ("a", {"colour": 1}, TypeError),
        ("a", {"boundary": 3}, gpumetrics.InvalidParameterError),
    ],
)
def test_a_bad_scope_raises_and_leaves_the_recorder_usable(recorder, finish, name, options, error):
    with pytest.raises(error), recorder.scope(name, **options):
        pass
    with recorder.scope("good"):
        pass
    assert finish() == ["good"]


def test_scopes_past_the_limit_are_dropped_without_an_exception():
    with gpumetrics.Session("simulated:triangles", max_scopes=64) as session:
        with session.record() as recorder:
            for _ in range(100):
                with recorder.scope("draw"):
                    pass
        session.submit(recorder)
        session.wait()
        assert session.info().dropped_scopes == 36


def test_a_replay_measures_every_pass():
    with gpumetrics.Session(COUNTERS, pass_mode=gpumetrics.PassMode.REPLAY) as session:
        reader = session.reader()
        assert len(session.plan().passes) == 2
        for _ in range(2):
            for _ in session.passes():
                with session.record() as recorder, recorder.scope("draw"):
                    pass
                session.submit(recorder)
    expected = [900_000, 20_000, 2_073_600]
    assert [(row.frame, list(row.values.values())) for row in scopes_of(reader)] == [(0, expected), (1, expected)]


def test_a_paused_session_records_nothing(session):
    reader = session.reader()
    for change in (session.pause, session.resume):
        change()
        with session.record() as recorder, recorder.scope(change.__name__):
            pass
        session.submit(recorder)
    session.close()
    assert [row.name for row in rows_of(reader)] == ["resume", "frame"]


def test_a_used_recorder_raises(session, recorder, finish):
    finish()
    assert recorder.closed
    with pytest.raises(gpumetrics.Error), recorder.scope("late"):
        pass


def test_level_zero_refuses_null_handles():
    with pytest.raises(gpumetrics.InvalidParameterError):
        gpumetrics.LevelZeroSession(None, None)
