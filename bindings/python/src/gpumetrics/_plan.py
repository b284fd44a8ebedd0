"""Columns and plans."""

from dataclasses import dataclass
from typing import Any

from ._calls import call, get, get_struct
from ._enums import Aggregation, Boundary, Direction, Kind, Storage
from ._marshal import decode, decode_array, elements
from .raw import lib


@dataclass(frozen=True, slots=True)
class Column:
    """One selected metric. `metric` is its index in the source, or None for a formula in the selection."""

    name: str
    uri: str
    unit: str
    description: str
    unsupported_reason: str
    metric: int | None
    storage: Storage
    aggregation: Aggregation
    boundaries: Boundary
    is_exclusive: bool
    kind: Kind
    direction: Direction


@dataclass(frozen=True, slots=True)
class PassMetric:
    """`column` is None if it is only a formula's input."""

    name: str
    uri: str
    column: int | None
    boundaries: Boundary


@dataclass(frozen=True, slots=True)
class Conflict:
    """Why a pass is needed: `metric` cannot join `other`, which is in the first."""

    metric: str
    other: str
    reason: str
    pass_index: int


@dataclass(frozen=True, slots=True)
class Plan:
    """Which metrics are collected in which pass. A column with an `unsupported_reason` is in none."""

    columns: tuple[Column, ...]
    passes: tuple[tuple[PassMetric, ...], ...]
    conflicts: tuple[Conflict, ...]
    needs_rerecording: bool


def copy_plan(function: Any, *arguments: Any) -> Plan:
    """Copies and destroys the plan that `function` creates."""
    plan = get("gpum_plan", function, *arguments)
    try:
        info = get_struct("gpum_plan_info", lib.gpum_plan_get_info, plan)
        passes = (get_struct("gpum_pass_info", lib.gpum_plan_get_pass, plan, i) for i in range(info.pass_count))
        conflicts = elements(info.conflicts, info.conflict_count, info.conflict_stride)
        return Plan(
            columns=decode_array(Column, info, "column"),
            passes=tuple(decode_array(PassMetric, each, "metric") for each in passes),
            conflicts=tuple(decode(Conflict, each, pass_index=getattr(each, "pass")) for each in conflicts),
            needs_rerecording=bool(info.needs_rerecording),
        )
    finally:
        call(lib.gpum_plan_destroy, plan)
