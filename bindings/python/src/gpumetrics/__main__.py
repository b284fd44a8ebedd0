"""The `gpumetrics` command."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _native


def main() -> NoReturn:
    """Becomes the command, so that signals reach it and its exit status is the process's."""
    # Python ignores these, and an ignored signal would stay so in the command and in the program that it runs.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(_native.__file__).with_name("bin") / "gpumetrics", ["gpumetrics", *sys.argv[1:]])


if __name__ == "__main__":
    main()
