"""The negative log-likelihood of a corpus, and its gradient.

    loss(w) = sum over sentences of log Z(all paths) - log Z(paths that agree with the gold)
    d loss / d w = expected counts of features - their counts on the paths that agree

Slots stand between features and graphs: scores = offsets + X w for a sparse matrix X of ones, and
the gradient is X^T times the difference in counts of slots.
"""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.machine import i64, opaque, u
from tadoru.core.threads import over_spans, parallel_map, thread_count
from tadoru.morph.training.columns import ABSENT
from tadoru.morph.training.features import Design, pair_keys
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.lattices import Chunk, Space
from tadoru.morph.training.sums import COUNT_UNIT, Graph, count_slots, make_sums, sum_paths

# A feature that no right path has gets a weight only if the lattices have it this often.
LEAST_COUNT = 20
_MOST_THREADS = 16  # each has its own counts
_LIMIT = 80.0  # on a slot's score, so that its exponential is a float32

WordKeys = Callable[[np.ndarray], Iterable[np.ndarray]]


class Sparse(NamedTuple):
    """Slot s has features[starts[s] : starts[s + 1]]."""

    starts: np.ndarray
    features: np.ndarray


class _Group(NamedTuple):
    """Slots of one sort, and a function that gives their keys for each template."""

    slots: np.ndarray
    keys: Callable[[], Iterable[np.ndarray]]


def place_keys(places: np.ndarray) -> np.ndarray:
    return places.astype(np.uint64) + np.uint64(2)


class Objective:
    """The first `trained` chunks are fitted and the rest held out. Their slots are renumbered.

    `prior` is a fixed score for each pair of ids.
    """

    def __init__(
        self,
        chunks: list[Chunk],
        trained: int,
        space: Space,
        design: Design,
        word_keys: WordKeys,
        prior: np.ndarray,
        threads: int | None,
    ) -> None:
        self._threads = min(thread_count(threads), _MOST_THREADS)
        seen, right, held = parallel_map(
            lambda graphs: _occurrences(graphs, space.size),
            (
                [chunk.everything for chunk in chunks[:trained]],
                [chunk.agreeing for chunk in chunks[:trained]],
                [chunk.everything for chunk in chunks[trained:]],
            ),
            threads,
        )
        groups = list(_groups(np.flatnonzero(seen | held), seen, chunks, space, design, word_keys))
        kept: list[np.ndarray] = []
        for group in groups:
            keep = functools.partial(_kept, seen=seen[group.slots], right=right[group.slots])
            kept += parallel_map(keep, group.keys(), threads)
        self.features = Numbering(np.concatenate(kept))
        sizes, features, slots = [], [], []
        for group in groups:
            found = parallel_map(self.features.find, group.keys(), threads)
            table = np.column_stack([np.full(len(group.slots), -1, np.int32), *found])
            size = np.count_nonzero(table >= 0, axis=1)
            needed = (size > 0) | (group.slots < space.rows)  # an edge cannot do without its slot
            sizes.append(size[needed])
            slots.append(group.slots[needed])
            features.append(table[table >= 0])
        self._matrix = Sparse(np.r_[0, np.cumsum(np.concatenate(sizes))], np.concatenate(features))
        old = np.concatenate(slots)
        self._offsets = np.zeros(len(old), np.float32)
        self._offsets[: len(slots[0])] = prior.ravel()[slots[0]]
        numbers = np.full(space.size, -1, np.int32)
        numbers[old] = np.arange(len(old))
        pairs = parallel_map(
            lambda c: (_renumbered(c.everything, numbers), _renumbered(c.agreeing, numbers)),
            chunks,
            threads,
        )
        self._trained, self._held = pairs[:trained], pairs[trained:]
        self._nodes = max(len(graph.low) for pair in pairs for graph in pair)
        self._counts = np.zeros((self._threads, len(old)), np.int64)
        self.seen, self.right = (
            self._per_feature(c[None, old].astype(np.int64), 1) for c in (seen, right)
        )

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss = self._loss(self._trained, weights, True)
        return loss, self._per_feature(self._counts, 1 / COUNT_UNIT)

    def heldout_loss(self, weights: np.ndarray) -> float:
        return self._loss(self._held, weights, False)

    def _loss(self, pairs: list[tuple[Graph, Graph]], weights: np.ndarray, count: bool) -> float:
        factors = np.empty(len(self._offsets), np.float32)

        def exponentiate(first: int, stop: int) -> None:
            _score_slots(self._matrix, weights, self._offsets, first, stop, factors)
            np.exp(factors[first:stop], out=factors[first:stop])

        over_spans(exponentiate, len(factors), self._threads, 1 << 16)
        waiting = iter(pairs)

        def work(counts: np.ndarray) -> list[float]:
            sums, terms = make_sums(self._nodes), []
            for pair in waiting:
                for sign, graph in zip((1, -1), pair, strict=True):
                    terms.append(sign * sum_paths(graph, factors, sums))
                    if count:
                        count_slots(graph, factors, sums, sign * COUNT_UNIT, counts)
            return terms

        terms = [
            term for found in parallel_map(work, self._counts, self._threads) for term in found
        ]
        return math.fsum(terms) if np.isfinite(terms).all() else math.inf

    def _per_feature(self, counts: np.ndarray, unit: float) -> np.ndarray:
        totals = np.zeros(len(self.features), np.float64)
        _spread_counts(self._matrix, counts, unit, totals)
        return totals


