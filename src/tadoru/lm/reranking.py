"""Choose from a recogniser's or translator's n-best lists with the help of a language model.

total = the system's scores . score_weights + lm_weight * log10 P(text) + word_bonus * tokens
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import group_sums, spread
from tadoru.core.errors import TadoruError, require
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import select, u
from tadoru.core.threads import pipe
from tadoru.core.vocabulary import GrowingVocabulary
from tadoru.lm.model import Model
from tadoru.lm.sentences import encode, predicted
from tadoru.lm.source import batches

Hypothesis = tuple[str, float | Sequence[float]]  # a text and its scores; higher is better
Lists = Iterable[Sequence[Hypothesis]]

_LM, _TOKENS, _SCORES = range(3)  # the columns of features; the system's scores are the rest
_STEPS = np.sort(np.outer([1, -1], np.geomspace(1e-3, 30, 60)), axis=None)
_MAX_ROUNDS = 12
_FLOOR = -1e4  # in place of a score of minus infinity, which no weight can scale


class Ranked(NamedTuple):
    text: str
    total: float
    log10: float  # by the language model alone
    position: int  # in the list as given


class Tuning(NamedTuple):
    """The best weights found, and error rates in per cent of the references' tokens."""

    lm_weight: float
    word_bonus: float
    score_weights: list[float]
    errors_before: float  # taking the first of each list
    errors_after: float
    errors_oracle: float  # taking the best of each list

    @property
    def weights(self) -> dict[str, float | list[float]]:
        """As the keyword arguments of `rerank`."""
        return {name: getattr(self, name) for name in ("lm_weight", "word_bonus", "score_weights")}


class _Words(NamedTuple):
    """The tokens of text i, as numbers, are ids[bounds[i] : bounds[i + 1]]."""

    ids: np.ndarray
    bounds: np.ndarray


class _Table(NamedTuple):
    """A row for each hypothesis."""

    texts: list[str]
    words: _Words
    features: np.ndarray
    bounds: np.ndarray  # list i is rows bounds[i] to bounds[i + 1]


def rerank(
    model: Model,
    lists: Lists,
    *,
    lm_weight: float = 1.0,
    word_bonus: float = 0.0,
    score_weights: Sequence[float] | None = None,
    threads: int | None = None,
) -> list[list[Ranked]]:
    """Each list of (text, score) or (text, scores), best first. Ties keep their order."""
    table = _tabulate(model, lists, GrowingVocabulary(), threads)
    if not table.texts:
        return []
    count = table.features.shape[1] - _SCORES
    own = [1.0] * count if score_weights is None else score_weights
    require(len(own) == count, f"--score-weights needs {count} numbers, one for each score")
    weights = [lm_weight, word_bonus, *own]
    require(all(map(math.isfinite, weights)), "weights must be finite numbers")
    totals, log10 = (table.features @ weights).tolist(), table.features[:, _LM].tolist()
    return [
        [
            Ranked(table.texts[row], totals[row], log10[row], row - first)
            for row in sorted(range(first, stop), key=totals.__getitem__, reverse=True)
        ]
        for first, stop in pairwise(table.bounds.tolist())
    ]


def tune_rerank(
    model: Model, lists: Lists, references: Sequence[str], *, threads: int | None = None
) -> Tuning:
    """The weights whose choices are fewest token edits from one reference for each list."""
    require(not isinstance(references, str), "expected a reference for each list; put it in a list")
    vocabulary = GrowingVocabulary()
    table = _tabulate(model, lists, vocabulary, threads)
    starts = table.bounds[:-1]
    require(table.texts, "there are no n-best lists to tune on; give at least one")
    require(
        len(references) == len(starts),
        f"there are {len(starts)} n-best lists but {len(references)} references; give one for each",
    )
    wanted = _numbered(vocabulary, map(model.tokenizer.split_texts, batches(references)))
    errors, row = np.empty(len(table.texts), int), np.empty(np.diff(wanted.bounds).max() + 1, int)
    _count_errors(table.words, wanted, table.bounds, row, errors)

    # Only differences within a list matter, and steps are sized by them.
    features = table.features - table.features[spread(starts, table.bounds)]
    scales = np.where(features.any(axis=0), features.std(axis=0), 1.0)
    columns = np.ascontiguousarray((features / scales).T)
    own = scales[_SCORES:] / scales[_SCORES:].max(initial=1e-9)
    fewest, best = min(
        _descend(columns, table.bounds, errors, np.r_[share, 0, own]) for share in (0.0, 1.0)
    )
    weights = np.array(best) / scales
    weights /= np.abs(weights[_SCORES:]).max(initial=0) or 1
    lm_weight, word_bonus, *score_weights = weights.tolist()
    counts = errors[starts].sum(), fewest, np.minimum.reduceat(errors, starts).sum()
    rates = (100 * int(count) / max(len(wanted.ids), 1) for count in counts)
    return Tuning(lm_weight, word_bonus, score_weights, *rates)


