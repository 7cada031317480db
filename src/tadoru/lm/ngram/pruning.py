"""Relative-entropy pruning (Stolcke, 1998): drop the n-grams that backing off replaces best."""

import math
from collections.abc import Callable

import numpy as np

from tadoru.core import progress
from tadoru.core.arrays import spread
from tadoru.core.errors import require
from tadoru.core.threads import over_spans
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.ngram.editing import (
    TINY,
    left_over,
    levels_with_suffixes,
    probabilities,
    renormalise,
    select_rows,
)
from tadoru.lm.ngram.trie import CONTEXTS, Trie


def importance(trie: Trie, threads: int | None) -> list[np.ndarray]:
    """For each row, how much dropping it would raise the model's entropy, in nats.

    A row counts for as much as any longer n-gram that has it as prefix or suffix.
    """
    suffixes = dict(levels_with_suffixes(trie, threads))
    history = probabilities(trie, 0)
    history[BOS] = history[EOS]
    losses = [np.full(trie.sizes[0], np.inf, np.float32)]
    with progress.task("Weighing n-grams", sum(trie.sizes[1:])) as advance:
        for level in range(1, trie.order):
            loss, history = _losses(trie, level, suffixes[level], history, threads)
            losses.append(loss)
            advance(len(loss))
    for level in range(trie.order - 1, 1, -1):
        contexts = spread(np.arange(trie.sizes[level - 1], dtype="u4"), trie.bounds(level - 1))
        for shorter in contexts, suffixes[level]:
            np.maximum.at(losses[level - 1], shorter, losses[level])
    return losses


def _losses(
    trie: Trie, level: int, suffixes: np.ndarray, history: np.ndarray, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's loss, and its probability as a history; `history` is that of the contexts."""
    losses, joint = np.empty((2, trie.sizes[level]), np.float32)

    def weigh(start: int, stop: int) -> None:
        bounds = trie.bounds(level - 1)[start : stop + 1]
        rows, bounds = slice(bounds[0], bounds[-1]), bounds - bounds[0]
        p, lower = probabilities(trie, level, rows), probabilities(trie, level - 1, suffixes[rows])
        spare, uncovered = (spread(left_over(each, bounds), bounds) for each in (p, lower))
        weight = (spare + p) / (uncovered + lower)  # the backoff weight without this row
        own = p * np.log(np.maximum(p, TINY) / np.maximum(weight * lower, TINY))
        others = spare * np.log(spare / uncovered / weight)
        context = spread(history[start:stop], bounds)
        losses[rows], joint[rows] = context * (own + others).clip(0), context * p

    over_spans(weigh, trie.sizes[level - 1], threads, CONTEXTS)
    return losses, joint


def prune(
    trie: Trie,
    threshold: float | None,
    fits: Callable[[list[int]], bool] | None,
    threads: int | None,
) -> Trie:
    """Drop rows that raise perplexity by less than `threshold`, then more until the sizes fit."""
    losses = importance(trie, threads)
    limit = math.log1p(threshold) if threshold else -1.0
    if fits:
        limit = max(limit, _lowest_limit(losses, fits))
    keep = [loss > np.float32(limit) for loss in losses]
    pruned = select_rows(trie, keep[: len(_sizes(keep))], threads)
    changed = [
        np.diff(trie.bounds(level))[keep[level]] != np.diff(pruned.bounds(level))
        for level in range(pruned.order - 1)
    ]
    renormalise(pruned, threads, changed)
    return pruned


def _sizes(keep: list[np.ndarray]) -> list[int]:
    return _trimmed([int(np.count_nonzero(mask)) for mask in keep])


def _trimmed(sizes: list[int]) -> list[int]:
    """Without empty orders, but not below order 2, the least that KenLM loads."""
    return sizes[:2] + [size for size in sizes[2:] if size]


def _lowest_limit(losses: list[np.ndarray], fits: Callable[[list[int]], bool]) -> float:
    ranked = [np.sort(loss).view(np.int32) for loss in losses]  # such floats sort as their bits do

    def fits_above(bits: int) -> bool:
        above = [len(level) - int(level.searchsorted(np.int32(bits), "right")) for level in ranked]
        return fits(_trimmed(above))

    low, high = -1, int(np.finfo(np.float32).max.view(np.int32))
    if fits_above(low):
        return -1.0
    require(fits_above(high), "even the words alone are over --max-size; raise it")
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if fits_above(middle) else (middle, high)
    return float(np.int32(high).view(np.float32))
