"""Interpolated absolute discounting: (c - D + D T p_lower) / N, with one D for each order."""

import numpy as np

from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.tuning import Blend, Evidence, Settings, fit


def absolute(counts: Counts, settings: Settings) -> Plan:
    if settings.discount is None:
        discounts = fit(settings.evidence(counts), _blend, counts.outcomes, 0.75)[:, 0].tolist()
    else:
        discounts = [settings.discount] * counts.order
    rules = [Rule(np.array([0.0, discount])) for discount in discounts]
    return Plan(counts.raw, rules, {"discounts": discounts})


def _blend(level: int, evidence: Evidence) -> Blend:
    count, total, types, unlisted = evidence
    seen = count > 0
    parts = np.array([count - seen, seen, np.maximum(types, 1), unlisted]) * (1 / total)
    return Blend._make([*parts, np.zeros(len(seen), int)])
