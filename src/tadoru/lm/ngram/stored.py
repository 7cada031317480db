"""A trie whose columns are on disk, and the parts in which any trie is worked through."""

import functools
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.columns import Column, discard
from tadoru.core.modelfile import Streamed
from tadoru.core.store import DiskStore, Store
from tadoru.core.threads import pipe, spans
from tadoru.lm.ngram.trie import (
    BACKOFF,
    CELL_START,
    FIRST_CHILD,
    HINT_START,
    LOG10,
    WIDTH,
    WORD,
    Trie,
    empty_trie,
    excerpt,
    find_rows,
    plan_levels,
)

ROW_BYTES = 128  # the most that any task needs for each row of its part

_CACHED_ROWS = 1 << 15  # in memory, small parts are the fastest
_WRITTEN_ROWS = 1 << 17


class Part(NamedTuple):
    """A run of contexts, and their successors in the next level."""

    contexts: slice
    rows: slice

    def bounds(self, column: Column) -> np.ndarray:
        """Each context's successors, counted from the part's first."""
        return column[self.contexts.start : self.contexts.stop + 1] - np.uint32(self.rows.start)


class Index(NamedTuple):
    """What a task needs to look up the n-grams of one level."""

    vocabulary: int
    bounds: Column
    words: Column

    def of(self, part: Part) -> Trie:
        return excerpt(self.vocabulary, part.bounds(self.bounds), self.words[part.rows])

    def finder(self, part: Part) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """As `find_rows`, with contexts and rows counted from the part's first."""
        return functools.partial(find_rows, self.of(part), 2)


class StoredTrie:
    """The columns of a `Trie`. It can be built, smoothed and saved, but not queried."""

    def __init__(self, sizes: Sequence[int], store: DiskStore) -> None:
        self.sizes, self.order, self.store = list(sizes), len(sizes), store
        self._levels = plan_levels(sizes)
        self._words = [store.column(size, np.uint32) for size in sizes]
        self._log10 = [store.column(size, np.float32) for size in sizes]
        self._backoffs = [store.column(size, np.float32) for size in sizes[:-1]]
        self._bounds: list[Column] = [store.column(size + 1, np.uint32) for size in sizes[:-1]]
        self._words[0][:] = np.arange(sizes[0])
        for bounds, size in zip(self._bounds, sizes[1:], strict=True):
            bounds[-1:] = size
        self._bounds.append(np.array([0, sizes[0]], np.uint32))  # level -1 is the empty context

    def words(self, level: int) -> Column:
        return self._words[level]

    def log10(self, level: int) -> Column:
        return self._log10[level]

    def backoffs(self, level: int) -> Column:
        return self._backoffs[level]

    def bounds(self, level: int) -> Column:
        return self._bounds[level]

    def index(self, level: int) -> Index:
        return Index(self.sizes[0], self.bounds(level - 1), self.words(level))

    def discard(self) -> None:
        discard(*self._words, *self._log10, *self._backoffs, *self._bounds)

    def frozen(self) -> StoredTrie:
        return self

    def arrays(self) -> dict[str, Any]:
        """Those of a `Trie`, for a model file. Writing them uses this trie up."""
        totals = self._levels[-1].tolist()
        return {
            "cells": Streamed(np.dtype(np.uint32), totals[CELL_START], self._write_cells),
            "hints": Streamed(np.dtype(np.int16), totals[HINT_START], self._write_hints),
        }

    def _write_cells(self, write: Callable[[np.ndarray], object]) -> None:
        for level, size in enumerate(self.sizes):
            rows = functools.partial(self._rows, level)
            pipe(rows, spans(size + 1, _WRITTEN_ROWS), write, self.store.threads)
            discard(self._log10[level], *self._backoffs[level : level + 1])
        used = self._levels[-2, CELL_START] + (self.sizes[-1] + 1) * self._levels[-2, WIDTH]
        write(np.zeros(self._levels[-1, CELL_START] - used, np.uint32))

    def _rows(self, level: int, span: tuple[int, int]) -> np.ndarray:
        rows = np.zeros((span[1] - span[0], self._levels[level, WIDTH]), np.uint32)
        columns = {WORD: self.words(level), LOG10: self.log10(level)}
        if level + 1 < self.order:
            columns |= {BACKOFF: self.backoffs(level), FIRST_CHILD: self.bounds(level)}
        for cell, column in columns.items():
            values = column[slice(*span)]  # of the spare row, there is only a bound
            rows[: len(values), cell] = values.view(np.uint32)
        return rows

    def _write_hints(self, write: Callable[[np.ndarray], object]) -> None:
        write(np.zeros(self.sizes[0] + 1, np.int16))
        for level in range(1, self.order):
            hints = functools.partial(self._hints, level)
            pipe(hints, parts_of(self, level, self.store), write, self.store.threads)
            write(np.zeros(1, np.int16))
            discard(self.words(level), self.bounds(level - 1))

    def _hints(self, level: int, part: Part) -> np.ndarray:
        return self.index(level).of(part).hints[1:-1]


def new_trie(sizes: Sequence[int], store: Store) -> Any:
    return StoredTrie(sizes, store) if isinstance(store, DiskStore) else empty_trie(sizes)


def parts_of(trie: Trie | StoredTrie, level: int, store: Store) -> list[Part]:
    """The rows of a level, in parts of the size that suits one task."""
    bounds, rows = trie.bounds(level - 1), trie.sizes[level]
    size = store.task_size(rows, ROW_BYTES) if isinstance(store, DiskStore) else _CACHED_ROWS
    even = bounds.searchsorted(np.arange(size, rows, size, dtype=np.uint32)).tolist()
    # Many contexts may have no successors.
    runs = pairwise([0, *even, len(bounds) - 1])
    cuts = [*(cut for run in runs for cut in range(*run, 2 * size)), len(bounds) - 1]
    edges = zip(pairwise(cuts), pairwise(bounds[np.array(cuts)].tolist()), strict=True)
    return [Part(slice(*contexts), slice(*rows)) for contexts, rows in edges]
