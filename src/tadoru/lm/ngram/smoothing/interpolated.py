"""Jelinek-Mercer interpolation: λ c / N + (1 - λ) p_lower, with λ by order and by log2 N."""

import numpy as np

from tadoru.core.errors import require
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.tuning import Blend, Evidence, Settings, fit


def interpolated(counts: Counts, settings: Settings) -> Plan:
    if settings.weights is None:
        weights = 1 - fit(settings.evidence(counts), _blend, counts.outcomes, 0.5)
        shown = {}
    else:
        require(
            len(settings.weights) in (1, counts.order),
            f"--weights takes one weight, or {counts.order}: one for each order from 1 up",
        )
        weights = np.resize(np.array(settings.weights, float), (counts.order, 1))
        shown = {"weights": weights[:, 0].tolist()}
    return Plan(counts.raw, [Rule(trust=trust) for trust in weights], shown)


def _blend(level: int, evidence: Evidence) -> Blend:
    count, total, _, unlisted = evidence
    # The unigrams are one context, whose total is larger than it is without these tokens.
    bit_lengths = np.frexp(total)[1].astype(int) * (level > 0)
    parts = np.array([0 * count, count, total - unlisted, unlisted]) / total
    return Blend._make([*parts, bit_lengths])
