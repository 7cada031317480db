"""Smoothers that need nothing but the raw counts."""

import math

import numpy as np

from tadoru.core.columns import Computed
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.smoothing.estimate import Plan, Rule
from tadoru.lm.ngram.smoothing.tuning import Settings

PENALTY = 0.4  # stupid backoff's, for each order that fails to match


def uniform(counts: Counts, settings: Settings) -> Plan:
    return Plan([Computed(np.zeros_like, raw) for raw in counts.raw], [Rule()] * counts.order)


def mle(counts: Counts, settings: Settings) -> Plan:
    """c / N. A context that was never seen has no such ratio, so a shorter one is used."""
    return Plan(counts.raw, [Rule(backs_off=True)] * counts.order)


def witten_bell(counts: Counts, settings: Settings) -> Plan:
    """(c + T p_lower) / (N + T): each first sighting of a successor was a new event."""
    return Plan(counts.raw, [Rule(per_type=1.0)] * counts.order)


def stupid_backoff(counts: Counts, settings: Settings) -> Plan:
    """c / N at the longest n-gram that was seen, times PENALTY for each order above it."""
    unigrams = np.maximum(counts.raw[0], 1)  # so that an unseen word has a score
    unigrams[[BOS, EOS]] = counts.raw[0][[BOS, EOS]]
    used = [unigrams, *counts.raw[1:]]
    return mle(counts, settings)._replace(counts=used, penalty=math.log10(PENALTY))
