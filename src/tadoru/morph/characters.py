"""Turn UTF-8 into the characters that look-up sees.

Decomposed letters are composed and ideographic variation selectors are dropped, while offsets
still refer to the text as given. The parts of an emoji sequence are glued: no word ends inside.
"""

import functools
import re
import unicodedata
from typing import Any

import numpy as np

from tadoru.core.kernel import inline
from tadoru.core.machine import i64, select, u
from tadoru.morph.lexicon import CATEGORY_BITS

# The table has a uint64 for each code point: its class, then its trie code, then this flag for
# a character that may join the one before it.
CODE_SHIFT = 32
CODE_BITS = (1 << 24) - 1
_JOINS = 1 << 62

NO_SURFACE, END_SURFACE = 0, 1  # the first two items of the table of surfaces

CHARACTER = np.dtype(
    [
        ("offset", "i4"),  # in bytes
        ("point", "i4"),
        ("code", "i4"),
        ("kind", "u4"),  # its class, as in char.bin
        ("run", "i4"),  # characters from here on, each sharing a category with the one before
        ("boundary", "i4"),  # the first position from here on where a word may end
        ("known", "i4"),  # the longest surface that starts here
        ("user", "i4"),  # the same among user words
        ("arrivals", "i4"),  # nodes that end here
        ("first", "i4"),  # the first of them
        ("vacant", "i4"),  # nodes before this one are yet to be given out
    ]
)

_ZWJ = 0x200D
_SELECTORS = ((0xFE00, 0xFE0D), (0xE0100, 0xE01EF))
_HAS_SELECTOR = re.compile("|".join(f"[{chr(low)}-{chr(high)}]" for low, high in _SELECTORS))
# Presentation selectors, the keycap, skin tones and the tags of regional flags.
_MODIFIERS = ((0xFE0E, 0xFE0F), (0x20E3, 0x20E3), (0x1F3FB, 0x1F3FF), (0xE0020, 0xE007F))
_PICTURES = ((0x2190, 0x2BFF), (0x1F000, 0x1FAFF))
_FLAG_LETTERS = ((0x1F1E6, 0x1F1FF),)


@functools.cache
def compositions() -> np.ndarray:
    """Each pair that NFC composes, as first << 42 | second << 21 | result, sorted."""
    pairs = []
    for point in range(0xC0, 0x1E000):
        whole = chr(point)
        if len(parts := unicodedata.normalize("NFD", whole)) > 1:
            first = unicodedata.normalize("NFC", parts[:-1])
            if len(first) == 1 and unicodedata.normalize("NFC", parts) == whole:
                pairs.append(ord(first) << 42 | ord(parts[-1]) << 21 | point)
    return np.sort(np.array(pairs, np.int64))


def character_table(classes: np.ndarray) -> np.ndarray:
    """The table, with no trie codes yet. As in MeCab, U+0000 lends its class above U+FFFE."""
    table = np.full(0x110000, classes[0], np.int64)
    table[: len(classes)] = classes
    table[ord("\r")] = table[ord(" ")]
    table[(compositions() >> 21) & 0x1FFFFF] |= _JOINS
    for low, high in (*_SELECTORS, *_MODIFIERS, *_PICTURES, (_ZWJ, _ZWJ)):
        table[low : high + 1] |= _JOINS
    return table


