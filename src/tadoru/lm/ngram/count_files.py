"""Counts on disk: a .tdr file, or `words TAB count` lines as SRILM and Web 1T have them."""

import functools
import re
from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.arrays import group_sums, scatter_sums
from tadoru.core.errors import require
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import NOTHING, Lexicon, cut, padded, write_words
from tadoru.core.machine import u
from tadoru.core.modelfile import Contents, checking, is_model_file, read_model, write_model
from tadoru.core.numerals import MAX_WIDTH, parse_number, write_integer
from tadoru.core.output import FilePath, check_output, replacing_text
from tadoru.core.text import Block, check_inputs, display_name, read_blocks
from tadoru.core.threads import pipe, spans
from tadoru.core.vocabulary import MARKERS, GrowingVocabulary, Vocabulary
from tadoru.lm.ngram.building import checked_suffixes
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.trie import MAX_ORDER, restore_trie
from tadoru.lm.tokenizers import restore_tokenizer
from tadoru.lm.tokenizers.base import Tokenizer

MAX_COUNT = 10**15

_MAX_TOTAL = 10**18  # of one order's counts, so that their sums fit in 64 bits
_ROWS = 1 << 15
# Words may be or hold quotation marks, so only a quoted count shows that a row is quoted.
_QUOTED_ROW = re.compile(rb'^"(.*)"\t"([^"\n]*)"$', re.MULTILINE)


class Listing(NamedTuple):
    """N-grams in any order, perhaps repeated, with their counts. Each list is by level."""

    vocabulary: Vocabulary
    grams: list[np.ndarray]
    counts: list[np.ndarray]


def save_counts(counts: Counts, path: FilePath) -> None:
    check_output(path)
    if not str(path).lower().endswith(".tdr"):
        return _write_text(counts, path)
    settings = {"tokenizer": counts.tokenizer.name, "sizes": counts.trie.sizes}
    arrays = {
        "vocabulary": counts.vocabulary.as_array(),
        **counts.tokenizer.arrays(),
        "cells": counts.trie.cells,
        "hints": counts.trie.hints,
        **{f"counts.{n}": raw for n, raw in enumerate(counts.raw, 1)},
    }
    write_model(path, Contents({"kind": "counts", "cut_off": counts.cut_off, **settings}, arrays))


def read_counts(
    path: FilePath, encoding: str, tokenizer: Tokenizer, threads: int | None
) -> Counts | Listing:
    check_inputs(path)
    if not is_model_file(path) and not str(path).lower().endswith(".tdr"):
        return _read_text(path, encoding, tokenizer, threads)
    settings, arrays = contents = read_model(path)
    require(settings.get("kind") == "counts", f"{path} holds no counts; make some with `lm count`")
    with checking(path):
        vocabulary = Vocabulary.from_array(arrays["vocabulary"])
        trie = restore_trie(arrays, settings["sizes"], len(vocabulary))
        trie.verify()
        raw = [arrays[f"counts.{n + 1}"].reshape(size) for n, size in enumerate(trie.sizes)]
        require(all(level.dtype in ("u4", "i8") for level in raw), "its counts are not whole")
        own = restore_tokenizer(contents)
        suffixes = checked_suffixes(trie, threads)
        counts = Counts(vocabulary, own, trie, raw, threads, bool(settings["cut_off"]), suffixes)
        require(all(_adds_up(counts, k) for k in range(trie.order)), "its counts do not add up")
    return counts


def _adds_up(counts: Counts, level: int) -> bool:
    """Smoothing takes longer n-grams' counts from shorter ones', and indexes by what is left."""
    raw = counts.raw[level]
    if raw.min(initial=1) < min(level, 1) or raw.sum(dtype=float) > _MAX_TOTAL:
        return False
    if level == 0:
        return True
    shorter = counts.raw[level - 1]
    return bool(
        (shorter >= group_sums(raw, counts.trie.bounds(level - 1))).all()
        and (shorter >= scatter_sums(counts.suffixes(level), raw, len(shorter))).all()
    )


def _write_text(counts: Counts, path: FilePath) -> None:
    def format_rows(level: int, span: tuple[int, int]) -> memoryview:
        grams, numbers = counts.listed(level, slice(*span))
        out = np.empty(counts.vocabulary.room_for(grams) + MAX_WIDTH * len(grams), np.uint8)
        advance(span[1] - span[0])
        return out[: _format(counts.vocabulary.lexicon, grams, numbers.astype(np.int64), out)].data

    sizes = counts.trie.sizes
    with replacing_text(path) as file, progress.task(f"Writing {path}", sum(sizes)) as advance:
        for level, size in enumerate(sizes):
            work = functools.partial(format_rows, level)
            pipe(work, spans(size, _ROWS), file.write, counts.threads)


