"""Sort sequences of word ids, which is all that building a trie takes.

A sequence starts at a position in `tokens` and runs for `order` tokens, or up to one with the
LAST bit. Sequences are dealt out by first word, and the piles are then sorted independently.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, prefetch, select, stack_array, u
from tadoru.core.threads import parallel_map, spans, thread_count

LAST = 1 << 31
WORD_BITS = LAST - 1
AHEAD = 24  # how far ahead of its use a sequence is fetched

_SAME = 255
_PILE = 1 << 15
_SHORT = 20  # up to this many, insertion beats a radix sort


class Sorted(NamedTuple):
    tokens: np.ndarray
    starts: np.ndarray  # of the sequences, in sorted order
    shared: np.ndarray  # how many words each has in common with the one before it
    bounds: np.ndarray  # sequences bounds[w] to bounds[w + 1] start with word w


class Pile(NamedTuple):
    first_word: int
    end_word: int
    sizes: np.ndarray  # its distinct n-grams of each length


def sort_sequences(
    tokens: np.ndarray, starts: np.ndarray, order: int, words: int, threads: int | None
) -> tuple[Sorted, list[Pile]]:
    result = _deal(tokens, starts, words, threads)
    del starts
    cuts = np.searchsorted(result.bounds, np.arange(_PILE, len(result.starts), _PILE))

    def sort(span: tuple[int, int]) -> Pile:
        size = result.bounds[span[1]] - result.bounds[span[0]]
        sizes = np.zeros(order, np.int64)
        keys, spare = np.empty(size, np.int64), np.empty(size, np.int64)
        _sort_pile(result, *span, words.bit_length(), keys, spare, sizes)
        advance(size)
        return Pile(*span, sizes)

    with progress.task("Sorting n-grams", len(result.starts)) as advance:
        return result, parallel_map(sort, pairwise(sorted({0, *cuts.tolist(), words})), threads)


def _deal(tokens: np.ndarray, starts: np.ndarray, words: int, threads: int | None) -> Sorted:
    """A counting sort by first word."""
    share = max(len(starts) // min(thread_count(threads), 16) + 1, _PILE)
    parts = [starts[start:stop] for start, stop in spans(len(starts), share)]
    places = np.zeros((len(parts) + 1, words), np.int64)
    dealt = np.empty_like(starts)
    each = range(len(parts))
    parallel_map(lambda i: _place(tokens, parts[i], places[i + 1], dealt[:0]), each, threads)
    np.cumsum(places, axis=0, out=places)
    bounds = np.concatenate([[0], np.cumsum(places[-1])])
    places += bounds[:-1]
    parallel_map(lambda i: _place(tokens, parts[i], places[i], dealt), each, threads)
    return Sorted(tokens, dealt, np.empty(len(starts), np.uint8), bounds)


@kernel
def _place(tokens: np.ndarray, starts: np.ndarray, places: np.ndarray, dealt: np.ndarray) -> None:
    """Put each start in its first word's next place; with no `dealt`, only count."""
    for start in starts:
        word = u(tokens[start] & WORD_BITS)
        if len(dealt):
            dealt[u(places[word])] = start
        places[word] += 1


@inline
def _insertion_sort(keys: np.ndarray) -> None:
    for i in range(1, len(keys)):
        key = keys[u(i)]
        while i and keys[u(i - 1)] >> 32 > key >> 32:
            keys[u(i)] = keys[u(i - 1)]
            i -= 1
        keys[u(i)] = key


@inline
def _radix_sort(keys: np.ndarray, spare: np.ndarray, bits: int) -> None:
    """Sort by the `bits` bits above the low 32."""
    places = stack_array(np.uint32, 2048)
    widest = 6 if len(keys) < 200 else 11
    passes = (bits + widest - 1) // widest
    digit = (bits + passes - 1) // passes
    mask = (1 << digit) - 1
    source, target = keys, spare[: len(keys)]
    for shift in range(32, 32 + passes * digit, digit):
        for value in range(mask + 1):
            places[u(value)] = 0
        for key in source:
            places[u(key >> shift & mask)] += 1
        total = 0
        for value in range(mask + 1):
            places[u(value)], total = total, total + places[u(value)]
        for key in source:
            target[places[u(key >> shift & mask)]] = key
            places[u(key >> shift & mask)] += 1
        source, target = target, source
    for i in range(len(keys) * (passes & 1)):
        keys[u(i)] = source[u(i)]


@kernel
def _sort_pile(
    result: Sorted,
    first_word: int,
    end_word: int,
    bits: int,
    keys: np.ndarray,
    spare: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Refine the order one word at a time. A key is (word + 1) << 32 | start; 0 for no word."""
    tokens, offset, size = result.tokens, result.bounds[first_word], len(keys)
    starts, shared = result.starts[offset : offset + size], result.shared[offset : offset + size]
    for i in range(size):
        keys[u(i)], shared[u(i)] = 1 << 32 | i64(starts[u(i)]), _SAME
    for word in range(first_word, end_word):
        if result.bounds[word] < result.bounds[word + 1]:
            shared[result.bounds[word] - offset] = 0
    for level in range(1, len(sizes)):
        for i in range(size):
            prefetch(tokens, (keys[u(min(i + AHEAD, size - 1))] & 0xFFFFFFFF) + level)
            start = keys[u(i)] & 0xFFFFFFFF
            at = min(start + level - 1, len(tokens) - 1)
            goes_on = (keys[u(i)] >> 32 != 0) & (tokens[u(at)] < LAST)
            word = tokens[u(at + goes_on)] & WORD_BITS
            keys[u(i)] = select(goes_on, word + 1, 0) << 32 | start
        first = 0
        for end in range(1, size + 1):
            if end == size or shared[u(end)] != _SAME:
                if end - first > _SHORT:
                    _radix_sort(keys[first:end], spare, bits)
                else:
                    _insertion_sort(keys[first:end])
                first = end
        distinct = previous = 0
        for i in range(size):
            word = keys[u(i)] >> 32
            common = min(shared[u(i)], select(word != previous, level, _SAME))
            distinct += (common != _SAME) & (word != 0)
            shared[u(i)], previous = common, word
        sizes[level] = distinct
    for i in range(size):
        starts[u(i)] = keys[u(i)] & 0xFFFFFFFF
