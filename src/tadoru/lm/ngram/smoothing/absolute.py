"""Interpolated absolute discounting: (c - D + D T p_lower) / N, with one D for each order."""

import numpy as np

from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.tuning import Blend, Settings, fit


def absolute(counts: Counts, settings: Settings) -> Plan:
    if settings.discount is None:
        discounts = _tune(counts, settings)
    else:
        discounts = [settings.discount] * counts.order
    rules = [Rule(np.array([0.0, discount])) for discount in discounts]
    return Plan(counts.raw, rules, {"discounts": discounts})


def _tune(counts: Counts, settings: Settings) -> list[float]:
    levels, blends = settings.evidence(counts), []
    for count, total, types, unlisted in levels:
        seen, scale = count > 0, 1 / np.maximum(total, 1)
        parts = np.array([count - seen, seen, np.maximum(types, 1), unlisted]) * scale
        blends.append(Blend._make([*parts, np.zeros(len(seen), int)]))
    return fit(levels, blends, counts.outcomes, 0.75)[:, 0].tolist()
