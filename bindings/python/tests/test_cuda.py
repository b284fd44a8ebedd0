"""What the binding adds for CUDA, against stubs. The library's own tests cover its use of CUPTI."""

import os

import pytest

from support import compile_c, run_python

DRIVER = """
#include <stdio.h>
static void* current;
int cuInit(unsigned flags) { return 0; }
int cuCtxGetCurrent(void** context) { return *context = current, 0; }
int cuCtxSetCurrent(void* context) { return current = context, 0; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return puts("retained"), *context = &current, 0; }
"""


@pytest.fixture
def environment(tmp_path):
    """Has a driver, and where pip would put CUPTI, a library that is too old."""
    packaged = tmp_path / "nvidia/cu13/lib"
    packaged.mkdir(parents=True)
    compile_c("", packaged / "libcupti.so.13", "-shared", "-Wl,-soname,libcupti.so.13")
    compile_c(DRIVER, tmp_path / "libcuda.so.1", "-shared", "-fPIC")
    paths = {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": f"{os.environ.get('PYTHONPATH', '')}:{tmp_path}"}
    return os.environ | paths | {"GPUMETRICS_CUPTI_LIBRARY": ""}


def failure_of(call, environment):
    code = f"""
        import gpumetrics
        for _ in range(2):
            try:
                gpumetrics.{call}
            except gpumetrics.Error as error:
                print(error)
    """
    return run_python(code, env=environment)


@pytest.mark.parametrize("call", ["Timeline(activity='nvidia.activity')", "Source('nvidia.pm', chip='GH100')"])
def test_pips_cupti_is_found(call, environment):
    assert "is not CUPTI 12.9" in failure_of(call, environment)


def test_a_context_is_made_current_only_where_there_is_none(environment):
    output = failure_of("CudaSession()", environment)
    assert output.count("retained") == 1
    assert "is not CUPTI 12.9" in output


def test_cupti_is_not_loaded_unasked(environment):
    code = "import gpumetrics; gpumetrics.Sampler('process.*'); print(open('/proc/self/maps').read())"
    assert "libcupti" not in run_python(code, env=environment)
