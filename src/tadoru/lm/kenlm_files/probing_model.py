"""A model that is queried inside a KenLM probing file."""

from typing import Any, Self

import numpy as np

from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.modelfile import Contents, checking
from tadoru.core.vocabulary import BOS, Vocabulary
from tadoru.lm.kenlm_files.header import REST_PROBING, Header, read_words
from tadoru.lm.ngram.model import Facts, NgramModel
from tadoru.lm.ngram.probing import Probing
from tadoru.lm.ngram.trie import require_log10
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim


class ProbingModel(NgramModel):
    kind = "probing"

    def next_log10(self, state: bytes) -> np.ndarray:
        """Successors cannot be listed, so this asks about every word."""
        self.extend(state, BOS)  # refuses another model's state
        grams = np.empty((len(self.vocabulary), len(state) // 4 + 2), np.uint32)
        grams[:, :-1] = [NOTHING, *np.frombuffer(state, np.uint32)]
        grams[:, -1] = np.arange(len(grams))
        log10 = self.score_ids(grams.ravel()).log10.reshape(grams.shape)[:, -1].copy()
        log10[BOS] = -np.inf
        with checking("the KenLM model"):  # a lazy load has read none of its values
            require_log10(log10)
        return log10

    def details(self) -> dict[str, Any]:
        return {"order": self.order, "ngrams": self.trie.sizes}

    def parts(self) -> Contents:
        return Contents({}, self.trie._asdict())

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        levels = parts.arrays["levels"].astype(np.int64)
        table = Probing(parts.arrays["cells"], parts.arrays["numbers"], levels)
        table.check_layout()
        require(table.sizes[0] == len(vocabulary), "its tables do not match its words")
        return cls(vocabulary, tokenizer, table, Facts())


def open_probing(header: Header, data: np.ndarray) -> ProbingModel:
    """`data` follows the header."""

    def buckets(entries: int) -> int:
        return max(entries + 1, int(np.float32(header.multiplier) * np.float32(entries)))

    values = 3 if header.kind == REST_PROBING else 2  # log10, backoff, and a rest cost to ignore
    words, *counts = header.counts
    # In cells of 4 bytes. First come a version, the number of words, and their hashes.
    at, levels = 2 + 3 * buckets(words), []
    for level, count in enumerate(header.counts):
        width = 3 if level == len(counts) else values + 2 * (level > 0)
        rows = buckets(count) if level else count + 1
        levels.append([at, width, rows, count])
        at += width * rows
    require(4 * at < len(data), "it is shorter than its header says")
    cells = data[: 4 * at].view(np.uint32)
    vocabulary, ids = read_words(data[4 * at :], int(cells[1]))
    numbers = np.zeros(len(vocabulary), np.uint32)  # a marker that the file lacks is <unk>
    # KenLM finds the first listing of a repeated word, and so makes its keys with that number.
    known, first = np.unique(ids, return_index=True)
    numbers[known] = first
    levels[0][-1] = len(vocabulary)
    arrays = {"cells": cells, "numbers": numbers, "levels": np.array(levels)}
    return ProbingModel.from_parts(vocabulary, Verbatim(), Contents({}, arrays))
