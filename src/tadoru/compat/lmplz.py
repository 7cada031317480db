"""What lmplz's options mean, in terms of the n-gram engine."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import psutil

from tadoru.core.errors import TadoruError, require
from tadoru.core.lexicon import NOTHING
from tadoru.core.memory import available_memory
from tadoru.core.output import FilePath, check_output
from tadoru.core.store import DiskStore
from tadoru.core.text import Block, read_blocks
from tadoru.core.vocabulary import MARKERS, UNK, Vocabulary
from tadoru.lm.corpus import VocabularyRule, read_corpus
from tadoru.lm.counting import check_order
from tadoru.lm.ngram.arpa_writer import write_arpa
from tadoru.lm.ngram.budget import LEAST_BUDGET, Budget, count_within, queryable, tokens_in_memory
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.model import Facts, NgramModel
from tadoru.lm.ngram.smoothing.estimate import Rule, estimate
from tadoru.lm.ngram.smoothing.kneser_ney import FALLBACK, kneser_ney
from tadoru.lm.ngram.smoothing.tuning import Settings
from tadoru.lm.source import Source
from tadoru.lm.tokenizers.base import Verbatim

_SYMBOL = re.compile(rb"<(?<![^\s\0]<)(?:/?s|unk)>(?![^\s\0])")
_SIZE = re.compile(r"\s*(\d{1,18}\.?\d*|\.\d+)\s*([bkmgtp%]?)\s*", re.IGNORECASE)


class Options(NamedTuple):
    order: int
    text: FilePath = "-"
    arpa: FilePath = "-"
    prune: Sequence[int] = (0,)
    limit_vocab_file: str = ""
    interpolate_unigrams: bool = True
    vocab_pad: int = 0
    discount_fallback: Sequence[float] = ()
    skip_symbols: bool = False
    threads: int | None = None
    memory: str = ""
    temp_prefix: str = ""

    def budget(self) -> Budget:
        folder = self.temp_prefix
        if folder and not os.path.isdir(folder):  # then it is the start of a file's name
            folder = os.path.dirname(folder) or "."
            require(os.path.isdir(folder), f"-T {self.temp_prefix}: the folder does not exist")
        return Budget(_size(self.memory) if self.memory else None, folder or None)

    def check(self) -> None:
        check_order(self.order, 1)
        prune, discounts = list(self.prune), self.discount_fallback
        require(len(prune) <= self.order, "--prune takes at most one threshold for each order")
        require(prune == sorted(prune) and prune[0] >= 0, "--prune thresholds must never fall")
        valid = len(discounts) <= 3 and all(0 <= d <= c for c, d in enumerate(discounts, 1))
        require(valid, "--discount_fallback takes up to three discounts, each from 0 to its count")
        require(self.vocab_pad >= 0, "--vocab_pad must be 0 or more")
        require(
            self.interpolate_unigrams or not self.vocab_pad,
            "--vocab_pad needs --interpolate_unigrams 1",
        )
        check_output(self.arpa, filter(None, [self.text, self.limit_vocab_file]))


def _size(text: str) -> int:
    """As lmplz reads one: in powers of 1024, with K unless it has a unit, or a share of memory."""
    if not (match := _SIZE.fullmatch(text)):
        raise TadoruError(f"-S {text} is not a size; write one like 500M, 2G or 50%")
    number, unit = float(match[1]), match[2].lower() or "k"
    if unit == "%":  # of the machine's, which in a container is more than can be had
        size = min(number / 100 * psutil.virtual_memory().total, available_memory())
    else:
        size = number * 1024 ** "bkmgtp".index(unit)
    return max(int(size), LEAST_BUDGET)


class _Bytes(Verbatim):
    """Takes text in any encoding, as lmplz does."""

    def __init__(self, skip_symbols: bool) -> None:
        self._skip_symbols = skip_symbols

    def split_block(self, block: Block) -> bytes:
        return _SYMBOL.sub(b" ", block.data) if self._skip_symbols else block.data


def lmplz(options: Options) -> None:
    options.check()
    with options.budget().store(options.threads, options.arpa) as store:
        model = queryable(_estimate(options, store))
        write_arpa(options.arpa, model.vocabulary, model.plain_trie(), {}, store.threads)


def _estimate(options: Options, store: DiskStore) -> NgramModel:
    allowed = None
    if options.limit_vocab_file:
        listed = b"".join(block.data for block in read_blocks(options.limit_vocab_file))
        allowed = b"\n".join([*listed.split(), b""])
    tokenizer, drops_rows = _Bytes(options.skip_symbols), any(options.prune) or allowed is not None
    corpus = read_corpus(
        Source(options.text),
        tokenizer,
        VocabularyRule(),
        options.threads,
        keep_blank=True,
        disk=store,
        in_memory=tokens_in_memory(store, options.order, drops_rows),
    )
    counts = count_within(corpus, options.order, store, drops_rows)
    del corpus
    words = _kept_words(counts, options.prune[0], allowed)
    base = np.full(len(words), 1 / max(options.vocab_pad, words.sum() - 1))
    if not options.interpolate_unigrams:
        base = np.arange(len(words)) == UNK
    given = options.discount_fallback
    fallback = Rule(np.array([0.0, *given])) if given else FALLBACK
    plan = kneser_ney(counts, Settings(), fallback)
    plan = plan._replace(cutoffs=options.prune, base=base, words=None if words.all() else words)
    trie, vocabulary = estimate(counts, plan), counts.vocabulary
    if not words.all():
        lines = np.array(vocabulary.lines.split(b"\n")[:-1], object)
        vocabulary = Vocabulary(b"\n".join([*lines[words], b""]))
    return NgramModel(vocabulary, tokenizer, trie, Facts())


def _kept_words(counts: Counts, cutoff: int, allowed: bytes | None) -> np.ndarray:
    words = counts.raw[0] > cutoff
    if allowed is not None:
        ids = counts.vocabulary.ids(allowed)
        words &= np.isin(np.arange(len(words)), ids[ids != NOTHING])
    words[: len(MARKERS)] = True
    return words
