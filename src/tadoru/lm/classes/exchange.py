"""Exchange clustering (Kneser and Ney, 1993): move each word in turn to the class that fits best.

It raises the likelihood of a class bigram model, which apart from a constant is

    sum over c, d of f(N[c, d])  -  2 sum over c of f(N[c]),     f(n) = n log n
"""

from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.arrays import spread
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import u
from tadoru.core.threads import spans
from tadoru.core.vocabulary import MARKERS
from tadoru.lm.ngram.counts import Counts

MAX_CLASSES = 5000
MAX_ROUNDS = 20

_FIXED = len(MARKERS)  # the first classes hold one marker each
_TABLE = 1 << 15
_SETTLED = 0.002  # stop when a round moves less than this share of the tokens


class Neighbours(NamedTuple):
    """The words on one side of word w are words[bounds[w] : bounds[w + 1]]."""

    bounds: np.ndarray
    words: np.ndarray
    counts: np.ndarray


class Clustering(NamedTuple):
    class_of: np.ndarray
    sizes: np.ndarray  # N[c]
    pairs: np.ndarray  # pairs[0, d, c] = pairs[1, c, d] = N[c, d]: the loops run along rows
    table: np.ndarray  # f(n) for small n


def cluster(counts: Counts, classes: int) -> np.ndarray:
    """A class for each word, from bigram counts. Marker i has class i; the others follow."""
    trie, frequency = counts.trie, counts.raw[0].astype(np.int64)
    first, second = spread(trie.words(0), trie.bounds(0)), trie.words(1).copy()
    times, by_second = counts.raw[1].astype(np.int64), np.argsort(second, kind="stable")
    after = Neighbours(trie.bounds(0).astype(np.int64), second, times)
    bounds = np.searchsorted(second[by_second], np.arange(len(frequency) + 1))
    before = Neighbours(bounds, first[by_second], times[by_second])

    words = _FIXED + np.argsort(-frequency[_FIXED:], kind="stable")
    class_of = np.arange(len(frequency))
    class_of[words] = _FIXED + np.arange(len(words)) % classes
    total = classes + _FIXED
    pairs = np.bincount(class_of[first] * total + class_of[second], times, total**2)
    pairs = pairs.astype(np.int64).reshape(total, total)
    sizes, small = np.bincount(class_of, frequency, total).astype(np.int64), np.arange(_TABLE)
    state = Clustering(class_of, sizes, np.array([pairs.T, pairs]), small * np.log(small.clip(1)))

    scratch = np.zeros((2, total), np.int64), np.empty(total)
    words = words[frequency[words] > 0]
    with progress.task("Finding classes", MAX_ROUNDS * len(words)) as advance:
        for _ in range(MAX_ROUNDS):
            moved = 0
            for start, stop in spans(len(words), 1000):  # in pieces, so that Ctrl-C is heard
                moved += _exchange(state, (after, before), words[start:stop], frequency, *scratch)
                advance(stop - start)
            if moved <= _SETTLED * frequency.sum():
                break
    return class_of


@inline
def _rise(table: np.ndarray, n: int, more: int) -> float:
    """f(n + more) - f(n)."""
    if n + more < _TABLE:
        return table[u(n + more)] - table[u(n)]
    return (n + more) * np.log(n + more) - n * np.log(max(n, 1))


@inline
def _shift(
    state: Clustering, beside: np.ndarray, c: int, repeats: int, size: int, sign: int
) -> None:
    """Put a word's counts into class c, or with sign -1 take them out."""
    for side in range(2):
        for other in range(len(state.sizes)):
            if beside[side, other]:
                state.pairs[side, other, c] += sign * beside[side, other]
                state.pairs[1 - side, c, other] += sign * beside[side, other]
        state.pairs[side, c, c] += sign * repeats
    state.sizes[c] += sign * size


@inline
def _gains(
    state: Clustering, beside: np.ndarray, repeats: int, size: int, gains: np.ndarray
) -> None:
    """What the likelihood gains if a word that is in no class joins each one."""
    table = state.table
    for c in range(len(gains)):
        # N[c, c] grows from both sides at once, which the loop below counts separately.
        own, right, left = state.pairs[0, c, c], beside[0, c], beside[1, c]
        gains[c] = -2 * _rise(table, state.sizes[c], size)
        if repeats or (right and left):
            gains[c] += _rise(table, own + right, left + repeats) - _rise(table, own, left)
    for side in range(2):
        for other in range(len(gains)):
            more, row = beside[side, other], state.pairs[side, other]
            if more:
                for c in range(len(gains)):
                    gains[u(c)] += _rise(table, row[u(c)], more)


@kernel
def _exchange(
    state: Clustering,
    sides: tuple[Neighbours, Neighbours],
    words: np.ndarray,
    frequency: np.ndarray,
    beside: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Return how many tokens changed class. beside[side, c] counts a word's neighbours by class."""
    moved = 0
    for word in words:
        old, size, repeats = state.class_of[word], frequency[word], 0
        if state.sizes[old] == size:  # it is alone there
            continue
        for side in range(2):
            for c in range(len(gains)):
                beside[side, c] = 0
            bounds, neighbours, counts = sides[side]
            for i in range(bounds[word], bounds[word + 1]):
                if neighbours[i] == word:
                    repeats = counts[i]
                else:
                    beside[side, state.class_of[neighbours[i]]] += counts[i]
        _shift(state, beside, old, repeats, size, -1)
        _gains(state, beside, repeats, size, gains)
        best = old
        for c in range(_FIXED, len(gains)):
            if gains[c] > gains[best] + 1e-6:
                best = c
        _shift(state, beside, best, repeats, size, 1)
        state.class_of[word] = best
        moved += size * (best != old)
    return moved
