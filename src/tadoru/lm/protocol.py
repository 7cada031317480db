"""The few operations that each kind of language model implements. All work on word ids."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.text import Block
from tadoru.core.vocabulary import Vocabulary
from tadoru.lm.sentences import Sentences, encode, encode_block
from tadoru.lm.tokenizers.base import Tokenizer

State = Hashable  # all that a model remembers of a history; equal states predict alike


class Scores(NamedTuple):
    log10: np.ndarray  # float32, and 0 for an id that only starts a sentence
    orders: np.ndarray  # uint8: the length of the longest n-gram that matched


class Predictor(ABC):
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    markers = True  # whether sentences start with <s> and end with </s>
    normalised = True  # whether its scores are probabilities
    carries_state = False  # whether, in running text, one sentence bears on the next
    scoring_batch = 2048  # the sentences that are worth a thread

    @abstractmethod
    def score_ids(self, ids: np.ndarray) -> Scores:
        """Score a stream of sentences (see `sentences`), each on its own."""

    @abstractmethod
    def start(self, bos: bool = True) -> Any:
        """The state at the start of a sentence or, without `bos`, with no context at all."""

    @abstractmethod
    def step(self, state: Any, word: int) -> tuple[float, Any]:
        """The word's log10 probability, and the state after it: after </s>, the next sentence's."""

    @abstractmethod
    def next_log10(self, state: Any) -> np.ndarray:
        """A new float32 array of every word's log10 probability."""

    def follow(self, state: Any, word: int) -> Any:
        """The state after a word whose probability is not wanted."""
        return self.step(state, word)[1]

    def draw(self, state: Any, random: np.random.Generator) -> int | None:
        """A next word at random, from a model that can find one without scoring them all."""
        return None

    def score_runs(self, ids: np.ndarray, opens: np.ndarray) -> Scores:
        """Score several running texts. `opens` is true at the first id of each."""
        return self.score_ids(ids)

    def running_scorer(self) -> Callable[[np.ndarray], Scores]:
        """A function that scores the consecutive streams of one text."""
        return self.score_ids

    def encode(self, tokens: bytes, bos: bool = True, eos: bool = True) -> Sentences:
        """Lines that the tokenizer has split, blank ones too, as a stream of ids."""
        return encode(self.vocabulary, tokens, bos, eos, markers=self.markers)

    def encode_block(self, block: Block) -> np.ndarray:
        return encode_block(self.vocabulary, self.tokenizer, block, self.markers)

    def require_normalised(self, purpose: str) -> None:
        require(
            self.normalised,
            f"a stupid-backoff model cannot {purpose}, because its scores are not probabilities; "
            "train with another --smoothing",
        )
