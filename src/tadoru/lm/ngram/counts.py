"""How often each n-gram occurs: the step before any smoothing."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tadoru.core.arrays import group_sums, histogram
from tadoru.core.columns import Column, discard
from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.output import FilePath
from tadoru.core.store import TASK_ITEMS, Store
from tadoru.core.threads import parallel_map, spans
from tadoru.core.vocabulary import BOS, EOS, Vocabulary
from tadoru.lm.corpus import Corpus
from tadoru.lm.ngram.building import trie_of_text
from tadoru.lm.ngram.links import Links
from tadoru.lm.ngram.selecting import choose_rows, select_rows
from tadoru.lm.ngram.stored import StoredTrie, parts_of
from tadoru.lm.ngram.trie import Trie, find_rows, grams_of, locate, suffix_rows
from tadoru.lm.tokenizers.base import Tokenizer
lazy from tadoru.lm.ngram.count_files import save_counts


@dataclass(eq=False, repr=False)
class Counts:
    """`counts["the cat"]` is the count of one n-gram, given as tokens."""

    vocabulary: Vocabulary
    tokenizer: Tokenizer
    trie: Trie  # its probability and backoff cells are left for a smoother to fill
    raw: list[Column]  # for each level, the count of each row
    threads: int | None = None
    cut_off: bool = False  # whether rare n-grams have been left out
    _suffixes: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def order(self) -> int:
        return self.trie.order

    @property
    def store(self) -> Store:
        return Store(self.threads)

    @property
    def markers(self) -> bool:
        """Whether the starts and ends of sentences were counted."""
        return bool(self.raw[0][EOS])

    @property
    def outcomes(self) -> int:
        """How many words a model of these counts can predict."""
        return len(self.vocabulary) - 2 + self.markers

    def __getitem__(self, ngram: str) -> int:
        ids = self.vocabulary.ids("".join(f"{word}\n" for word in ngram.split()).encode())
        require(1 <= len(ids) <= self.order, f"these counts hold 1 to {self.order} words at a time")
        row = NOTHING if NOTHING in ids else locate(self.trie, ids[None])[0]
        return 0 if row == NOTHING else int(self.raw[len(ids) - 1][row])

    def items(self, n: int) -> Iterator[tuple[tuple[str, ...], int]]:
        """Each n-gram of n words, with its count."""
        grams, counts = self.listed(self._level(n))
        words = list(self.vocabulary)
        for gram, count in zip(grams, counts.tolist(), strict=True):
            yield tuple(words[word] for word in gram), count

    def counts_of_counts(self, n: int) -> dict[int, int]:
        """For each count c, how many n-grams occur c times. <s> alone is not among them."""
        raw = self.raw[self._level(n)]
        counts, times = np.unique(np.delete(raw, BOS) if n == 1 else raw, return_counts=True)
        return {c: t for c, t in zip(counts.tolist(), times.tolist(), strict=True) if c}

    def save(self, path: FilePath) -> None:
        """Write a .tdr file, or for any other name `words TAB count` lines."""
        save_counts(self, path)

    def __repr__(self) -> str:
        return f"<Counts of {sum(self.trie.sizes):,} n-grams up to order {self.order}>"

    def _level(self, n: int) -> int:
        require(1 <= n <= self.order, f"these counts have orders 1 to {self.order}, not {n}")
        return n - 1

    def listed(self, level: int, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The word ids and counts of those n-grams in `rows` that occur."""
        seen = np.flatnonzero(self.raw[level][rows]) + (rows.start or 0)
        return grams_of(self.trie, level, seen), self.raw[level][seen]

    def suffixes(self, level: int) -> np.ndarray:
        """For each row of `level`, the row of the same n-gram without its first word."""
        if level and level not in self._suffixes:
            below = self.suffixes(level - 1)
            self._suffixes[level] = suffix_rows(self.trie, level, below, self.threads)
        return self._suffixes.get(level, np.empty(0, np.uint32))

    def links(self, level: int) -> Links:
        parts = parts_of(self.trie, level, self.store)
        return Links(parts, self.suffixes(level), self.trie.sizes[level - 1])

    def each_level(self, work: Callable[[int], Any]) -> list[Any]:
        """[work(level) for each level], for work that follows the links."""
        self.suffixes(self.order - 1)
        return parallel_map(work, range(self.order)[::-1], self.threads)[::-1]

    def find(self, level: int, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
        """As `find_rows`."""
        return find_rows(self.trie, level, contexts, words)

    def tally(self, counts: Column, size: int) -> tuple[np.ndarray, int]:
        """How many of some counts are 0, 1, ... and size - 1 or more; and their sum."""
        times, work = np.zeros(size), functools.partial(_tally, counts, size)

        def add(result: tuple[np.ndarray, int]) -> int:
            times[:] += result[0]
            return result[1]

        store = Store(1) if isinstance(counts, np.ndarray) else self.store
        return times, sum(store.map(work, spans(len(counts), TASK_ITEMS), take=add))

    def sentence_initial(self, level: int) -> slice:
        """The rows of `level` that start with <s>."""
        start, stop = BOS, BOS + 1
        for k in range(level):
            start, stop = self.trie.bounds(k)[[start, stop]]
        return slice(start, stop)

    def unlisted(self, level: int, start: int, stop: int) -> np.ndarray:
        """How often each context, from row `start` to `stop`, had a successor that was cut off."""
        listed = group_sums(self.raw[level], self.trie.bounds(level - 1)[start : stop + 1])
        return (self.raw[level - 1][start:stop] - listed).astype(np.int64)

    def selected(self, keep: list[Column]) -> Counts:
        """A copy with the rows where keep[level] is true, up to order len(keep), and every word."""
        trie, raw = select_rows(self.trie, [np.ones_like(keep[0]), *keep[1:]], self.store, self.raw)
        if isinstance(self.trie, StoredTrie):
            self.trie.discard()
            discard(*self.raw, *keep)
        return replace(self, trie=trie, raw=[raw[0] * keep[0], *raw[1:]], _suffixes={})

    def up_to(self, order: int) -> Counts:
        """A copy with a trie of its own, for a smoother to fill."""
        require(order <= self.order, f"these counts go up to order {self.order}; lower --order")
        copy = self.selected([np.ones(size, bool) for size in self.trie.sizes[:order]])
        copy._suffixes = dict(self._suffixes)
        return copy

    def without_markers(self) -> Counts:
        words = ~np.isin(np.arange(len(self.vocabulary)), [BOS, EOS])
        return self.selected(choose_rows(self.trie, self.store, words))


def _tally(counts: Column, size: int, span: tuple[int, int]) -> tuple[np.ndarray, int]:
    values = counts[slice(*span)]
    return histogram(values, size), int(values.sum())


def count_corpus(corpus: Corpus, order: int, threads: int | None) -> Counts:
    trie, raw = trie_of_text(corpus.ids, order, len(corpus.vocabulary), threads)
    return Counts(corpus.vocabulary, corpus.tokenizer, trie, raw, threads)
