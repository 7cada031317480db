"""Partial parsing: the lattice of sentences in which some boundaries and tags are fixed.

Each piece is looked up as a sentence of its own, so that no word crosses into the next. Then the
terminators between pieces vanish, and a tagged piece's words give way to those that match.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.errors import TadoruError
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64
from tadoru.morph.candidates import SPAN, Window
from tadoru.morph.context import SKIPPED
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import Lattice, check_sizes, fill_window, link_nodes
from tadoru.morph.layout import FIRST_CLASS
from tadoru.morph.lexicon import GROUP, class_number, guess_length, split_fields
from tadoru.morph.viterbi import encode_sentences

# Text with a boundary at each end; with a pattern, it is one token whose features match that.
Piece = str | tuple[str, str | None]

_END_WORD = 0  # has ids 0 and no cost, as a token that is made from its pattern must
# A word that a tagged piece may be. `span` is filled in when the pieces are joined.
_FORCED = np.dtype([(name, "i4") for name in ("piece", "word", "category", "span")])


class _Match(NamedTuple):
    words: list[int]
    category: int


def read_pieces(lines: Iterable[str]) -> Iterator[list[Piece]]:
    """The sentences of `mecab -p`'s input: a piece on each line, up to EOS or a blank line."""
    pieces: list[Piece] = []
    for line in lines:
        if line in ("", "EOS"):
            yield pieces
            pieces = []
        else:
            surface, _, pattern = line.partition("\t")
            pieces.append((surface, pattern.partition("\t")[0] or None))
    if pieces:
        yield pieces


def partial_lattice(dictionary: Dictionary, sentences: Iterable[Iterable[Piece]]) -> Lattice:
    tables, cut = dictionary.all_tables, list(map(_as_pairs, sentences))
    check_sizes(text := encode_sentences(["".join([part for part, _ in pairs]) for pairs in cut]))
    pieces = list(itertools.chain.from_iterable(cut))
    sentence_of = np.arange(len(cut)).repeat(list(map(len, cut)))
    window, n, span_count = fill_window(tables, encode_sentences([part for part, _ in pieces]))
    forced = _Matcher(dictionary, window, span_count).forced_words(pieces)
    spans, firsts = np.empty(span_count + len(forced), SPAN), np.empty(len(cut) + 1, np.int64)
    span_count = _join.call(window, sentence_of, forced, spans)
    nodes = link_nodes(tables, window._replace(spans=spans), n, span_count, firsts)

    numbers = spans["node"][forced["span"]] + sentence_of[forced["piece"]]
    nodes["category"][numbers] = forced["category"]
    made_up = forced["word"] == _END_WORD
    patterns = tuple([pieces[k][1] for k in forced["piece"][made_up].tolist()])
    nodes["row"][numbers[made_up]] = ~np.arange(len(patterns))
    return Lattice(text, nodes, firsts, tables.matrix, patterns)


def _as_pairs(pieces: Iterable[Piece]) -> list[tuple[str, str]]:
    """The text and pattern of each piece that has text, or one empty pair."""
    pairs = []
    for piece in pieces:
        text, pattern = (piece, None) if isinstance(piece, str) else piece
        if text:
            pairs.append((text, pattern or ""))
        elif pattern:
            raise TadoruError(f"the piece tagged {pattern!r} has no text; give its surface first")
    return pairs or [("", "")]


