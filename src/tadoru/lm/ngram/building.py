"""Build a trie from running text, or from lists of n-grams."""

from itertools import accumulate, pairwise

import numpy as np

from tadoru.core import progress
from tadoru.core.errors import require
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import i64, prefetch, u
from tadoru.core.threads import over_spans, parallel_map
from tadoru.core.vocabulary import EOS
from tadoru.lm.ngram.editing import levels_with_suffixes
from tadoru.lm.ngram.sorting import AHEAD, LAST, WORD_BITS, Sorted, sort_sequences
from tadoru.lm.ngram.trie import (
    FIRST_CHILD,
    HINT_START,
    WORD,
    Trie,
    cell,
    empty_trie,
    grams_of,
    write_hints,
)


def trie_of_text(
    ids: np.ndarray, order: int, words: int, threads: int | None
) -> tuple[Trie, list[np.ndarray]]:
    """Every n-gram within the sentences of `ids`, and how often each row's occurs."""
    _mark_ends(ids, threads)
    trie, counts = _build(ids, [(0, len(ids), 1)], order, words, True, threads)
    ids &= WORD_BITS
    write_hints(trie, threads)
    return trie, counts


def count_sequences(tokens: np.ndarray, order: int, words: int) -> tuple[Trie, list[np.ndarray]]:
    """The prefixes of sequences that start every `order` tokens, counted. There are no hints."""
    _mark_ends(tokens, 1)
    return _build(tokens, [(0, len(tokens), order)], order, words, True, 1)


def _mark_ends(ids: np.ndarray, threads: int | None) -> None:
    def mark(start: int, stop: int) -> None:
        np.putmask(ids[start:stop], ids[start:stop] == EOS, EOS | LAST)

    over_spans(mark, len(ids), threads)


class GramLists:
    """Room for n-grams in any order. Fill each `grams[level]`, one n-gram to a line."""

    def __init__(self, sizes: list[int]) -> None:
        bounds = [0, *accumulate(size * n for n, size in enumerate(sizes, 1))]
        require(bounds[-1] < NOTHING, "the n-grams hold more words than the limit of 4 billion")
        self._tokens = np.empty(bounds[-1], np.uint32)
        self._runs = [(*span, n) for n, span in enumerate(pairwise(bounds), 1)]
        self.grams = [self._tokens[start:stop].reshape(-1, n) for start, stop, n in self._runs]

    @classmethod
    def of(cls, *collections: list[np.ndarray]) -> GramLists:
        """The n-grams of each collection in turn. A collection has an array for each level."""
        levels = [
            [arrays[level] for arrays in collections if level < len(arrays)]
            for level in range(max(map(len, collections)))
        ]
        lists = cls([sum(map(len, arrays)) for arrays in levels])
        for arrays, target in zip(levels, lists.grams, strict=True):
            np.concatenate(arrays, out=target)
        return lists

    def build(self, words: int, threads: int | None) -> tuple[Trie, list[np.ndarray]]:
        """A trie of the n-grams with all their prefixes and suffixes, and the row of each.

        This uses the lists up.
        """
        trie, rows = self._build(words, threads)
        if missing := _missing_suffixes(trie, threads):
            present = [grams_of(trie, k, np.arange(size)) for k, size in enumerate(trie.sizes)]
            trie, moved = GramLists.of(present, *missing)._build(words, threads)
            rows = [new[old] for new, old in zip(moved, rows, strict=True)]
        return trie, rows

    def _build(self, words: int, threads: int | None) -> tuple[Trie, list[np.ndarray]]:
        for grams in self.grams:
            grams[:, -1] |= LAST
        trie, _ = _build(self._tokens, self._runs, len(self.grams), words, False, threads)
        write_hints(trie, threads)
        rows = parallel_map(lambda grams: grams[:, 0].copy(), self.grams, threads)
        del self._tokens, self.grams
        return trie, rows


