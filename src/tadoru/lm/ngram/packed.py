"""The compact layout of a trie: the same rows, quantised and packed into bits, with no hints.

A row is its word, then the codes of its probability and backoff weight. Where each row's
successors start is kept in blocks of 16: a base, and then Elias-Fano offsets from it. A block
whose rows have c successors in all takes 16 + c bits, so its base also says where it is.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import read_bits
from tadoru.core.errors import require
from tadoru.core.kernel import frozen, inline, kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import bit_length, i64, prefetch, select, stack_array, u
from tadoru.lm.ngram.trie import BATCH, SIZE, plan_levels, require_log10

BLOCK = 16
# The columns of PackedTrie.levels. SIZE, the fourth, is where a plain trie has it.
ROW_START, ROW_BITS, WORD_BITS = range(3)
LOG10_BITS, BACKOFF_BITS, LOG10_BOOK, BACKOFF_BOOK, BASE_START, OFFSET_START = range(4, 10)

_GUESSES = 6  # interpolation steps before a search falls back on halving
_BYTE_ONES = 0x0101010101010101
# _PLACES[8 * byte + n]: where the byte's (n + 1)-th one is.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_PLACES = np.argsort(~_BITS, axis=1, kind="stable").astype(np.uint8).ravel()


class PackedTrie(NamedTuple):
    bits: np.ndarray  # uint8
    bases: np.ndarray  # uint32
    books: np.ndarray  # float32: the value of each code
    levels: np.ndarray  # int64

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def sizes(self) -> list[int]:
        return self.levels[:, SIZE].tolist()

    def frozen(self) -> PackedTrie:
        return PackedTrie(*map(frozen, self))

    def level_bases(self, level: int) -> np.ndarray:
        start = self.levels[level, BASE_START]
        return self.bases[start : start + self.levels[level, SIZE] // BLOCK + 2]

    def verify(self) -> None:
        """The bases say where to read. Kernels clamp whatever they find there."""
        require_log10(self.books)
        for level, size in enumerate(self.sizes[1:]):
            bases = self.level_bases(level)
            sound = bases[-1] == size and (bases[:-1] <= bases[1:]).all()
            sound &= self.sizes[level] > 0 or size == 0
            require(sound, "an n-gram points outside the model")


def plan_packed(sizes: list[int]) -> tuple[np.ndarray, tuple[int, int, int]]:
    """The levels of a packed trie, and the lengths of its three other arrays."""
    plan_levels(sizes)
    levels = np.zeros((len(sizes), 10), np.int64)
    bit = base = book = 0
    for level, size in enumerate(sizes):
        inner = level + 1 < len(sizes)
        # Unigrams are few and much used. A row's place in their level is its word.
        word, log10, backoff = (sizes[0].bit_length(), 8, 7) if level else (0, 12, 12)
        log10, backoff = (min(bits, size.bit_length() + 1) for bits in (log10, backoff * inner))
        width = word + log10 + backoff
        offsets = bit + (size * width + 127) // 64 * 64  # a gap lets threads write levels at once
        books = book, book + (1 << log10)
        levels[level] = bit, width, word, size, log10, backoff, *books, base, offsets
        blocks = (size // BLOCK + 2) * inner
        bit = offsets + (BLOCK * blocks + (sizes[level + 1] if inner else 0) + 191) // 64 * 64
        base, book = base + blocks, books[1] + (1 << backoff)
    return levels, (bit // 8, base, book)


def restore_packed(arrays: Mapping[str, np.ndarray], sizes: list[int], words: int) -> PackedTrie:
    levels, lengths = plan_packed(sizes)
    table = PackedTrie(arrays["bits"], arrays["bases"], arrays["books"], levels)
    found = [(array.dtype, array.shape) for array in table[:-1]]
    wanted = [(kind, (n,)) for kind, n in zip(["u1", "u4", "f4"], lengths, strict=True)]
    require(found == wanted and sizes[0] == words, "its arrays do not match its header")
    return table


@inline
def row_start(trie: PackedTrie, level: int, row: int) -> int:
    return trie.levels[u(level), ROW_START] + row * trie.levels[u(level), ROW_BITS]


@inline
def word_at(trie: PackedTrie, level: int, row: int) -> int:
    word = read_bits(trie.bits, row_start(trie, level, row), trie.levels[u(level), WORD_BITS])
    return min(word, trie.levels[0, SIZE] - 1)


@inline
def log10_at(trie: PackedTrie, level: int, row: int) -> float:
    layout = trie.levels[u(level)]
    code = read_bits(trie.bits, row_start(trie, level, row) + layout[WORD_BITS], layout[LOG10_BITS])
    return trie.books[u(layout[LOG10_BOOK] + code)]


@inline
def backoff_at(trie: PackedTrie, level: int, row: int) -> float:
    layout = trie.levels[u(level)]
    at = row_start(trie, level, row + 1) - layout[BACKOFF_BITS]
    return trie.books[u(layout[BACKOFF_BOOK] + read_bits(trie.bits, at, layout[BACKOFF_BITS]))]


@inline
def fetch_row(trie: PackedTrie, level: int, row: int) -> None:
    prefetch(trie.bits, row_start(trie, level, row) >> 3)


@inline
def block_of(trie: PackedTrie, level: int, row: int) -> tuple[int, int, int]:
    """The base of a row's block, where its offsets are, and how many low bits each keeps apart."""
    index = trie.levels[u(level), BASE_START] + (row >> 4)
    base = i64(trie.bases[u(index)])
    low = max(bit_length(trie.bases[u(index + 1)] - base) - 5, 0)
    return base, trie.levels[u(level), OFFSET_START] + base + (row & -BLOCK), low


