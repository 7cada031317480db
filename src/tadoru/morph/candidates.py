"""Find the words that could stand at each position, known and unknown, by MeCab's rules."""

from typing import Any, NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, prefetch, select, u
from tadoru.morph.characters import CHARACTER, END_SURFACE, NO_SURFACE, decode
from tadoru.morph.layout import FIRST_CLASS, Tables
from tadoru.morph.lexicon import (
    BEFORE_LISTED,
    CATEGORY_BITS,
    GROUP,
    INVOKE,
    class_number,
    guess_length,
)

# `count` words from `word` on, over the characters from `begin` to `end`. Any white space before
# them runs from `start`. Their nodes are numbered from `node`.
SPAN = np.dtype([(name, "i4") for name in ("start", "begin", "end", "word", "count", "node")])
# `total` is the cost of the best path up to and including the node.
NODE = np.dtype([("total", "i8"), ("right", "u4"), ("span", "i4")])
# For morph.context: the characters on each side of a position, their cost, and how many precede.
_NEAR = np.dtype([("behind", "i8"), ("ahead", "i8"), ("cost", "i4"), ("count", "i4")])
_WALK = np.dtype([("position", "i4"), ("base", "i4")])

# A kernel's answers when the window has too few characters or spans, and too few nodes.
FULL, CROWDED = -1, -2
NODES_PER_CHARACTER = 12


class Window(NamedTuple):
    """Scratch for the lattice of a stretch of text."""

    chars: np.ndarray
    walks: np.ndarray
    spans: np.ndarray
    nodes: np.ndarray
    near: np.ndarray


def make_window(size: int, nodes: int = NODES_PER_CHARACTER) -> Window:
    """Room for `size` characters, with this many nodes for each."""
    return Window(
        np.empty(size, CHARACTER),
        np.empty(size, _WALK),
        np.empty(4 * size, SPAN),
        np.empty(nodes * size, NODE),
        np.empty(size, _NEAR),
    )


@kernel
def find_candidates(
    tables: Tables, text: bytes, at: int, enough: int, window: Window
) -> tuple[int, int, int]:
    """Fill the window's chars and spans from text[at:], as `decode` bounds it.

    Returns the counts of characters and of spans (or FULL), and the frontier: the position where
    look-up stopped, short of the end if the window cuts a sentence.
    """
    chars, spans = window.chars, window.spans
    n = decode(tables.characters, tables.pairs, text, at, chars, enough)
    safe = n
    if chars[u(n - 1)].known != END_SURFACE:
        while safe > 0 and chars[u(safe - 1)].boundary == n:
            safe -= 1
        safe -= tables.reach + 1
    if tables.user_root:
        _match_surfaces(tables, tables.user_root, window, n)
        for p in range(n):
            char = chars[u(p)]
            if char.known != END_SURFACE:
                char.user, char.known = char.known, NO_SURFACE
    _match_surfaces(tables, i64(tables.units[0].base), window, n)

    space = tables.characters[32] & CATEGORY_BITS
    chars[0].arrivals, count = 1, 0
    for p in range(n):
        char = chars[u(p)]
        if char.arrivals == 0:
            continue
        begin = p + select((char.kind & space) != 0, i64(char.run), 0)
        if begin >= safe:
            return n, count, p
        if count + 3 * tables.reach > len(spans):
            return n, FULL, p
        # As in MeCab, a sentence ends after the last word that reaches into its trailing space.
        if begin == p or chars[u(begin)].known != END_SURFACE or not _reached(chars, p, begin):
            count = _add_spans(tables, chars, p, begin, spans, count)
    return n, count, n


@inline
def _match_surfaces(tables: Tables, root: int, window: Window, n: int) -> None:
    """Set `known` to the longest surface at each position.

    All positions walk the trie together, a step at a time: no load waits for another, and no
    branch depends on one.
    """
    chars, walks = window.chars, window.walks
    for p in range(n):
        walks[u(p)].position, walks[u(p)].base = p, root
        prefetch(tables.units, root + chars[u(p)].code)
    depth = 0
    while n:
        going = 0
        for k in range(n):
            p, base = i64(walks[u(k)].position), i64(walks[u(k)].base)
            unit = tables.units[u(base + chars[u(p + depth)].code)]
            found = unit.check == base
            known = select(found, unit.key, chars[u(p)].known)
            chars[u(p)].known = known
            prefetch(tables.surfaces, known)
            prefetch(tables.units, unit.base + chars[u(p + depth + 1)].code)
            walks[u(going)].position, walks[u(going)].base = p, unit.base
            going += found & (unit.base != 0)
        n, depth = going, depth + 1


@inline
def _reached(chars: np.ndarray, after: int, last: int) -> bool:
    while last > after and chars[u(last)].arrivals == 0:
        last -= 1
    return last > after


@inline
def _add_spans(
    tables: Tables, chars: np.ndarray, start: int, begin: int, spans: np.ndarray, count: int
) -> int:
    """Add the spans of one position. Of two that tie, the one added later wins."""
    char = chars[u(begin)]
    kind, known, user = i64(char.kind), i64(char.known), i64(char.user)
    found = (known | user) != NO_SURFACE
    if kind & INVOKE or not found:
        unknown = tables.surfaces[u(FIRST_CLASS + class_number(kind))]
        run = i64(char.run) if kind & GROUP else 0
        most = guess_length(kind)
        if run:
            most = min(most, run - 1)
        length = min(most, 1)
        while length < most and chars[u(begin + length)].kind & kind & CATEGORY_BITS:
            length += 1
        grouped = 0 < run <= tables.max_group + 1
        if not (found or grouped):
            length = max(length, 1)
        while length:
            if not (
                len(tables.context) and _spared(tables, chars, begin, length, found or grouped)
            ):
                count = _add_span(tables, unknown, chars, start, begin, length, spans, count)
            length -= 1
        if grouped:
            count = _add_span(tables, unknown, chars, start, begin, run, spans, count)
    while user:
        surface = tables.surfaces[u(user)]
        count = _add_span(tables, surface, chars, start, begin, i64(surface.length), spans, count)
        user = i64(surface.shorter)
    while known:
        surface = tables.surfaces[u(known)]
        count = _add_span(tables, surface, chars, start, begin, i64(surface.length), spans, count)
        known = i64(surface.shorter)
    return count


@inline
def _spared(tables: Tables, chars: np.ndarray, begin: int, length: int, others: bool) -> bool:
    """Whether a dictionary with extras skips this guess, which would cost more than it gains."""
    most, known = guess_length(chars[u(begin)].kind), chars[u(begin)].known
    if most == BEFORE_LISTED:
        return others and (
            length < 2 or tables.surfaces[u(chars[u(begin + length)].known)].length < 3
        )
    if length > 1 or most < 2:
        return False
    while tables.surfaces[u(known)].length > 1:
        known = tables.surfaces[u(known)].shorter
    return known != NO_SURFACE


@inline
def _add_span(
    tables: Tables,
    surface: Any,
    chars: np.ndarray,
    start: int,
    begin: int,
    length: int,
    spans: np.ndarray,
    count: int,
) -> int:
    span, end = spans[u(count)], chars[u(begin + length)].boundary
    span.start, span.begin, span.end = start, begin, end
    span.word, span.count = surface.word, surface.count
    chars[u(end)].arrivals += surface.count
    prefetch(tables.words, surface.word)
    return count + 1
