"""A model that expects words, and pairs of words, to come again soon.

    p(w) = (1 - λ1 F1 - λ2 F2) p_base(w) + λ1 H1(w) + λ2 H2(w)

H1(w) is w's share of the recent words, the nearer counting for more, and F1 the sum of those
shares, below one until the cache fills. H2 and F2 are the same for the words that followed the
latest word before.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import kernel
from tadoru.core.machine import select, u
from tadoru.core.modelfile import Contents, nested, unnested
from tadoru.core.vocabulary import Vocabulary
from tadoru.lm.loading import restore
from tadoru.lm.logarithms import from_log10, to_log10
from tadoru.lm.model import Model
from tadoru.lm.prediction import draw_any, pick
from tadoru.lm.protocol import Scores
from tadoru.lm.sentences import predicted
from tadoru.lm.tokenizers.base import Tokenizer

WINDOW = 2048
DEFAULT_WEIGHTS = (0.08, 0.06)

# By place in the window, oldest first. Whole numbers, because sums of those are vectorised.
_NEARNESS = (2**20 / (np.arange(WINDOW, 0, -1) + 20)).astype(np.uint32)
_FULL = int(_NEARNESS.sum())
_DOUBT = int(_NEARNESS[-100])  # added to F2's divisor: one distant pair is thin evidence


class Shares(NamedTuple):
    """For each of the two caches, and each word."""

    hits: np.ndarray
    fills: np.ndarray

    def blend(self, weights: Sequence[float] | np.ndarray, base: np.ndarray) -> np.ndarray:
        return (1 - np.dot(weights, self.fills)) * base + np.dot(weights, self.hits)


def shares(words: np.ndarray, starts: np.ndarray) -> Shares:
    """The shares of the last len(starts) words, each in a history that starts at starts[i]."""
    sums = np.empty((4, len(starts)))
    _sum_matches(words, starts.astype(np.int64), sums)
    return _divided(sums[:2], sums[2:])


def _next_shares(recent: bytes) -> tuple[np.ndarray, Shares]:
    """The distinct words of a state, and the shares that each has if it comes next."""
    past = np.frombuffer(recent, np.uint32)
    nearness = _NEARNESS[WINDOW - len(past) :]
    words, index = np.unique(past, return_inverse=True)
    paired = np.bincount(index[1:], nearness[1:] * (past[:-1] == past[-1:]), len(words))
    hits = np.stack([np.bincount(index, nearness, len(words)), paired]).astype(float)
    return words, _divided(hits, hits.sum(axis=1, keepdims=True))


def _remembering(recent: bytes, word: int) -> bytes:
    return (recent + word.to_bytes(4, "little"))[-4 * WINDOW :]


def _divided(hits: np.ndarray, totals: np.ndarray) -> Shares:
    divisors = np.stack([np.full_like(totals[1], _FULL), totals[1] + _DOUBT])
    return Shares(hits / divisors, totals / divisors)


@kernel
def _sum_matches(words: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> None:
    """For each word: the nearness of its hits in the two caches, then of all that each holds."""
    for i in range(len(starts)):
        here = len(words) - len(starts) + i
        first = max(starts[i], here - WINDOW)
        past, nearness = words[first:here], _NEARNESS[WINDOW - (here - first) :]
        word, latest = words[here], words[max(here - 1, 0)]
        alone = paired = seen = followed = np.uint32(0)
        for j in range(len(past)):
            seen = np.uint32(seen + nearness[u(j)])
            alone = np.uint32(alone + select(past[u(j)] == word, nearness[u(j)], np.uint32(0)))
        for j in range(len(past) - 1):
            weight = select(past[u(j)] == latest, nearness[u(j + 1)], np.uint32(0))
            followed = np.uint32(followed + weight)
            paired = np.uint32(paired + select(past[u(j + 1)] == word, weight, np.uint32(0)))
        sums[0, i], sums[1, i], sums[2, i], sums[3, i] = alone, paired, seen, followed


class CachedModel(Model):
    """A state is the base model's state and the recent words, packed as uint32."""

    kind = "cache"
    carries_state = True

    def __init__(self, base: Model, weights: Sequence[float]) -> None:
        require(len(weights) == 2, "a cache has two weights")
        self.base, self.cache_weights = base, [float(weight) for weight in weights]
        self.vocabulary, self.tokenizer = base.vocabulary, base.tokenizer
        self.markers, self.exact, self.scoring_batch = base.markers, base.exact, base.scoring_batch

    def _blend(self, found: Shares, log10: np.ndarray) -> np.ndarray:
        return to_log10(found.blend(self.cache_weights, from_log10(log10))).astype(np.float32)

    def score_ids(self, ids: np.ndarray) -> Scores:
        return self.score_runs(ids, ~predicted(ids))

    def score_runs(self, ids: np.ndarray, opens: np.ndarray) -> Scores:
        scores, scored = self.base.score_runs(ids, opens), predicted(ids)
        starts = np.maximum.accumulate(np.cumsum(scored) * opens)[scored]
        scores.log10[scored] = self._blend(shares(ids[scored], starts), scores.log10[scored])
        return scores

    def running_scorer(self) -> Callable[[np.ndarray], Scores]:
        score_base, recent = self.base.running_scorer(), np.empty(0, np.uint32)

        def score(ids: np.ndarray) -> Scores:
            nonlocal recent
            scores, scored = score_base(ids), predicted(ids)
            recent = np.concatenate([recent[-WINDOW:], ids[scored]])
            found = shares(recent, np.zeros(np.count_nonzero(scored)))
            scores.log10[scored] = self._blend(found, scores.log10[scored])
            return scores

        return score

    def start(self, bos: bool = True) -> tuple[Any, bytes]:
        return self.base.start(bos), b""

    def step(self, state: tuple[Any, bytes], word: int) -> tuple[float, tuple[Any, bytes]]:
        log10, after = self.base.step(state[0], word)
        words = np.append(np.frombuffer(state[1], np.uint32), np.uint32(word))
        blended = self._blend(shares(words, np.zeros(1)), np.array([log10]))
        return float(blended[0]), (after, _remembering(state[1], word))

    def follow(self, state: tuple[Any, bytes], word: int) -> tuple[Any, bytes]:
        return self.base.follow(state[0], word), _remembering(state[1], word)

    def next_log10(self, state: tuple[Any, bytes]) -> np.ndarray:
        log10, (words, found) = self.base.next_log10(state[0]), _next_shares(state[1])
        cached = self._blend(found, log10[words])
        log10 += np.log10(1 - np.dot(self.cache_weights, found.fills)).astype(np.float32)
        log10[words] = cached
        return log10

    def draw(self, state: tuple[Any, bytes], random: np.random.Generator) -> int:
        words, found = _next_shares(state[1])
        cached = np.dot(self.cache_weights, found.hits)
        if random.random() < cached.sum():
            return int(words[pick(cached, random)])
        return draw_any(self.base, state[0], random)

    def details(self) -> dict[str, Any]:
        return {"base": self.base.kind, **self.base.details(), "cache_weights": self.cache_weights}

    def parts(self) -> Contents:
        return nested({"weights": self.cache_weights}, {}, {"base": self.base.contents()})

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        return cls(restore(unnested(parts, "base")), parts.settings["weights"])

    def verify(self) -> None:
        sound = min(self.cache_weights) >= 0 and sum(self.cache_weights) <= 1
        require(sound, "its cache's weights are impossible")
        self.base.verify()
