"""(c + k) / (N + kV), which is c / (N + kV) interpolated with the uniform distribution."""

import numpy as np

from tadoru.core.columns import Spliced
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.tuning import Settings


def add_k(counts: Counts, settings: Settings) -> Plan:
    k = _tune(counts, settings) if settings.k is None else settings.k
    # Lower orders stay uniform, except where a sentence's start leaves no more context.
    used = [Spliced(raw, counts.sentence_initial(k)) for k, raw in enumerate(counts.raw[:-1])]
    rule = Rule(per_context=float(k * counts.outcomes))
    return Plan([*used, counts.raw[-1]], [rule] * counts.order, {"k": k})


def _tune(counts: Counts, settings: Settings) -> float:
    top = settings.evidence(counts)[-1]
    count, total = top.seen[top.total > 0], top.total[top.total > 0]
    if not len(count):
        return 1.0
    best = -3.0  # log10 k
    for reach in 5, 1, 0.2, 0.04:
        tried = best + np.linspace(-reach, reach, 11)
        fits = [np.log((count + k) / (total + k * counts.outcomes)).sum() for k in 10**tried]
        best = tried[np.argmax(fits)]
    return float(10**best)
