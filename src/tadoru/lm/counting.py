"""Count the n-grams of text, or add up counts that were saved."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from tadoru.core.errors import require
from tadoru.core.output import FilePath
from tadoru.core.store import DiskStore
from tadoru.core.text import Paths
from tadoru.lm.corpus import Corpus, VocabularyRule, read_corpus, read_word_list
from tadoru.lm.ngram.counts import Counts, count_corpus
from tadoru.lm.ngram.trie import MAX_ORDER
from tadoru.lm.source import Source
from tadoru.lm.tokenizers import get_tokenizer
from tadoru.lm.tokenizers.base import Tokenizer
lazy from tadoru.lm.ngram.count_files import read_counts
lazy from tadoru.lm.ngram.summing import add_up

DEFAULT_ORDER = 5

SavedCounts = Counts | FilePath | Iterable[Counts | FilePath]


class Material(NamedTuple):
    """What to learn from, and how to read it."""

    source: Source
    counts: SavedCounts | None
    tokenizer: str | None
    rule: VocabularyRule
    threads: int | None

    @property
    def splitter(self) -> Tokenizer:
        return get_tokenizer(self.tokenizer or "space")

    def read(self, disk: DiskStore | None = None, in_memory: int = 0) -> Corpus:
        """A text of more than `in_memory` tokens goes to the `disk`, if there is one."""
        options = self.rule, self.threads, self.tokenizer is None
        return read_corpus(self.source, self.splitter, *options, disk=disk, in_memory=in_memory)

    def summed_counts(self, order: int | None) -> Counts:
        require(self.source[:2] == (None, None), "give either text or counts, not both")
        given = as_counts(self.counts)
        require(given, "the list of counts is empty; name at least one file")
        splitter, encoding = self.splitter, self.source.encoding
        parts = [
            c if isinstance(c, Counts) else read_counts(c, encoding, splitter, self.threads)
            for c in given
        ]
        summed = add_up(parts, order, self.tokenizer and splitter.name, self.rule, self.threads)
        # They have one name, but a SentencePiece tokenizer is more than its name.
        saved = [part.tokenizer for part in parts if isinstance(part, Counts)]
        summed.tokenizer = saved[0] if saved and not self.tokenizer else splitter
        return summed


def as_counts(counts: SavedCounts | None) -> list[Counts | FilePath]:
    return [counts] if isinstance(counts, Counts | str | os.PathLike) else list(counts or [])


def vocabulary_rule(
    vocab: FilePath | Iterable[str] | None,
    min_count: int,
    max_vocab: int | None,
    encoding: str,
    tokenizer: str | None,
) -> VocabularyRule:
    require(min_count >= 1, f"--min-count must be at least 1, not {min_count}")
    require(max_vocab is None or max_vocab >= 1, "--max-vocab must be at least 1")
    words = (
        None
        if vocab is None
        else read_word_list(vocab, encoding, get_tokenizer(tokenizer or "space"))
    )
    return VocabularyRule(words, min_count, max_vocab)


def check_order(order: int | None, least: int) -> None:
    within = order is None or least <= order <= MAX_ORDER
    require(within, f"--order must be {least} to {MAX_ORDER}, not {order}")


def count(
    paths: Paths | None = None,
    *,
    sentences: Iterable[str] | None = None,
    counts: SavedCounts | None = None,
    order: int | None = None,
    markers: bool = True,
    tokenizer: str | None = None,
    vocab: FilePath | Iterable[str] | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Counts:
    """Count the n-grams in text files or `sentences`, or add up `counts` from files or memory.

    The order is 5 for text, and otherwise the highest that the counts have.
    """
    check_order(order, 1)
    rule = vocabulary_rule(vocab, min_count, max_vocab, encoding, tokenizer)
    material = Material(Source(paths, sentences, encoding), counts, tokenizer, rule, threads)
    if counts is None:
        found = count_corpus(material.read(), order or DEFAULT_ORDER, threads)
    else:
        found = material.summed_counts(order)
    return found if markers else found.without_markers()
