"""Installs the working tree as a user would: from a git URL, and from the wheel which that builds."""

import os
import re
import subprocess
import sys
import zipfile

import pytest

import gpumetrics
from support import EXAMPLES, ROOT, run

# What manylinux lets a wheel take from the system.
PROMISED = re.compile(r"ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)\.so\.\d")


def as_a_user():
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "LD_"))}


def install(venv, *arguments):
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys._base_executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile"]
    pins = ["--constraint", ROOT / "bindings/python/requirements-dev.txt"]
    run(*pip, *pins, *arguments, timeout=1800, env=as_a_user(), cwd=venv)
    return venv


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("package")


@pytest.fixture(scope="module")
def from_git(folder):
    run("git", "init", "--quiet", folder / "repository")
    git = ["git", f"--git-dir={folder}/repository/.git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    files = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    run(*git, "update-index", "--add", "--remove", "--stdin", input="\n".join(files), cwd=ROOT)
    run(*git, "commit", "--message=Snapshot", cwd=ROOT)
    # pip keeps the wheel that it builds from a commit's hash, which saves a second build.
    url = f"git+file://{folder}/repository@{run(*git, 'rev-parse', 'HEAD').strip()}"
    return install(folder / "from git", "--cache-dir", folder / "cache", url)


@pytest.fixture(scope="module")
def wheel(folder, from_git):
    (wheel,) = folder.glob("cache/**/gpumetrics-*.whl")
    return wheel


@pytest.fixture(scope="module")
def from_wheel(folder, wheel):
    return install(folder / "from-wheel", wheel, "moderngl")


@pytest.fixture(params=["from_git", "from_wheel"])
def venv(request):
    return request.getfixturevalue(request.param)


def test_it_lists_and_samples(venv):
    assert "process:resident_memory" in run(venv / "bin/python", "-c", EXAMPLES[0], env=as_a_user(), cwd=venv)


def test_it_measures_vkcube(venv):
    command = [venv / "bin/gpumetrics", "run", "-m", "pipeline.input_vertices", "--frames", "3", "-o", "cube.gpum"]
    run("xvfb-run", "--auto-servernum", *command, "--", "vkcube", env=as_a_user(), cwd=venv)
    rows = gpumetrics.CaptureFile(venv / "cube.gpum").to_pandas().query("boundary == 'frame'")
    assert rows["pipeline.input_vertices"].tolist() == [36] * 3


def test_it_measures_moderngl(from_wheel):
    example = next(each for each in EXAMPLES if "moderngl" in each).partition("rows = ")[0]
    code = example + "print({row.values['pipeline.input_vertices'] for batch in reader for row in batch.rows()})"
    assert run(from_wheel / "bin/python", "-c", code, env=as_a_user(), cwd=from_wheel) == "{36}\n"


def test_the_module_measures_an_unmodified_gl_program(from_wheel):
    command = [from_wheel / "bin/python", "-m", "gpumetrics", "run", "--frames", "2", "-o", "gears.gpum"]
    run("xvfb-run", "--auto-servernum", *command, "--", "glxgears", env=as_a_user(), cwd=from_wheel)
    assert gpumetrics.CaptureFile(from_wheel / "gears.gpum").to_pandas()["frame"].unique().tolist() == [0, 1]


def test_the_commands_status_is_passed_on(from_wheel):
    assert subprocess.run([from_wheel / "bin/gpumetrics", "no-such-command"], env=as_a_user()).returncode == 2


def test_the_wheel_is_typed_and_for_this_python(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
    assert wheel.name.startswith(f"gpumetrics-{gpumetrics.__version__}-{tag}-{tag}-")
    assert {"gpumetrics/py.typed", "gpumetrics/_native.pyi"} <= set(names)
    assert sum("libgpumetrics.so" in name for name in names) == 1


def test_the_wheel_needs_only_what_every_system_has(from_wheel):
    (package,) = from_wheel.glob("lib/*/site-packages/gpumetrics")
    binaries = [package / "bin/gpumetrics", *package.glob("_native.*.so"), *package.glob("lib/libgpumetrics*")]
    assert len(binaries) == 6
    for binary in binaries:
        for name, path in re.findall(r"(\S+) => (\S+)", run("ldd", binary, env=as_a_user())):
            assert path.startswith(str(package)) or PROMISED.fullmatch(name), binary
