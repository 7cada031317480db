"""KenLM's probing layout, read in place: one hash table for each order, with no words in it.

An n-gram's key starts as its last word's number and takes in each earlier word in turn. Its home is
key % buckets, and it lies there or in the next free bucket; key 0 marks a free one. A row here is a
bucket, and in level 0 a word's id.
"""

import functools
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import frozen, inline, kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import as_float, i64, load64, prefetch, select, stack_array, u
from tadoru.core.threads import over_spans
from tadoru.lm.ngram.trie import BATCH, MAX_LOG10, MAX_ORDER, SIZE

# The columns of Probing.levels, counted in cells. SIZE, the fourth, is where a trie has it.
START, WIDTH, BUCKETS = range(3)

_KEY = 2  # cells before an entry's values
_SIGN = 1 << 31  # of a stored probability, is a flag and not part of the value
_MAX_PROBES = 1 << 16  # far beyond any real run, and keeps a damaged file from stalling


class Probing(NamedTuple):
    cells: np.ndarray  # uint32: the tables as the file has them
    numbers: np.ndarray  # uint32: KenLM's number for each of our ids
    levels: np.ndarray  # int64

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def sizes(self) -> list[int]:
        return self.levels[:, SIZE].tolist()

    def frozen(self) -> Probing:
        return Probing(*map(frozen, self))

    def check_layout(self) -> None:
        """All that keeps a look-up inside the cells. It reads none of them."""
        start, width, buckets, sizes = self.levels.T
        least = np.array([2, *[_KEY + 2] * (self.order - 2), _KEY + 1])
        require(
            self.levels.ndim == 2
            and self.order <= MAX_ORDER
            and (self.cells.dtype, self.numbers.dtype) == (np.uint32, np.uint32)
            and (self.cells.ndim, self.numbers.shape) == (1, (sizes[0],))
            and ((least <= width) & (width <= 5) & (buckets > 0) & (buckets < NOTHING)).all()
            and ((start >= 0) & (start <= len(self.cells) - width * buckets)).all()
            and self.numbers.max() < buckets[0],
            "its tables do not match its header",
        )

    def verify(self) -> None:
        """Check every stored value. Those of a free bucket are zero."""
        for level in range(self.order):
            rows = int(self.levels[level, BUCKETS if level else SIZE])
            sound = all(over_spans(functools.partial(_is_sound, self, level), rows, None))
            require(sound, "it holds an impossible probability")


@inline
def _values(table: Probing, level: int, row: int) -> int:
    """Where a row's log10 probability is. Its backoff weight follows."""
    start, width = table.levels[u(level), START], table.levels[u(level), WIDTH]
    return start + row * width + _KEY if level else start + table.numbers[u(row)] * width


@inline
def log10_at(table: Probing, level: int, row: int) -> float:
    return as_float(table.cells[u(_values(table, level, row))] | _SIGN)


@inline
def backoff_at(table: Probing, level: int, row: int) -> float:
    return as_float(table.cells[u(_values(table, level, row) + 1)])


@kernel
def _is_sound(table: Probing, level: int, start: int, stop: int) -> bool:
    sound = True
    for row in range(start, stop):
        sound &= log10_at(table, level, row) <= MAX_LOG10
        if level + 1 < len(table.levels):
            sound &= backoff_at(table, level, row) <= MAX_LOG10
    return sound


@inline
def fetch_row(table: Probing, level: int, row: int) -> None:
    if row != NOTHING:
        prefetch(table.cells, _values(table, level, row))


@inline
def _key(table: Probing, level: int, ids: np.ndarray, at: int) -> int:
    """That of the n-gram in `level` that ends at ids[at]."""
    key = u(table.numbers[ids[u(at)]])
    for back in range(1, level + 1):
        earlier = u(table.numbers[ids[u(at - back)]] + 1)
        key = key * u(8978948897894561157) ^ earlier * u(17894857484156487943)
    return key


@inline
def fetch_successor(table: Probing, level: int, context: int, ids: np.ndarray, at: int) -> None:
    fetch_row(table, level, i64(_key(table, level, ids, at) % u(table.levels[u(level), BUCKETS])))


@kernel
def find_ending_at(
    table: Probing,
    level: int,
    rows: np.ndarray,
    words: np.ndarray,
    ids: np.ndarray,
    places: np.ndarray,
) -> None:
    keys = stack_array(np.uint64, BATCH)
    cells, width = table.cells[table.levels[level, START] :], table.levels[level, WIDTH]
    buckets = table.levels[level, BUCKETS]
    for i in range(len(rows)):
        key = _key(table, level, ids, places[u(i)])
        keys[u(i)], rows[u(i)] = key, key % u(buckets)
        prefetch(cells, rows[u(i)] * width)
        prefetch(cells, (rows[u(i)] + 3) * width)
    for i in range(len(rows)):
        key, row, probes = keys[u(i)], i64(rows[u(i)]), _MAX_PROBES
        found = load64(cells, row * width)
        while min(found, found ^ key) and probes:
            row, probes = select(row + 1 == buckets, 0, row + 1), probes - 1
            found = load64(cells, row * width)
        rows[u(i)] = select(found == key, row, NOTHING)
