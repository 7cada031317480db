"""The output of KenLM's `query`."""

import math
from collections.abc import Callable, Collection

import numpy as np

from tadoru.compat.literal import END, START, Scored, score_literally
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import copy_bytes, i64, u
from tadoru.core.numerals import MAX_WIDTH, write_decimal, write_integer
from tadoru.core.text import Block, read_blocks
from tadoru.core.threads import pipe
from tadoru.core.vocabulary import UNK
from tadoru.lm.evaluation import perplexity
from tadoru.lm.ngram.model import NgramModel

_EOS, _TOTAL, _OOV, _NEGATIVE_INFINITY = (
    np.frombuffer(text, np.uint8) for text in (b"</s>", b"Total: ", b" OOV: ", b"-inf")
)


def query(
    model: NgramModel,
    markers: bool,
    levels: Collection[str],
    write: Callable[[bytes | memoryview], object],
    threads: int | None,
) -> None:
    """Score standard input. `levels` holds any of "word", "sentence" and "summary"."""
    shown = "word" in levels, "sentence" in levels
    parts: list[list[float]] = [[0, 0, 0, 0]]

    def describe(block: Block) -> tuple[memoryview, list[float]]:
        scored = score_literally(model, block.data, markers, markers)
        out = np.empty(len(block.data) + 2 * MAX_WIDTH * len(scored.ids), np.uint8)
        unknown = scored.ids == UNK
        sums = [scored.log10.sum(dtype=float), scored.log10.sum(dtype=float, where=~unknown)]
        counts = [(scored.pieces != START).sum(), unknown.sum()]
        return out[: _format(scored, shown, out)].data, [*sums, *counts]

    def keep(result: tuple[memoryview, list[float]]) -> None:
        write(result[0])
        parts.append(result[1])

    pipe(describe, read_blocks("-", size=1 << 18), keep, threads)
    total, of_known, tokens, unknown = map(math.fsum, zip(*parts, strict=True))
    if "summary" in levels:
        write(
            f"Perplexity including OOVs:\t{_perplexity(total, tokens)}\n"
            f"Perplexity excluding OOVs:\t{_perplexity(of_known, tokens - unknown)}\n"
            f"OOVs:\t{unknown:.0f}\nTokens:\t{tokens:.0f}\n".encode()
        )


def _perplexity(log10: float, tokens: float) -> str:
    """Of no tokens it is NaN, so that a pipe that brought nothing does not get the best score."""
    return str(perplexity(log10, int(tokens))) if tokens else "NaN"


@inline
def _put(out: np.ndarray, at: int, text: np.ndarray) -> int:
    copy_bytes(out, at, text, 0, len(text))
    return at + len(text)


@inline
def _put_score(out: np.ndarray, at: int, log10: float) -> int:
    if not abs(log10) < 1e10:
        return _put(out, at, _NEGATIVE_INFINITY)
    return write_decimal(out, at, log10, 7 if abs(log10) < 10 else 6)


@kernel
def _format(scored: Scored, shown: tuple[bool, bool], out: np.ndarray) -> int:
    """For each word "word=id order log10" and a tab; for each line "Total: log10 OOV: count"."""
    at, total, unknown = 0, 0.0, 0
    for i in range(len(scored.ids)):
        piece = scored.pieces[u(i)]
        total += scored.log10[u(i)]
        unknown += scored.ids[u(i)] == UNK
        if shown[0] and piece != START:
            if piece == END:
                at = _put(out, at, _EOS)
            else:
                at = _put(out, at, scored.text[scored.cuts[piece] + 1 : scored.cuts[piece + 1]])
            out[u(at)] = ord("=")
            at = write_integer(out, at + 1, i64(scored.ids[u(i)]))
            out[u(at)] = ord(" ")
            at = write_integer(out, at + 1, i64(scored.orders[u(i)]))
            out[u(at)] = ord(" ")
            at = _put_score(out, at + 1, scored.log10[u(i)])
            out[u(at)] = ord("\t")
            at += 1
        if shown[1] and (i + 1 == len(scored.ids) or scored.pieces[u(i + 1)] == START):
            at = _put_score(out, _put(out, at, _TOTAL), total)
            at = write_integer(out, _put(out, at, _OOV), unknown)
            out[u(at)] = ord("\n")
            at, total, unknown = at + 1, 0.0, 0
    return at
