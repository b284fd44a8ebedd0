import ctypes
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import moderngl
import pytest

import gpumetrics
from support import EXAMPLES, run, scopes_of

# Each triangle covers the whole target.
VERTEX = """#version 330
void main() { gl_Position = vec4(gl_VertexID % 3 == 1 ? 3 : -1, gl_VertexID % 3 == 2 ? 3 : -1, 0, 1); }"""
FRAGMENT = "#version 330\nout vec4 color; void main() { color = vec4(1); }"


@pytest.fixture
def gl():
    gl = moderngl.create_context(standalone=True, backend="egl")
    gl.simple_framebuffer((16, 16)).use()
    yield gl
    gl.release()


@pytest.fixture
def draw(gl):
    array = gl.vertex_array(gl.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT), [])
    return lambda triangles: array.render(vertices=3 * triangles)


def test_draws_have_known_counts(gl, draw):
    with gpumetrics.GLSession("pipeline.input_vertices, pipeline.samples_passed, gpu.duration", count=True) as session:
        reader = session.reader()
        with session.scope("scene"):
            draw(1)
            session.scope("decorated")(draw)(4)
        session.end_frame()
        assert not session.source().metric("pipeline.input_vertices").unsupported_reason
    scene, decorated = (list(row.values.values()) for row in scopes_of(reader))
    assert (scene[:2], decorated[:2]) == ([15, 5 * 256], [12, 4 * 256])
    assert scene[2] >= decorated[2] > 0
    assert gl.error == "GL_NO_ERROR"


def test_the_programs_own_query_is_left_alone(gl, draw):
    own = gpumetrics.Queries.OCCLUSION
    with gpumetrics.GLSession(
        "pipeline.input_vertices, pipeline.samples_passed", count=True, own_queries=own
    ) as session:
        reader = session.reader()
        with session.scope("scene"), (query := gl.query(samples=True)):
            draw(2)
        session.end_frame()
    assert query.samples == 512
    assert [list(row.values.values()) for row in scopes_of(reader)] == [[6, None]]


def test_a_loader_may_be_written_in_python(draw):
    egl = ctypes.CDLL("libEGL.so.1")
    egl.eglGetProcAddress.restype = egl.eglGetCurrentContext.restype = ctypes.c_void_p
    functions = {
        "get_proc_address": lambda name: egl.eglGetProcAddress(name.encode()),
        "get_current_context": lambda: egl.eglGetCurrentContext(),
    }
    with gpumetrics.GLSession("pipeline.input_vertices", count=True, **functions) as session:
        reader = session.reader()
        with session.scope("scene"):
            draw(2)
    assert [row.values for row in scopes_of(reader)] == [{"pipeline.input_vertices": 6}]


def test_a_session_may_be_collected_away_from_its_context(draw):
    sessions = [gpumetrics.GLSession()]
    handle = sessions[0].handle
    with sessions[0].scope("scene"):
        draw(1)
    thread = threading.Thread(target=sessions.clear)
    thread.start()
    thread.join()
    assert not gpumetrics.raw.lib.gpum_handle_is_alive(handle.id)


def test_no_context_is_an_error():
    with pytest.raises(gpumetrics.InvalidOperationError, match="current"), ThreadPoolExecutor() as threads:
        threads.submit(gpumetrics.GLSession).result()


def test_glx_needs_no_set_up_either():
    example = next(each for each in EXAMPLES if "moderngl" in each).replace(', backend="egl"', "")
    code = example + "print(len(rows))"
    assert run("xvfb-run", "--auto-servernum", sys.executable, "-c", code) == "6\n"
