"""Give numbers to 64-bit keys. A feature is known by a hash of what it says, never by a string."""

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, prefetch, u


class Numbering:
    """Numbers the distinct keys from 0, in the order in which they first occur."""

    def __init__(self, keys: np.ndarray) -> None:
        keys = np.array(keys, np.uint64)
        self._cells = np.full(len(keys) * 3 // 2 + 1, -1, np.int32)
        self.numbers = np.empty(len(keys), np.int32)  # of the given keys
        firsts = np.empty(len(keys), np.int64)
        count = _enter(keys, self._cells, self.numbers, firsts)
        self.keys, self.firsts = keys[:count], firsts[:count]  # and where each first occurs

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key, or -1."""
        numbers = np.empty(keys.shape, np.int32)
        _find(
            self.keys, self._cells, np.ascontiguousarray(keys, np.uint64).ravel(), numbers.ravel()
        )
        return numbers

    def look_up(self, values: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """values[number of each key], or 0."""
        return np.append(values, values.dtype.type(0))[self.find(keys)]


@inline
def _home(key: int, cells: np.ndarray) -> int:
    return i64((key * u(0x9E3779B97F4A7C15) >> u(32)) * u(len(cells)) >> u(32))


@inline
def _cell(distinct: np.ndarray, cells: np.ndarray, keys: np.ndarray, i: int) -> int:
    """The cell that holds keys[i], or the empty one where it belongs."""
    prefetch(cells, _home(keys[u(min(i + 16, len(keys) - 1))], cells))
    cell = _home(keys[u(i)], cells)
    while cells[u(cell)] >= 0 and distinct[u(cells[u(cell)])] != keys[u(i)]:
        cell = cell + 1 if cell + 1 < len(cells) else 0
    return cell


@kernel
def _enter(keys: np.ndarray, cells: np.ndarray, numbers: np.ndarray, firsts: np.ndarray) -> int:
    """Move the distinct keys to the front of `keys`, and return their count."""
    count = 0
    for i in range(len(keys)):
        cell = _cell(keys, cells, keys, i)
        if cells[u(cell)] < 0:
            cells[u(cell)], keys[u(count)], firsts[u(count)] = count, keys[u(i)], i
            count += 1
        numbers[u(i)] = cells[u(cell)]
    return count


@kernel
def _find(distinct: np.ndarray, cells: np.ndarray, keys: np.ndarray, numbers: np.ndarray) -> None:
    for i in range(len(keys)):
        numbers[u(i)] = cells[u(_cell(distinct, cells, keys, i))]
