"""Backing off with Good-Turing's estimate: a count c is worth c* = (c + 1) n[c + 1] / n[c]."""

import numpy as np

from tadoru.core.vocabulary import BOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.fallback import with_fallback
from tadoru.lm.ngram.smoothing.tuning import Settings

KATZ_LIMIT = 15  # counts above this are taken as they are
KATZ_CUTOFFS = (0, 0, 1)  # backing off predicts better without long n-grams seen only once
_LARGEST = 1 << 16  # counts of counts are kept up to here
_FALLBACK = Rule(np.array([0, 0.5]), backs_off=True)


def good_turing(counts: Counts, settings: Settings) -> Plan:
    rules = [_simple_rule(*level) for level in _counts_of_counts(counts)]
    return Plan(counts.raw, with_fallback(rules, _FALLBACK))


def katz(counts: Counts, settings: Settings) -> Plan:
    rules = [_katz_rule(n) for n, _ in _counts_of_counts(counts)]
    return Plan(counts.raw, with_fallback(rules, _FALLBACK), cutoffs=KATZ_CUTOFFS)


def _counts_of_counts(counts: Counts) -> list[tuple[np.ndarray, int]]:
    """For each level, n[c] and the sum of all its counts."""
    levels = [np.delete(counts.raw[0], BOS), *counts.raw[1:]]
    return counts.each_level(lambda level: counts.tally(levels[level], _LARGEST + 1))


def _simple_rule(n: np.ndarray, total: int) -> Rule | None:
    """Gale and Sampson's Simple Good-Turing: a line fitted to log n[c] bridges its gaps."""
    seen = np.flatnonzero(n[1:-1]) + 1
    if len(seen) < 2 or not n[1]:
        return None
    # Spread each n[c] over the gap around it.
    neighbours = np.array([0, *seen, 2 * seen[-1] - seen[-2]])
    slope = np.polyfit(np.log(seen), np.log(2 * n[seen] / (neighbours[2:] - neighbours[:-2])), 1)[0]
    c = np.arange(1, len(n))
    worth = np.array([0, *c * (1 + 1 / c) ** (slope + 1)])
    for r in range(1, len(n) - 2):  # Turing's own estimate, while it differs significantly
        turing = (r + 1) * n[r + 1] / n[r]
        deviation = (r + 1) / n[r] * np.sqrt(n[r + 1] * (1 + n[r + 1] / n[r]))
        if not n[r + 1] or abs(turing - worth[r]) <= 1.96 * deviation:
            break
        worth[r] = turing
    discounts = np.arange(len(n)) - worth
    scale = (total - n[1]) / (total - n @ discounts)  # leaves exactly n[1] / total unseen
    return Rule(discounts, np.array([scale]), backs_off=True, reserve=1.0)


def _katz_rule(n: np.ndarray) -> Rule | None:
    """Discount only counts up to a limit, by just enough to free n[1] in all."""
    for limit in range(KATZ_LIMIT, 1, -1):
        c = np.arange(1, limit + 1)
        if n[1 : limit + 2].all() and (common := (limit + 1) * n[limit + 1] / n[1]) < 1:
            discounts = (c - (c + 1) * n[c + 1] / n[c]) / (1 - common)
            if ((discounts > 0) & (discounts < c)).all():
                return Rule(np.array([0, *discounts, 0]), backs_off=True, reserve=1.0)
    return None
