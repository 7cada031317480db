"""Kernels that split bytes at white space and look the words up in a hash table.

Text is a uint8 array that ends in PADDING, so that a word can be read eight bytes at a time.
A word is given by the positions of the separators `before` and `after` it.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import copy_bytes, i64, load64, prefetch, select, stack_array, store64, u

PADDING = 16
NOTHING = 0xFFFFFFFF  # no word, or no row
MAX_LINE = 1 << 30

# The separators of KenLM's tools. No-break and ideographic spaces are not among them.
IS_SPACE = np.isin(np.arange(256), list(b"\0\t\n\v\f\r ")).astype(np.uint8)
# lmplz leaves form feeds and vertical tabs inside words, so a model's own words may hold them.
_SEPARATORS = np.array([IS_SPACE, np.isin(np.arange(256), list(b"\0\t\n\r "))], np.uint8)

_INLINE = 11  # a word of up to this many bytes is held whole in its slot
_LOW_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_HEAD_MASKS = _LOW_BYTES[np.arange(_INLINE + 1).clip(0, 8)]
_TAIL_MASKS = _LOW_BYTES[(np.arange(_INLINE + 1) - 8).clip(0, 8)]
_WINDOW = 64


class Lexicon(NamedTuple):
    # Two items a slot: the word's first 8 bytes; then (id + 1) << 32 | length << 24 | 3 more bytes.
    slots: np.ndarray
    text: np.ndarray  # every word, each followed by LF
    cuts: np.ndarray  # word i lies between text[cuts[i]] and text[cuts[i + 1]]


def padded(data: bytes) -> np.ndarray:
    array = np.empty(len(data) + PADDING, np.uint8)
    array[: len(data)] = np.frombuffer(data, np.uint8)
    array[len(data) :] = 0
    return array


def cut(text: np.ndarray, listed: bool = False) -> np.ndarray:
    """-1, then the position of every separator: of running text, or of a model's `listed` words."""
    require(len(text) < 2 * MAX_LINE, "a line is longer than the limit of 1 GB; split it")
    cuts = np.empty(len(text), np.int32)
    return cuts[: find_separators(text, len(text) - PADDING, listed, cuts) + 1]


@kernel
def find_separators(text: np.ndarray, size: int, listed: bool, cuts: np.ndarray) -> int:
    cuts[0] = -1
    count, separates = 0, _SEPARATORS[u(listed)]
    for i in range(size):
        cuts[u(count + 1)] = i
        count += separates[text[u(i)]]
    return count


@inline
def _mix(state: int, value: int) -> int:
    state = (state ^ value) * u(0x9E3779B97F4A7C15)
    return state ^ (state >> u(32))


@inline
def _first_bytes(text: np.ndarray, start: int, count: int) -> int:
    return load64(text, start) & _LOW_BYTES[u(min(count, 8))]


@inline
def _key(text: np.ndarray, start: int, length: int) -> tuple[int, int, int]:
    """The two halves of a word's slot, and its hash."""
    held = u(select(length < _INLINE, length, _INLINE))
    head = load64(text, start) & _HEAD_MASKS[held]
    tail = load64(text, start + 8) & _TAIL_MASKS[held] | u(min(length, 255) << 24)
    hashed = _mix(_mix(u(0), head), tail)
    for at in range(_INLINE, length, 8):
        hashed = _mix(hashed, _first_bytes(text, start + at, length - at))
    return head, tail, hashed


@inline
def _has_word(lexicon: Lexicon, word: int, text: np.ndarray, start: int, length: int) -> bool:
    own = lexicon.cuts[u(word)] + 1
    same = lexicon.cuts[u(word + 1)] - own == length
    at = 0
    while same and at < length:
        rest = length - at
        same = _first_bytes(lexicon.text, own + at, rest) == _first_bytes(text, start + at, rest)
        at += 8
    return same


@inline
def _home(lexicon: Lexicon, hashed: int) -> int:
    return i64(hashed) & (len(lexicon.slots) - 2)


