import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ["GPUM_BUILD_DIR"])
EXAMPLES = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)

# Two passes. Only the first has triangles, and only the second has pixels.
COUNTERS = ["simulated:render/cycles", "simulated:triangles", "simulated:pixels"]


def run(*command, timeout=60, quiet=False, **options):
    """Gives the output of a command that must succeed."""
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert not (quiet and result.stderr), result.stderr
    return result.stdout


def run_python(code, **options):
    """For what may crash or hang. It must print no warning."""
    return run(sys.executable, "-X", "faulthandler", "-c", textwrap.dedent(code), quiet=True, **options)


def compile_c(source, output, *flags):
    run("cc", f"-I{ROOT}/include", "-x", "c", "-", "-o", output, *flags, input=source)
    return output


def record_frame(session, *names):
    with session.record() as recorder:
        for name in names:
            with recorder.scope(name):
                pass
    session.submit(recorder)
    session.end_frame()
    session.wait()


def rows_of(reader):
    return [row for batch in reader.drain() for row in batch.rows()]


def scopes_of(reader):
    return [row for row in rows_of(reader) if row.path != ("frame",)]