def checked_suffixes(trie: Trie, threads: int | None) -> dict[int, np.ndarray]:
    """Each level's suffix rows, if a trie from a file is as `build` would have made it.

    Scoring is safe with less, so loading leaves this to smoothing and pruning, which are not.
    """
    problem = "its n-grams are out of order or incomplete"
    require(np.array_equal(trie.words(0), np.arange(trie.sizes[0])), problem)
    for level in range(1, trie.order):
        words, ascends = trie.words(level), np.ones(trie.sizes[level] + 1, bool)
        ascends[1:-1] = words[:-1] < words[1:]
        ascends[trie.bounds(level - 1)] = True  # each context starts again
        require(ascends.all(), problem)
    write_hints(fresh := trie._replace(hints=np.zeros_like(trie.hints)), threads)
    require(np.array_equal(fresh.hints, trie.hints), problem)
    suffixes = dict(levels_with_suffixes(trie, threads))
    require(all(rows.max(initial=0) < NOTHING for rows in suffixes.values()), problem)
    return suffixes


def _missing_suffixes(trie: Trie, threads: int | None) -> list[list[np.ndarray]]:
    """For each level that lacks some, all the suffixes of the n-grams concerned."""
    missing = []
    for level, suffixes in levels_with_suffixes(trie, threads):
        if len(grams := grams_of(trie, level, np.flatnonzero(suffixes == NOTHING))):
            missing.append([grams[:, -n:] for n in range(1, level + 1)])
    return missing


def _build(
    tokens: np.ndarray,
    runs: list[tuple[int, int, int]],
    order: int,
    words: int,
    counting: bool,
    threads: int | None,
) -> tuple[Trie, list[np.ndarray]]:
    """Sequences start at each position in range(*run), for each run."""
    result, piles = sort_sequences(tokens, _positions(runs), order, words, threads)
    ends = np.cumsum([pile.sizes for pile in piles], axis=0)
    trie = empty_trie([words, *ends[-1, 1:]])
    counts = np.zeros(len(trie.hints) * counting, np.uint32)

    def write(i: int) -> None:
        first_word, end_word, sizes = piles[i]
        _write_rows(result, first_word, end_word, ends[i] - sizes, trie, counts)
        advance(result.bounds[end_word] - result.bounds[first_word])

    with progress.task("Collecting n-grams", len(result.starts)) as advance:
        parallel_map(write, range(len(piles)), threads)
    return trie, [counts[start : start + size] for _, _, start, size in trie.levels]


def _positions(runs: list[tuple[int, int, int]]) -> np.ndarray:
    parts = [np.arange(*run, dtype=np.uint32) for run in runs]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@kernel
def _write_rows(
    result: Sorted,
    first_word: int,
    end_word: int,
    next_row: np.ndarray,
    trie: Trie,
    counts: np.ndarray,
) -> None:
    """Add a row wherever a sequence parts from the one before it.

    Count the sequences through each row; or, with no `counts`, overwrite each sequence's first
    token with the row where it ends.
    """
    tokens, starts, top = result.tokens, result.starts, len(next_row) - 1
    for word in range(first_word, end_word):
        next_row[0] = word + 1
        if top:
            trie.cells[cell(trie, 0, word, FIRST_CHILD)] = next_row[1]
        for i in range(result.bounds[word], result.bounds[word + 1]):
            ahead = i64(starts[u(min(i + AHEAD, len(starts) - 1))])
            prefetch(tokens, ahead)
            prefetch(tokens, ahead + top)
            start, level = i64(starts[u(i)]), 0
            while level < top and tokens[u(start + level)] < LAST:
                level += 1
            for k in range(max(result.shared[u(i)], 1), level + 1):
                trie.cells[cell(trie, k, next_row[u(k)], WORD)] = tokens[u(start + k)] & WORD_BITS
                if k < top:
                    trie.cells[cell(trie, k, next_row[u(k)], FIRST_CHILD)] = next_row[u(k + 1)]
                next_row[u(k)] += 1
            if len(counts):
                for k in range(level + 1):
                    counts[u(trie.levels[u(k), HINT_START] + next_row[u(k)] - 1)] += 1
            else:
                tokens[u(start)] = next_row[u(level)] - 1