class _Matcher:
    """Finds the words that tagged pieces can be, among the spans of a window of pieces."""

    def __init__(self, dictionary: Dictionary, window: Window, span_count: int) -> None:
        self._dictionary, self._tables = dictionary, dictionary.all_tables
        self._spans, self._rows = window.spans[:span_count], self._tables.words["row"]
        self._kinds, self._runs = window.chars["kind"], window.chars["run"]
        self._fitted: dict[tuple[int, int, str], list[int]] = {}

    def forced_words(self, pieces: list[tuple[str, str]]) -> np.ndarray:
        """In the order of their spans. A piece that no word matches has _END_WORD."""
        (ends,) = (self._spans["word"] == _END_WORD).nonzero()
        bounds, forced = [-1, *ends.tolist()], []
        matches: dict[tuple[str, str], _Match] = {}
        for k, piece in enumerate(pieces):
            if piece[1]:
                if piece not in matches:
                    spans = self._spans[bounds[k] + 1 : bounds[k + 1] + 1].tolist()
                    matches[piece] = self._match(spans, piece[1])
                words, category = matches[piece]
                forced += [(k, word, category, 0) for word in words[::-1] or [_END_WORD]]
        return np.array(forced, _FORCED)

    def _match(self, spans: list[tuple[int, ...]], pattern: str) -> _Match:
        """`spans` are those of one piece, with that of its terminator."""
        *inside, (first, stop, *_) = spans
        begin = inside[0][1] if inside else first
        whole = [span[3:5] for span in reversed(inside) if span[1] == begin and span[2] == stop]
        words = [word for low, count in whole for word in self._fitting(low, count, pattern)]
        kind = self._kinds.item(begin)
        if words:
            return _Match(words, class_number(kind))
        # MeCab takes the last character's class, unless the first one's could have made the word.
        most = max(guess_length(kind), self._tables.max_group + 1 if kind & GROUP else 0)
        if self._runs.item(begin) == stop - begin <= most:
            match = self._unknown(kind, pattern)
            if match.words:
                return match
        return self._unknown(self._kinds.item(stop - 1), pattern)

    def _unknown(self, kind: int, pattern: str) -> _Match:
        category = class_number(kind)
        low, count, *_ = self._tables.surfaces.item(FIRST_CLASS + category)
        return _Match(self._fitting(low, count, pattern), category)

    def _fitting(self, low: int, count: int, pattern: str) -> list[int]:
        """Those of `count` words whose features match."""
        if (low, count, pattern) not in self._fitted:
            features = map(self._dictionary.feature, self._rows[low : low + count].tolist())
            wanted = split_fields(pattern)
            self._fitted[low, count, pattern] = [
                word for word, feature in enumerate(features, low) if _fits(feature, wanted)
            ]
        return self._fitted[low, count, pattern]


def _fits(feature: str, wanted: list[str]) -> bool:
    fields = split_fields(feature)[: len(wanted)]
    if fields == wanted or "*" not in wanted:
        return fields == wanted[: len(fields)]
    return all(want in ("*", field) for want, field in zip(wanted, fields, strict=False))


@kernel
def _join_pieces(
    window: Window, sentence_of: np.ndarray, forced: np.ndarray, joined: np.ndarray
) -> int:
    """Write the spans of whole sentences to `joined`, and make the window's characters theirs.

    Returns the count of spans.
    """
    chars, spans = window.chars, window.spans
    count, low, next_forced, first = i64(0), i64(0), 0, i64(0)
    resume = i64(0)  # where the last word ended; the next one takes over any space after it
    for piece in range(len(sentence_of)):
        high = low
        while spans[high].word != _END_WORD:
            high += 1
        tail, stop, before = i64(spans[high].start), i64(spans[high].begin), count
        while next_forced < len(forced) and forced[next_forced].piece == piece:
            begin, word = spans[low].begin if low < high else first, forced[next_forced]
            _set_span(joined[count], resume, begin, stop, word.word, 1)
            word.span, tail = count, stop
            count, next_forced = count + 1, next_forced + 1
        if count == before:
            for span in spans[low:high]:
                start = resume if span.start == first else span.start
                _set_span(joined[count], start, span.begin, span.end, span.word, span.count)
                count += 1
        resume = tail if count > before else resume
        if piece + 1 < len(sentence_of) and sentence_of[piece + 1] == sentence_of[piece]:
            chars[stop].point = SKIPPED
        else:
            _set_span(joined[count], resume, stop, stop + 1, _END_WORD, 1)
            count, resume = count + 1, stop + 1
        low, first = high + 1, stop + 1
    _skip_terminators(chars, first, joined[:count])
    return count


@inline
def _set_span(span: Any, start: int, begin: int, end: int, word: int, count: int) -> None:
    span.start, span.begin, span.end, span.word, span.count = start, begin, end, word, count


@inline
def _skip_terminators(chars: np.ndarray, n: int, spans: np.ndarray) -> None:
    """A SKIPPED character takes no bytes, and what ended before one now ends after it."""
    chars[n].point, skipped = 0, 0
    for p in range(n + 1):
        chars[p].offset -= skipped
        chars[p].arrivals = p == 0
        skipped += chars[p].point == SKIPPED
    for span in spans:
        span.start += chars[span.start].point == SKIPPED
        span.end += chars[span.end].point == SKIPPED
        chars[span.end].arrivals += span.count


_join = Direct(_join_pieces)
