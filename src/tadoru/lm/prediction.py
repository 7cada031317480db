"""Choose next words: the likeliest by beam search, or at random."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.lm.protocol import Predictor, State

_BLOCK = 256
_MIN_BEAM = 10


class Phrase(NamedTuple):
    log10: float = 0.0
    lead: str = ""  # tokens of a half-typed word that come before `words`, run together
    words: tuple[int, ...] = ()


class Opening(NamedTuple):
    phrase: Phrase
    state: State
    allowed: np.ndarray | None = None  # the words that may come next, if not all may


class Sampling(NamedTuple):
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0

    def check(self) -> None:
        require(0 <= self.temperature < math.inf, "--temperature must be 0 or more")
        require(self.top_k is None or self.top_k >= 1, "--top-k must be at least 1")
        require(0 < self.top_p <= 1, "--top-p must be above 0 and at most 1")


def generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    require(not isinstance(seed, int) or seed >= 0, "--seed must be 0 or more")
    return np.random.default_rng(seed)


def likeliest(scores: np.ndarray, k: int) -> np.ndarray:
    """The places of the k highest scores above -inf, best first."""
    floor = np.finfo(np.float32).min
    if len(scores) > 4 * _BLOCK * k:
        # At least k scores reach the k-th highest block maximum, and few others do.
        maxima = np.maximum.reduceat(scores, np.arange(0, len(scores), 4 * _BLOCK))
        floor = max(floor, np.partition(maxima, -k)[-k])
    elif len(scores) > k:
        floor = max(floor, np.partition(scores, -k)[-k])
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(-scores[places], kind="stable")[:k]]


def _choices(
    model: Predictor, state: State, allowed: np.ndarray | None, may_end: bool
) -> np.ndarray:
    """Log10 probabilities, with -inf for words that must not be offered."""
    scores = model.next_log10(state)
    if allowed is not None:
        kept = scores[allowed]
        scores.fill(-np.inf)
        scores[allowed] = kept
    scores[UNK] = scores[BOS] = -np.inf
    if not may_end:
        scores[EOS] = -np.inf
    return scores


def best_phrases(model: Predictor, openings: list[Opening], k: int, length: int) -> list[Phrase]:
    """The k or more likeliest runs of `length` words, or of fewer that end the sentence."""
    beam = openings
    for place in range(length):
        width = k if place == length - 1 else max(k, _MIN_BEAM)
        longer = []
        for phrase, state, allowed in beam[: max(k, _MIN_BEAM) if place else None]:
            if phrase.words[-1:] == (EOS,):
                longer.append(Opening(phrase, state))
                continue
            if place:
                state = model.follow(state, phrase.words[-1])
            scores = _choices(model, state, allowed, may_end=place > 0)
            for word in likeliest(scores, width).tolist():
                log10, words = phrase.log10 + scores.item(word), (*phrase.words, word)
                longer.append(Opening(Phrase(log10, phrase.lead, words), state))
        beam = sorted(longer, key=lambda entry: -entry.phrase.log10)
    return [entry.phrase for entry in beam]


def sample_words(
    model: Predictor,
    state: State,
    first: np.ndarray | None,
    sampling: Sampling,
    random: np.random.Generator,
) -> Iterator[int]:
    """Words up to the end of the sentence. `first` has those that may start, if not all may."""
    while True:
        word = model.draw(state, random) if sampling == Sampling() and first is None else None
        if word is None or word == UNK:  # drawing again without <unk> leaves the others in ratio
            word = _draw(_choices(model, state, first, may_end=True), sampling, random)
        if word == EOS:
            return
        yield word
        state, first = model.follow(state, word), None


def draw_any(model: Predictor, state: State, random: np.random.Generator) -> int:
    """A next word at random, <unk> included, in the quickest way that the model has."""
    word = model.draw(state, random)
    return _draw(model.next_log10(state), Sampling(), random) if word is None else word


def _draw(scores: np.ndarray, sampling: Sampling, random: np.random.Generator) -> int:
    """It overwrites `scores`."""
    best = int(scores.argmax())
    if scores[best] == -np.inf:
        return EOS
    if sampling.temperature < 1e-6:
        return best
    if sampling.top_k is not None:
        words = likeliest(scores, sampling.top_k)
        return int(words[_draw(scores[words], sampling._replace(top_k=None), random)])
    scores -= scores[best]
    scores *= np.float32(math.log(10) / min(sampling.temperature, 1e30))
    weights = np.exp(scores, out=scores)
    if sampling.top_p < 1:
        return _pick_in_nucleus(weights, sampling.top_p, random)
    return _pick_among_many(weights, random)


def _pick_in_nucleus(weights: np.ndarray, share: float, random: np.random.Generator) -> int:
    """One of the fewest words whose weights reach this share of the total, without sorting.

    A word is among them if those that rank above it fall short of the share. If it is not, then
    neither is any below it, so the next try is among those above.
    """
    wanted = share * float(weights.sum())
    while True:
        word = _pick_among_many(weights, random)
        above = weights > weights[word]
        above[:word] = weights[:word] >= weights[word]  # of equal words, the first ranks higher
        weights *= above
        if float(weights.sum()) < wanted:
            return word


def _pick_among_many(weights: np.ndarray, random: np.random.Generator) -> int:
    """As `pick` in two stages, because a running sum over a whole vocabulary is slow."""
    start = _BLOCK * pick(np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)), random)
    return start + pick(weights[start : start + _BLOCK], random)


def pick(weights: np.ndarray, random: np.random.Generator) -> int:
    """A place at random, in proportion to its weight."""
    running = weights.cumsum(dtype=float)
    require(0 < running[-1] < math.inf, "the model is damaged: its probabilities are impossible")
    return int(running.searchsorted(random.random() * running[-1], side="right"))
