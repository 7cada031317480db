"""Turn lines of tokens into the stream of ids that every model scores.

A stream holds sentences end to end: <s>, the words, </s>. One that is scored without the <s>
context starts with NOTHING instead. Neither of those two is predicted.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.lexicon import NOTHING, cut, look_up, padded
from tadoru.core.machine import u
from tadoru.core.text import Block
from tadoru.core.vocabulary import BOS, EOS, UNK, GrowingVocabulary, Vocabulary
from tadoru.lm.tokenizers.base import Tokenizer


class Sentences(NamedTuple):
    ids: np.ndarray
    line_ends: np.ndarray  # where in `ids` each line of the text ends


def encode(
    vocabulary: Vocabulary | GrowingVocabulary,
    tokens: bytes,
    bos: bool = True,
    eos: bool = True,
    keep_blank: bool = True,
    markers: bool = True,
) -> Sentences:
    """`tokens` is lines of space-separated tokens, each line ending in LF.

    Without `markers` there are none in the stream, whatever is asked for or written.
    """
    text = padded(tokens)
    cuts = cut(text)
    if isinstance(vocabulary, GrowingVocabulary):
        words = vocabulary.add(text, cuts)
    else:
        words = np.empty(len(cuts) - 1, np.uint32)
        look_up(vocabulary.lexicon, text, cuts[:-1], cuts[1:], words)
    ids, line_ends = np.empty(3 * len(words), np.uint32), np.empty(len(words), np.uint32)
    rules = bool(bos), bool(eos), keep_blank, markers
    size, lines = frame(text, cuts, words, rules, ids, line_ends)
    return Sentences(ids[:size], line_ends[:lines])


def encode_block(
    vocabulary: Vocabulary | GrowingVocabulary,
    tokenizer: Tokenizer,
    block: Block,
    markers: bool = True,
) -> np.ndarray:
    """The sentences of some text as a stream. Blank lines are not sentences."""
    return encode(vocabulary, tokenizer.split_block(block), keep_blank=False, markers=markers).ids


def predicted(ids: np.ndarray) -> np.ndarray:
    return (ids != BOS) & (ids != NOTHING)


@kernel
def frame(
    text: np.ndarray,
    cuts: np.ndarray,
    words: np.ndarray,
    rules: tuple[bool, bool, bool, bool],
    ids: np.ndarray,
    line_ends: np.ndarray,
) -> tuple[int, int]:
    """Put markers around each line's words. Return the numbers of ids and of lines.

    A written </s> ends a sentence, and a written <s> is never a word, so text that already has
    its markers gives the same stream as text without them.
    """
    bos, eos, keep_blank, markers = rules
    size = lines = line_start = 0
    inside = wrote_bos = wrote_eos = False
    for i in range(len(words)):
        word = words[u(i)]
        if word == BOS:
            wrote_bos = True
        elif word == EOS:
            ids[u(size)] = EOS
            size += inside & markers
            inside, wrote_eos = False, True
        elif cuts[u(i + 1)] - cuts[u(i)] > 1:
            ids[u(size)] = BOS if markers & (bos | wrote_bos) else NOTHING
            size += not inside
            ids[u(size)] = UNK if word == NOTHING else word
            size += 1
            inside, wrote_eos = True, False
        if text[u(cuts[u(i + 1)])] == ord("\n"):
            if keep_blank and size == line_start:
                ids[u(size)] = BOS if markers & (bos | wrote_bos) else NOTHING
                size += 1
                inside = True
            ids[u(size)] = EOS
            size += inside & markers & (eos | wrote_eos)
            line_ends[u(lines)] = line_start = size
            lines += 1
            inside = wrote_bos = wrote_eos = False
    return size, lines