@inline
def _place_of_one(bits: int, n: int) -> int:
    """Where the (n + 1)-th one is among 48 bits."""
    ones = bits - (bits >> 1 & 0x5555555555555555)
    ones = (ones & 0x3333333333333333) + (ones >> 2 & 0x3333333333333333)
    running = ((ones + (ones >> 4)) & 0x0F0F0F0F0F0F) * _BYTE_ONES & 0xFFFFFFFFFFFF
    passed = (((n | 0x80) * 0x010101010101 - running) >> 7 & 0x010101010101) * _BYTE_ONES
    shift = 8 * (passed >> 40 & 7)  # the bytes that hold n ones or fewer
    rest = n - (running << 8 >> shift & 0xFF)
    return shift + _PLACES[u(8 * (bits >> shift & 0xFF) + (rest & 7))]


@inline
def first_child(trie: PackedTrie, level: int, row: int) -> int:
    base, at, low = block_of(trie, level, row)
    n = row & (BLOCK - 1)
    high = _place_of_one(read_bits(trie.bits, at + BLOCK * low, 48), n) - n
    child = base + (high << low | read_bits(trie.bits, at + n * low, low))
    return i64(min(u(child), u(trie.levels[u(level + 1), SIZE])))


@inline
def fetch_successor(trie: PackedTrie, level: int, context: int, ids: np.ndarray, at: int) -> None:
    prefetch(trie.bases, trie.levels[u(level - 1), BASE_START] + (context >> 4))


@kernel
def find_batch(trie: PackedTrie, level: int, rows: np.ndarray, words: np.ndarray) -> None:
    """As `trie.find_batch`, by interpolation searches that take their steps together."""
    asked, guesses = stack_array(np.int64, BATCH), stack_array(np.int64, BATCH)
    firsts, ends = stack_array(np.int64, BATCH), stack_array(np.int64, BATCH)
    # The words in rows first to end lie from floor up to, but not at, ceiling.
    floors, ceilings = stack_array(np.int64, BATCH), stack_array(np.int64, BATCH)
    for row in rows:
        prefetch(trie.bases, trie.levels[u(level - 1), BASE_START] + (row >> 4))
    for row in rows:
        prefetch(trie.bits, block_of(trie, level - 1, i64(row))[1] >> 3)
    count = 0
    for i in range(len(rows)):
        firsts[u(i)] = first_child(trie, level - 1, i64(rows[u(i)]))
        ends[u(i)] = first_child(trie, level - 1, rows[u(i)] + 1)
        floors[u(i)], ceilings[u(i)], rows[u(i)] = 0, trie.levels[0, SIZE], NOTHING
        asked[u(count)] = i
        count += firsts[u(i)] < ends[u(i)]
    step = 0
    while count:
        for i in asked[:count]:
            span = ends[u(i)] - firsts[u(i)]
            share = (words[u(i)] - floors[u(i)] + 0.5) / (ceilings[u(i)] - floors[u(i)])
            guesses[u(i)] = firsts[u(i)] + i64(span * (share if step < _GUESSES else 0.5))
            fetch_row(trie, level, guesses[u(i)])
        searching, count, step = count, 0, step + 1
        for i in asked[:searching]:
            guess, word = guesses[u(i)], i64(words[u(i)])
            found = word_at(trie, level, guess)
            rows[u(i)] = select(found == word, guess, NOTHING)
            firsts[u(i)] = first = select(found <= word, guess + 1, firsts[u(i)])
            ends[u(i)] = end = select(found >= word, guess, ends[u(i)])
            floors[u(i)] = select(found < word, found + 1, floors[u(i)])
            ceilings[u(i)] = select(found > word, found, ceilings[u(i)])
            asked[u(count)] = i
            count += first < end
