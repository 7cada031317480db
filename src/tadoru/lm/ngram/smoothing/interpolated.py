"""Jelinek-Mercer interpolation: λ c / N + (1 - λ) p_lower, with λ by order and by log2 N."""

import numpy as np

from tadoru.core.errors import require
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.tuning import Blend, Settings, fit


def interpolated(counts: Counts, settings: Settings) -> Plan:
    if settings.weights is None:
        weights = _tune(counts, settings)
        shown = {}
    else:
        require(
            len(settings.weights) in (1, counts.order),
            f"--weights takes one weight, or {counts.order}: one for each order from 1 up",
        )
        weights = np.resize(np.array(settings.weights, float), (counts.order, 1))
        shown = {"weights": weights[:, 0].tolist()}
    return Plan(counts.raw, [Rule(trust=trust) for trust in weights], shown)


def _tune(counts: Counts, settings: Settings) -> np.ndarray:
    levels, blends = settings.evidence(counts), []
    for count, total, _ in levels:
        bit_lengths = np.frexp(total)[1].astype(int)
        if not blends:  # one context, whose count will be larger than it is without these tokens
            bit_lengths[:] = 0
        own = count / np.maximum(total, 1)
        blends.append(Blend(np.zeros_like(own), own, np.ones_like(own), bit_lengths))
    return 1 - fit(levels, blends, counts.outcomes, 0.5)
