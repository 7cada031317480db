"""A network as an ordinary language model."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.modelfile import Contents
from tadoru.core.output import FilePath
from tadoru.core.vocabulary import BOS, Vocabulary
from tadoru.lm.model import Model
from tadoru.lm.neural.cells import CELL, Shape, Tensor
from tadoru.lm.neural.network import Network, weight_sizes
from tadoru.lm.neural.runtime import shared, torch, torch_threads
from tadoru.lm.neural.scoring import RunningScorer, as_inputs, score_sentences
from tadoru.lm.neural.units import Units
from tadoru.lm.neural.vectors import Neighbour, WordVectors
from tadoru.lm.prediction import pick
from tadoru.lm.protocol import Scores
from tadoru.lm.sentences import predicted
from tadoru.lm.tokenizers.base import Tokenizer

History = list[dict[str, float]]

_EMBEDDED = 4096  # units whose inputs are kept, since making one takes a sixth of a step


def _embed(network: Network, unit: int) -> Tensor:
    return network.embed(torch.tensor([[unit]]))


def _pick(logs: np.ndarray, random: np.random.Generator) -> int:
    return pick(np.exp(logs), random) if len(logs) > 1 else 0


class NeuralModel(Model):
    """A state is z and then the cell's state, as the bytes of their float32s."""

    kind = "neural"
    carries_state = True
    scoring_batch = 512

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        shape: Shape,
        units: Units,
        weights: Mapping[str, np.ndarray],
        history: History,
    ) -> None:
        self.vocabulary, self.tokenizer, self.history = vocabulary, tokenizer, history
        self.shape, self.units = shape, units
        self._weights = {name: weights[name] for name in weight_sizes(shape, units)}
        self.network = Network(shape, units, {name: shared(a) for name, a in weights.items()})
        self._groups, self._class_of = self.network.groups(), units.class_of()
        self._embedded = functools.lru_cache(_EMBEDDED)(functools.partial(_embed, self.network))
        if shape.cell == "window":
            self.order = shape.window + 1

    def score_ids(self, ids: np.ndarray) -> Scores:
        return score_sentences(self.network, ids)

    def score_runs(self, ids: np.ndarray, opens: np.ndarray) -> Scores:
        """Without the <s> inside it, a text is one long sentence."""
        kept, log10 = opens | predicted(ids), np.zeros(len(ids), np.float32)
        log10[kept] = self.score_ids(ids[kept]).log10
        return Scores(log10, np.zeros(len(ids), np.uint8))

    def running_scorer(self) -> Callable[[np.ndarray], Scores]:
        return RunningScorer(self.network)

    def start(self, bos: bool = True) -> bytes:
        return self._starts[bool(bos)]

    @functools.cached_property
    def _starts(self) -> list[bytes]:
        firsts = as_inputs(self.network, np.array([NOTHING, BOS])).tolist()
        return [self._after(self.network.fresh(1), unit) for unit in firsts]

    def _after(self, state: Tensor, unit: int) -> bytes:
        with torch.inference_mode():
            z, state = self.network.read_embedded(self._embedded(unit), state)
        return z.numpy().tobytes() + state.numpy().tobytes()

    def _unpack(self, state: bytes) -> tuple[Tensor, Tensor]:
        values = torch.frombuffer(bytearray(state), dtype=torch.float32)
        parts, size = self.shape.state
        return values[: self.shape.width], values[self.shape.width :].view(parts, 1, size)

    def follow(self, state: bytes, word: int) -> bytes:
        return self._after(self._unpack(state)[1], int(self.units.unit_of[word]))

    def step(self, state: bytes, word: int) -> tuple[float, bytes]:
        z, unit = self._unpack(state)[0], self.units.unit_of[word]
        home = self._class_of[unit]
        total = self.network.over_classes(z).numpy()[home] + self.units.log_share[word]
        total += self._within(z, home)[unit - self.units.bounds[home]]
        return float(total) / math.log(10), self.follow(state, word)

    def _within(self, z: Tensor, home: int) -> np.ndarray:
        """ln p(unit | class) for the units of one class."""
        if home < self.network.lone:
            return np.zeros(1, np.float32)
        return self.network.within(z, self._groups[home - self.network.lone]).numpy()

    def next_log10(self, state: bytes) -> np.ndarray:
        z, lone = self._unpack(state)[0], self.network.lone
        units = self.network.over_classes(z).numpy().take(self._class_of)
        if self._groups:
            units[lone:] += torch.cat([self.network.within(z, g) for g in self._groups]).numpy()
        return (units.take(self.units.unit_of) + self.units.log_share) / np.float32(math.log(10))

    def draw(self, state: bytes, random: np.random.Generator) -> int:
        """A class, one of its units, then one of that unit's words."""
        z = self._unpack(state)[0]
        home = _pick(self.network.over_classes(z).numpy(), random)
        unit = self.units.bounds[home] + _pick(self._within(z, home), random)
        words, bounds = self._words_by_unit
        words = words[bounds[unit] : bounds[unit + 1]]
        return int(words[_pick(self.units.log_share[words], random)])

    @functools.cached_property
    def _words_by_unit(self) -> tuple[np.ndarray, np.ndarray]:
        words = np.argsort(self.units.unit_of, kind="stable")
        return words, self.units.unit_of[words].searchsorted(np.arange(self.units.total + 1))

    @functools.cached_property
    def vectors(self) -> WordVectors:
        """The words that have a vector of their own, and those vectors."""
        words = self.units.own_words()
        with torch_threads(1):
            table = self.network.vectors(torch.tensor(self.units.unit_of[words])).numpy()
        return WordVectors([self.vocabulary[word] for word in words.tolist()], table)

    def neighbours(self, word: str, k: int = 10) -> list[Neighbour]:
        """The k words whose vectors are nearest to this word's, by cosine."""
        spellings = [word] if word in self.vocabulary else self.tokenizer.spellings(word)
        return self.vectors.neighbours(spellings or [word], k)

    def save_vectors(self, path: FilePath) -> None:
        """Write the word vectors in word2vec's text format."""
        self.vectors.save(path)

    def details(self) -> dict[str, Any]:
        return {
            "cell": self.shape.cell,
            **({"order": self.order} if self.shape.cell == "window" else {}),
            "hidden": self.shape.hidden,
            "width": self.shape.width,
            "parameters": sum(array.size for array in self._weights.values()),
            "history": self.history,
        }

    def parts(self) -> Contents:
        settings = {"shape": self.shape._asdict(), "history": self.history}
        return Contents(settings, {**self.units._asdict(), **self._weights})

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        shape = Shape(**parts.settings["shape"])
        sized = all(type(size) is int and size > 0 for size in shape[1:])
        plain = shape.cell == "window" or shape.window == 1
        require(shape.cell in CELL and sized and plain, "its network has an unknown shape")
        units = Units(*(parts.arrays[name] for name in Units._fields))
        units.check(len(vocabulary))
        sizes = weight_sizes(shape, units)
        weights = {name: parts.arrays[name].reshape(size) for name, size in sizes.items()}
        require(all(a.dtype == np.float32 for a in weights.values()), "its weights are not float32")
        history = [{k: float(v) for k, v in dict(row).items()} for row in parts.settings["history"]]
        return cls(vocabulary, tokenizer, shape, units, weights, history)

    def verify(self) -> None:
        finite = all(np.isfinite(array).all() for array in self._weights.values())
        require(finite, "some of its weights are not numbers")
