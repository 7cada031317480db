"""Unpack a KenLM trie into our own table.

Its levels run backwards: a row's children are the n-grams with one more word in front. A row is
packed into bits as its word, its values, and the first of its children.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import read_bits, spread
from tadoru.core.errors import require
from tadoru.core.kernel import kernel
from tadoru.core.threads import over_spans
from tadoru.lm.kenlm_files.header import (
    ARRAY_TRIE,
    QUANTISED_ARRAY_TRIE,
    QUANTISED_TRIE,
    Header,
    read_words,
)
from tadoru.lm.ngram.building import GramLists
from tadoru.lm.ngram.importing import table_of
from tadoru.lm.ngram.model import Facts, NgramModel
from tadoru.lm.ngram.trie import require_log10
from tadoru.lm.tokenizers.base import Verbatim

_UNIGRAM = np.dtype([("log10", "<f4"), ("backoff", "<f4"), ("child", "<u8")])
_QUANTISER_VERSION = 2
_SIGN = np.uint32(1 << 31)


class _Reader:
    """Hands out consecutive parts of the file."""

    def __init__(self, data: np.ndarray) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> np.ndarray:
        require(self.at + size <= len(self.data), "it is shorter than its header says")
        self.at += size
        return self.data[self.at - size : self.at]


class _Level(NamedTuple):
    """The rows of one order above the first."""

    data: np.ndarray
    rows: int
    bits: list[int]  # of the word, the first value, the second value, and the child's low part
    books: list[np.ndarray]  # if quantised: of probabilities, then of backoff weights
    steps: np.ndarray  # the rows at which the child's high part goes up by one

    def field(self, index: int, threads: int | None, extra: int = 0) -> np.ndarray:
        values = np.empty(self.rows + extra, np.uint32)
        first, width, bits = sum(self.bits[:index]), sum(self.bits), self.bits[index]

        def read(start: int, stop: int) -> None:
            _read_field(self.data, first + start * width, width, bits, values[start:stop])

        over_spans(read, len(values), threads)
        return values

    def values(self, threads: int | None) -> np.ndarray:
        first, second = self.field(1, threads), self.field(2, threads)
        if self.books:  # the backoff weight comes first here
            return np.array([self.books[0][second], self.books[1][first]])
        return np.array([first | _SIGN, second]).view(np.float32)

    def children(self, threads: int | None) -> np.ndarray:
        high = np.cumsum(np.bincount(self.steps.clip(0, self.rows), minlength=self.rows + 1))
        return high << self.bits[3] | self.field(3, threads, extra=1)


@kernel
def _read_field(data: np.ndarray, first: int, width: int, bits: int, values: np.ndarray) -> None:
    for row in range(len(values)):
        values[row] = read_bits(data, first + row * width, bits)


def read_trie(header: Header, data: np.ndarray, threads: int | None) -> NgramModel:
    """`data` follows the header."""
    reader, counts = _Reader(data), header.counts
    words = int(reader.take(8 + 8 * counts[0])[:8].view(np.uint64)[0]) + 1
    quantised = header.kind in (QUANTISED_TRIE, QUANTISED_ARRAY_TRIE)
    books = _read_books(reader, len(counts)) if quantised else [[]] * (len(counts) - 1)
    unigrams = reader.take(_UNIGRAM.itemsize * (counts[0] + 2)).view(_UNIGRAM)
    require(words <= counts[0] + 1, "it has more words than unigrams")
    # The most bits of each child's number that may move to an array, from the first such array.
    limit = int(data[reader.at + 1]) if header.kind >= ARRAY_TRIE else None
    levels = [_read_level(reader, counts, k, books[k - 1], limit) for k in range(1, len(counts))]
    vocabulary, ids = read_words(data[reader.at :], words)

    lists = GramLists([words, *counts[1:]])
    lists.grams[0][:, 0] = ids
    children = unigrams["child"][: words + 1].astype(np.int64)
    found = unigrams[_rows_in_use(ids, children, len(vocabulary))]
    values = [np.array([found["log10"], found["backoff"]])]
    for k, level in enumerate(levels, 1):
        sound = (children[0], children[-1]) == (0, level.rows) and (np.diff(children) >= 0).all()
        require(sound, "an n-gram points outside the model")
        parents = spread(np.arange(len(children) - 1, dtype=np.uint32), children)
        lists.grams[k][:, 0] = ids[level.field(0, threads)]
        lists.grams[k][:, 1:] = lists.grams[k - 1].take(parents, axis=0)
        values.append(level.values(threads))
        if k < len(levels):
            children = level.children(threads)
    for pair in values:
        require_log10(pair)
    trie = table_of(lists, values, len(vocabulary), threads)
    return NgramModel(vocabulary, Verbatim(), trie, Facts())


def _rows_in_use(ids: np.ndarray, children: np.ndarray, words: int) -> np.ndarray:
    """For each unigram, its own row; for a word listed twice, the row that KenLM's search finds.

    The longer n-grams were added by that search, so they show which it is.
    """
    rows, parents = np.empty(words, np.int64), np.flatnonzero(np.diff(children))
    rows[ids] = np.arange(len(ids))
    rows[ids[parents]] = parents
    return rows[ids]


def _read_books(reader: _Reader, order: int) -> list[list[np.ndarray]]:
    version, *bits = reader.take(8)[:3].tolist()
    require(version == _QUANTISER_VERSION and max(bits) <= 25, "its quantiser is not version 2")
    books = [[reader.take(4 << b).view(np.float32) for b in bits] for _ in range(order - 2)]
    return [*books, [reader.take(4 << bits[0]).view(np.float32), np.zeros(1, np.float32)]]


def _read_level(
    reader: _Reader, counts: list[int], k: int, books: list[np.ndarray], limit: int | None
) -> _Level:
    inner = k + 1 < len(counts)
    values = [len(book).bit_length() - 1 for book in books[::-1]] or [31, 32 * inner]
    child_bits, steps = counts[k + 1].bit_length() if inner else 0, np.empty(0, np.int64)
    if inner and limit is not None:
        # As many high bits move out of the rows as saves the most space.
        def cost(moved: int) -> int:
            return 64 * (counts[k + 1] >> (child_bits - moved)) - (counts[k] + 1) * moved

        child_bits -= min(range(min(child_bits, limit) + 1), key=cost)
        size, gap = (counts[k + 1] >> child_bits) + 1, -reader.at % 8
        # After alignment: a header, the step at row 0 that every array has, and the others.
        steps = reader.take(8 * (size + 1) + 7)[gap:][16 : 8 * (size + 1)].view(np.int64)
    bits = [counts[0].bit_length(), *values, child_bits]
    return _Level(
        reader.take(((counts[k] + 1) * sum(bits) + 7) // 8 + 8), counts[k], bits, books, steps
    )
