"""Use every core on a long stream of work, without reordering it or reading it all ahead."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import TypeVar

from crawler.errors import WrapsmithError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 16


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    alone_for: float = 0.15,
) -> Iterator[Result]:
    """Work like `map`. The function, the items and the results must be picklable.

    Work that is over within `alone_for` seconds starts no process.
    """
    remaining = iter(items)
    workers = workers or _cores()
    deadline = time.monotonic() + alone_for
    for item in remaining:
        yield function(item)
        if workers > 1 and time.monotonic() >= deadline:
            yield from _pooled(function, remaining, workers)


def _pooled(
    function: Callable[[Item], Result], items: Iterator[Item], workers: int
) -> Iterator[Result]:
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    waiting: deque[Future[list[Result]]] = deque()
    try:
        while batch := list(islice(items, _BATCH)):
            waiting.append(pool.submit(_apply, function, batch))
            if len(waiting) > 2 * workers:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenProcessPool:
        raise WrapsmithError("A worker process was killed, perhaps for lack of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _apply(function: Callable[[Item], Result], batch: list[Item]) -> list[Result]:
    return [function(item) for item in batch]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end this worker when the parent is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
