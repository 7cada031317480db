"""Perplexity and entropy on held-out text."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruWarning, require
from tadoru.core.text import Block
from tadoru.core.threads import pipe
from tadoru.core.vocabulary import BOS, UNK
from tadoru.lm.protocol import Predictor
from tadoru.lm.sentences import encode
from tadoru.lm.source import Source

_BLOCK = 1 << 18


class Evaluation(NamedTuple):
    perplexity: float
    perplexity_known: float  # leaving out unknown words
    entropy: float  # bits per token
    tokens: int  # the words and one </s> for each sentence
    unknown: int
    sentences: int
    log10: float  # of the whole text


def evaluate(model: Predictor, source: Source, threads: int | None) -> Evaluation:
    score = model.running_scorer()

    def measure(block: Block) -> list[float]:
        ids = encode(model.vocabulary, model.tokenizer.split_block(block), keep_blank=False).ids
        log10, unknown = score(ids).log10, ids == UNK
        sentences = np.count_nonzero(ids == BOS)
        of_unknown, impossible = log10[unknown].sum(dtype=float), np.count_nonzero(log10 == -np.inf)
        log10[unknown] = 0
        counts = len(ids) - sentences, np.count_nonzero(unknown), sentences, impossible
        return [log10.sum(dtype=float), of_unknown, *counts]

    parts: list[list[float]] = []
    blocks = source.blocks("Scoring", _BLOCK)
    pipe(measure, blocks, parts.append, 1 if model.carries_state else threads)
    of_known, of_unknown, *counts = map(math.fsum, zip(*parts, strict=True))
    tokens, unknown, sentences, impossible = map(int, counts)
    require(tokens, "the text has no words; give text with one sentence on each line")
    if impossible:
        warnings.warn(
            f"perplexity is infinite because the model gives {impossible:,} of the tokens zero "
            "probability, as mle does to whatever it never saw; train with another --smoothing",
            TadoruWarning,
            stacklevel=3,
        )
    total = of_known + of_unknown
    return Evaluation(
        perplexity(total, tokens),
        perplexity(of_known, tokens - unknown),
        -total / tokens * math.log2(10),
        tokens,
        unknown,
        sentences,
        total,
    )


def perplexity(log10: float, tokens: int) -> float:
    exponent = -log10 / max(tokens, 1)
    return 10**exponent if exponent < 300 else math.inf
