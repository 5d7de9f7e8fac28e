"""Running a crawl's coroutines side by side."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")


async def for_each(
    things: Iterable[T], work: Callable[[T], Coroutine[Any, Any, None]], at_once: int
) -> None:
    """Do the work for each thing, several at a time. The first exception ends it all."""
    remaining = iter(things)

    async def worker() -> None:
        for thing in remaining:
            await work(thing)

    async with _task_group() as group:
        for _ in range(at_once):
            group.create_task(worker())


def portions(things: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(things)
    while portion := list(islice(remaining, size)):
        yield portion


async def alongside(work: Coroutine[Any, Any, None], service: Coroutine[Any, Any, None]) -> None:
    """Do the work while the service runs. An exception in either ends both."""
    async with _task_group() as group:
        running = group.create_task(service)
        await work
        running.cancel()


@asynccontextmanager
async def _task_group() -> AsyncIterator[asyncio.TaskGroup]:
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as errors:
        first: Exception = errors
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None
