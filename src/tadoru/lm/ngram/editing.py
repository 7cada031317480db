"""Derive one table from another: read its probabilities, and make the backoff weights fit."""

from collections.abc import Iterator

import numpy as np

from tadoru.core.arrays import group_sums
from tadoru.core.vocabulary import BOS
from tadoru.lm.logarithms import from_log10, to_log10
from tadoru.lm.ngram.trie import Trie, suffix_rows

MAX_WEIGHT = 200  # a larger backoff weight would magnify float32 rounding beyond 1e-4
TINY = 1e-12


def levels_with_suffixes(trie: Trie, threads: int | None) -> Iterator[tuple[int, np.ndarray]]:
    """Each level from 1 up, with its rows' suffix rows."""
    suffixes = np.empty(0, np.uint32)
    for level in range(1, trie.order):
        suffixes = suffix_rows(trie, level, suffixes, threads)
        yield level, suffixes


def probabilities(trie: Trie, level: int, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
    """The rows' probabilities; 0 for those that predict <s>, whatever the table says."""
    return from_log10(trie.log10(level)[rows]) * (trie.words(level)[rows] != BOS)


def left_over(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each context, the probability that its listed successors leave."""
    return np.maximum(1 - group_sums(values, bounds), TINY)


def renormalise(trie: Trie, threads: int | None) -> None:
    """Set b(h) = (1 - sum p(w | h)) / (1 - sum p(w | h[1:])), over h's listed successors w."""
    for level, suffixes in levels_with_suffixes(trie, threads):
        bounds = trie.bounds(level - 1)
        spare = left_over(probabilities(trie, level), bounds)
        uncovered = left_over(probabilities(trie, level - 1, suffixes), bounds)
        trie.backoffs(level - 1)[:] = to_log10(spare / np.maximum(uncovered, 1e-7))
