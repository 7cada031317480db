"""How often each n-gram occurs: the step before any smoothing."""

from dataclasses import dataclass, field

import numpy as np

from tadoru.core.vocabulary import BOS, Vocabulary
from tadoru.lm.corpus import Corpus
from tadoru.lm.ngram.building import trie_of_text
from tadoru.lm.ngram.trie import Trie, suffix_rows
from tadoru.lm.tokenizers.base import Tokenizer


@dataclass(eq=False, repr=False)
class Counts:
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    trie: Trie  # its probability and backoff cells are left for a smoother to fill
    raw: list[np.ndarray]  # for each level, the count of each row
    threads: int | None = None
    _suffixes: list[np.ndarray] = field(default_factory=lambda: [np.empty(0, np.uint32)])

    @property
    def order(self) -> int:
        return self.trie.order

    def suffixes(self, level: int) -> np.ndarray:
        """For each row of `level`, the row of the same n-gram without its first word."""
        for k in range(len(self._suffixes), level + 1):
            self._suffixes.append(suffix_rows(self.trie, k, self._suffixes[-1], self.threads))
        return self._suffixes[level]

    def sentence_initial(self, level: int) -> slice:
        """The rows of `level` that start with <s>."""
        start, stop = BOS, BOS + 1
        for k in range(level):
            start, stop = self.trie.bounds(k)[[start, stop]]
        return slice(start, stop)


def count_corpus(corpus: Corpus, tokenizer: Tokenizer, order: int, threads: int | None) -> Counts:
    trie, raw = trie_of_text(corpus.ids, order, len(corpus.vocabulary), threads)
    return Counts(corpus.vocabulary, tokenizer, trie, raw, threads)
