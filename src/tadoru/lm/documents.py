"""The perplexity of each of many documents. A document is lines, which are its sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import u
from tadoru.core.text import Block
from tadoru.core.vocabulary import BOS, UNK
from tadoru.lm.protocol import Predictor
from tadoru.lm.sentences import encode


class Measures(NamedTuple):
    perplexities: np.ndarray  # NaN for a document with no words
    tokens: int
    unknown: int


def measure(model: Predictor, lines: bytes, bounds: np.ndarray) -> Measures:
    """Document i is the UTF-8 lines from bounds[i] up to bounds[i + 1]."""
    lines = lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines
    tokens = model.tokenizer.split_block(Block(lines, "documents", 1))
    ids, line_ends = encode(model.vocabulary, tokens, keep_blank=False, markers=model.markers)
    starts = np.concatenate([[0], line_ends])[bounds]
    opens = np.zeros(len(ids) + 1, bool)
    opens[starts] = True
    log10 = model.score_runs(ids, opens[:-1]).log10 if len(ids) else np.empty(0, np.float32)
    perplexities = np.empty(len(starts) - 1)
    return Measures(perplexities, *_perplexities(ids, log10, starts, perplexities))


def measure_texts(model: Predictor, texts: Sequence[str]) -> Measures:
    ended = [text.replace("\n", model.tokenizer.line_break) + "\n" for text in texts]
    bounds = np.cumsum([0, *(text.count("\n") for text in ended)])
    return measure(model, "".join(ended).encode(), bounds)


@kernel
def _perplexities(
    ids: np.ndarray, log10: np.ndarray, starts: np.ndarray, perplexities: np.ndarray
) -> tuple[int, int]:
    """Return the numbers of tokens and of unknown ones."""
    all_tokens = unknown = 0
    for document in range(len(perplexities)):
        total, tokens = 0.0, 0
        for i in range(starts[u(document)], starts[u(document + 1)]):
            total += log10[u(i)]
            tokens += (ids[u(i)] != BOS) & (ids[u(i)] != NOTHING)
            unknown += ids[u(i)] == UNK
        perplexities[u(document)] = 10.0 ** (-total / tokens) if tokens else np.nan
        all_tokens += tokens
    return all_tokens, unknown
