"""From each n-gram of a level to its suffix, the same n-gram without its first word.

Smoothing is local to a context but for two steps, and both follow these links: `gather` fetches
the suffixes' probabilities, and `scatter` counts the n-grams that each suffix has.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import histogram, scatter_sums, spread
from tadoru.core.columns import Column, Computed, DiskColumn, Stretches, discard
from tadoru.core.shuffle import Inbox, Shuffle, group, grouped
from tadoru.lm.ngram.stored import ROW_BYTES, Index, Part, StoredTrie, parts_of

Fetch = Callable[[], np.ndarray]


class Links(NamedTuple):
    """For a trie in memory."""

    parts: list[Part]
    suffixes: np.ndarray
    below: int  # how many rows the level below has

    def gather(self, values: Column) -> list[Fetch]:
        """For each part, what fetches the value of each row's suffix."""
        rows = (self.suffixes[part.rows] for part in self.parts)
        return [functools.partial(values.take, suffixes, mode="clip") for suffixes in rows]

    def scatter(self, values: Column | None = None) -> Column:
        """For each row below, the number of rows that link to it, or the sum of their values."""
        if values is None:
            return histogram(self.suffixes, self.below)
        values = values[:]
        return scatter_sums(self.suffixes, values, self.below).astype(values.dtype)

    def discard(self) -> None:
        pass


class RoutedLinks:
    """As `Links`, for a trie on disk: each part asks the parts below that hold its suffixes."""

    def __init__(self, trie: StoredTrie, level: int, shorter: RoutedLinks | None) -> None:
        """`shorter` is the links of the level below."""
        store = self._store = trie.store
        self._size, self._below = trie.sizes[level], trie.sizes[level - 1]
        self.parts, self._targets = parts_of(trie, level, store), parts_of(trie, level - 1, store)
        batch = store.task_size(self._size, ROW_BYTES)
        # A suffix is the suffix of the row's context, followed by the row's word.
        contexts = shorter._suffixes() if shorter else Computed(np.zeros_like, trie.words(0))
        self._routes = store.column(self._size, np.uint32)  # the target that each row asks
        self._found = store.column(self._size, np.uint32)  # in the targets' order: their own rows
        self._answers: Column = None
        asked = store.column(2 * self._size, np.uint32)
        firsts = np.array([target.contexts.start for target in self._targets], np.uint32)
        ask = functools.partial(_ask, trie.index(level), contexts, firsts, self._routes, asked)
        activity = f"Linking {level + 1}-grams"
        self._shuffle = Shuffle(store.map(ask, self.parts, activity), len(firsts))
        discard(contexts if shorter else None)
        find = functools.partial(_find, trie.index(level - 1), asked, self._found, batch)
        store.map(find, self._inboxes(), activity)
        discard(asked)
        self._batch = batch

    def gather(self, values: Column) -> list[Fetch]:
        discard(self._answers)
        self._answers = self._store.column(self._size, values.dtype)
        answer = functools.partial(_answer, values, self._found, self._answers, self._batch)
        self._store.map(answer, self._inboxes())
        return self._fetches(self._answers)

    def scatter(self, values: Column | None = None) -> Column:
        sums, sent = self._store.column(self._below, np.uint32), None
        if values is not None:
            sent = self._store.column(self._size, np.uint32)
            send = functools.partial(_send, values, self._routes, len(self._targets), sent)
            self._store.map(send, self.parts)
        add = functools.partial(_add_up, self._found, sent, sums, self._batch)
        self._store.map(add, self._inboxes())
        discard(sent)
        return sums

    def discard(self) -> None:
        discard(self._routes, self._found, self._answers)

    def _inboxes(self) -> list[tuple[Part, Inbox]]:
        return list(zip(self._targets, self._shuffle.inboxes(), strict=True))

    def _fetches(self, replies: DiskColumn) -> list[Fetch]:
        return [
            functools.partial(_collect, self._routes, part.rows, replies, own)
            for part, own in zip(self.parts, self._shuffle.replies(), strict=True)
        ]

    def _suffixes(self) -> DiskColumn:
        """The row of each row's suffix."""
        suffixes = self._store.column(self._size, np.uint32)
        firsts = np.array([target.rows.start for target in self._targets], np.uint32)
        write = functools.partial(_write_suffixes, self._routes, firsts, suffixes)
        self._store.map(write, list(zip(self.parts, self._fetches(self._found), strict=True)))
        return suffixes


def _ask(
    index: Index,
    suffixes: Column,
    firsts: np.ndarray,
    routes: DiskColumn,
    asked: DiskColumn,
    part: Part,
) -> np.ndarray:
    bounds, contexts = part.bounds(index.bounds), suffixes[part.contexts]
    targets = firsts[1:].searchsorted(contexts, "right").astype(np.uint32)
    routes[part.rows] = own = spread(targets, bounds)
    places, sizes = group(own, len(firsts))
    questions = np.empty((len(own), 2), np.uint32)
    questions[:, 0] = spread(contexts - firsts.take(targets), bounds)
    questions[:, 1] = index.words[part.rows]
    in_order = grouped(questions.reshape(-1).view(np.uint64), places)
    asked[2 * part.rows.start : 2 * part.rows.stop] = in_order.view(np.uint32)
    return sizes


def _find(
    index: Index, asked: DiskColumn, found: DiskColumn, batch: int, task: tuple[Part, Inbox]
) -> None:
    find = index.finder(task[0])
    for inbox in task[1].batches(batch):
        found[inbox.span] = find(*inbox.items(asked, 2).reshape(-1, 2).T)


def _answer(
    values: Column, found: DiskColumn, answers: DiskColumn, batch: int, task: tuple[Part, Inbox]
) -> None:
    own = values[task[0].rows]
    for _, span in task[1].batches(batch):
        answers[span] = own.take(found[span], mode="clip")


def _collect(routes: DiskColumn, rows: slice, replies: DiskColumn, own: Stretches) -> np.ndarray:
    return replies.read(own).take(group(routes[rows], len(own.sizes))[0], mode="clip")


def _write_suffixes(
    routes: DiskColumn, firsts: np.ndarray, suffixes: DiskColumn, task: tuple[Part, Fetch]
) -> None:
    part, fetch = task
    suffixes[part.rows] = firsts.take(routes[part.rows]) + fetch()


def _send(values: Column, routes: DiskColumn, targets: int, sent: DiskColumn, part: Part) -> None:
    sent[part.rows] = grouped(values[part.rows], group(routes[part.rows], targets)[0])


def _add_up(
    found: DiskColumn,
    sent: DiskColumn | None,
    sums: DiskColumn,
    batch: int,
    task: tuple[Part, Inbox],
) -> None:
    (_, rows), inbox = task
    totals = np.zeros(rows.stop - rows.start, np.uint32)
    for some in inbox.batches(batch):
        if sent is None:
            totals += histogram(found[some.span], len(totals))
        else:
            values = some.items(sent, 1)
            totals += scatter_sums(found[some.span], values, len(totals)).astype(np.uint32)
    sums[rows] = totals