def _tabulate(
    model: Model, lists: Lists, vocabulary: GrowingVocabulary, threads: int | None
) -> _Table:
    groups = [list(group) for group in lists]
    require(all(groups), "an n-best list is empty; each needs at least one hypothesis")
    try:
        texts = [text for group in groups for text, _ in group]
        scores = np.array([scores for group in groups for _, scores in group], float)
        scores = scores.reshape(len(texts), -1 if scores.size else 0)
    except TypeError, ValueError:
        raise TadoruError(
            "give a list of lists of (text, scores), with equally many scores in each"
        ) from None
    require((scores < math.inf).all(), "a hypothesis has a score that is not a number")

    def score(batch: list[str]) -> tuple[bytes, np.ndarray]:
        tokens = model.tokenizer.split_texts(batch)
        return tokens, model.score_lines(tokens)

    scored: list[tuple[bytes, np.ndarray]] = []
    pipe(score, batches(texts, model.scoring_batch), scored.append, threads)
    words = _numbered(vocabulary, (tokens for tokens, _ in scored))
    log10 = np.concatenate([[], *(log10 for _, log10 in scored)])
    features = np.c_[log10, np.diff(words.bounds), scores]
    features[features == -math.inf] = _FLOOR
    return _Table(texts, words, features, np.cumsum([0, *map(len, groups)]))


def _numbered(vocabulary: GrowingVocabulary, blocks: Iterable[bytes]) -> _Words:
    """Blocks of split lines, without any markers. Words that the model lacks stay distinct."""
    words, lengths = [np.empty(0, np.uint32)], [np.zeros(1)]
    for tokens in blocks:
        ids, line_ends = encode(vocabulary, tokens, markers=False)
        words.append(ids[predicted(ids)])
        lengths.append(group_sums(predicted(ids), np.r_[0, line_ends]))
    return _Words(np.concatenate(words), np.concatenate(lengths).cumsum(dtype=int))


def _descend(
    columns: np.ndarray, bounds: np.ndarray, errors: np.ndarray, weights: np.ndarray
) -> tuple[int, list[float]]:
    """Move one weight at a time while that helps. Return the errors left, and the weights."""

    def errors_after(steps: np.ndarray, axis: int) -> np.ndarray:
        found, (best, chosen) = np.zeros(len(steps)), np.empty((2, len(steps)))
        _try_steps(weights @ columns, columns[axis], steps, bounds, errors, best, chosen, found)
        return found

    fewest = errors_after(np.zeros(1), _LM)[0]
    for _ in range(_MAX_ROUNDS):
        before = fewest
        for axis in range(len(weights)):
            # A few lists may favour the less likely text, but that never holds beyond them.
            steps = np.unique(_STEPS.clip(-weights[_LM])) if axis == _LM else _STEPS
            found = errors_after(steps, axis)
            if found.min() < fewest:
                fewest, steps = found.min(), steps[found == found.min()]
                weights[axis] += steps[len(steps) // 2]  # the middle of the best is the safest
        if fewest == before:
            break
    return int(fewest), weights.tolist()


@kernel
def _try_steps(
    totals: np.ndarray,
    column: np.ndarray,
    steps: np.ndarray,
    bounds: np.ndarray,
    errors: np.ndarray,
    best: np.ndarray,
    chosen: np.ndarray,
    found: np.ndarray,
) -> None:
    """Add to found[s] the errors of each list's first best row by totals + steps[s] * column."""
    for i in range(len(bounds) - 1):
        for s in range(len(steps)):
            best[u(s)] = -np.inf
        for row in range(bounds[i], bounds[i + 1]):
            total, slope, own = totals[row], column[row], float(errors[row])
            for s in range(len(steps)):
                moved = total + steps[u(s)] * slope
                chosen[u(s)] = select(moved > best[u(s)], own, chosen[u(s)])
                best[u(s)] = max(moved, best[u(s)])
        for s in range(len(steps)):
            found[u(s)] += chosen[u(s)]


@kernel
def _count_errors(
    found: _Words, wanted: _Words, bounds: np.ndarray, row: np.ndarray, errors: np.ndarray
) -> None:
    for i in range(len(bounds) - 1):
        reference = wanted.ids[wanted.bounds[i] : wanted.bounds[i + 1]]
        for j in range(bounds[i], bounds[i + 1]):
            hypothesis = found.ids[found.bounds[j] : found.bounds[j + 1]]
            errors[j] = _edit_distance(hypothesis, reference, row)


@inline
def _edit_distance(a: np.ndarray, b: np.ndarray, row: np.ndarray) -> int:
    for j in range(len(b) + 1):
        row[u(j)] = j
    for i in range(len(a)):
        diagonal, row[0] = row[0], i + 1
        for j in range(len(b)):
            best = min(diagonal + (a[u(i)] != b[u(j)]), row[u(j)] + 1, row[u(j + 1)] + 1)
            diagonal, row[u(j + 1)] = row[u(j + 1)], best
    return row[len(b)]
