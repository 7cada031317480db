"""The n best paths of each sentence of a lattice, with ties in MeCab's order."""

import operator
from typing import NamedTuple

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.errors import require
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, u
from tadoru.morph.candidates import FULL

MAX_PATHS = 1 << 16

# A path from `node` to the end: its cost after that node, and the tail that it continues with.
_TAIL = np.dtype([("cost", "i8"), ("node", "i4"), ("next", "i4")])
_ITEM = np.dtype([("key", "i8"), ("tail", "i8")])


class _Scratch(NamedTuple):
    tails: np.ndarray
    heap: np.ndarray  # _ITEM
    paths: np.ndarray  # node numbers


def cheapest_paths(nodes: np.ndarray, firsts: np.ndarray, matrix: np.ndarray, n: int) -> np.ndarray:
    """The node numbers of each sentence's n cheapest paths, or of all if there are fewer."""
    n = operator.index(n)
    require(1 <= n <= MAX_PATHS, f"the number of paths must be 1 to {MAX_PATHS:,}, not {n}")
    size = 4 * len(nodes) + 256 * n
    while True:
        scratch = _Scratch(
            np.empty(size, _TAIL), np.empty(size, _ITEM), np.empty(2 * size, np.int64)
        )
        used = _search.call(nodes, firsts, matrix, n, scratch)
        if used != FULL:
            return scratch.paths[:used].copy()
        size *= 4


@kernel
def _search_sentences(
    nodes: np.ndarray, firsts: np.ndarray, matrix: np.ndarray, n: int, scratch: _Scratch
) -> int:
    """Fill scratch.paths. Returns how much of it is used, or FULL."""
    used = i64(0)
    for k in range(len(firsts) - 1):
        # MeCab's order explores ties breadth first, which can take exponential time. Past a
        # budget the search starts again depth first, which needs a tail for each node and path
        # at most. The budget is generous unless that is a lot of memory already.
        needed = n * (firsts[k + 1] - firsts[k])
        budget = min(16 * needed + (1 << 20), needed + (1 << 23))
        tails, last = scratch.tails, firsts[k + 1] - 1
        limited = _Scratch(tails[:budget], scratch.heap, scratch.paths)
        filled = _search_backwards(nodes, last, matrix, n, i64(0), limited, used)
        if filled == FULL and len(tails) >= budget:
            filled = _search_backwards(nodes, last, matrix, n, i64(1), scratch, used)
        if filled == FULL:
            return FULL
        used = filled
    return used


@kernel
def _search_backwards(
    nodes: np.ndarray,
    last: int,
    matrix: np.ndarray,
    n: int,
    depth_first: int,
    scratch: _Scratch,
    used: int,
) -> int:
    """A* from the node `last`, with each node's `total` as the exact cost of the rest.

    Appends the paths to scratch.paths[:used]. Returns how much is used then, or FULL.
    """
    tails, heap, paths = scratch
    tails[0].cost, tails[0].node, tails[0].next = 0, last, -1
    heap[0].tail, size, made = 0, i64(1), i64(1)
    while size and n:
        top = heap[0].tail
        size -= 1
        _replace_top(heap, size, heap[u(size)].key, heap[u(size)].tail)
        node = nodes[u(tails[u(top)].node)]
        if node.low == node.high:
            n, tail = n - 1, top
            while tail >= 0:
                if used == len(paths):
                    return FULL
                paths[u(used)] = tails[u(tail)].node
                used, tail = used + 1, i64(tails[u(tail)].next)
        if made + node.high - node.low > len(tails):
            return FULL
        row, after = matrix[u(node.left)], tails[u(top)].cost + node.cost
        for m in range(node.high - 1, node.low - 1, -1):
            before, longer = nodes[u(m)], tails[u(made)]
            longer.cost, longer.node, longer.next = after + row[u(before.right)], m, top
            key = (longer.cost + before.total << 26) + depth_first * before.end
            _sift_up(heap, size, key, made)
            size, made = size + 1, made + 1
    return used


# The two heap steps move items exactly as the C++ library's do, which decides MeCab's ties.
@inline
def _sift_up(heap: np.ndarray, hole: int, key: int, tail: int) -> None:
    while hole and heap[u((hole - 1) >> 1)].key > key:
        heap[u(hole)] = heap[u((hole - 1) >> 1)]
        hole = (hole - 1) >> 1
    heap[u(hole)].key, heap[u(hole)].tail = key, tail


@inline
def _replace_top(heap: np.ndarray, size: int, key: int, tail: int) -> None:
    hole = i64(0)
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += (child + 1 < size) & (heap[u(child + 1)].key <= heap[u(child)].key)
        heap[u(hole)] = heap[u(child)]
        hole = child
    _sift_up(heap, hole, key, tail)


_search = Direct(_search_sentences)
