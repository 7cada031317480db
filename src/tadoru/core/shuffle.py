"""Pass items between tasks through columns on disk.

Each sender writes its items once, grouped by receiver. Each receiver reads its group from every
sender, and may write replies in the order that it read. The senders then pick those up.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import histogram
from tadoru.core.columns import DiskColumn, Stretches
from tadoru.core.kernel import kernel
from tadoru.core.machine import u


class Inbox(NamedTuple):
    groups: Stretches  # of the senders' column
    span: slice  # where the same items lie in a column that is in the receivers' order

    def items(self, column: DiskColumn, width: int) -> np.ndarray:
        """All of them, where each takes `width` places of the column."""
        return column.read(Stretches(*(width * a.astype(np.int64) for a in self.groups)))

    def batches(self, size: int) -> Iterator[Inbox]:
        """The same, in runs of senders that have about `size` items."""
        cuts = np.flatnonzero(np.diff(np.cumsum(self.groups.sizes) // size)) + 1
        at = self.span.start
        for starts, sizes in zip(*(np.split(a, cuts) for a in self.groups), strict=True):
            yield Inbox(Stretches(starts, sizes), slice(at, at := at + int(sizes.sum())))


class Shuffle:
    """Who reads what, given that sender s had sizes[s][r] items for receiver r."""

    def __init__(self, sizes: list[np.ndarray], receivers: int) -> None:
        self._sizes = np.array(sizes, np.uint32).reshape(len(sizes), receivers)

    def inboxes(self) -> list[Inbox]:
        starts, ends = _starts(self._sizes), np.cumsum(self._sizes.sum(axis=0)).tolist()
        return [
            Inbox(Stretches(at, sizes), slice(end - int(sizes.sum()), end))
            for at, sizes, end in zip(starts.T, self._sizes.T, ends, strict=True)
        ]

    def replies(self) -> list[Stretches]:
        """For each sender, where its items lie in the receivers' order."""
        return list(map(Stretches, _starts(self._sizes.T).T, self._sizes, strict=True))


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes, dtype=np.uint32).reshape(sizes.shape) - sizes


def group(routes: np.ndarray, receivers: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's place once they are grouped by receiver, and how many each receiver gets."""
    sizes, places = histogram(routes, receivers), np.empty(len(routes), np.int64)
    _number(routes, _starts(sizes), places)
    return places, sizes


@kernel
def _number(routes: np.ndarray, next_place: np.ndarray, places: np.ndarray) -> None:
    for i in range(len(routes)):
        places[u(i)] = next_place[routes[u(i)]]
        next_place[routes[u(i)]] += 1


def grouped(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    out = np.empty_like(values)
    out[places] = values
    return out