def _groups(
    used: np.ndarray,
    seen: np.ndarray,
    chunks: list[Chunk],
    space: Space,
    design: Design,
    word_keys: WordKeys,
) -> Iterator[_Group]:
    used = used[np.argsort(-seen[used], kind="stable")]  # the busiest slots share cache lines
    pairs = used[used < space.rows]
    lefts, rights = np.divmod(pairs, space.rights)
    yield _Group(pairs, lambda: (pair_keys(a[lefts], b[rights]) for a, b in design.side_keys()))
    rows = used[(used >= space.rows) & (used < space.places)]
    yield _Group(rows, lambda: word_keys(rows - space.rows))
    places = used[(used >= space.places) & (used < space.boundaries)]
    yield _Group(places, lambda: [place_keys(places - space.places)])
    around = np.concatenate([chunk.boundary_places for chunk in chunks])
    yield _Group(np.concatenate([c.boundaries for c in chunks]), lambda: map(place_keys, around.T))


def _kept(keys: np.ndarray, seen: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The keys of one template that deserve a weight."""
    same = Numbering(keys)
    counts = np.bincount(same.numbers, seen + LEAST_COUNT * np.minimum(right, 1), len(same))
    return same.keys[(counts >= LEAST_COUNT) & (same.keys != ABSENT)]


def _occurrences(graphs: list[Graph], size: int) -> np.ndarray:
    counts = np.zeros(size, np.int32)
    for graph in graphs:
        _tally(graph.edges, counts)
        _tally(graph.slots, counts)
    return counts


def _renumbered(graph: Graph, numbers: np.ndarray) -> Graph:
    _renumber(graph, numbers)
    return graph._replace(slots=graph.slots[: graph.slot_starts[-1]])


@kernel
def _tally(slots: np.ndarray, counts: np.ndarray) -> None:
    for slot in slots:
        counts[u(slot)] += 1


@kernel
def _renumber(graph: Graph, numbers: np.ndarray) -> None:
    """In place. Slots of nodes that have no new number are dropped."""
    for edge in range(len(graph.edges)):
        graph.edges[edge] = numbers[u(graph.edges[edge])]
    first, kept = 0, 0
    for n in range(len(graph.low)):
        for k in range(first, graph.slot_starts[n + 1]):
            graph.slots[u(kept)] = number = numbers[u(graph.slots[u(k)])]
            kept += number >= 0
        first, graph.slot_starts[n + 1] = graph.slot_starts[n + 1], kept


@kernel
def _score_slots(
    matrix: Sparse, weights: np.ndarray, offsets: np.ndarray, first: int, stop: int, out: np.ndarray
) -> None:
    for slot in range(first, stop):
        total, k = np.float32(0), i64(matrix.starts[u(slot)])
        while k < matrix.starts[u(slot + 1)]:
            total += weights[u(matrix.features[u(k)])]
            k = opaque(k + 1)
        out[u(slot)] = min(max(total + offsets[u(slot)], -_LIMIT), _LIMIT)


@kernel
def _spread_counts(matrix: Sparse, counts: np.ndarray, unit: float, totals: np.ndarray) -> None:
    """totals += unit * X^T (the sum of the rows of counts). It leaves `counts` at zero."""
    for slot in range(counts.shape[1]):
        count = 0
        for thread in range(len(counts)):
            count += counts[u(opaque(thread)), slot]
            counts[thread, slot] = 0
        if count:
            for k in range(matrix.starts[slot], matrix.starts[slot + 1]):
                totals[u(matrix.features[u(opaque(k))])] += count * unit
