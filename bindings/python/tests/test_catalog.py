import logging

import pytest

import gpumetrics
from gpumetrics import Availability, OptionType, Status
from support import COUNTERS


@pytest.fixture
def source():
    return gpumetrics.Source("simulated")


def test_metrics_are_found_by_pattern_name_index_and_id(source):
    metric = source.metric("device.power")
    assert (metric.unit, metric.source) == ("W", "simulated")
    assert source.metrics("device.pow*") == [metric]
    assert source.metric(metric.index) == source.metric_by_id(metric.group, metric.id) == metric
    assert source.read(metric) == (120.5, Status.VALID)
    assert source.read("simulated:throttled").value is False
    assert source.metrics("nothing*") == []


def test_an_error_has_the_librarys_code_and_message(source):
    with pytest.raises(LookupError, match="simulated:pixels") as caught:
        source.metric("simulated:pixles")
    assert isinstance(caught.value, gpumetrics.NotFoundError)
    assert caught.value.code == gpumetrics.Result.NOT_FOUND


@pytest.mark.parametrize(
    ("key", "error"),
    [
        ("a\0b", ValueError),
        ("\ud800", UnicodeError),
        (-1, gpumetrics.NotFoundError),
        (1.5, TypeError),
        (9999, gpumetrics.Error),
    ],
)
def test_bad_arguments_raise(source, key, error):
    with pytest.raises(error):
        source.metric(key)


def test_instances_keep_64_bit_options_and_can_be_removed(source):
    (prototype,) = source.prototypes("*cache.hits")
    widest = next(option for option in prototype.options if option.symbol == "address").ranges[-1].max
    instance = source.instantiate(prototype, {"address": widest, OptionType.DISAGGREGATION: 1}, unit="µ")
    assert widest > 2**32
    assert f"address={widest}" in instance.uri
    assert (instance.unit, instance.metric) == ("µ", None)
    assert source.instances() == [instance]
    source.remove_instance(instance)
    assert source.instances() == []


def test_plans_and_selections(source):
    plan = source.plan(COUNTERS)
    assert [[metric.column for metric in each] for each in plan.passes] == [[0, 1], [0, 2]]
    assert [conflict.pass_index for conflict in plan.conflicts] == [1]
    assert [column.name for column in source.select(COUNTERS)] == COUNTERS


def test_a_composite_leads_back_to_its_children(source):
    composite = gpumetrics.Source.composite(source, gpumetrics.Source("process"))
    assert [child.info().name for child in composite.children()] == ["simulated", "process"]
    assert composite.metric("process.resident_memory").child == 1


def test_devices_and_providers():
    device = next(device for device in gpumetrics.devices() if "llvmpipe" in device.name)
    assert gpumetrics.Source("vulkan", device=device).info().device == device.id
    providers = {each.name: each for each in gpumetrics.Context(disabled_sources=["vulkan"]).providers()}
    assert providers["vulkan"].availability == Availability.DISABLED
    assert providers["process"].availability == Availability.AVAILABLE


def test_a_selection_is_split():
    parts = gpumetrics.default_context().split_selection("gpu.duration,device.power", gpumetrics.GraphicsApi.VULKAN)
    assert parts == ("gpu.duration", "device.power")


def test_the_log_reaches_logging(source, caplog):
    with pytest.raises(gpumetrics.Error) as caught:
        source.plan("nonsense")
    assert caplog.record_tuples == [("gpumetrics", logging.ERROR, str(caught.value))]


def test_listed_metrics_are_a_selection():
    source = gpumetrics.Source("simulated")
    sampler = gpumetrics.Sampler([*source.metrics("simulated:triangles"), "device.power"], source=source)
    assert [column.name for column in sampler.plan().columns] == ["simulated:triangles", "device.power"]


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: gpumetrics.Sampler([]), gpumetrics.NoMetricsError, "empty"),
        (lambda: gpumetrics.Session(""), gpumetrics.NoMetricsError, "empty"),
        (lambda: gpumetrics.Sampler(b"device.*"), TypeError, "list of names"),
        (lambda: gpumetrics.Sampler("process.*", period=-1), ValueError, "seconds"),
        (lambda: gpumetrics.Sampler("process.*", period=float("inf")), ValueError, "seconds"),
        (lambda: gpumetrics.Sampler("process.*", period="1"), TypeError, "seconds"),
        (lambda: gpumetrics.Sampler("process.*", source="process"), TypeError, "Source"),
        (lambda: gpumetrics.Source(context=1), TypeError, "Context"),
        (lambda: gpumetrics.Source.composite("simulated"), TypeError, "Source"),
        (lambda: gpumetrics.Source(device=0), TypeError, "devices"),
        (lambda: gpumetrics.Source(process_id="1"), TypeError, "process_id"),
        (lambda: gpumetrics.Timeline(buffer_bytes=-1), ValueError, "buffer_bytes"),
        (lambda: gpumetrics.record_event(gpumetrics.EventKind.I64, "a", value=0.5), ValueError, "0.5"),
    ],
)
def test_bad_arguments_say_what_is_wrong(action, error, message):
    with pytest.raises(error, match=message):
        action()
