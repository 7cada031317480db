"""Perplexity and entropy on held-out text."""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruWarning, require
from tadoru.core.threads import pipe
from tadoru.core.vocabulary import UNK
from tadoru.lm.protocol import Predictor
from tadoru.lm.sentences import predicted


class Evaluation(NamedTuple):
    perplexity: float
    perplexity_known: float  # leaving out unknown words
    entropy: float  # bits per token
    tokens: int  # the words and one </s> for each sentence
    unknown: int
    sentences: int
    log10: float  # of the whole text


def evaluate[Piece](
    model: Predictor,
    pieces: Iterable[Piece],
    ids_of: Callable[[Piece], np.ndarray],
    threads: int | None,
) -> Evaluation:
    """Evaluate on one text that comes in pieces, each of which `ids_of` makes into a stream."""
    model.require_normalised("report perplexity")
    score = model.running_scorer()

    def measure(piece: Piece) -> list[float]:
        ids = ids_of(piece)
        log10, unknown = score(ids).log10, ids == UNK
        tokens = int(np.count_nonzero(predicted(ids)))
        of_unknown, impossible = log10[unknown].sum(dtype=float), np.isneginf(log10).sum()
        log10[unknown] = 0
        return [
            log10.sum(dtype=float),
            of_unknown,
            tokens,
            unknown.sum(),
            len(ids) - tokens,
            int(impossible),
        ]

    parts: list[list[float]] = []
    pipe(measure, pieces, parts.append, 1 if model.carries_state else threads)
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
