"""p(w | h) = p(w | class of w) * p(class of w | classes of h)."""

from typing import Any, Self

import numpy as np

from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.modelfile import Contents, nested, unnested
from tadoru.core.vocabulary import MARKERS, Vocabulary
from tadoru.lm.model import Model
from tadoru.lm.ngram.model import NgramModel
from tadoru.lm.ngram.trie import require_log10
from tadoru.lm.protocol import Scores
from tadoru.lm.tokenizers.base import Tokenizer


class ClassModel(Model):
    """`sequence` is an n-gram model whose words are the classes. Each marker is its own class."""

    kind = "class"

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        sequence: NgramModel,
        class_of: np.ndarray,
        membership: np.ndarray,
    ) -> None:
        self.vocabulary, self.tokenizer, self.sequence = vocabulary, tokenizer, sequence
        self.markers, self.normalised = sequence.markers, sequence.normalised
        self.exact = sequence.exact
        # One more entry stands for NOTHING.
        self._class_of = np.append(class_of, NOTHING).astype(np.uint32)
        self._membership = np.append(membership, 0).astype(np.float32)  # log10 p(w | its class)

    def classes(self) -> dict[str, list[str]]:
        """Each class's words, likeliest first."""
        names, words = list(self.sequence.vocabulary), list(self.vocabulary)
        members: dict[str, list[str]] = {}
        for word in np.argsort(-self._membership[:-1], kind="stable").tolist():
            if word >= len(MARKERS):
                members.setdefault(names[self._class_of[word]], []).append(words[word])
        return dict(sorted(members.items()))

    def score_ids(self, ids: np.ndarray) -> Scores:
        scores = self.sequence.score_ids(self._class_of.take(ids, mode="clip"))
        scores.log10[:] += self._membership.take(ids, mode="clip")
        return scores

    def start(self, bos: bool = True) -> bytes:
        return self.sequence.start(bos)

    def step(self, state: bytes, word: int) -> tuple[float, bytes]:
        log10, state = self.sequence.step(state, int(self._class_of[word]))
        return log10 + float(self._membership[word]), state

    def next_log10(self, state: bytes) -> np.ndarray:
        return self.sequence.next_log10(state).take(self._class_of[:-1]) + self._membership[:-1]

    def details(self) -> dict[str, Any]:
        return {"classes": len(self.sequence.vocabulary) - len(MARKERS), **self.sequence.details()}

    def parts(self) -> Contents:
        arrays = {"class_of": self._class_of[:-1], "membership": self._membership[:-1]}
        return nested({}, arrays, {"sequence": self.sequence.contents()})

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        sequence = NgramModel.restore(unnested(parts, "sequence"))
        arrays = [parts.arrays[key].reshape(len(vocabulary)) for key in ("class_of", "membership")]
        return cls(vocabulary, tokenizer, sequence, *arrays)

    def verify(self) -> None:
        require(self._class_of[:-1].max() < len(self.sequence.vocabulary), "a word has no class")
        require_log10(self._membership)
        self.sequence.verify()
