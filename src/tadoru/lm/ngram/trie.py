"""The rows of every n-gram, and how to find one.

Level k holds the (k + 1)-grams, sorted by their context's row in level k - 1 and then by word, so
a context's successors lie together. Level 0 has a row for every word, in order of id. Every
prefix and every suffix of an n-gram has a row too.

Word ids are spread evenly, so word w is near place n * w / V among n successors: its home. The
hint at that place says how far away the first word with this home or a later one really is.

    successors   3  4  5  17      V = 20, n = 4
    homes        0  0  1   3
    hints        0  1  1   0      to find 5: home 1, hint 1, so start at place 2
"""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import spread
from tadoru.core.errors import require
from tadoru.core.kernel import frozen, inline, kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import as_float, i64, prefetch, select, stack_array, u
from tadoru.core.threads import over_spans

MAX_ORDER = 100
MAX_LOG10 = 100  # above any real value: some toolkits write backoff weights of 99
BATCH = 256  # look-ups whose memory is fetched together

WORD, LOG10, BACKOFF, FIRST_CHILD = range(4)  # a row's cells; the top level has the first two
CELL_START, WIDTH, HINT_START, SIZE = range(4)  # the columns of Trie.levels

_SCAN = 4  # this many successors are compared at once, and so few need no hint
_FAR = 32767  # a hint too large to store
CONTEXTS = 1 << 16  # for one thread to take at a time


class Trie(NamedTuple):
    cells: np.ndarray  # uint32: each level's rows, then a spare row that closes the last range
    hints: np.ndarray  # int16, one for each row
    levels: np.ndarray  # int64

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def sizes(self) -> list[int]:
        return self.levels[:, SIZE].tolist()

    def words(self, level: int) -> np.ndarray:
        return self._column(level, WORD)[:-1]

    def log10(self, level: int) -> np.ndarray:
        return self._column(level, LOG10)[:-1].view(np.float32)

    def backoffs(self, level: int) -> np.ndarray:
        return self._column(level, BACKOFF)[:-1].view(np.float32)

    def bounds(self, level: int) -> np.ndarray:
        """Row r's successors are rows bounds[r] to bounds[r + 1] of the next level."""
        return self._column(level, FIRST_CHILD)

    def frozen(self) -> Trie:
        return Trie(*map(frozen, self))

    def verify(self) -> None:
        """Check every stored index and value. Kernels clamp hints themselves."""
        for level, size in enumerate(self.sizes):
            sound = all(over_spans(functools.partial(_is_sound, self, level), size, None))
            if level + 1 < self.order:
                sound &= self.bounds(level)[[0, -1]].tolist() == [0, self.sizes[level + 1]]
            require(sound, "an n-gram points outside the model, or has an impossible value")

    def _column(self, level: int, column: int) -> np.ndarray:
        start, width, _, size = self.levels[level]
        return self.cells[start : start + (size + 1) * width].reshape(-1, width)[:, column]


def require_log10(values: np.ndarray) -> None:
    """Refuse NaN, and values that would overflow when they are made probabilities."""
    require(values.max(initial=0) <= MAX_LOG10, "it holds an impossible probability")


def plan_levels(sizes: Sequence[int]) -> np.ndarray:
    """Where each level starts. A last line gives the total numbers of cells and hints."""
    require(1 <= len(sizes) <= MAX_ORDER, f"the order must be 1 to {MAX_ORDER}")
    within = all(0 <= size < NOTHING for size in sizes)
    require(within, "one order has more n-grams than the limit of 4 billion")
    levels = np.zeros((len(sizes) + 1, 4), np.int64)
    levels[:-1, SIZE] = sizes
    levels[:-1, WIDTH] = [4] * (len(sizes) - 1) + [2]
    levels[1:, CELL_START] = np.cumsum((levels[:-1, SIZE] + 1) * levels[:-1, WIDTH])
    levels[-1, CELL_START] += 4 * _SCAN  # a scan may run past the last row
    levels[1:, HINT_START] = np.cumsum(levels[:-1, SIZE] + 1)
    return levels


def empty_trie(sizes: Sequence[int]) -> Trie:
    levels = plan_levels(sizes)
    cells = np.zeros(levels[-1, CELL_START], np.uint32)
    trie = Trie(cells, np.zeros(levels[-1, HINT_START], np.int16), levels[:-1])
    trie.words(0)[:] = np.arange(sizes[0])
    for level, size in enumerate(sizes[1:]):
        trie.bounds(level)[-1] = size
    return trie


def plain_bytes(sizes: Sequence[int]) -> int:
    totals = plan_levels(sizes)[-1]
    return int(4 * totals[CELL_START] + 2 * totals[HINT_START])


def restore_trie(arrays: Mapping[str, np.ndarray], sizes: list[int], words: int) -> Trie:
    levels, cells, hints = plan_levels(sizes), arrays["cells"], arrays["hints"]
    found = (cells.dtype, cells.shape, hints.dtype, hints.shape, sizes[0])
    wanted = (np.uint32, (levels[-1, CELL_START],), np.int16, (levels[-1, HINT_START],), words)
    require(found == wanted, "its arrays do not match its header")
    return Trie(cells, hints, levels[:-1])


