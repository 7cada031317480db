"""Interpolated Kneser-Ney smoothing, modified (Chen and Goodman) or with one fixed discount."""

import numpy as np

from tadoru.core.columns import Column, Computed, Spliced
from tadoru.core.vocabulary import BOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.fallback import with_fallback
from tadoru.lm.ngram.smoothing.tuning import Settings

FALLBACK = Rule(np.array([0, 0.5, 1, 1.5]))


def kneser_ney(counts: Counts, settings: Settings, fallback: Rule = FALLBACK) -> Plan:
    def plan_level(level: int) -> tuple[Column, Rule | None]:
        adjusted = _continuation_counts(counts, level)
        if settings.discount is None:
            return adjusted, _modified_rule(counts.tally(adjusted, 6)[0])
        return adjusted, Rule(np.array([0.0, settings.discount]))

    levels = counts.each_level(plan_level)
    rules = with_fallback([rule for _, rule in levels], fallback)
    shown = {} if settings.discount is None else {"discount": settings.discount}
    return Plan([adjusted for adjusted, _ in levels], rules, shown)


def _continuation_counts(counts: Counts, level: int) -> Column:
    """How many different words come before each n-gram; the raw count where none can."""
    adjusted = raw = counts.raw[level]
    if level + 1 < counts.order:
        links = counts.links(level + 1)
        if counts.cut_off or not counts.markers:  # an occurrence with no listed word before it
            repeats = links.scatter(Computed(_repeats, counts.raw[level + 1]))
            adjusted = Computed(np.subtract, raw, repeats)
        else:
            adjusted = links.scatter()
        adjusted = Spliced(raw, counts.sentence_initial(level), adjusted)
    if level == 0:
        adjusted = adjusted[:].copy()
        adjusted[BOS] = 0
    return adjusted


def _repeats(counts: np.ndarray) -> np.ndarray:
    """An n-gram's first occurrence counts for its suffix, and these others do not."""
    return counts - 1


def _modified_rule(n: np.ndarray) -> Rule | None:
    """D(c) = c - (c + 1) Y n[c + 1] / n[c] with Y = n1 / (n1 + 2 n2), from the counts of counts."""
    if not n[1:4].all():
        return None
    c = np.arange(1, 4)
    discounts = c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return Rule(np.array([0, *discounts])) if (discounts > 0).all() else None
