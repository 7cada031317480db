"""Score tokens as KenLM does: just as they are written, with <s> and </s> as words like others."""

from typing import NamedTuple

import numpy as np

from tadoru import lm
from tadoru.core.errors import TadoruError
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import NOTHING, cut, look_up, padded
from tadoru.core.machine import u
from tadoru.core.output import FilePath
from tadoru.core.text import EncodingError
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.lm.ngram.arpa_reader import read_arpa
from tadoru.lm.ngram.model import NgramModel

START, END = -2, -1  # what an id stands for, if not for a piece of the text


class Scored(NamedTuple):
    """A stream of ids, with the text that they came from."""

    text: np.ndarray
    cuts: np.ndarray
    pieces: np.ndarray  # for each id, its piece of the text, START or END
    ids: np.ndarray
    log10: np.ndarray
    orders: np.ndarray


def load_table(path: FilePath, lazy: bool = False) -> NgramModel:
    try:
        model = lm.load(path, lazy=lazy)
    except EncodingError:  # KenLM's words are bytes
        model = read_arpa(path, "utf-8", None, any_bytes=True)
    if not isinstance(model, NgramModel):
        raise TadoruError(f"{path} is a {model.kind} model, which KenLM's interfaces cannot use")
    return model


def score_literally(model: NgramModel, lines: bytes, bos: bool, eos: bool) -> Scored:
    text = padded(lines)
    cuts = cut(text)
    words = np.empty(len(cuts) - 1, np.uint32)
    look_up(model.vocabulary.lexicon, text, cuts[:-1], cuts[1:], words)
    ids, pieces = np.empty(3 * len(words), np.uint32), np.empty(3 * len(words), np.int32)
    size = _frame(text, cuts, words, BOS if bos else NOTHING, eos, ids, pieces)
    ids, pieces = ids[:size], pieces[:size]
    log10, orders = model.score_ids(ids)
    if BOS in words:  # the stream gives <s> no score
        for at in np.flatnonzero((ids == BOS) & (pieces >= 0)).tolist():
            first = at - orders[at - 1].item() + (orders[at - 1].item() == model.order)
            log10[at], orders[at], _ = model.extend(ids[first:at].tobytes(), BOS)
    return Scored(text, cuts, pieces, ids, log10, orders)


@kernel
def _frame(
    text: np.ndarray,
    cuts: np.ndarray,
    words: np.ndarray,
    opening: int,
    eos: bool,
    ids: np.ndarray,
    pieces: np.ndarray,
) -> int:
    size, new_line = 0, True
    for i in range(len(words)):
        ids[u(size)], pieces[u(size)] = opening, START
        size += new_line
        ids[u(size)], pieces[u(size)] = UNK if words[u(i)] == NOTHING else words[u(i)], i
        size += cuts[u(i + 1)] - cuts[u(i)] > 1
        new_line = text[u(cuts[u(i + 1)])] == ord("\n")
        ids[u(size)], pieces[u(size)] = EOS, END
        size += new_line & eos
    return size
