"""Run kernels on several cores. Results come in input order, whatever the thread count."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

from tadoru.core.errors import require

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The number asked for, or all the cores that this process may use."""
    if threads is not None:
        require(1 <= threads <= MAX_THREADS, f"threads must be 1 to {MAX_THREADS}, not {threads}")
        return threads
    return os.process_cpu_count() or 1


def pipe[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    sink: Callable[[Result], object],
    threads: int | None,
) -> None:
    """Call sink(work(item)) for each item: `work` in parallel, `sink` in order, one at a time.

    Only a few items are held at once. A result reaches the sink even while the next item is
    still awaited, so a filter built on this answers line by line.
    """
    threads = thread_count(threads)
    if threads == 1:
        for item in items:
            sink(work(item))
        return
    pending: deque[Future[object]] = deque()

    def deliver(result: Future[Result], previous: Future[object] | None) -> None:
        if previous:
            previous.result()  # once one item has failed, no later one is delivered
        sink(result.result())

    # Pools live for one call, so a forked child never inherits dead threads.
    workers, courier = ThreadPoolExecutor(threads), ThreadPoolExecutor(1)
    try:
        for item in items:
            previous = pending[-1] if pending else None
            pending.append(courier.submit(deliver, workers.submit(work, item), previous))
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                pending.popleft().result()
        while pending:
            pending.popleft().result()
    finally:
        workers.shutdown(cancel_futures=True)
        courier.shutdown(cancel_futures=True)


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> list[Result]:
    """[work(item) for item in items], for items that are all at hand."""
    items = list(items)
    threads = min(thread_count(threads), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as workers:
        return list(workers.map(work, items))


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """range(length) as (start, stop) pieces of at most `size`."""
    return list(pairwise([*range(0, length, size), length]))


def text_batches(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    """Runs of texts that, with line ends, fit in `size` characters. A longer one goes alone."""
    batch: list[str] = []
    used = 0
    for text in texts:
        if batch and used + len(text) + 1 > size:
            yield batch
            batch, used = [], 0
        batch.append(text)
        used += len(text) + 1
    if batch:
        yield batch


def over_spans[Result](
    work: Callable[[int, int], Result], length: int, threads: int | None, size: int = 1 << 20
) -> list[Result]:
    """Call work(start, stop) over range(length). The pieces do not depend on the thread count."""
    return parallel_map(lambda span: work(*span), spans(length, size), threads)
