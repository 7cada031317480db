"""The one estimator. A smoother only chooses a Rule for each level.

In a context seen N times, with T different successors, a word seen c times has its own share

    own(w) = trust(N) * (c - discount(c)) / (N + per_type * T + per_context)

and the rest of the probability is handed out in proportion to the next shorter context's
distribution: to every word (interpolation), or to the unseen words alone (backing off).
Below the unigrams lies the uniform distribution.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.kernel import kernel
from tadoru.core.machine import u
from tadoru.core.threads import over_spans
from tadoru.core.vocabulary import BOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.trie import CONTEXTS, Trie


class Rule(NamedTuple):
    discounts: np.ndarray = np.zeros(1)  # by count; the last serves for all larger counts


class Plan(NamedTuple):
    """What a smoother returns, each list by level."""

    counts: list[np.ndarray]
    rules: list[Rule]


def estimate(counts: Counts, plan: Plan) -> Trie:
    """Fill in the log10 probabilities and backoff weights of `counts.trie`."""
    trie = counts.trie
    uniform = np.full(trie.sizes[0], 1 / (trie.sizes[0] - 1), np.float32)
    unigrams = plan.counts[0].copy()
    uniform[BOS] = unigrams[BOS] = 0  # <s> is never predicted
    lower, _ = _smooth(plan.rules[0], np.array([0, len(uniform)], np.uint32), unigrams, uniform)
    trie.log10(0)[:] = _log10(lower)
    trie.log10(0)[BOS] = 0

    def fill(level: int, lower: np.ndarray, own: np.ndarray, start: int, stop: int) -> None:
        bounds = trie.bounds(level - 1)[start : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        shorter = lower.take(counts.suffixes(level)[rows], mode="clip")
        probabilities, weights = _smooth(
            plan.rules[level], bounds - bounds[0], plan.counts[level][rows], shorter
        )
        if len(own):
            own[rows] = probabilities
        trie.log10(level)[rows] = _log10(probabilities)
        trie.backoffs(level - 1)[start:stop] = _log10(weights)
        advance(len(probabilities))

    with progress.task("Smoothing", sum(trie.sizes[1:])) as advance:
        for level in range(1, trie.order):
            counts.suffixes(level)
            own = np.empty(trie.sizes[level] * (level + 1 < trie.order), np.float32)
            work = functools.partial(fill, level, lower, own)
            over_spans(work, trie.sizes[level - 1], counts.threads, CONTEXTS // 4)
            lower = own
    return trie


def _log10(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values) * np.float32(1 / math.log(10))  # NumPy vectorises only this base


def _smooth(
    rule: Rule, bounds: np.ndarray, counts: np.ndarray, lower: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each row and the backoff weight of each context, for whole contexts."""
    probabilities, weights = np.empty_like(lower), np.empty(len(bounds) - 1, np.float32)
    _share_out(rule, bounds, counts.astype(np.int64), lower, probabilities, weights)
    return probabilities, weights


@kernel
def _share_out(
    rule: Rule,
    bounds: np.ndarray,
    counts: np.ndarray,
    lower: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray,
) -> None:
    last = len(rule.discounts) - 1
    for context in range(len(weights)):
        rows = range(bounds[u(context)], bounds[u(context + 1)])
        total, spare = 0, 0.0
        for row in rows:
            total += counts[row]
            spare += rule.discounts[u(min(counts[row], last))]
        scale = 1 / max(total, 1)
        weights[u(context)] = weight = spare * scale if total else 1.0
        for row in rows:
            own = (counts[row] - rule.discounts[u(min(counts[row], last))]) * scale
            probabilities[row] = own + weight * lower[row]
