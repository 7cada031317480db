"""Costs that a trained dictionary adds to a word, beyond those that MeCab can express.

A word pays for the characters around the boundary before it, for its neighbouring characters
given its kind of tag, and, if it is unknown, for its length, prefixes and suffixes. Each such
feature is hashed to a place in one table of costs. Training finds places with the same functions.
"""

import math
from typing import Any

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, opaque, prefetch, select, stack_array, u
from tadoru.morph.candidates import Window
from tadoru.morph.characters import END_SURFACE
from tadoru.morph.layout import END_ROW, Tables
from tadoru.morph.lexicon import KINDS, class_number

SKIPPED = -1  # the point of a character that is not part of the text
WORD_PLACES, _SHARED_PLACES = 10, 4  # an unknown word has them all, and a listed one the first few
_BATCH = 32
_BATCH_PLACES = _BATCH * WORD_PLACES

# Three characters are packed in an integer, nearest first: 16 bits of each and 5 of its class.
_ONE, _TWO, _THREE = (1 << 21) - 1, (1 << 42) - 1, (1 << 63) - 1
_CLASS = 0x1F << 16
_CLASSES = _CLASS | _CLASS << 21
_LONG = 8  # unknown words of this length or more are alike
# What each feature of a boundary sees (behind, ahead).
_BOUNDARY = np.array(
    [
        (_ONE, _ONE),
        (_TWO, _CLASS),
        (_CLASS, _TWO),
        (_TWO, _ONE),
        (_ONE, _TWO),
        (_ONE, _CLASS),
        (_CLASS, _ONE),
        (_CLASSES | _CLASS << 42, _CLASSES | _CLASS << 42),
    ]
)
BOUNDARY_PLACES = len(_BOUNDARY)


@inline
def _place(size: int, feature: int, first: int, second: int) -> int:
    """A place that leaves room for a kind to be added to it."""
    mixed = u(first) * u(0x9E3779B97F4A7C15) + u(second + feature) * u(0xC2B2AE3D27D4EB4F)
    mixed = (mixed ^ mixed >> u(32)) * u(0xD6E8FEB86659FD93 + 2 * feature)
    return i64((mixed >> u(32)) * u(size - KINDS) >> u(32))


@inline
def boundary_place(size: int, near: Any, k: int) -> int:
    return _place(size, k, near.behind & _BOUNDARY[k, 0], near.ahead & _BOUNDARY[k, 1])


@inline
def word_places(
    size: int, near: np.ndarray, begin: int, end: int, unknown: bool, places: np.ndarray
) -> int:
    """Write a word's places and return their count.

    The kind of its left id is to be added to the even ones, and that of its right id to the odd.
    """
    first, last = near[u(begin)], near[u(end)]
    places[0] = _place(size, 20, first.behind & _ONE, 0)
    places[1] = _place(size, 21, last.ahead & _ONE, 0)
    shape = (first.ahead & _CLASS) + min(last.count - first.count, _LONG) + (unknown << 8)
    places[2] = _place(size, 22, first.behind & _TWO, 0)
    places[3] = _place(size, 23, shape | (first.behind & _CLASS) << 21, last.ahead & _CLASS)
    if not unknown:
        return _SHARED_PLACES
    places[4] = _place(size, 24, first.ahead & _ONE, 0)
    places[5] = _place(size, 25, last.behind & _ONE, 0)
    places[6] = _place(size, 26, first.ahead & _TWO, 0)
    places[7] = _place(size, 27, last.behind & _TWO, 0)
    places[8] = _place(size, 28, shape, 0)
    places[9] = _place(size, 29, last.ahead & _TWO, 0)
    return WORD_PLACES


@inline
def _joined(packed: int, char: Any) -> int:
    """Three packed characters, with `char` as the nearest. None is seen past a sentence's end."""
    letter = (char.point ^ char.point >> 16) & 0xFFFF | ((class_number(char.kind) & 0x1F) + 1) << 16
    joined = select(char.known == END_SURFACE, 0, (packed << 21 | letter) & _THREE)
    return select(char.point == SKIPPED, packed, joined)


@kernel
def look_around(window: Window, n: int, behind: int) -> None:
    """Fill window.near. `behind` is what came before the window."""
    ahead = i64(0)
    window.near[0].behind, window.near[u(n)].ahead = behind, ahead
    window.near[0].count = 0
    for p in range(n):
        window.near[u(p + 1)].count = window.near[u(p)].count + (
            window.chars[u(p)].point != SKIPPED
        )
        behind = _joined(behind, window.chars[u(p)])
        ahead = _joined(ahead, window.chars[u(n - 1 - p)])
        window.near[u(p + 1)].behind, window.near[u(n - 1 - p)].ahead = behind, ahead


