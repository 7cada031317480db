"""A weighted average of any models."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.modelfile import Contents, nested, unnested
from tadoru.core.vocabulary import UNK, Vocabulary
from tadoru.lm.loading import restore
from tadoru.lm.logarithms import from_log10, to_log10
from tadoru.lm.model import Model
from tadoru.lm.ngram.model import NgramModel
from tadoru.lm.prediction import draw_any, pick
from tadoru.lm.protocol import Scores
from tadoru.lm.sentences import predicted
from tadoru.lm.tokenizers.base import Tokenizer
lazy from tadoru.lm.ngram.merging import merge


class Member:
    """One model, seen through the mixture's vocabulary.

    It shares its probability of <unk> equally among <unk> and the words that it lacks.
    """

    def __init__(self, model: Model, vocabulary: Vocabulary) -> None:
        self.model = model
        ids = model.vocabulary.ids(vocabulary.lines)
        whole = np.count_nonzero(ids != NOTHING) == len(model.vocabulary)
        require(whole, "a member has a word that the mixture lacks")
        ids[ids == NOTHING] = UNK
        self.ids = np.append(ids, np.uint32(NOTHING))  # the last stands for NOTHING itself
        self.unknown_share = np.float32(-np.log10(np.count_nonzero(ids == UNK)))

    def score(self, scorer: Callable[[np.ndarray], Scores], ids: np.ndarray) -> Scores:
        own = self.ids.take(ids, mode="clip")
        scores = scorer(own)
        scores.log10[own == UNK] += self.unknown_share
        return scores

    def step(self, state: Any, word: int) -> tuple[float, Any]:
        own = int(self.ids[word])
        log10, state = self.model.step(state, own)
        return log10 + float(self.unknown_share) * (own == UNK), state

    def next_log10(self, state: Any) -> np.ndarray:
        log10 = self.model.next_log10(state)
        log10[UNK] += self.unknown_share
        return log10.take(self.ids[:-1])

    def draw(self, state: Any, random: np.random.Generator) -> int:
        words = np.flatnonzero(self.ids == draw_any(self.model, state, random))
        return int(words[random.integers(len(words))])


class Mixture(Model):
    """p(w | h) = the sum of weights[i] * p_i(w | h). A state is the members' states."""

    kind = "mixture"

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        models: Sequence[Model],
        weights: Sequence[float],
    ) -> None:
        require(len(models) == len(weights) > 0, "there must be one weight for each model")
        self.vocabulary, self.tokenizer = vocabulary, tokenizer
        self.models, self.weights = list(models), [float(weight) for weight in weights]
        self.members = [Member(model, vocabulary) for model in models]
        self.markers = models[0].markers
        self.exact = all(model.exact for model in models)
        self.scoring_batch = min(model.scoring_batch for model in models)
        self.carries_state = any(model.carries_state for model in models)

    def _average(self, log10s: Sequence[np.ndarray]) -> np.ndarray:
        total = np.zeros(len(log10s[0]))
        for weight, log10 in zip(self.weights, log10s, strict=True):
            total += weight * from_log10(log10)
        return to_log10(total).astype(np.float32)

    def _score(self, scorers: list[Callable[[np.ndarray], Scores]], ids: np.ndarray) -> Scores:
        each = [m.score(scorer, ids) for m, scorer in zip(self.members, scorers, strict=True)]
        log10 = self._average([scores.log10 for scores in each])
        log10[~predicted(ids)] = 0
        return Scores(log10, np.max([scores.orders for scores in each], axis=0))

    def score_ids(self, ids: np.ndarray) -> Scores:
        return self._score([model.score_ids for model in self.models], ids)

    def score_runs(self, ids: np.ndarray, opens: np.ndarray) -> Scores:
        return self._score([functools.partial(m.score_runs, opens=opens) for m in self.models], ids)

    def running_scorer(self) -> Callable[[np.ndarray], Scores]:
        return functools.partial(self._score, [model.running_scorer() for model in self.models])

    def start(self, bos: bool = True) -> tuple[Any, ...]:
        return tuple(model.start(bos) for model in self.models)

    def step(self, state: tuple[Any, ...], word: int) -> tuple[float, tuple[Any, ...]]:
        steps = [member.step(own, word) for member, own in zip(self.members, state, strict=True)]
        total = sum(w * 10**log10 for w, (log10, _) in zip(self.weights, steps, strict=True))
        return math.log10(total) if total else -math.inf, tuple(after for _, after in steps)

    def follow(self, state: tuple[Any, ...], word: int) -> tuple[Any, ...]:
        pairs = zip(self.members, state, strict=True)
        return tuple(member.model.follow(own, int(member.ids[word])) for member, own in pairs)

    def next_log10(self, state: tuple[Any, ...]) -> np.ndarray:
        return self._average(
            [m.next_log10(own) for m, own in zip(self.members, state, strict=True)]
        )

    def draw(self, state: tuple[Any, ...], random: np.random.Generator) -> int:
        """A member by its weight, and then a word from that one alone."""
        chosen = pick(np.array(self.weights), random)
        return self.members[chosen].draw(state[chosen], random)

    def merged(self, threads: int | None = None) -> NgramModel:
        models = [model.merged(threads) for model in self.models]
        return merge(
            Mixture(self.vocabulary, self.tokenizer, models, self.weights), models, threads
        )

    def details(self) -> dict[str, Any]:
        return {"models": [model.kind for model in self.models], "weights": self.weights}

    def parts(self) -> Contents:
        members = {str(i): model.contents() for i, model in enumerate(self.models)}
        return nested({"weights": self.weights}, {}, members)

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        weights = parts.settings["weights"]
        models = [restore(unnested(parts, str(i))) for i in range(len(weights))]
        return cls(vocabulary, tokenizer, models, weights)

    def verify(self) -> None:
        sound = min(self.weights) >= 0 and math.isclose(sum(self.weights), 1, rel_tol=1e-4)
        require(sound, "its weights do not sum to one")
        for model in self.models:
            model.verify()
