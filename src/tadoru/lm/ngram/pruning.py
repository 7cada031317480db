"""Relative-entropy pruning: drop the n-grams that backing off replaces best, and refit the rest.

The loss is Stolcke's (1998), but taken on the probabilities with which the model really writes
each n-gram. The rows that stay are then refitted to stand in for those that went.
"""

import math
from collections.abc import Callable

import numpy as np

from tadoru.core.arrays import group_sums, scatter_sums, spread
from tadoru.core.errors import require
from tadoru.core.store import Store
from tadoru.core.threads import over_spans
from tadoru.core.vocabulary import BOS
from tadoru.lm.logarithms import to_log10
from tadoru.lm.ngram.editing import (
    TINY,
    left_over,
    levels_with_suffixes,
    probabilities,
    renormalise,
)
from tadoru.lm.ngram.selecting import select_rows
from tadoru.lm.ngram.trie import CONTEXTS, Trie
from tadoru.lm.ngram.usage import Level, usage

_REFITS = 12
_FAINT = 1e-25  # keeps the probabilities after a context that the model never reaches


def prune(
    trie: Trie,
    suffixes: dict[int, np.ndarray],
    threshold: float | None,
    fits: Callable[[list[int]], bool] | None,
    threads: int | None,
) -> Trie:
    """Drop rows that raise perplexity by less than `threshold`, then more until the sizes fit."""
    if not threshold and (fits is None or fits(trie.sizes)):
        return trie
    levels = usage(trie, suffixes)
    losses = _importance(levels, threads)
    limit = max(math.log1p(threshold or 0), _lowest_limit(losses, fits) if fits else 0)
    keep = [loss > np.float32(limit) for loss in losses]
    del losses
    order = len(_without_empty([int(np.count_nonzero(mask)) for mask in keep]))
    pruned = select_rows(trie, keep[:order], Store(threads))[0]
    _refit(pruned, _hand_down(levels, keep), threads)
    return pruned


def _importance(levels: list[Level], threads: int | None) -> list[np.ndarray]:
    """For each row, how much dropping it would raise the model's entropy, in nats.

    A row counts for as much as any longer n-gram that has it as prefix or suffix.
    """
    losses, lower = [np.full(len(levels[0].p), np.inf, np.float32)], levels[0].joint
    for level in levels[1:]:
        loss, lower = _losses(level, lower, threads)
        # NaN would let an n-gram stay without its suffix, which kernels then look for.
        require(not np.isnan(loss).any(), "cannot prune a model whose probabilities far exceed 1")
        losses.append(loss)
    for k in range(len(levels) - 1, 1, -1):
        contexts = spread(np.arange(len(losses[k - 1]), dtype=np.uint32), levels[k].bounds)
        for shorter in contexts, levels[k].suffixes:
            np.maximum.at(losses[k - 1], shorter, losses[k])
    return losses


def _losses(level: Level, below: np.ndarray, threads: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's loss, and its word's probability given its context alone, as `below` has."""
    losses, conditional = np.empty((2, len(level.p)), np.float32)

    def weigh(start: int, stop: int) -> None:
        bounds = level.bounds[start : stop + 1]
        rows, bounds = slice(bounds[0], bounds[-1]), bounds - bounds[0]
        history = spread(level.history[start:stop], bounds).astype(float)
        p, lower = level.joint[rows] / (history + _FAINT), below[level.suffixes[rows]].astype(float)
        spare, uncovered = (spread(left_over(each, bounds), bounds) for each in (p, lower))
        weight = (spare + p) / (uncovered + lower)  # the backoff weight without this row
        own = p * np.log(np.maximum(p, TINY) / np.maximum(weight * lower, TINY))
        others = spare * np.log(spare / uncovered / weight)
        losses[rows], conditional[rows] = history * np.abs(own + others), p

    over_spans(weigh, len(level.history), threads, CONTEXTS)
    return losses, conditional


def _without_empty(sizes: list[int]) -> list[int]:
    return [size for size in sizes if size]


def _lowest_limit(losses: list[np.ndarray], fits: Callable[[list[int]], bool]) -> float:
    ranked = [np.sort(loss).view(np.int32) for loss in losses]  # such floats sort as their bits do

    def fits_above(bits: int) -> bool:
        above = [len(level) - int(level.searchsorted(np.int32(bits), "right")) for level in ranked]
        return fits(_without_empty(above))

    low, high = -1, int(np.finfo(np.float32).max.view(np.int32))
    require(fits_above(high), "even the words alone are over --max-size; raise it")
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if fits_above(middle) else (middle, high)
    return float(np.int32(high).view(np.float32))


def _hand_down(levels: list[Level], keep: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """By level, how much each row that stays will be used, and each context backed off from."""
    kept = []
    inherited: np.ndarray | float = 0.0
    for k in reversed(range(len(levels))):
        level = levels[k]
        used = level.direct + inherited + _FAINT * level.p.astype(float)
        lost = used * ~keep[k]
        passed = level.passed + group_sums(lost, level.bounds)
        passed += _FAINT * left_over(level.p, level.bounds)
        kept.append((used[keep[k]], passed[keep[k - 1]] if k else np.zeros(1)))
        inherited = scatter_sums(level.suffixes, lost, len(levels[k - 1].p)) if k else 0.0
    return kept[::-1]


def _refit(trie: Trie, uses: list[tuple[np.ndarray, np.ndarray]], threads: int | None) -> None:
    """The probabilities that make those uses likeliest, by EM.

    Backing off is like drawing from the shorter context until a word comes that the longer one
    does not list. The rejected draws are unseen uses of the shorter context's rows.
    """
    suffixes = dict(levels_with_suffixes(trie, threads))
    for k in range(trie.order):
        used, passed = uses[k]
        bounds = trie.bounds(k - 1).copy() if k else np.array([0, len(used)], np.uint32)
        p = probabilities(trie, k)
        for _ in range(_REFITS if k + 1 < trie.order else 1):
            drawn = used
            if k + 1 < trie.order:
                longer = trie.bounds(k)
                draws = uses[k + 1][1] / np.maximum(left_over(p[suffixes[k + 1]], longer), 1e-6)
                drawn = used + p * scatter_sums(suffixes[k + 1], spread(draws, longer), len(p))
            p = drawn / spread(group_sums(drawn, bounds) + passed, bounds)
        trie.log10(k)[:] = to_log10(p)
    trie.log10(0)[BOS] = 0
    renormalise(trie, threads)