@kernel
def add_extra_costs(tables: Tables, window: Window, n: int, span_count: int, behind: int) -> None:
    """Set each node's total to what it costs beyond its word and its connection."""
    look_around(window, n, behind)
    places = stack_array(np.int64, _BATCH_PLACES)
    # The table is larger than the cache, so a batch's places are fetched before any is read.
    for first in range(0, n, _BATCH):
        _cost_boundaries(tables.context, window.near[first : min(first + _BATCH, n)], places)
    for first in range(0, span_count, _BATCH):
        _cost_words(tables, window, window.spans[first : min(first + _BATCH, span_count)], places)
    if tables.local_scale:
        _normalise_locally(tables, window, span_count)


@inline
def _cost_boundaries(costs: np.ndarray, near: np.ndarray, places: np.ndarray) -> None:
    for p in range(len(near)):
        for k in range(BOUNDARY_PLACES):
            place = places[u(p * BOUNDARY_PLACES + k)] = boundary_place(len(costs), near[p], k)
            prefetch(costs, place)
    for p in range(len(near)):
        total = 0
        for k in range(BOUNDARY_PLACES):
            total += costs[u(places[u(p * BOUNDARY_PLACES + k)])]
        near[opaque(p)].cost = total


@inline
def _cost_words(tables: Tables, window: Window, spans: np.ndarray, places: np.ndarray) -> None:
    costs, kinds, lefts = tables.context, tables.kinds, len(tables.matrix)
    for s in range(len(spans)):
        span, word, own = spans[s], tables.words[u(spans[s].word)], places[s * WORD_PLACES :]
        unknown, kind = word.row < tables.first_known, kinds[u(word.left)]
        word_places(len(costs), window.near, span.begin, span.end, unknown, own)
        for j in range(_SHARED_PLACES):
            prefetch(costs, own[j] + kind)
        if unknown:
            for j in range(_SHARED_PLACES, WORD_PLACES):
                prefetch(costs, own[j] + kind)
    for s in range(len(spans)):
        span, own, k = spans[s], places[s * WORD_PLACES :], i64(0)
        while k < span.count:
            word, total = tables.words[u(span.word + k)], i64(window.near[u(span.begin)].cost)
            left, right = kinds[u(word.left)], kinds[u(lefts + word.right)]
            for j in range(0, _SHARED_PLACES, 2):
                total += costs[u(own[j] + left)] + costs[u(own[j + 1] + right)]
            if word.row < tables.first_known:
                for j in range(_SHARED_PLACES, WORD_PLACES, 2):
                    total += costs[u(own[j] + left)] + costs[u(own[j + 1] + right)]
            node = window.nodes[u(span.node + k)]
            node.total, node.right = select(word.row == END_ROW, 0, total), word.right
            k = opaque(k + 1)


@inline
def _normalise_locally(tables: Tables, window: Window, span_count: int) -> None:
    """A MEMM's node m also pays scale * log sum over n after m of exp(-cost(m, n) / scale)."""
    spans, nodes, first = window.spans, window.nodes, 0
    for stop in range(1, span_count + 1):
        if stop < span_count and spans[stop].start == spans[first].start:
            continue
        char = window.chars[spans[first].start]
        # A sentence's start pays nothing, so its costs are the same wherever it is in a window.
        payers = 0 if _opens_sentence(window.chars, spans[first].start) else char.arrivals
        for m in range(char.first, char.first + payers):
            total = 1e-300
            for span in spans[first:stop]:
                for k in range(span.count):
                    word = tables.words[span.word + k]
                    cost = tables.matrix[word.left, nodes[m].right] + word.cost
                    total += math.exp(
                        min(-(cost + nodes[span.node + k].total) / tables.local_scale, 600)
                    )
            nodes[m].total += i64(tables.local_scale * math.log(total))
        first = stop


@inline
def _opens_sentence(chars: np.ndarray, p: int) -> bool:
    return p == 0 or (chars[p - 1].known == END_SURFACE and chars[p - 1].point != SKIPPED)


@inline
def join_insides(tables: Tables, steps: np.ndarray, count: int) -> int:
    """For a model that tags characters: join each one tagged "inside" to the word before it."""
    kept = 1
    for k in range(1, count):
        step, before = steps[k], steps[kept - 1]
        inside = step.row < len(tables.insides) and tables.insides[step.row]
        if inside and step.start == step.begin and before.row != END_ROW:
            before.end = step.end
        else:
            made = steps[kept]
            made.row, made.start, made.begin, made.end = step.row, step.start, step.begin, step.end
            kept += 1
    return min(kept, count)