@inline
def cell(trie: Trie, level: int, row: int, column: int) -> int:
    """Where in `cells` one value of a row is."""
    return u(trie.levels[u(level), CELL_START] + row * trie.levels[u(level), WIDTH] + column)


@inline
def word_at(trie: Trie, level: int, row: int) -> int:
    return i64(trie.cells[cell(trie, level, row, WORD)])


@inline
def log10_at(trie: Trie, level: int, row: int) -> float:
    return as_float(trie.cells[cell(trie, level, row, LOG10)])


@inline
def backoff_at(trie: Trie, level: int, row: int) -> float:
    return as_float(trie.cells[cell(trie, level, row, BACKOFF)])


@inline
def first_child(trie: Trie, level: int, row: int) -> int:
    return i64(trie.cells[cell(trie, level, row, FIRST_CHILD)])


@inline
def fetch_row(trie: Trie, level: int, row: int) -> None:
    prefetch(trie.cells, cell(trie, level, row, WORD))


@kernel
def _is_sound(trie: Trie, level: int, start: int, stop: int) -> bool:
    sound = True
    for row in range(start, stop):
        sound &= word_at(trie, level, row) < trie.levels[0, SIZE]
        sound &= log10_at(trie, level, row) <= MAX_LOG10
        if level + 1 < len(trie.levels):
            sound &= backoff_at(trie, level, row) <= MAX_LOG10
            sound &= first_child(trie, level, row) <= first_child(trie, level, row + 1)
    return sound


@inline
def _word_scale(trie: Trie) -> int:
    return (1 << 32) // trie.levels[0, SIZE]


@inline
def _home(word: int, scale: int, first: int, end: int) -> int:
    return first + (word * scale * (end - first) >> 32)


@inline
def fetch_successor(trie: Trie, level: int, context: int, ids: np.ndarray, at: int) -> None:
    """Start reading what the search for ids[at] among a context's successors will need."""
    first, end = first_child(trie, level - 1, context), first_child(trie, level - 1, context + 1)
    home = _home(i64(ids[u(at)]), _word_scale(trie), first, end)
    prefetch(trie.hints, trie.levels[u(level), HINT_START] + home)
    fetch_row(trie, level, home)


@kernel
def _write_hints(trie: Trie, level: int, start: int, stop: int) -> None:
    hints = trie.hints[trie.levels[level, HINT_START] :]
    scale = _word_scale(trie)
    for context in range(start, stop):
        first, end = (
            first_child(trie, level - 1, context),
            first_child(trie, level - 1, context + 1),
        )
        if end - first > _SCAN:
            for row in range(first, end):  # first count the rows that share each home
                home = u(_home(word_at(trie, level, row), scale, first, end))
                hints[home] = min(hints[home] + 1, _FAR)
            distance = 0
            for place in range(first, end):
                sharing = hints[u(place)]
                hints[u(place)] = max(min(distance, _FAR), -_FAR)
                distance += sharing - 1


def write_hints(trie: Trie, threads: int | None) -> None:
    """Finish a trie whose words and bounds are in place."""
    for level in range(1, trie.order):
        write = functools.partial(_write_hints, trie, level)
        over_spans(write, trie.sizes[level - 1], threads, CONTEXTS)


def excerpt(vocabulary: int, bounds: np.ndarray, words: np.ndarray) -> Trie:
    """A run of contexts as level 1 and their successors as level 2, just to find those rows in.

    Hints do not depend on where a context's rows start, so hints[1:-1] are the whole trie's.
    """
    start = 4 * len(bounds)
    levels = [[0, 0, 0, vocabulary], [0, 4, 0, len(bounds) - 1], [start, 1, 1, len(words)]]
    cells = np.zeros(start + len(words) + 1 + _SCAN, np.uint32)
    cells[FIRST_CHILD:start:4], cells[start : start + len(words)] = bounds, words
    trie = Trie(cells, np.zeros(len(words) + 2, np.int16), np.array(levels, np.int64))
    _write_hints(trie, 2, 0, len(bounds) - 1)
    return trie


@inline
def _bisect(trie: Trie, level: int, word: int, first: int, last: int) -> int:
    while first < last:
        middle = (first + last) >> 1
        if word_at(trie, level, middle) < word:
            first = middle + 1
        else:
            last = middle
    return first


