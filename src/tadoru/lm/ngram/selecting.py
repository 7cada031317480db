"""Copy a trie without some of its rows, in memory or on disk."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.arrays import spread
from tadoru.core.columns import Column
from tadoru.core.store import Store
from tadoru.lm.ngram.stored import Part, StoredTrie, new_trie, parts_of
from tadoru.lm.ngram.trie import Trie, write_hints


def choose_rows(
    trie: Trie | StoredTrie,
    store: Store,
    words: np.ndarray | None,
    raw: Sequence[Column] = (),
    cutoffs: Sequence[int] = (),
) -> list[Column]:
    """For each level, the rows that hold only these words, and whose counts are over its cutoff.

    The last cutoff serves for all higher levels.
    """
    keep: list[Column] = [np.ones(trie.sizes[0], bool) if words is None else words]
    allowed = None if words is None else store.kept(words)
    for level in range(1, trie.order):
        keep.append(store.column(trie.sizes[level], bool))
        shorter = keep[-2] if level > 1 else allowed
        within = None if words is None else (allowed, shorter, trie.bounds(level - 1))
        over = (raw[level], cutoffs[min(level, len(cutoffs) - 1)]) if cutoffs else None
        choose = functools.partial(_choose, trie.words(level), within, over, keep[-1])
        store.map(choose, parts_of(trie, level, store))
    return keep


def _choose(
    words: Column,
    within: tuple[Column, Column, Column] | None,
    over: tuple[Column, int] | None,
    keep: Column,
    part: Part,
) -> None:
    chosen = np.ones(part.rows.stop - part.rows.start, bool)
    if over:
        chosen &= over[0][part.rows] > over[1]
    if within:
        allowed, shorter, bounds = within
        chosen &= spread(shorter[part.contexts], part.bounds(bounds))
        chosen &= allowed[:].take(words[part.rows])
    keep[part.rows] = chosen


class _Level(NamedTuple):
    keep_contexts: Column
    keep_rows: Column
    ids: Column | None = None  # the new id of each word, if they change
    # Each of the rest is a column to copy from and one to copy to, or a list of such pairs.
    words: Any = None
    bounds: Any = None
    of_contexts: Any = None
    of_rows: Any = None

    def tally(self, part: Part) -> tuple[int, int]:
        masks = self.keep_contexts[part.contexts], self.keep_rows[part.rows]
        return int(np.count_nonzero(masks[0])), int(np.count_nonzero(masks[1]))

    def copy(self, task: tuple[Part, Part]) -> None:
        old, new = task
        contexts, rows = self.keep_contexts[old.contexts], self.keep_rows[old.rows]
        words = self.words[0][old.rows][rows]
        self.words[1][new.rows] = words if self.ids is None else self.ids[:].take(words)
        before = np.zeros(len(rows) + 1, np.uint32)
        np.cumsum(rows, out=before[1:])
        firsts = old.bounds(self.bounds[0])[:-1][contexts]
        self.bounds[1][new.contexts] = before.take(firsts) + np.uint32(new.rows.start)
        for source, target in self.of_contexts:
            target[new.contexts] = source[old.contexts][contexts]
        for source, target in self.of_rows:
            target[new.rows] = source[old.rows][rows]


def select_rows(
    trie: Trie | StoredTrie, keep: list[Column], store: Store, raw: list[Column] | None = None
) -> tuple[Any, list[Column]]:
    """A new trie of len(keep) levels, with the rows where keep[level] is true.

    The prefix and the suffix of each row that is kept must be kept too. Words that stay are
    numbered again, in the same order. Given `raw` counts, the rows take those with them, and not
    their probabilities and backoff weights.
    """
    masks, sizes, tasks = [store.kept(keep[0]), *keep[1:]], [int(keep[0].sum())], []
    for level in range(1, len(keep)):
        parts = parts_of(trie, level, store)
        kept = store.map(_Level(masks[level - 1], masks[level]).tally, parts)
        edges = np.cumsum([(0, 0), *kept], axis=0).tolist()
        new = [Part(*map(slice, edges[i], edges[i + 1], strict=True)) for i in range(len(parts))]
        tasks.append(list(zip(parts, new, strict=True)))
        sizes.append(edges[-1][1])
    result = new_trie(sizes, store)
    ids = None if keep[0].all() else store.kept(np.cumsum(keep[0], dtype=np.uint32) - keep[0])
    counts = [raw[0][keep[0]]] if raw else []
    if not raw:
        result.log10(0)[:] = trie.log10(0)[:][keep[0]]
    for level, pairs in enumerate(tasks, 1):
        words = trie.words(level), result.words(level)
        bounds = trie.bounds(level - 1), result.bounds(level - 1)
        if raw:
            counts.append(store.column(sizes[level], raw[level].dtype))
            of_contexts, of_rows = [], [(raw[level], counts[level])]
        else:
            of_contexts = [(trie.backoffs(level - 1), result.backoffs(level - 1))]
            of_rows = [(trie.log10(level), result.log10(level))]
        columns = _Level(masks[level - 1], masks[level], ids, words, bounds, of_contexts, of_rows)
        store.map(columns.copy, pairs)
    if isinstance(result, Trie):
        write_hints(result, store.threads)
    return result, counts
