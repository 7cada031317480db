"""Interpolated Kneser-Ney smoothing, modified (Chen and Goodman) or with one fixed discount."""

import numpy as np

from tadoru.core.arrays import histogram, scatter_sums
from tadoru.core.threads import parallel_map
from tadoru.core.vocabulary import BOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.fallback import with_fallback
from tadoru.lm.ngram.smoothing.tuning import Settings

FALLBACK = Rule(np.array([0, 0.5, 1, 1.5]))


def kneser_ney(counts: Counts, settings: Settings, fallback: Rule = FALLBACK) -> Plan:
    counts.suffixes(counts.order - 1)

    def plan_level(level: int) -> tuple[np.ndarray, Rule | None]:
        adjusted = _continuation_counts(counts, level)
        if settings.discount is None:
            return adjusted, _modified_rule(histogram(adjusted, 6))
        return adjusted, Rule(np.array([0.0, settings.discount]))

    levels = parallel_map(plan_level, range(counts.order)[::-1], counts.threads)[::-1]
    rules = with_fallback([rule for _, rule in levels], fallback)
    shown = {} if settings.discount is None else {"discount": settings.discount}
    return Plan([adjusted for adjusted, _ in levels], rules, shown)


def _continuation_counts(counts: Counts, level: int) -> np.ndarray:
    """How many different words come before each n-gram; the raw count where none can."""
    raw = counts.raw[level]
    if level == counts.order - 1:
        adjusted = raw if level else raw.copy()
    else:
        longer = counts.suffixes(level + 1)
        adjusted = histogram(longer, len(raw)).astype(raw.dtype, copy=False)
        if counts.cut_off or not counts.markers:  # an occurrence with no listed word before it
            adjusted += (raw - scatter_sums(longer, counts.raw[level + 1], len(raw))).astype(
                raw.dtype
            )
        initial = counts.sentence_initial(level)
        adjusted[initial] = raw[initial]
    if level == 0:
        adjusted[BOS] = 0
    return adjusted


def _modified_rule(n: np.ndarray) -> Rule | None:
    """D(c) = c - (c + 1) Y n[c + 1] / n[c] with Y = n1 / (n1 + 2 n2), from the counts of counts."""
    n = n.astype(float)
    if not n[1:4].all():
        return None
    c = np.arange(1, 4)
    discounts = c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return Rule(np.array([0, *discounts])) if (discounts > 0).all() else None
