"""Tokens, and the passage from a path's steps to surfaces and tokens."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, opaque, u
from tadoru.morph.characters import as_looked_up
from tadoru.morph.copying import append_bytes
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.layout import END_ROW
from tadoru.morph.tagset import Entry, Tagset

_MAX_ENTRIES = 200_000
_SPACE_MARK = tuple("▁".encode())


class Token(NamedTuple):
    """A word of a text. `start` and `end` count characters: text[start:end] == surface."""

    surface: str
    start: int
    end: int
    entry: Entry

    @property
    def pos(self) -> tuple[str, ...]:
        """The part of speech, from general to specific."""
        return self.entry.pos

    @property
    def lemma(self) -> str:
        """The base form; the surface if the dictionary gives none."""
        return self.entry.lemma or as_looked_up(self.surface)

    @property
    def reading(self) -> str:
        """The reading; the surface if the dictionary gives none."""
        return self.entry.reading or as_looked_up(self.surface)

    @property
    def features(self) -> tuple[str, ...]:
        """Every field of the dictionary's row. An unknown word's are padded with "*"."""
        return self.entry.features

    @property
    def unknown(self) -> bool:
        """True for a word that was guessed, not found in a dictionary."""
        return self.entry.unknown

    def expand(self) -> list[Token]:
        """The morphemes of a Korean contraction, each with the offsets of the whole; or itself."""
        parts = self.entry.morphemes
        return [Token(form, self.start, self.end, entry) for form, entry in parts] or [self]

    def __str__(self) -> str:
        return self.surface

    def __repr__(self) -> str:
        return f"Token({self.surface!r}, {self.start}, {self.end}, {'-'.join(self.pos)})"


def expanded(tokens: Iterable[Token]) -> list[Token]:
    return [part for token in tokens for part in token.expand()]


class Entries(dict[int, Entry]):
    """The entry of each row, parsed when it is first met."""

    def __init__(self, dictionary: Dictionary, tagset: Tagset) -> None:
        self._dictionary, self.tagset = dictionary, tagset

    def __missing__(self, row: int) -> Entry:
        if len(self) >= _MAX_ENTRIES:
            self.clear()
        unknown = row < self._dictionary.first_known
        entry = self[row] = Entry(self._dictionary.feature(row), unknown, self.tagset)
        return entry


def make_tokens(
    surfaces: Iterable[str], starts: Iterable[int], ends: Iterable[int], entries: Iterable[Entry]
) -> list[Token]:
    # Calling Token itself would run Python code for each one.
    return list(map(tuple.__new__, repeat(Token), zip(surfaces, starts, ends, entries)))  # noqa: B905


def step_surfaces(text: bytes, steps: np.ndarray) -> list[str]:
    """The surface of each step, which for an END_ROW is empty."""
    cells = memoryview(steps.tobytes()).cast("i")  # read several times faster than the array
    return [
        "" if row == END_ROW else text[begin:end].decode("utf-8", "surrogatepass")
        for row, begin, end in zip(cells[::4], cells[2::4], cells[3::4], strict=True)
    ]


@kernel
def join_surfaces(
    text: bytes,
    steps: np.ndarray,
    count: int,
    between: int,
    after: int,
    mark: bool,
    out: np.ndarray,
) -> int:
    """Write surfaces with the byte `between` between them and `after` after each sentence.

    `mark` puts U+2581 before a word that follows white space. Returns the size, which is at most
    len(text) + 4 * count; `out` needs SLACK more.
    """
    size, opening = 0, True
    for k in range(count):
        step = steps[u(k)]
        if step.row == END_ROW:
            size += opening
            out[u(size - 1)], opening = after, True
            continue
        if mark and step.start != step.begin:
            for byte in _SPACE_MARK:
                out[u(size)] = byte
                size += 1
        size = append_bytes(out, size, text, i64(step.begin), i64(step.end))
        out[u(size)], opening = between, False
        size += 1
    return size


@kernel
def locate_words(text: bytes, steps: np.ndarray, count: int, places: np.ndarray) -> None:
    """Fill `places` with each step's row, then each one's start, then each one's end.

    They count characters from the start of the step's sentence, where the first step must start.
    Steps may overlap, as those of a lattice's listing do.
    """
    position, at = 0, steps[0].start if count else 0
    for k in range(count):
        step = steps[u(k)]
        position += _characters(text, at, step.begin) - _characters(text, step.begin, at)
        places[u(k)], places[u(count + k)] = step.row, position
        position += _characters(text, step.begin, step.end)
        places[u(2 * count + k)], at = position, step.end
        if step.row == END_ROW:
            position = 0


@inline
def _characters(text: bytes, start: int, stop: int) -> int:
    count, at = 0, i64(start)
    while at < stop:
        count += text[u(at)] & 0xC0 != 0x80
        at = opaque(at + 1)
    return count
