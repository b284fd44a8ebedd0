"""What zones, scopes and spans do as decorators. A zone or a scope is never left open across a yield or an await."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

from . import _native
from ._native import Scope, Zone
lazy from ._events import span

type Function = Callable[..., Any]
type Measure = Callable[[], AbstractContextManager[Any]]


def _any_callable[T](decorator: Callable[[T, Function], Function]) -> Callable[[T, Any], Any]:
    """Lets a decorator go above `staticmethod` and `classmethod`, and refuses what it would break."""

    def decorate(measure: T, function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(measure, function.__func__))
        if isinstance(function, type) or not callable(function):
            raise TypeError(f"Only a function can be decorated, not {function!r}.")
        return decorator(measure, function)

    return decorate


def decorate_with_own_zone(function: Any) -> Any:
    name = getattr(function, "__qualname__", None)
    if not isinstance(name, str):
        raise TypeError(f"Expected a name, or a function that has one, not {function!r}.")
    return decorate_with_zone(_native.zone(name), function)


@_any_callable
def decorate_with_zone(zone: Zone, function: Function) -> Function:
    if _is_async(function):
        return _decorate_whole(lambda: span(zone.name), function)
    if inspect.isgeneratorfunction(function):
        return _decorate_steps(lambda: zone, function)

    @functools.wraps(function)
    def measured(*arguments: Any, **keywords: Any) -> Any:
        with zone:
            return function(*arguments, **keywords)

    return measured


@_any_callable
def decorate_with_scope(scope: Scope, function: Function) -> Function:
    if _is_async(function):
        raise TypeError("A scope cannot decorate an async function, because other tasks' scopes would not nest in it.")
    return (_decorate_steps if inspect.isgeneratorfunction(function) else _decorate_whole)(scope._copy, function)


@_any_callable
def decorate_with_span(make_span: Measure, function: Function) -> Function:
    return _decorate_whole(make_span, function)


def _is_async(function: Function) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _decorate_whole(measure: Measure, function: Function) -> Function:
    """Measures from a function's first line to its last, whatever kind it is."""

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with measure():
            return function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        with measure():
            return (yield from function(*arguments, **keywords))

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        with measure():
            return await function(*arguments, **keywords)

    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        with measure():
            inner = function(*arguments, **keywords)
            step = inner.asend(None)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    sent = yield item
                except BaseException as error:
                    step = inner.athrow(error)
                else:
                    step = inner.asend(sent)

    kinds: list[tuple[Callable[[Any], bool], Function]] = [
        (inspect.isgeneratorfunction, generator),
        (inspect.iscoroutinefunction, coroutine),
        (inspect.isasyncgenfunction, async_generator),
    ]
    return functools.wraps(function)(next((wrapper for is_kind, wrapper in kinds if is_kind(function)), plain))


def _decorate_steps(measure: Measure, function: Function) -> Function:
    """Measures each stretch of a generator, from where it resumes to where it yields."""

    @functools.wraps(function)
    def measured(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        inner = function(*arguments, **keywords)
        resume, argument = inner.send, None
        while True:
            with measure():
                try:
                    item = resume(argument)
                except StopIteration as stop:
                    return stop.value
            try:
                resume, argument = inner.send, (yield item)
            except BaseException as error:
                resume, argument = inner.throw, error

    return measured
