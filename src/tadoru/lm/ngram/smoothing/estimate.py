"""The one estimator. A smoother only chooses the counts and a Rule for each level.

In a context seen N times, with T different successors, a word seen c times has its own share

    own(w) = trust(N) * (c - discount(c)) / (N + per_type * T + per_context)

and the rest of the probability is handed out in proportion to the next shorter context's
distribution: to every word (interpolation), or to the unseen words alone (backing off).
Below the unigrams lies the uniform distribution.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.arrays import spread
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import bit_length, select, u
from tadoru.core.threads import over_spans
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.logarithms import to_log10
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.editing import MAX_WEIGHT, select_rows
from tadoru.lm.ngram.trie import CONTEXTS, Trie


class Rule(NamedTuple):
    discounts: np.ndarray = np.zeros(1)  # by count; the last serves for all larger counts
    trust: np.ndarray = np.ones(1)  # by the bit length of N; likewise
    per_type: float = 0.0
    per_context: float = 0.0
    backs_off: bool = False
    reserve: float = 0.0  # the count set aside in a context that would leave nothing over


class Plan(NamedTuple):
    """What a smoother returns."""

    counts: list[np.ndarray]
    rules: list[Rule]
    parameters: Mapping[str, Any] = {}  # for `lm info`
    finish: Callable[[Trie], None] | None = None
    cutoffs: Sequence[int] = (0,)  # by level; the last serves for all higher ones
    base: np.ndarray | None = None  # the distribution below the unigrams, if not the uniform one
    words: np.ndarray | None = None  # which words stay, if not all: n-grams with others are dropped


class Contexts(NamedTuple):
    """A run of whole contexts. This is all that smoothing them needs."""

    bounds: np.ndarray  # of each context's rows
    unlisted: np.ndarray  # for each context, its successors that the counts do not list
    counts: np.ndarray  # for each row; negated if the row is to be dropped
    lower: np.ndarray  # for each row, the word's probability in the shorter context


def estimate(counts: Counts, plan: Plan) -> Trie:
    """Fill in the log10 probabilities and backoff weights of `counts.trie`.

    An n-gram seen at most cutoffs[level] times is dropped, and its count goes to backing off.
    """
    trie = counts.trie
    keep = _kept_rows(counts, plan)
    lower = _unigrams(counts, plan)
    trie.log10(0)[:] = to_log10(lower)
    trie.log10(0)[BOS] = 0

    def fill(level: int, lower: np.ndarray, own: np.ndarray, start: int, stop: int) -> None:
        bounds = trie.bounds(level - 1)[start : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        seen = plan.counts[level][rows].astype(np.int64)
        if keep:
            seen[~keep[level][rows]] *= -1
        shorter = lower.take(counts.suffixes(level)[rows], mode="clip")
        unlisted = counts.unlisted(level, start, stop)
        contexts = Contexts(bounds - bounds[0], unlisted, seen, shorter)
        probabilities, weights = _smooth(plan.rules[level], contexts)
        if len(own):
            own[rows] = probabilities
        trie.log10(level)[rows] = to_log10(probabilities)
        trie.backoffs(level - 1)[start:stop] = to_log10(weights)
        advance(len(probabilities))

    with progress.task("Smoothing", sum(trie.sizes[1:])) as advance:
        for level in range(1, trie.order):
            counts.suffixes(level)
            own = np.empty(trie.sizes[level] * (level + 1 < trie.order), np.float32)
            work = functools.partial(fill, level, lower, own)
            over_spans(work, trie.sizes[level - 1], counts.threads, CONTEXTS // 4)
            lower = own
    if plan.finish:
        plan.finish(trie)
    return select_rows(trie, keep, counts.threads) if keep else trie


def _kept_rows(counts: Counts, plan: Plan) -> list[np.ndarray]:
    """For each level, which rows stay; or nothing, if all do."""
    if plan.words is None and not any(plan.cutoffs):
        return []
    keep = [np.ones(len(counts.vocabulary), bool) if plan.words is None else plan.words]
    for level in range(1, counts.order):
        keep.append(counts.raw[level] > plan.cutoffs[min(level, len(plan.cutoffs) - 1)])
        if plan.words is not None:
            keep[-1] &= spread(keep[-2], counts.trie.bounds(level - 1))
            keep[-1] &= plan.words[counts.trie.words(level)]
    return keep


def _unigrams(counts: Counts, plan: Plan) -> np.ndarray:
    base = np.full(len(counts.vocabulary), 1 / counts.outcomes) if plan.base is None else plan.base
    base, seen = base.astype(np.float32), plan.counts[0].astype(np.int64)
    if plan.words is not None:
        seen[~plan.words] *= -1
    never = [BOS] if counts.markers else [BOS, EOS]
    base[never] = seen[never] = 0
    everything = Contexts(np.array([0, len(seen)], np.uint32), np.zeros(1, np.int64), seen, base)
    return _smooth(plan.rules[0], everything)[0]


def _smooth(rule: Rule, contexts: Contexts) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each row and the backoff weight of each context."""
    probabilities = np.empty_like(contexts.lower)
    weights = np.empty(len(contexts.unlisted), np.float32)
    _share_out(rule, contexts, probabilities, weights)
    return probabilities, weights


@inline
def _discounted(rule: Rule, count: int) -> float:
    count = max(count, 0)
    return count - rule.discounts[u(min(count, len(rule.discounts) - 1))]


@kernel
def _share_out(
    rule: Rule, contexts: Contexts, probabilities: np.ndarray, weights: np.ndarray
) -> None:
    bounds, unlisted, counts, lower = contexts
    for context in range(len(weights)):
        rows = range(bounds[u(context)], bounds[u(context + 1)])
        total, types, held, covered = unlisted[u(context)], 0, 0.0, 0.0
        for row in rows:
            total += abs(counts[row])
            types += counts[row] != 0
            held += _discounted(rule, counts[row])
            covered += select(counts[row] > 0, lower[row], np.float32(0))
        trust = rule.trust[u(min(bit_length(total), len(rule.trust) - 1))]
        held *= trust
        whole = total + rule.per_type * types + rule.per_context
        if whole - held < 1e-6 * rule.reserve:
            whole = held + rule.reserve
        weight = shared = (whole - held) / whole if held else 1.0
        # Where the seen words cover nearly all of the shorter context, they must share the rest.
        if rule.backs_off and held and weight < MAX_WEIGHT * (1 - covered):
            weight, shared = weight / (1 - covered), 0.0
        weights[u(context)] = weight
        scale = trust / whole if held else 0.0
        for row in rows:
            from_lower = select(counts[row] > 0, shared, weight) * lower[row]
            probabilities[row] = scale * _discounted(rule, counts[row]) + from_lower