@kernel
def find_batch(trie: Trie, level: int, rows: np.ndarray, words: np.ndarray) -> None:
    """Replace each context's row by the row of its successor words[i] in `level`, or NOTHING.

    Takes at most BATCH. Each loop starts the memory reads that the next one needs.
    """
    firsts, ends = stack_array(np.int64, BATCH), stack_array(np.int64, BATCH)
    places, hinted = stack_array(np.int64, BATCH), stack_array(np.int64, BATCH)
    cells, contexts = (
        trie.cells[cell(trie, level, 0, 0) :],
        trie.cells[cell(trie, level - 1, 0, 0) :],
    )
    layout = trie.levels[level]
    width, hint_start, size = layout[WIDTH], layout[HINT_START], layout[SIZE]
    scale = _word_scale(trie)
    for i in range(len(rows)):
        first = firsts[u(i)] = i64(contexts[u(4 * rows[u(i)] + FIRST_CHILD)])
        end = ends[u(i)] = i64(contexts[u(4 * rows[u(i)] + 4 + FIRST_CHILD)])
        home = _home(i64(words[u(i)]), scale, first, end)
        places[u(i)] = select(end - first > _SCAN, home, first)
        hinted[u(i)] = select(end - first > _SCAN, hint_start + home, 0)  # the very first hint is 0
        prefetch(trie.hints, hinted[u(i)])
    for i in range(len(rows)):
        hint = trie.hints[u(hinted[u(i)])]
        place = select(hint == -_FAR, firsts[u(i)], places[u(i)] + hint)
        places[u(i)] = place = i64(min(u(place), u(size)))
        prefetch(cells, place * width)
        prefetch(cells, (place + _SCAN - 1) * width)
    for i in range(len(rows)):
        word, place, end = words[u(i)], places[u(i)], ends[u(i)]
        row = end
        for step in range(_SCAN - 1, -1, -1):
            row = select(cells[u((place + step) * width)] == word, place + step, row)
        if select(place + _SCAN < end, cells[u((place + _SCAN - 1) * width)], word) < word:
            row = _bisect(trie, level, i64(word), place + _SCAN, end - 1)
            row = row if word_at(trie, level, row) == word else end
        rows[u(i)] = select(row < end, row, NOTHING)


@kernel
def _find_all(trie: Trie, level: int, contexts: np.ndarray, words: np.ndarray) -> None:
    rows = stack_array(np.uint32, BATCH)
    for start in range(0, len(contexts), BATCH):
        size = min(BATCH, len(contexts) - start)
        for i in range(size):
            rows[u(i)] = row = select(contexts[u(start + i)] == NOTHING, 0, contexts[u(start + i)])
            fetch_row(trie, level - 1, i64(row))
            fetch_row(trie, level - 1, row + 1)
        find_batch(trie, level, rows[:size], words[start : start + size])
        for i in range(size):
            contexts[u(start + i)] = select(contexts[u(start + i)] == NOTHING, NOTHING, rows[u(i)])


def find_rows(trie: Trie, level: int, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The row in `level` of each context followed by its word; NOTHING if either is absent."""
    rows = np.array(contexts, np.uint32)
    if trie.sizes[level - 1]:
        _find_all(trie.frozen(), level, rows, np.array(words, np.uint32))
    return rows


def locate(trie: Trie, grams: np.ndarray) -> np.ndarray:
    """The row of each n-gram, given one to a line, or NOTHING."""
    rows = grams[:, 0]
    for level in range(1, grams.shape[1]):
        rows = find_rows(trie, level, rows, grams[:, level])
    return rows


def suffix_rows(trie: Trie, level: int, below: np.ndarray, threads: int | None) -> np.ndarray:
    """For each n-gram in `level`, the row of its last n - 1 words, given these for level - 1."""
    if level == 1:
        return trie.words(1).copy()
    rows = np.empty(trie.sizes[level], np.uint32)

    def link(start: int, stop: int) -> None:
        bounds = trie.bounds(level - 1)[start : stop + 1]
        span = slice(bounds[0], bounds[-1])
        contexts = spread(below[start:stop], bounds)
        rows[span] = find_rows(trie, level - 1, contexts, trie.words(level)[span])

    over_spans(link, trie.sizes[level - 1], threads, CONTEXTS)
    return rows


@kernel
def _spell_out(trie: Trie, level: int, rows: np.ndarray, grams: np.ndarray) -> None:
    for k in range(level, 0, -1):
        context, last = 0, trie.levels[k - 1, SIZE] - 1
        while context < last:
            middle = (context + last) >> 1
            if first_child(trie, k - 1, middle + 1) <= rows[0]:
                context = middle + 1
            else:
                last = middle
        for i in range(len(rows)):
            grams[u(i), u(k)] = word_at(trie, k, rows[u(i)])
            while first_child(trie, k - 1, context + 1) <= rows[u(i)]:
                context += 1
            rows[u(i)] = context
    for i in range(len(rows)):
        grams[u(i), 0] = rows[u(i)]


def grams_of(trie: Trie, level: int, rows: np.ndarray) -> np.ndarray:
    """The word ids of the n-grams in these rows, which ascend: one n-gram to a line."""
    grams = np.empty((len(rows), level + 1), np.uint32)
    if len(rows):
        _spell_out(trie.frozen(), level, np.array(rows, np.int64), grams)
    return grams