@kernel
def _format(lexicon: Lexicon, grams: np.ndarray, counts: np.ndarray, out: np.ndarray) -> int:
    at = 0
    for i in range(len(grams)):
        at = write_words(out, at, lexicon, grams[u(i)])
        out[u(at)] = ord("\t")
        at = write_integer(out, at + 1, counts[u(i)])
        out[u(at)] = ord("\n")
        at += 1
    return at


def _read_text(path: FilePath, encoding: str, tokenizer: Tokenizer, threads: int | None) -> Listing:
    table = GrowingVocabulary()
    found: list[list[tuple[np.ndarray, np.ndarray]]] = []

    def parse(block: Block) -> tuple[np.ndarray, ...]:
        block = block._replace(data=_unquoted(tokenizer.compose_block(block)))
        text = padded(block.data)
        cuts = cut(text)
        lengths, counts = np.empty((2, len(cuts)), np.int64)
        lines, bad = _take_counts(text, cuts, lengths, counts)
        if bad >= 0:
            raise block.error(
                bad, f"expected 1 to {MAX_ORDER} words, then their count as a whole number"
            )
        return text, cut(text), lengths[:lines], counts[:lines]

    def keep(parsed: tuple[np.ndarray, ...]) -> None:
        text, cuts, lengths, counts = parsed
        ids = table.add(text, cuts)
        ids, starts = ids[ids != NOTHING], np.cumsum(lengths) - lengths
        found.extend([] for _ in range(lengths.max(initial=0) - len(found)))
        for n, pieces in enumerate(found, 1):
            lines = np.flatnonzero((lengths == n) & (counts > 0))
            pieces.append((ids[starts[lines, None] + np.arange(n)], counts[lines]))

    name = display_name(path)
    pipe(parse, read_blocks(path, encoding, activity="Reading"), keep, threads)
    require(found, f"{name} has no counts; give words, a tab and their count on each line")
    vocabulary = Vocabulary(table.lines().tobytes())
    levels = [[np.concatenate(column) for column in zip(*pieces, strict=True)] for pieces in found]
    listing = Listing(vocabulary, [grams for grams, _ in levels], [counts for _, counts in levels])
    fits = all(counts.sum(dtype=float) <= _MAX_TOTAL for counts in listing.counts)
    require(fits, f"{name}: the counts of one order add up to over {_MAX_TOTAL:,}; scale them down")
    require(
        not _ends_in_total(listing),
        f"{name}: its row named Total is the sum of all the others; delete that row or, if it "
        "counts a word, move it to the top",
    )
    return _with_our_markers(listing)


def _unquoted(lines: bytes) -> bytes:
    """Without the quotation marks of a spreadsheet that puts them around every cell."""
    if b'"\t"' not in lines:
        return lines
    return _QUOTED_ROW.sub(
        lambda row: row[1].replace(b'"\t"', b" ").replace(b'""', b'"') + b"\t" + row[2], lines
    )


def _ends_in_total(listing: Listing) -> bool:
    """Whether the last single word looks like a spreadsheet's row of totals."""
    if not len(listing.grams[0]) or sum(map(len, listing.counts)) < 4:  # too few to tell
        return False
    word, count = listing.vocabulary[listing.grams[0][-1, 0]], listing.counts[0][-1]
    everything = sum(int(counts.sum()) for counts in listing.counts)
    return word.lower().rstrip(":") == "total" and 2 * int(count) == everything


def _with_our_markers(listing: Listing) -> Listing:
    """A file that has none of ours may have Web 1T's, which are in capitals."""
    capitals = {marker.upper(): marker for marker in MARKERS}
    if any(grams.min(initial=len(MARKERS)) < len(MARKERS) for grams in listing.grams):
        return listing
    words = [capitals.get(word, word) for word in listing.vocabulary]
    vocabulary = Vocabulary.from_words(words)
    ids = vocabulary.ids("\n".join([*words, ""]).encode())
    return Listing(vocabulary, [ids[grams] for grams in listing.grams], listing.counts)


@kernel
def _take_counts(
    text: np.ndarray, cuts: np.ndarray, lengths: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Note each line's count and number of words, and blank the count out of the text.

    Return the number of lines, and a position in the first bad one or -1.
    """
    lines = fields = start = end = 0
    for i in range(len(cuts) - 1):
        if cuts[u(i + 1)] - cuts[u(i)] > 1:
            start, end, fields = cuts[u(i)] + 1, cuts[u(i + 1)], fields + 1
        if text[u(cuts[u(i + 1)])] == ord("\n") and fields:
            count = parse_number(text, start, end)
            whole = 0 <= count <= MAX_COUNT and count == np.floor(count)
            if not (whole and 1 < fields <= MAX_ORDER + 1):
                return lines, start
            lengths[u(lines)], counts[u(lines)] = fields - 1, count
            for at in range(start, end):
                text[u(at)] = ord(" ")
            lines, fields = lines + 1, 0
    return lines, -1
