"""How often a model would use each of its rows, if it wrote text for ever.

A finished model has no counts, and its lower orders are no guide to them: Kneser-Ney's say how
varied a word's contexts are, not how common it is. So this runs the model as a Markov chain.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.arrays import scatter_sums, spread
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.logarithms import from_log10
from tadoru.lm.ngram.editing import left_over, probabilities
from tadoru.lm.ngram.trie import Trie

_SETTLING_STEPS = 4  # after the longest n-grams have been reached


class Level(NamedTuple):
    suffixes: np.ndarray
    bounds: np.ndarray  # of each context's rows; level 0 has one context, the empty one
    p: np.ndarray
    history: np.ndarray  # for each context, the probability that the text so far ends with it
    joint: np.ndarray  # for each row, the probability of its context and then its word
    direct: np.ndarray  # the part of that for which this row is the longest match
    passed: np.ndarray  # for each context, the probability of backing off from it


def usage(trie: Trie, suffixes: dict[int, np.ndarray]) -> list[Level]:
    """`suffixes` has each level's suffix rows, from level 1 up."""
    suffixes = {0: np.zeros(trie.sizes[0], np.uint32), **suffixes}
    levels = []
    for k, size in enumerate(trie.sizes):
        bounds = trie.bounds(k - 1).copy() if k else np.array([0, size], np.uint32)
        history, passed = np.zeros((2, len(bounds) - 1), np.float32)
        joint, direct = np.zeros((2, size), np.float32)
        p = probabilities(trie, k).astype(np.float32)
        levels.append(Level(suffixes[k], bounds, p, history, joint, direct, passed))
    weights = [from_log10(trie.backoffs(k)).astype(np.float32) for k in range(trie.order - 1)]
    levels[0].joint[:] = levels[0].p
    steps = trie.order + _SETTLING_STEPS
    with progress.task("Weighing n-grams", steps) as advance:
        for step in range(steps):
            _move_on(trie, levels[: step + 2], weights)
            advance(1)
    for level in levels:
        level.passed[:] *= left_over(level.p, level.bounds)
    return levels


def _move_on(trie: Trie, levels: list[Level], weights: list[np.ndarray]) -> None:
    """One word later: what was written becomes the history. Leaves in `passed` what arrives."""
    scale = np.float32(1 / max(levels[0].joint.sum(), 1e-30))  # in case the model leaks
    levels[0].history[:] = 1
    for k in range(1, len(levels)):
        levels[k].history[:] = levels[k - 1].joint * scale * (trie.words(k - 1) != EOS)
        levels[1].history[BOS] = levels[0].joint[EOS] * scale
    # From the longest contexts down. A context is consulted when it is the longest one, or when
    # a longer one backs off: except for the words that the longer one lists.
    from_longer: np.ndarray | float = 0.0
    taken: np.ndarray | float = 0.0
    written: np.ndarray | float = 0.0
    for k in reversed(range(len(levels))):
        level = levels[k]
        level.passed[:] = np.maximum(level.history + from_longer, 0)
        level.direct[:] = level.p * np.maximum(spread(level.passed, level.bounds) - taken, 0)
        level.joint[:] = level.direct + written
        if k:
            below, backing_off = levels[k - 1], level.passed * weights[k - 1]
            from_longer = scatter_sums(
                below.suffixes, backing_off - level.history, len(below.history)
            )
            taken = scatter_sums(level.suffixes, spread(backing_off, level.bounds), len(below.p))
            written = scatter_sums(level.suffixes, level.joint, len(below.p))