@inline
def _within(point: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    found = False
    for low, high in ranges:
        found |= low <= point <= high
    return found


@inline
def _composed(pairs: np.ndarray, first: int, second: int) -> int:
    """The character that stands for these two, or 0."""
    if _within(second, _SELECTORS):
        return first
    pair, low, high = first << 21 | second, 0, len(pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        if pairs[middle] >> 21 < pair:
            low = middle + 1
        else:
            high = middle
    return pairs[low] & 0x1FFFFF if pairs[low] >> 21 == pair else 0


@inline
def _is_glued(before: int, before_is_glued: bool, point: int) -> bool:
    if point == _ZWJ:
        return before_is_glued or _within(before, _PICTURES)
    if _within(point, _FLAG_LETTERS) and _within(before, _FLAG_LETTERS):
        return not before_is_glued
    return _within(point, _MODIFIERS) or (before == _ZWJ and _within(point, _PICTURES))


@inline
def _next_point(text: bytes, at: int) -> tuple[int, int]:
    """The code point at `at` and its size. A stray byte counts as a NUL."""
    lead = i64(text[u(at)])
    if lead < 0x80:
        return lead, 1
    second = i64(text[u(at + 1)]) ^ 0x80
    if lead >= 0xC0 and second < 0x40:
        if lead < 0xE0:
            return (lead & 0x1F) << 6 | second, 2
        third = i64(text[u(at + 2)]) ^ 0x80
        if third < 0x40:
            if lead < 0xF0:
                return (lead & 0x0F) << 12 | second << 6 | third, 3
            fourth = i64(text[u(at + 3)]) ^ 0x80
            if fourth < 0x40:
                return min((lead & 0x0F) << 18 | second << 12 | third << 6 | fourth, 0x10FFFF), 4
    return 0, 1


@inline
def _describe(char: Any, entry: int, surface: int) -> None:
    char.code, char.kind = (entry >> CODE_SHIFT) & CODE_BITS, entry & 0xFFFFFFFF
    char.known, char.user, char.arrivals = surface, NO_SURFACE, 0


@inline
def decode(
    table: np.ndarray,
    pairs: np.ndarray,
    text: bytes,
    at: int,
    chars: np.ndarray,
    enough: int,
) -> int:
    """Fill `chars` from text[at:], up to the first sentence end after `enough`, or until full.

    The last byte of `text` is the one that ends each sentence. Returns the count; the item after
    that holds the offset reached.
    """
    terminator, space = text[u(len(text) - 1)], table[32] & CATEGORY_BITS
    n, before = i64(0), i64(0)
    while at < len(text) and n < len(chars) - 2:
        char = chars[u(n)]
        char.offset, char.boundary = at, n
        if text[u(at)] == terminator:
            _describe(char, 0, END_SURFACE)
            n, at, before, char.point = n + 1, at + 1, 0, 0
            if n >= enough:
                break
            continue
        point, size = _next_point(text, at)
        at += size
        entry = table[u(point)]
        if entry & _JOINS and before and not chars[u(n - 1)].kind & space:
            previous = chars[u(n - 1)]
            whole = _composed(pairs, before, point)
            if whole:
                _describe(previous, table[u(whole)], NO_SURFACE)
                previous.point = before = whole
                continue
            if _is_glued(before, previous.boundary < 0, point):
                char.boundary = -1
        _describe(char, entry, NO_SURFACE)
        char.point = point
        n, before = n + 1, point
    chars[u(n)].offset = at
    _describe(chars[u(n)], 0, NO_SURFACE)
    _measure_runs(chars, n)
    return n


@inline
def _measure_runs(chars: np.ndarray, n: int) -> None:
    chars[u(n)].boundary = n
    run, kind, boundary = 0, 0, n
    for p in range(n - 1, -1, -1):
        char = chars[u(p)]
        run = select((char.kind & kind & CATEGORY_BITS) != 0, run + 1, 1)
        boundary = select(char.boundary < 0, boundary, p)
        char.run, char.boundary, kind = run, boundary, i64(char.kind)


def _is_plain(text: str) -> bool:
    return unicodedata.is_normalized("NFC", text) and not _HAS_SELECTOR.search(text)


def all_as_looked_up(surfaces: list[str]) -> list[str]:
    return surfaces if _is_plain("\0".join(surfaces)) else list(map(as_looked_up, surfaces))


def as_looked_up(surface: str) -> str:
    """A word as `decode` would see it."""
    if _is_plain(surface):
        return surface
    pairs, seen = _composition_map(), ""
    for char in surface:
        if seen and (whole := pairs.get(seen[-1] + char)):
            seen = seen[:-1] + whole
        elif not (seen and _within(ord(char), _SELECTORS)):
            seen += char
    return seen


@functools.cache
def _composition_map() -> dict[str, str]:
    bits = 0x1FFFFF
    return {chr(p >> 42) + chr(p >> 21 & bits): chr(p & bits) for p in compositions().tolist()}
