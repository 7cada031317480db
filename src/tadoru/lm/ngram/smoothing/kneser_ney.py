"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998)."""

import warnings

import numpy as np

from tadoru.core.arrays import histogram
from tadoru.core.errors import TadoruWarning
from tadoru.core.threads import parallel_map
from tadoru.core.vocabulary import BOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule

FALLBACK = np.array([0, 0.5, 1, 1.5])


def kneser_ney(counts: Counts) -> Plan:
    counts.suffixes(counts.order - 1)

    def plan_level(level: int) -> tuple[np.ndarray, np.ndarray | None]:
        adjusted = continuation_counts(counts, level)
        return adjusted, modified_discounts(histogram(adjusted, 6))

    levels = parallel_map(plan_level, range(counts.order)[::-1], counts.threads)[::-1]
    if failed := [str(n) for n, level in enumerate(levels, 1) if level[1] is None]:
        warnings.warn(
            f"the counts of order {', '.join(failed)} are too few or too uniform to estimate "
            "discounts; using the fallback discounts 0.5, 1 and 1.5",
            TadoruWarning,
            stacklevel=2,
        )
    rules = [Rule(FALLBACK if discounts is None else discounts) for _, discounts in levels]
    return Plan([adjusted for adjusted, _ in levels], rules)


def continuation_counts(counts: Counts, level: int) -> np.ndarray:
    """How many different words come before each n-gram; the raw count where none can."""
    if level == counts.order - 1:
        adjusted = counts.raw[level] if level else counts.raw[0].copy()
    else:
        adjusted = histogram(counts.suffixes(level + 1), counts.trie.sizes[level])
        initial = counts.sentence_initial(level)
        adjusted[initial] = counts.raw[level][initial]
    if level == 0:
        adjusted[BOS] = 0
    return adjusted


def modified_discounts(n: np.ndarray) -> np.ndarray | None:
    """D(c) = c - (c + 1) Y n[c + 1] / n[c] with Y = n1 / (n1 + 2 n2), from the counts of counts."""
    n = n.astype(float)
    if not n[1:4].all():
        return None
    c = np.arange(1, 4)
    discounts = c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.array([0, *discounts]) if (discounts > 0).all() else None
