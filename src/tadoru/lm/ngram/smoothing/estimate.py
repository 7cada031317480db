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

from tadoru.core.columns import Column, discard
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import bit_length, select, u
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.logarithms import to_log10
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.editing import MAX_WEIGHT
from tadoru.lm.ngram.links import Fetch
from tadoru.lm.ngram.selecting import choose_rows, select_rows
from tadoru.lm.ngram.stored import Part, StoredTrie
from tadoru.lm.ngram.trie import Trie


class Rule(NamedTuple):
    discounts: np.ndarray = np.zeros(1)  # by count; the last serves for all larger counts
    trust: np.ndarray = np.ones(1)  # by the bit length of N; likewise
    per_type: float = 0.0
    per_context: float = 0.0
    backs_off: bool = False
    reserve: float = 0.0  # the count set aside in a context that would leave nothing over


class Plan(NamedTuple):
    """What a smoother returns."""

    counts: list[Column]
    rules: list[Rule]
    parameters: Mapping[str, Any] = {}  # for `lm info`
    penalty: float | None = None  # in place of backoff weights: a log10 for each missing order
    cutoffs: Sequence[int] = (0,)  # by level; the last serves for all higher ones
    base: np.ndarray | None = None  # the distribution below the unigrams, if not the uniform one
    words: np.ndarray | None = None  # which words stay, if not all: n-grams with others are dropped


class Contexts(NamedTuple):
    """A run of whole contexts. This is all that smoothing them needs."""

    bounds: np.ndarray  # of each context's rows
    unlisted: np.ndarray  # for each context, its successors that the counts do not list
    counts: np.ndarray  # for each row; negated if the row is to be dropped
    lower: np.ndarray  # for each row, the word's probability in the shorter context


class _Level(NamedTuple):
    """The columns that smoothing one level reads and writes."""

    rule: Rule
    bounds: Column
    counts: Column
    keep: Column | None
    unlisted: Callable[[int, int], np.ndarray] | None
    penalise: Callable[[np.ndarray, int], np.ndarray] | None
    log10: Column
    backoffs: Column
    probabilities: Column | None  # for the next level

    def fill(self, task: tuple[Part, Fetch]) -> None:
        part, fetch_lower = task
        (start, stop), rows = (part.contexts.start, part.contexts.stop), part.rows
        seen = self.counts[rows].astype(np.int64)
        if self.keep is not None:
            seen[~self.keep[rows]] *= -1
        unlisted = self.unlisted(start, stop) if self.unlisted else np.zeros(stop - start, np.int64)
        contexts = Contexts(part.bounds(self.bounds), unlisted, seen, fetch_lower())
        probabilities, weights = _smooth(self.rule, contexts)
        if self.probabilities is not None:
            self.probabilities[rows] = probabilities
        log10 = to_log10(probabilities)
        self.log10[rows] = self.penalise(log10, rows.start) if self.penalise else log10
        self.backoffs[start:stop] = 0 if self.penalise else to_log10(weights)


def estimate(counts: Counts, plan: Plan) -> Trie:
    """Fill in the log10 probabilities and backoff weights of `counts.trie`.

    An n-gram seen at most cutoffs[level] times is dropped, and its count goes to backing off.
    """
    trie, store, keep = counts.trie, counts.store, []
    if plan.words is not None or any(plan.cutoffs):
        keep = choose_rows(trie, store, plan.words, counts.raw, plan.cutoffs)
    unigrams = _unigrams(counts, plan)
    log10, penalise = to_log10(unigrams), _penalty(counts, plan, 0)
    log10[BOS] = 0
    trie.log10(0)[:] = penalise(log10, 0) if penalise else log10
    lower = store.kept(unigrams)
    for level in range(1, trie.order):
        links, is_top = counts.links(level), level + 1 == trie.order
        if not is_top:
            counts.links(level + 1)  # made from this level's, which are soon discarded
        tasks = list(zip(links.parts, links.gather(lower), strict=True))
        discard(lower)
        lower = None if is_top else store.column(trie.sizes[level], np.float32)
        columns = _Level(
            plan.rules[level],
            trie.bounds(level - 1),
            plan.counts[level],
            keep[level] if keep else None,
            functools.partial(counts.unlisted, level) if counts.cut_off else None,
            _penalty(counts, plan, level),
            trie.log10(level),
            trie.backoffs(level - 1),
            lower,
        )
        store.map(columns.fill, tasks, f"Smoothing {level + 1}-grams")
        del tasks
        links.discard()
        discard(plan.counts[level], counts.raw[level])
    if not keep:
        return trie
    kept = select_rows(trie, keep, store)[0]
    if isinstance(trie, StoredTrie):
        trie.discard()
        discard(*keep)
    return kept


def _penalty(
    counts: Counts, plan: Plan, level: int
) -> Callable[[np.ndarray, int], np.ndarray] | None:
    """With the penalties in the rows, they also apply after contexts that have no row."""
    if plan.penalty is None:
        return None
    amount = (counts.order - 1 - level) * plan.penalty
    return functools.partial(_penalised, amount, counts.sentence_initial(level))


def _penalised(amount: float, initial: slice, log10: np.ndarray, first_row: int) -> np.ndarray:
    rows = np.arange(first_row, first_row + len(log10))
    whole = (initial.start <= rows) & (rows < initial.stop)  # these have all the context there is
    return np.where(whole, log10, log10 + amount)


def _unigrams(counts: Counts, plan: Plan) -> np.ndarray:
    base = np.full(len(counts.vocabulary), 1 / counts.outcomes) if plan.base is None else plan.base
    base, seen = base.astype(np.float32), plan.counts[0][:].astype(np.int64)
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
