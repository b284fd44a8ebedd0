"""Times a zone, a scope and reading a million rows, in turns with the same work in C. Run it through dev.sh."""

import argparse
import ctypes
import json
import os
import random
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gpumetrics
from gpumetrics import _native

type Row = dict[str, Any]
type Work = Callable[[], object]

COUNT = 2000
ROWS = 1_000_000
PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"
reference = ctypes.CDLL(str(Path(os.environ["GPUM_BUILD_DIR"], "lib/libbindings_reference.so")))


def repeated(statement: str, **names: object) -> Work:
    timer = timeit.Timer(statement, globals=names)
    return lambda: timer.timeit(COUNT)


def medians(contenders: dict[str, Work], turns: int, between: Work = lambda: None) -> dict[str, float]:
    """The thread's CPU time in ns. Turns are shuffled, so that the machine's drift falls on all alike."""
    times: dict[str, list[int]] = {name: [] for name in contenders}
    for _ in range(turns):
        for name in random.sample(list(contenders), len(contenders)):
            start = time.thread_time_ns()
            contenders[name]()
            times[name].append(time.thread_time_ns() - start)
            between()
    return {name: statistics.median(each) for name, each in times.items()}


def per_repeat(contenders: dict[str, Work], between: Work) -> dict[str, float]:
    """Less the cost of Python's loop."""
    times = medians(contenders | {"loop": repeated("pass")}, 301, between)
    return {name: (ns - (name != "c") * times["loop"]) / COUNT for name, ns in times.items()}


def row(name: str, unit: str, value: float, c: float, **others: float | None) -> Row:
    fields = {"floor": None, "peer": None, "target": None} | others
    met = None if fields["target"] is None else value <= fields["target"]
    return {"name": f"{PYTHON}, {name}", "value": value, "unit": unit, "c": c, **fields, "met": met}


def zones() -> list[Row]:
    contenders = {
        "c": lambda: reference.reference_zones(COUNT),
        "floor": repeated("nothing('zone'); nothing('zone')", nothing=_native.do_nothing),
        "with zone": repeated("with zone('zone'): pass", zone=gpumetrics.zone),
        "with a kept zone": repeated("with zone: pass", zone=gpumetrics.zone("zone")),
        "undecorated": repeated("function()", function=lambda: None),
        "decorated": repeated("function()", function=gpumetrics.zone(lambda: None)),
    }
    with gpumetrics.Timeline() as timeline:
        ns = per_repeat(contenders, timeline.flush)
        if timeline.info().dropped_events:
            raise RuntimeError("Zones were dropped, which costs less than recording them.")
    floor = ns["floor"]
    return [
        row("with zone", "ns/zone", ns["with zone"], ns["c"], floor=floor, target=4 * floor),
        row("with a kept zone", "ns/zone", ns["with a kept zone"], ns["c"], floor=floor, target=4 * floor),
        row("zone as a decorator", "ns/zone", ns["decorated"] - ns["undecorated"], ns["c"], floor=floor),
    ]


def scopes() -> list[Row]:
    loader, current = (
        ctypes.cast(reference[f"reference_gl_get_{name}"], ctypes.c_void_p).value
        for name in ("proc_address", "current_context")
    )
    with gpumetrics.GLSession(get_proc_address=loader, get_current_context=current) as session:
        contenders = {
            "c": lambda: reference.reference_scopes(ctypes.c_uint64(session.recorder.handle.id), COUNT),
            "python": repeated("with session.scope('scope'): pass", session=session),
        }
        ns = per_repeat(contenders, session.end_frame)
        if session.info().dropped_scopes:
            raise RuntimeError("Scopes were dropped, which costs less than recording them.")
    return [row("with scope, GL", "ns/scope", ns["python"], ns["c"])]


def reading(path: Path) -> list[Row]:
    reference.reference_write(bytes(path), ROWS)
    reference.reference_read.restype = ctypes.c_uint64
    context = ctypes.c_uint64(gpumetrics.default_context().handle.id)

    def valid_sum(batch: gpumetrics.Batch) -> int:
        is_valid = batch.statuses("gpu.duration") == gpumetrics.Status.VALID
        return int(batch.values("gpu.duration")[is_valid].sum())

    contenders: dict[str, Work] = {
        "c": lambda: reference.reference_read(context, bytes(path)),
        "arrays": lambda: sum(map(valid_sum, gpumetrics.CaptureFile(path))),
        "masked arrays": lambda: sum(int(batch["gpu.duration"].sum()) for batch in gpumetrics.CaptureFile(path)),
        "pandas": lambda: int(gpumetrics.CaptureFile(path).to_pandas()["gpu.duration"].sum()),
    }
    if len({work() for work in contenders.values()}) != 1:
        raise RuntimeError("The readers' sums differ.")
    ns = medians(contenders, 7)
    c = ns.pop("c")
    return [row(f"a million rows, {name}", "ms", value / 1e6, c / 1e6) for name, value in ns.items()]


def print_table(rows: list[Row]) -> None:
    print(f"{'':<44}{'':<9}{'Python':>8}{'C':>8}{'floor':>8}{'target':>8}")
    for each in rows:
        numbers = (each[key] for key in ("value", "c", "floor", "target"))
        cells = "".join(" " * 8 if number is None else f"{number:8.1f}" for number in numbers)
        verdict = {None: "", True: "met", False: "MISSED"}[each["met"]]
        print(f"{each['name']:<44}{each['unit']:<9}{cells} {verdict}".rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["table", "json"], default="table")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = zones() + scopes() + reading(Path(folder, "rows.gpum"))
    if options.format == "json":
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)


if __name__ == "__main__":
    main()
