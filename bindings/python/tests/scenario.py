"""tests/bindings/scenario.c, through the binding. Usage: scenario.py write|read FILE"""

import sys

import gpumetrics
from gpumetrics import Boundary, EventKind, OptionType

UTILIZATION = "simulated:shader.active_cycles?disaggregation=2&normalize=utilization"
COUNTERS = ["simulated:render/cycles", "simulated:triangles", "simulated:pixels"]


def spell(value, status=None):
    if value is None:
        return str(status)
    return f"{value:.3f}" if isinstance(value, float) else f"{value:d}"


def drain(reader):
    for batch in reader.drain():
        for row in batch.rows():
            values = (f"{name}={spell(value, row.statuses[name])}" for name, value in row.values.items())
            print(f"{batch.stream.kind} frame {row.frame} '{row.name}' {row.boundary} tag {row.tag}", *values)
        for event in batch.events():
            line = f"event {event.kind} '{event.name}' on '{event.track.name}' context {event.context_id}"
            if event.kind in (EventKind.I64, EventKind.F64):
                print(line, "=", spell(event.value))
            elif event.kind == EventKind.BUFFER:
                print(line, "version", event.version, "bytes", *event.data)
            else:
                print(line)


def catalog(source):
    groups = source.groups()
    for metric in source.metrics():
        where = f"{metric.uri} in {groups[metric.group].symbol}"
        print(f"metric {where}, {metric.storage} [{metric.unit}] = {spell(*source.read(metric))}")
    try:
        source.metric("simulated:pixles")
    except gpumetrics.Error as error:
        print(f"error {error.code}: {error}")

    prototype = source.prototype("simulated:shader.active_cycles")
    for option in prototype.options:
        print(f"option {option.symbol}, {option.type}, {option.ranges[0].min} to {option.ranges[0].max}")
    options = {OptionType.DISAGGREGATION: 2, OptionType.NORMALIZE_UTILIZATION: 1}
    source.instantiate(prototype, options, name="Unit 2, busy")
    source.prepare()
    (instance,) = source.instances()
    print(f"instance {instance.uri} '{instance.name}' is metric {instance.metric}")

    plan = source.plan(COUNTERS)
    for index, metrics in enumerate(plan.passes):
        print("pass", index, *(metric.uri for metric in metrics))
    for conflict in plan.conflicts:
        print("conflict", conflict.reason)


def sample(source, capture):
    with gpumetrics.Sampler(["device.power", "simulated:voltage_offset", UTILIZATION], source=source) as sampler:
        reader = sampler.reader()
        capture.add(sampler)
        sampler.tick()
        sampler.tick()
    return reader


def record_scopes(capture):
    with gpumetrics.Session(COUNTERS) as session:
        reader = session.reader()
        capture.add(session)
        for _ in range(2):
            with session.record() as recorder, recorder.scope("scène 场景"):  # noqa: SIM117
                with recorder.scope("draw", boundary=Boundary.DRAW, tag=2**64 - 2):
                    pass
            session.submit(recorder)
            session.end_frame()
    return reader


def record_events(capture):
    with gpumetrics.Timeline() as timeline:
        reader = timeline.reader()
        capture.add(timeline)
        gpumetrics.set_thread_name("scenario")
        gpumetrics.set_thread_context(9)
        with gpumetrics.zone("update"):
            gpumetrics.mark("present")
            gpumetrics.value("least", -(2**63))
            gpumetrics.value("ratio", 0.625)
        gpumetrics.span("load", 2**53 + 1).begin().end()
        gpumetrics.record_event(EventKind.BUFFER, "blob", data=bytes([0, 255, 7]), version=3)
    return reader


def write(path):
    source = gpumetrics.Source("simulated", extra_groups=True)
    catalog(source)
    with gpumetrics.Capture(path, properties={"build": "42 β"}) as capture:
        drain(sample(source, capture))
        capture.flush()
        drain(record_scopes(capture))
        capture.flush()
        drain(record_events(capture))


def read(path):
    with gpumetrics.CaptureFile(path) as file:
        print("build", file.info().properties["build"])
        drain(file)


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](sys.argv[2])
