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
    for level, (count, total, _, unlisted) in enumerate(levels):
        # The unigrams are one context, whose total is larger than it is without these tokens.
        bit_lengths = np.frexp(total)[1].astype(int) * (level > 0)
        parts = np.array([0 * count, count, total - unlisted, unlisted]) / np.maximum(total, 1)
        blends.append(Blend._make([*parts, bit_lengths]))
    return 1 - fit(levels, blends, counts.outcomes, 0.5)
