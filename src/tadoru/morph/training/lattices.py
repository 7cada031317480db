"""The lattices of a corpus as graphs: all the paths, and those that agree with the gold."""

import mmap
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.machine import stack_array
from tadoru.morph.context import (
    BOUNDARY_PLACES,
    WORD_PLACES,
    boundary_place,
    look_around,
    word_places,
)
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import fill_window, link_nodes
from tadoru.morph.layout import END_ROW
from tadoru.morph.training.agreement import Judge, on_cheapest_paths
from tadoru.morph.training.sums import Graph

_CHUNK = 1 << 14  # bytes of text, whose graph stays in the processor's cache


class Space(NamedTuple):
    """How slots are numbered at first: pairs of ids, rows, places, then boundaries by byte."""

    rights: int  # a pair is left id * rights + right id
    rows: int
    places: int
    boundaries: int
    size: int


class Chunk(NamedTuple):
    """Whole sentences, as one lattice."""

    everything: Graph
    agreeing: Graph
    path: np.ndarray  # the dictionary's rows along one path that agrees
    boundaries: np.ndarray  # their slots
    boundary_places: np.ndarray  # [boundary, feature]
    missed: int  # gold tokens that no path has


class _Nodes(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    left: np.ndarray  # ids as the rows have them
    right: np.ndarray
    row: np.ndarray
    first: np.ndarray  # the positions of the first character and after the last
    stop: np.ndarray
    begin: np.ndarray
    cost: np.ndarray
    own_right: np.ndarray  # `right`, unless a MEMM has replaced that

    def take(self, which: np.ndarray) -> _Nodes:
        return _Nodes(*(array[which] for array in self))


class _Context(NamedTuple):
    near: np.ndarray
    kinds: np.ndarray  # empty if the model has no context features
    lefts: int
    first_known: int
    offset: int  # of this text in the corpus


def chunk_bounds(starts: np.ndarray, first: int, stop: int) -> list[tuple[int, int]]:
    """Sentences first to stop, in runs of about _CHUNK bytes."""
    cuts = first + np.unique(starts[first:stop] // _CHUNK, return_index=True)[1]
    return list(zip(cuts.tolist(), [*cuts[1:].tolist(), stop], strict=False))


class ChunkMaker:
    """`local` makes a MEMM's graphs. `margin` scales the head start of wrong nodes."""

    def __init__(
        self,
        dictionary: Dictionary,
        judge: Judge,
        kinds: np.ndarray,
        places: int,
        local: bool,
        margin: float,
    ) -> None:
        self._dictionary, self._judge, self._kinds = dictionary, judge, np.array(kinds)
        self._local, self._margin, self._scale = local, margin, dictionary.cost_factor
        lefts, rights = dictionary.tables.matrix.shape
        ends = np.cumsum(
            [lefts * rights, len(dictionary.features.rows), places, len(judge.gold.text)]
        )
        self.space = Space(rights, *ends.tolist())

    def __call__(self, sentences: tuple[int, int]) -> Chunk:
        gold, tables = self._judge.gold, self._dictionary.all_tables
        offset, stop = gold.starts[list(sentences)].tolist()
        window, n, span_count = fill_window(tables, gold.text[offset:stop])
        found = link_nodes(tables, window, n, span_count)
        look_around(window, n, 0)
        offsets, position = window.chars["offset"][: n + 1], np.zeros(stop - offset + 1, np.int32)
        position[offsets] = np.arange(n + 1)
        start, begin, end, row, cost = (
            found[f].copy() for f in ("start", "begin", "end", "row", "cost")
        )
        left, right = (
            self._dictionary.features.rows[f][row].astype(np.int32) for f in ("left", "right")
        )
        nodes = _Nodes(
            start, end, left, right, row, position[begin], position[end], begin, cost, right
        )

        misses, hidden, matched = self._judge.misses(row, begin + offset, end + offset)
        agrees = on_cheapest_paths(start, end, misses)
        visible = on_cheapest_paths(start, end, (hidden & ~agrees).astype(np.int64))
        everything = nodes.take(np.flatnonzero(visible))
        agreeing = nodes.take(np.flatnonzero(agrees))
        if sentences[0] < self._judge.trained:
            margins = (
                self._judge.margins(misses, begin + offset, end + offset) * ~agrees * (matched == 0)
            )
            costs = cost - np.rint(margins * self._margin * self._scale).astype(np.int32)
            everything = everything._replace(cost=costs[visible])
        steps = np.flatnonzero(agrees)[_one_path(agreeing)]
        path = nodes.take(steps)
        if self._local:
            everything, agreeing = _choices_along(path, everything), path
        context = _Context(window.near, self._kinds, len(tables.matrix), tables.first_known, offset)
        places = np.empty((n * bool(len(self._kinds)), BOUNDARY_PLACES), np.int32)
        _find_boundary_places(window.near, self.space.boundaries - self.space.places, places)
        expected = np.diff(np.searchsorted(gold.begin, [offset, stop])).item()
        return Chunk(
            self._graph(everything, context),
            self._graph(agreeing, context),
            path.row,
            self.space.boundaries + offset + offsets[: len(places)],
            places,
            expected - int(matched[steps].sum()),
        )

    def _graph(self, nodes: _Nodes, context: _Context) -> Graph:
        bounds = np.r_[0, np.cumsum(np.bincount(nodes.end))].astype(np.int32)
        low, high = bounds[nodes.start], bounds[nodes.start + 1]
        high[0] = 0
        edge_starts = np.r_[0, np.cumsum(high - low)].astype(np.int32)
        graph = Graph(
            groups=bounds[np.r_[True, np.diff(bounds) > 0]],
            low=low,
            edge_starts=edge_starts,
            edges=_pages(edge_starts[-1]),
            slot_starts=np.zeros(len(low) + 1, np.int32),
            slots=_pages((2 + WORD_PLACES) * len(low)),
            prior=np.exp(np.clip(nodes.cost / -self._scale, -80, 80)).astype(np.float32),
        )
        _fill_slots(nodes, context, self.space, graph)
        return graph._replace(slots=graph.slots[: graph.slot_starts[-1]])


def _pages(size: int) -> np.ndarray:
    """Memory that goes back to the system when freed. A worker thread's heap would keep it."""
    return np.frombuffer(mmap.mmap(-1, 4 * size + 4, access=mmap.ACCESS_COPY), np.int32)[:size]


def _one_path(nodes: _Nodes) -> np.ndarray:
    starts = dict(zip(nodes.end[::-1].tolist(), enumerate(nodes.start[::-1].tolist()), strict=True))
    path, at = [], nodes.end.item(-1)
    while at:
        back, at = starts[at]
        path.append(len(nodes.end) - 1 - back)
    return np.array([0, *reversed(path)])


def _choices_along(path: _Nodes, nodes: _Nodes) -> _Nodes:
    """A lattice whose Z is the product of a MEMM's normalisers along `path`.

    Step k holds the nodes that start where the path's k-th word does. Each takes that word's right
    id, so whichever is chosen, the next step is conditioned on the gold.
    """
    step = np.full(nodes.end[-1] + 1, -1, np.int32)
    step[path.start[1:]] = np.arange(1, len(path.start))
    steps = np.r_[np.int32(0), step[nodes.start[1:]]]
    order = np.argsort(steps, kind="stable")[np.count_nonzero(steps < 0) :]
    steps = steps[order]
    return nodes.take(order)._replace(
        start=np.maximum(steps - 1, 0), end=steps, right=path.right[steps]
    )


@kernel
def _fill_slots(nodes: _Nodes, context: _Context, space: Space, graph: Graph) -> None:
    places, count = stack_array(np.int64, WORD_PLACES), 0
    for n in range(len(graph.low)):
        first, row = graph.edge_starts[n], nodes.row[n]
        for k in range(graph.edge_starts[n + 1] - first):
            graph.edges[first + k] = nodes.left[n] * space.rights + nodes.right[graph.low[n] + k]
        if row != END_ROW:
            graph.slots[count] = space.rows + row
            count += 1
        if row != END_ROW and len(context.kinds):
            graph.slots[count] = space.boundaries + context.offset + nodes.begin[n]
            size, unknown = space.boundaries - space.places, row < context.first_known
            used = word_places(size, context.near, nodes.first[n], nodes.stop[n], unknown, places)
            for k in range(used):
                kind = context.kinds[context.lefts + nodes.own_right[n] if k % 2 else nodes.left[n]]
                graph.slots[count + 1 + k] = space.places + places[k] + kind
            count += 1 + used
        graph.slot_starts[n + 1] = count


@kernel
def _find_boundary_places(near: np.ndarray, size: int, places: np.ndarray) -> None:
    for p in range(len(places)):
        for k in range(BOUNDARY_PLACES):
            places[p, k] = boundary_place(size, near[p], k)
