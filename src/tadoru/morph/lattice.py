"""The whole lattice of one sentence as an array, with its n best paths and its marginals."""

import math
from typing import NamedTuple

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.errors import require
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, u
from tadoru.morph.candidates import FULL, Window, find_candidates, make_window
from tadoru.morph.layout import END_ROW, Tables
from tadoru.morph.lexicon import DEFAULT_SHIFT
from tadoru.morph.viterbi import best_previous, connect

MAX_SENTENCE = 1 << 22  # bytes
MAX_PATHS = 1 << 16

LATTICE_NODE = np.dtype(
    [
        ("total", "i8"),  # the cost of the best path up to and including this node
        ("row", "i4"),
        ("start", "i4"),  # offsets in bytes, as in a STEP
        ("begin", "i4"),
        ("end", "i4"),
        ("left", "i4"),  # context ids, renumbered like Lattice.matrix
        ("right", "i4"),
        ("cost", "i4"),  # with any penalty for following white space, and any extra costs
        ("low", "i4"),  # nodes[low:high] are those that end at `start`
        ("high", "i4"),
        ("previous", "i4"),  # the best of them
        ("category", "i4"),  # the class of its first character
        ("listed", "i4"),  # its place in the order in which MeCab lists nodes
    ]
)
# A path from `node` to the end: its cost after that node, and the item that it continues with.
_TAIL = np.dtype([("cost", "i8"), ("key", "i8"), ("node", "i4"), ("next", "i4")])


class Marginals(NamedTuple):
    """For each node, the log weight of all paths up to and including it, and of all after it."""

    alpha: np.ndarray
    beta: np.ndarray

    @property
    def log_z(self) -> float:
        return float(self.alpha[-1])

    @property
    def probability(self) -> np.ndarray:
        return np.exp(np.minimum(self.alpha + self.beta - self.log_z, 0))


class Lattice(NamedTuple):
    """Nodes are ordered by their ends: the first starts the sentence and the last ends it."""

    text: bytes  # UTF-8 and a terminator
    nodes: np.ndarray  # LATTICE_NODE
    matrix: np.ndarray
    patterns: tuple[str, ...] = ()  # the features of rows -1, -2, ..., made up by partial parsing

    def best_path(self) -> np.ndarray:
        """Node numbers from the first node to the last."""
        path = np.empty(len(self.text) + 1, np.int32)
        length = _follow_links.call(self.nodes["previous"], len(self.nodes) - 1, path)
        return path[length - 1 :: -1]

    def best_paths(self, n: int) -> list[np.ndarray]:
        """The n cheapest paths, or all if there are fewer. Ties come in MeCab's order."""
        require(1 <= n <= MAX_PATHS, f"the number of paths must be 1 to {MAX_PATHS:,}, not {n}")
        # MeCab's order explores ties breadth first, which can take exponential time. Past a
        # generous budget the search starts again depth first, which cannot.
        size, budget = 4 * len(self.nodes) + 256 * n, 16 * n * len(self.nodes) + (1 << 20)
        found = np.empty(n, np.int32)
        while True:
            tails, heap = np.empty(size, _TAIL), np.empty(size, np.int32)
            depth_first = size > budget
            count = _search.call(self.nodes, self.matrix, depth_first, tails, heap, found)
            if count != FULL:
                links, nodes = tails["next"], tails["node"]
                paths = (heap[: _follow_links.call(links, t, heap)] for t in found[:count].tolist())
                return [nodes[path] for path in paths]
            size *= 4

    def marginals(self, theta: float) -> Marginals:
        """Forward-backward, where a path weighs exp(-theta * its cost)."""
        require(0 <= theta <= 1e6, f"theta must be 0 to 1,000,000, not {theta}")
        alpha, beta = np.empty((2, len(self.nodes)))
        costs = self.nodes["cost"].astype(np.float64)
        _sum.call(self.nodes, costs, self.matrix, -float(theta), alpha, beta)
        return Marginals(alpha, beta)

    def edge_costs(self, node: int) -> np.ndarray:
        """The cost of reaching `node` from each of nodes[low:high], its own cost included."""
        this = self.nodes[node]
        rights = self.nodes["right"][this["low"] : this["high"]]
        return self.matrix[this["left"], rights] + np.int64(this["cost"])


def build_lattice(tables: Tables, text: bytes) -> Lattice:
    """The lattice of one sentence, given with its terminator."""
    window, n, span_count = fill_window(tables, text)
    return Lattice(text, link_nodes(tables, window, n, span_count), tables.matrix)


def fill_window(tables: Tables, text: bytes) -> tuple[Window, int, int]:
    """A window with all of `text` in it, and its counts of characters and spans."""
    require(
        len(text) <= MAX_SENTENCE,
        "n-best, marginals and partial parsing take sentences up to 4 MB; split the line",
    )
    size = len(text) + tables.reach
    while True:
        window = make_window(size, nodes=0)
        n, span_count, _ = _find.call(tables, text, 0, len(text), window)
        if span_count != FULL:
            return window, n, span_count
        size *= 4


