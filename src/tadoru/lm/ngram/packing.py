"""Convert a trie to the compact layout and back."""

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, load64, store64, u
from tadoru.core.threads import parallel_map, spans
from tadoru.lm.ngram import packed
from tadoru.lm.ngram.packed import BLOCK, PackedTrie, plan_packed
from tadoru.lm.ngram.trie import BACKOFF, FIRST_CHILD, LOG10, WORD, Trie, empty_trie, write_hints

_SAMPLE = 1 << 18
_ROWS = 1 << 18
_ZERO = -98.0  # a log10 below this stands for a probability of zero


def pack(trie: Trie, threads: int | None) -> PackedTrie:
    levels, (size, bases, books) = plan_packed(trie.sizes)
    result = PackedTrie(np.zeros(size, "u1"), np.zeros(bases, "u4"), np.zeros(books, "f4"), levels)

    def pack_level(level: int) -> None:
        layout = levels[level]
        columns = [(trie.log10(level), layout[packed.LOG10_BOOK], layout[packed.LOG10_BITS])]
        if level + 1 < trie.order:
            backoffs = trie.backoffs(level)
            columns.append((backoffs, layout[packed.BACKOFF_BOOK], layout[packed.BACKOFF_BITS]))
            bounds = trie.bounds(level).copy()
            result.level_bases(level)[:] = np.append(bounds[::BLOCK], bounds[-1])
            _write_offsets(result, level, bounds)
        for values, start, bits in columns:
            result.books[start : start + (1 << bits)] = codebook(values, 1 << bits)
        for first, end in spans(trie.sizes[level], _ROWS):
            rows, shift = (
                trie.words(level)[first:end] * np.int64(level > 0),
                layout[packed.WORD_BITS],
            )
            for values, start, bits in columns:
                rows |= (
                    _nearest(result.books[start : start + (1 << bits)], values[first:end]) << shift
                )
                shift += bits
            _write_rows(result, level, first, rows)

    parallel_map(pack_level, range(trie.order)[::-1], threads)
    return result


def unpack(table: PackedTrie, threads: int | None) -> Trie:
    trie = empty_trie(table.sizes)

    def unpack_level(level: int) -> None:
        trie.log10(level)[:] = column(table, level, LOG10)
        if level:
            trie.words(level)[:] = column(table, level, WORD)
        if level + 1 < trie.order:
            trie.backoffs(level)[:] = column(table, level, BACKOFF)
            starts = column(table, level, FIRST_CHILD)
            starts[:1] = 0  # with the next line, a sound trie even from a file that is not
            trie.bounds(level)[:-1] = np.maximum.accumulate(starts)

    parallel_map(unpack_level, range(trie.order)[::-1], threads)
    write_hints(trie, threads)
    return trie


def codebook(values: np.ndarray, size: int) -> np.ndarray:
    """`size` ascending values that stand in well for these: by Lloyd's algorithm."""
    sample = np.sort(values[:: len(values) // _SAMPLE + 1]).astype(float)
    exact = np.unique([0, values.min(initial=0), values.max(initial=0)])  # kept as they are
    book = np.union1d(sample, exact)
    if len(book) > size:
        sample = np.append(sample[sample > _ZERO], 0)
        # Half go where the values are dense and half evenly, for the rare but much used extremes.
        half = np.linspace(0, 1, (size - len(exact)) // 2)
        book = np.union1d(
            np.quantile(sample, half), np.interp(half, [0, 1], np.sort(sample)[[0, -1]])
        )
        for _ in range(8 * bool(len(book))):
            codes = _nearest(book, sample)
            members = np.bincount(codes, minlength=len(book))
            book = np.where(members, np.bincount(codes, sample, len(book)) / members.clip(1), book)
        book = np.union1d(book, exact)
    return np.pad(book, (0, size - len(book)), "edge")


def _nearest(book: np.ndarray, values: np.ndarray) -> np.ndarray:
    finite = np.maximum(book, 2 * _ZERO)
    return np.searchsorted((finite[1:] + finite[:-1]) / 2, values)


@inline
def _write(bits: np.ndarray, at: int, value: int) -> None:
    store64(bits, at >> 3, load64(bits, at >> 3) | u(value << (at & 7)))


@kernel
def _write_rows(table: PackedTrie, level: int, first: int, rows: np.ndarray) -> None:
    for i in range(len(rows)):
        _write(table.bits, packed.row_start(table, level, first + i), rows[u(i)])


@kernel
def _write_offsets(table: PackedTrie, level: int, bounds: np.ndarray) -> None:
    for row in range(len(bounds)):
        base, at, low = packed.block_of(table, level, row)
        n, offset = row % BLOCK, i64(bounds[u(row)]) - base
        _write(table.bits, at + n * low, offset & ((1 << low) - 1))
        _write(table.bits, at + BLOCK * low + (offset >> low) + n, 1)


def column(table: PackedTrie, level: int, which: int) -> np.ndarray:
    """One value of each row in a level."""
    values = np.empty(table.sizes[level])
    _read_column(table.frozen(), level, which, values)
    return values


@kernel
def _read_column(table: PackedTrie, level: int, which: int, values: np.ndarray) -> None:
    for row in range(len(values)):
        if which == WORD:
            values[row] = packed.word_at(table, level, row)
        elif which == LOG10:
            values[row] = packed.log10_at(table, level, row)
        elif which == BACKOFF:
            values[row] = packed.backoff_at(table, level, row)
        else:
            values[row] = packed.first_child(table, level, row)