@inline
def _find_slot(
    lexicon: Lexicon, text: np.ndarray, start: int, length: int, key: tuple[int, int, int]
) -> int:
    """The slot that holds the word, or the empty one where it belongs."""
    slots = lexicon.slots
    head, tail, hashed = key
    slot = _home(lexicon, hashed)
    while True:
        entry = slots[u(slot + 1)]
        if (slots[u(slot)] ^ head) | ((entry ^ tail) << u(32)) == 0:
            if length <= _INLINE or _has_word(
                lexicon, i64(entry >> u(32)) - 1, text, start, length
            ):
                return slot
        elif entry == 0:
            return slot
        slot = (slot + 2) & (len(slots) - 1)


@kernel
def look_up(
    lexicon: Lexicon, text: np.ndarray, before: np.ndarray, after: np.ndarray, ids: np.ndarray
) -> int:
    """Write each word's id, or NOTHING. Return how many words that are not empty were not found."""
    heads, tails = stack_array(np.uint64, _WINDOW), stack_array(np.uint64, _WINDOW)
    hashes = stack_array(np.uint64, _WINDOW)
    missing = 0
    for first in range(0, len(ids), _WINDOW):
        size = min(_WINDOW, len(ids) - first)
        for j in range(size):
            start = before[u(first + j)] + 1
            heads[u(j)], tails[u(j)], hashes[u(j)] = _key(text, start, after[u(first + j)] - start)
            prefetch(lexicon.slots, _home(lexicon, hashes[u(j)]))
        for j in range(size):
            start = before[u(first + j)] + 1
            length = after[u(first + j)] - start
            key = heads[u(j)], tails[u(j)], hashes[u(j)]
            entry = lexicon.slots[u(_find_slot(lexicon, text, start, length, key) + 1)]
            ids[u(first + j)] = i64(entry >> u(32)) - 1
            missing += select(entry == 0, min(length, 1), 0)
    return missing


@kernel
def add_missing(
    lexicon: Lexicon, count: int, text: np.ndarray, cuts: np.ndarray, ids: np.ndarray
) -> int:
    """Add the words whose id is NOTHING to a lexicon of `count` words; return the new count."""
    for i in range(len(ids)):
        start = cuts[i] + 1
        length = cuts[i + 1] - start
        if ids[i] == NOTHING and length:
            head, tail, _ = key = _key(text, start, length)
            slot = _find_slot(lexicon, text, start, length, key)
            if lexicon.slots[slot + 1] == 0:
                lexicon.slots[slot] = head
                lexicon.slots[slot + 1] = tail | u(count + 1) << u(32)
                end = lexicon.cuts[count] + 1 + length
                copy_bytes(lexicon.text, end - length, text, start, length)
                lexicon.text[end] = ord("\n")
                count += 1
                lexicon.cuts[count] = end
            ids[i] = i64(lexicon.slots[slot + 1] >> u(32)) - 1
    return count


@inline
def write_words(out: np.ndarray, at: int, lexicon: Lexicon, words: np.ndarray) -> int:
    """Write words with spaces between, and up to PADDING bytes of waste; return where they end."""
    for word in words:
        start = lexicon.cuts[word] + 1
        size = lexicon.cuts[u(word + 1)] - start
        for done in range(0, size, 16):
            store64(out, at + done, load64(lexicon.text, start + done))
            store64(out, at + done + 8, load64(lexicon.text, start + done + 8))
        out[u(at + size)] = ord(" ")
        at += size + 1
    return at - 1


@kernel
def hash_words(lexicon: Lexicon, hashes: np.ndarray) -> None:
    for word in range(len(hashes)):
        start = lexicon.cuts[word] + 1
        hashes[word] = _mix(_key(lexicon.text, start, lexicon.cuts[word + 1] - start)[2], u(1))


@kernel
def find_prefixed(lexicon: Lexicon, prefix: np.ndarray, found: np.ndarray) -> int:
    """List the words that start with `prefix`, of the first len(found). Returns how many."""
    size, count = len(prefix) - PADDING, 0
    for word in range(len(found)):
        start = lexicon.cuts[u(word)] + 1
        # A shorter word differs at its LF, so this never reads past the padding.
        at = 0
        while at < size and _first_bytes(lexicon.text, start + at, size - at) == _first_bytes(
            prefix, at, size - at
        ):
            at += 8
        found[u(count)] = word
        count += at >= size
    return count