def link_nodes(tables: Tables, window: Window, n: int, span_count: int) -> np.ndarray:
    count = int(window.chars["arrivals"][: n + 1].sum())
    window = window._replace(nodes=np.empty(count, window.nodes.dtype))
    _connect.call(tables, window, n, span_count, 0, 0)
    nodes = np.empty(count, LATTICE_NODE)
    nodes[0] = (0, END_ROW, *[0] * 11)
    _describe.call(tables, window, span_count, nodes)
    return nodes


@kernel
def _describe_nodes(tables: Tables, window: Window, span_count: int, nodes: np.ndarray) -> None:
    listed = 0
    for span in window.spans[:span_count]:
        start, begin = window.chars[span.start], window.chars[span.begin]
        listed += span.count
        for k in range(span.count):
            word, found, node = (
                tables.words[span.word + k],
                window.nodes[span.node + k],
                nodes[span.node + k],
            )
            node.total, node.previous = found.total, best_previous(tables, window, span.node + k)
            node.row, node.left, node.right = word.row, word.left, word.right
            before = window.nodes[node.previous]
            node.cost = found.total - before.total - tables.matrix[word.left, before.right]
            node.start, node.begin, node.end = (
                start.offset,
                begin.offset,
                window.chars[span.end].offset,
            )
            node.low, node.high = start.first, start.first + start.arrivals
            node.category, node.listed = begin.kind >> DEFAULT_SHIFT & 0xFF, listed - k


@kernel
def forward_backward(
    nodes: np.ndarray,
    costs: np.ndarray,
    matrix: np.ndarray,
    scale: float,
    alpha: np.ndarray,
    beta: np.ndarray,
) -> None:
    """With w(m, n) = scale * (matrix[n.left, m.right] + costs[n]):

    alpha[n] = log sum over m before n of exp(alpha[m] + w(m, n))
    beta[m] = log sum over n after m of exp(beta[n] + w(m, n))
    """
    for n in range(len(nodes)):
        node, total = nodes[u(n)], -math.inf if n else 0.0
        for m in range(node.low, node.high):
            weight = scale * (matrix[u(node.left), u(nodes[u(m)].right)] + costs[u(n)])
            total = _log_add(total, alpha[u(m)] + weight)
        alpha[u(n)], beta[u(n)] = total, -math.inf
    beta[len(nodes) - 1] = 0.0
    for n in range(len(nodes) - 1, 0, -1):
        node = nodes[u(n)]
        for m in range(node.low, node.high):
            weight = scale * (matrix[u(node.left), u(nodes[u(m)].right)] + costs[u(n)])
            beta[u(m)] = _log_add(beta[u(m)], beta[u(n)] + weight)


@inline
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - 40 else high


@kernel
def _search_backwards(
    nodes: np.ndarray,
    matrix: np.ndarray,
    depth_first: bool,
    tails: np.ndarray,
    heap: np.ndarray,
    found: np.ndarray,
) -> int:
    """A* from the end, with each node's `total` as the exact cost of the rest.

    Fills `found` with tails that reach the first node. Returns their count, or FULL.
    """
    tails[0].cost, tails[0].node = 0, len(nodes) - 1
    heap[0], size, made, count = 0, i64(1), 1, 0
    while size and count < len(found):
        top = heap[0]
        size -= 1
        _replace_top(heap, size, tails, i64(heap[u(size)]))
        node = nodes[u(tails[u(top)].node)]
        if tails[u(top)].node == 0:
            found[count] = top
            count += 1
        if made + node.high - node.low > len(tails):
            return FULL
        for m in range(node.high - 1, node.low - 1, -1):
            tail = tails[u(made)]
            tail.node, tail.next = m, top
            tail.cost = tails[u(top)].cost + node.cost + matrix[u(node.left), u(nodes[u(m)].right)]
            tail.key = (tail.cost + nodes[u(m)].total << 26) + depth_first * nodes[u(m)].end
            _sift_up(heap, size, tails, made)
            size, made = size + 1, made + 1
    return count


# The two heap steps move items exactly as the C++ library's do, which decides MeCab's ties.
@inline
def _sift_up(heap: np.ndarray, hole: int, tails: np.ndarray, item: int) -> None:
    while hole and tails[u(heap[u((hole - 1) >> 1)])].key > tails[u(item)].key:
        heap[u(hole)] = heap[u((hole - 1) >> 1)]
        hole = (hole - 1) >> 1
    heap[u(hole)] = item


@inline
def _replace_top(heap: np.ndarray, size: int, tails: np.ndarray, item: int) -> None:
    hole = i64(0)
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and tails[u(heap[u(child + 1)])].key <= tails[u(heap[u(child)])].key:
            child += 1
        heap[u(hole)] = heap[u(child)]
        hole = child
    _sift_up(heap, hole, tails, item)


@kernel
def _follow(links: np.ndarray, item: int, chain: np.ndarray) -> int:
    """Write item, links[item] and so on, down to item 0. Returns how many."""
    chain[0], length = item, 1
    while item:
        item = i64(links[item])
        chain[length] = item
        length += 1
    return length


_find, _connect, _describe = Direct(find_candidates), Direct(connect), Direct(_describe_nodes)
_sum, _search, _follow_links = Direct(forward_backward), Direct(_search_backwards), Direct(_follow)
