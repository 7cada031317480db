"""Array operations that NumPy does slowly, or only while holding the GIL."""

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, load64, prefetch, u


def histogram(values: np.ndarray, size: int) -> np.ndarray:
    """How often each value occurs, as uint32. Larger values count as size - 1."""
    counts = np.zeros(size, np.uint32)
    _tally(values, counts)
    return counts


@kernel
def _tally(values: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(values)):
        prefetch(counts, min(i64(values[u(min(i + 32, len(values) - 1))]), len(counts) - 1))
        counts[u(min(i64(values[u(i)]), len(counts) - 1))] += 1


def spread(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """values[i], repeated bounds[i + 1] - bounds[i] times, for each i."""
    groups = np.zeros(int(bounds[-1]) - int(bounds[0]) + 1, np.uint32)
    _number_groups(np.array(bounds, np.uint32), groups)
    return values.take(groups[:-1])


@kernel
def _number_groups(bounds: np.ndarray, groups: np.ndarray) -> None:
    # Marking starts and carrying them forward avoids a loop of unpredictable length a group.
    for group in range(len(bounds) - 1):
        groups[u(i64(bounds[u(group)]) - i64(bounds[0]))] = group
    current = 0
    for i in range(len(groups)):
        current = max(current, groups[u(i)])
        groups[u(i)] = current


def group_sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The sum of values[bounds[i] : bounds[i + 1]] for each i, as float64."""
    sums = np.empty(len(bounds) - 1)
    _sum_groups(values, np.array(bounds, np.uint32), sums)
    return sums


@kernel
def _sum_groups(values: np.ndarray, bounds: np.ndarray, sums: np.ndarray) -> None:
    for group in range(len(sums)):
        total = 0.0
        for i in range(bounds[u(group)], bounds[u(group + 1)]):
            total += values[i]
        sums[u(group)] = total


def scatter_sums(places: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """For each place below `size`, the sum of the values that have it, as float64."""
    sums = np.zeros(size)
    _scatter(places, values, sums)
    return sums


@kernel
def _scatter(places: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(places)):
        prefetch(sums, places[u(min(i + 32, len(places) - 1))])
        sums[places[u(i)]] += values[u(i)]


@inline
def read_bits(data: np.ndarray, at: int, count: int) -> int:
    """The number in up to 57 bits of some bytes, from bit `at`. It reads eight bytes."""
    return i64(load64(data, at >> 3) >> u(at & 7)) & ((1 << count) - 1)
