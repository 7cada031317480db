"""Where a job keeps its long arrays, and who runs its tasks."""

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tadoru.core import progress
from tadoru.core.cluster import in_order
from tadoru.core.columns import Column, DiskColumn
from tadoru.core.scratch import writing_scratch
from tadoru.core.threads import thread_count

INTERPRETER = 170_000_000  # bytes that Python, NumPy and Numba take, and the allocator keeps
LEAST_SHARE = 32_000_000  # a task with less would spend its time opening files
MANY_TASKS = 256  # each has a message for every other, so more threads do not make up for more
TASK_ITEMS = 1 << 20  # larger tasks are no faster, until there are very many


class Store:
    """Arrays in memory, and tasks on this process's threads."""

    executor: Executor | None = None

    def __init__(self, threads: int | None) -> None:
        self.threads = thread_count(threads)

    def column(self, size: int, dtype: DTypeLike) -> Column:
        """Room for items, each of which is to be assigned once."""
        return np.empty(size, dtype)

    def kept(self, values: np.ndarray) -> Column:
        """An array in a form that is cheap to hand to tasks."""
        return values

    def map[Item](
        self,
        work: Callable[[Item], Any],
        items: Sequence[Item],
        activity: str | None = None,
        take: Callable[[Any], Any] = lambda result: result,
    ) -> list[Any]:
        """[take(work(item)) for item in items]. `take` runs here, in order, as results come."""
        taken = []
        with contextlib.ExitStack() as stack:
            advance = stack.enter_context(progress.task(activity, len(items))) if activity else None
            executor = self.executor
            if executor is None and min(self.threads, len(items)) > 1:
                executor = ThreadPoolExecutor(self.threads)
                stack.callback(executor.shutdown, cancel_futures=True)
            for result in in_order(executor, work, items) if executor else map(work, items):
                taken.append(take(result))
                if advance:
                    advance(1)
        return taken


class DiskStore(Store):
    """Arrays in a scratch folder, and tasks that are sized to fit in `memory` bytes.

    Threads share that memory. With an executor it is for each task, as each may have a process.
    `folder` is first called when it is needed.
    """

    def __init__(
        self,
        folder: Callable[[], Path],
        memory: int,
        threads: int | None,
        executor: Executor | None = None,
    ) -> None:
        self.folder, self.memory, self.executor = folder, memory, executor
        self.threads = thread_count(threads)
        self.reserve(0, 0)

    def reserve(self, once: int, per_task: int, work: int = 0) -> None:
        """Allow for bytes that are taken whatever the size of a task, and plan for `work` bytes."""
        self.free = self.memory - INTERPRETER - once
        self.least_memory = INTERPRETER + once + per_task + LEAST_SHARE
        wanted = per_task + max(LEAST_SHARE, work // MANY_TASKS)
        self.threads = max(min(self.threads, self.free // wanted), 1)
        sharing = 1 if self.executor else self.threads
        self.share = max(self.free // sharing - per_task, LEAST_SHARE)

    def task_size(self, total: int, bytes_each: int) -> int:
        """How many of `total` items one task should take."""
        tasks = 512 if self.executor else max(64, 4 * self.threads)
        return min(self.share // bytes_each, max(TASK_ITEMS, total // tasks))

    def column(self, size: int, dtype: DTypeLike) -> DiskColumn:
        folder = self.folder()
        with writing_scratch(folder.parent):
            return DiskColumn(tempfile.mkdtemp(prefix="", dir=folder), size, dtype)

    def kept(self, values: np.ndarray) -> DiskColumn:
        column = self.column(len(values), values.dtype)
        column[:] = values
        return column
