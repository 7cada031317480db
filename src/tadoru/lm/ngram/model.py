"""The n-gram model: a backoff table behind the model protocol."""

import functools
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.kernel import specialised
from tadoru.core.modelfile import Contents
from tadoru.core.output import FilePath
from tadoru.core.vocabulary import BOS, Vocabulary
from tadoru.lm.model import Model
from tadoru.lm.ngram import query
from tadoru.lm.ngram.arpa_writer import write_arpa
from tadoru.lm.ngram.trie import Trie, restore_trie, verify_trie
from tadoru.lm.protocol import Scores
from tadoru.lm.tokenizers.base import Tokenizer

_FOREIGN_STATE = "this state comes from another model; use model.state()"


class NgramModel(Model):
    """A state is the ids of the longest history that has a row, packed as uint32."""

    kind = "ngram"

    def __init__(
        self, vocabulary: Vocabulary, tokenizer: Tokenizer, trie: Trie, smoothing: str | None
    ) -> None:
        self.vocabulary, self.tokenizer, self.trie = vocabulary, tokenizer, trie.frozen()
        self.smoothing = smoothing  # None for an imported model
        self.order = trie.order
        self._lexicon = vocabulary.lexicon
        self._takes_ascii = tokenizer.name in ("space", "verbatim")

    def score(self, text: str, bos: bool = True, eos: bool = True) -> float:
        if self._takes_ascii and text.isascii():
            tokens = text.encode()
        else:
            tokens = self.tokenizer.split_text(text)
        if len(tokens) > query.SHORT_LINE:
            return super().score(text, bos, eos)
        return self._score_line(self._lexicon, self.trie, tokens, bos, eos)

    @functools.cached_property
    def _score_line(self) -> Callable[..., float]:
        return specialised(query.score_line, self._lexicon, self.trie, b"", True, True)

    def score_ids(self, ids: np.ndarray) -> Scores:
        scores = Scores(np.empty(len(ids), np.float32), np.empty(len(ids), np.uint8))
        query.score_ids(self.trie, ids, *scores)
        return scores

    def start(self, bos: bool = True) -> bytes:
        return BOS.to_bytes(4, "little") * (bos and self.order > 1)

    def step(self, state: bytes, word: int) -> tuple[float, bytes]:
        gram = state + word.to_bytes(4, "little")
        log10, length = self._score_last(self.trie, gram)
        if not length:
            raise TadoruError(_FOREIGN_STATE)
        return log10, gram[len(gram) - 4 * (length - (length == self.order)) :]

    @functools.cached_property
    def _score_last(self) -> Callable[..., tuple[float, int]]:
        return specialised(query.score_last, self.trie, b"")

    def next_log10(self, state: bytes) -> np.ndarray:
        context = np.frombuffer(state, np.uint32).copy()
        require(
            len(context) < self.order and context.max(initial=0) < len(self.vocabulary),
            _FOREIGN_STATE,
        )
        log10 = np.empty_like(self._unigrams)
        query.all_next(self.trie, context, self._unigrams, log10)
        log10[BOS] = -np.inf
        return log10

    @functools.cached_property
    def _unigrams(self) -> np.ndarray:
        return self.trie.log10(0).copy()

    def write_arpa(self, path: FilePath, threads: int | None) -> None:
        write_arpa(path, self.vocabulary, self.tokenizer, self.trie, threads)

    def details(self) -> dict[str, Any]:
        return {"order": self.order, "smoothing": self.smoothing, "ngrams": self.trie.sizes}

    def parts(self) -> Contents:
        settings = {"smoothing": self.smoothing, "sizes": self.trie.sizes}
        return Contents(settings, {"cells": self.trie.cells, "hints": self.trie.hints})

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        settings, arrays = parts
        trie = restore_trie(arrays["cells"], arrays["hints"], settings["sizes"], len(vocabulary))
        return cls(vocabulary, tokenizer, trie, settings["smoothing"])

    def verify(self) -> None:
        verify_trie(self.trie)
