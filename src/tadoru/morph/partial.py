"""Partial parsing: the lattice of a sentence in which some boundaries and tags are fixed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.morph.candidates import SPAN, Window
from tadoru.morph.characters import END_SURFACE
from tadoru.morph.context import SKIPPED
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import Lattice, fill_window, link_nodes
from tadoru.morph.layout import FIRST_CLASS
from tadoru.morph.lexicon import DEFAULT_SHIFT, GROUP, LENGTH_SHIFT, split_fields
from tadoru.morph.viterbi import encode_sentences

# Text with a boundary at each end; with a pattern, it is one token whose features match that.
Piece = str | tuple[str, str | None]
_Candidate = tuple[int, int, int, int, int]  # start, begin, end, word, count

_END_WORD = 0  # has ids 0 and no cost, as a token that is made from its pattern must


class _Forced(NamedTuple):
    """A tagged piece."""

    end: int
    category: int
    pattern: str | None  # if no word matches it


def partial_lattice(dictionary: Dictionary, pieces: Iterable[Piece]) -> Lattice:
    pairs = [(piece, None) if isinstance(piece, str) else piece for piece in pieces]
    require(all(text or not pattern for text, pattern in pairs), "a tagged piece has no text")
    pairs = [pair for pair in pairs if pair[0]] or [("", None)]
    texts, tables = [text for text, _ in pairs], dictionary.all_tables
    # Looked up as separate sentences, no word crosses from one piece into the next.
    window, n, span_count = fill_window(tables, encode_sentences(texts))
    spans, forced = _join_pieces(dictionary, window, span_count, [pair[1] for pair in pairs])

    # The terminators between pieces vanish: what ended before one now ends after it.
    chars = window.chars[: n + 1]
    between = chars["known"] == END_SURFACE
    between[n - 1] = False
    chars["point"][between] = SKIPPED
    chars["offset"][1:] -= np.cumsum(between[:-1], dtype=np.int32)
    for field in ("start", "end"):
        spans[field] += between[spans[field]]
    chars["arrivals"] = np.bincount(spans["end"], spans["count"], n + 1)
    chars["arrivals"][0] = 1
    nodes = link_nodes(tables, window._replace(spans=spans), n, len(spans))

    patterns: list[str] = []
    for end, category, pattern in forced:
        end += between.item(end)
        node = chars["first"].item(end)
        nodes["category"][node : node + chars["arrivals"].item(end)] = category
        if pattern:
            nodes["row"][node] = ~len(patterns)
            patterns.append(pattern)
    return Lattice(encode_sentences(["".join(texts)]), nodes, tables.matrix, tuple(patterns))


def _join_pieces(
    dictionary: Dictionary, window: Window, span_count: int, patterns: list[str | None]
) -> tuple[np.ndarray, list[_Forced]]:
    """The spans of all the pieces as those of one sentence, with tagged pieces made one word."""
    spans: list[_Candidate] = []
    forced, first = [], 0
    resume = 0  # where the last word ended; the next one takes over any space after it
    for pattern, (inside, tail, stop) in zip(patterns, _by_piece(window, span_count), strict=True):
        if pattern:
            begin = inside[0][1] if inside else first
            words, classed_by = _matching(dictionary, window, inside, begin, stop, pattern)
            inside = [(first, begin, stop, word, 1) for word in reversed(words or [_END_WORD])]
            forced.append(_Forced(stop, _category(window, classed_by), None if words else pattern))
            tail = stop
        if inside:
            spans += [(resume, *span[1:]) if span[0] == first else span for span in inside]
            resume = tail
        first = stop + 1
    spans.append((resume, first - 1, first, _END_WORD, 1))
    return np.array([(*span, 0) for span in spans], SPAN), forced


def _by_piece(window: Window, span_count: int) -> Iterator[tuple[list[_Candidate], int, int]]:
    """For each piece: its spans, where its last word ends, and where it ends itself."""
    inside: list[_Candidate] = []
    for span in window.spans[:span_count].tolist():
        if span[3] == _END_WORD:
            yield inside, span[0], span[1]
            inside = []
        else:
            inside.append(span[:5])


def _matching(
    dictionary: Dictionary,
    window: Window,
    spans: list[_Candidate],
    begin: int,
    stop: int,
    pattern: str,
) -> tuple[list[int], int]:
    """The words that can be the whole piece, and the position whose class they have."""
    tables, wanted = dictionary.all_tables, split_fields(pattern)
    row_of = tables.words["row"]

    def fitting(first: int, count: int) -> Iterator[int]:
        for word in range(first, first + count):
            fields = split_fields(dictionary.feature(row_of.item(word)))
            if all(want in ("*", field) for want, field in zip(wanted, fields, strict=False)):
                yield word

    def unknown(position: int) -> list[int]:
        return list(fitting(*tables.surfaces.item(FIRST_CLASS + _category(window, position))[:2]))

    whole = [span[3:] for span in reversed(spans) if span[1:3] == (begin, stop)]
    if words := [word for first, count in whole for word in fitting(first, count)]:
        return words, begin
    # MeCab takes the class of the last character, unless the first one's could have made the word.
    kind, run = (window.chars[field].item(begin) for field in ("kind", "run"))
    most = max(kind >> LENGTH_SHIFT & 0xF, tables.max_group + 1 if kind & GROUP else 0)
    if run == stop - begin <= most and (words := unknown(begin)):
        return words, begin
    return unknown(stop - 1), stop - 1


def _category(window: Window, position: int) -> int:
    return window.chars["kind"].item(position) >> DEFAULT_SHIFT & 0xFF
