"""Whole lattices as an array of nodes, with their best paths and their marginals.

One lattice may hold many sentences, so that a block of text costs Python no more than a line.
A *listing* is an array of node numbers: one or more runs, each from the start of a sentence to
its end. A run is a path, or all the sentence's nodes.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.errors import require
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, u
from tadoru.morph.candidates import FULL, NODE, Window, find_candidates, make_window
from tadoru.morph.characters import END_SURFACE
from tadoru.morph.layout import END_ROW, Tables
from tadoru.morph.lexicon import class_number
from tadoru.morph.nbest import cheapest_paths
from tadoru.morph.viterbi import STEP, best_previous, connect

MAX_SENTENCE = 1 << 22  # bytes

LATTICE_NODE = np.dtype(
    [
        ("total", "i8"),  # the cost of its sentence's best path up to and including this node
        ("row", "i4"),
        ("start", "i4"),  # offsets in bytes, as in a STEP
        ("begin", "i4"),
        ("end", "i4"),
        ("left", "i4"),  # context ids, renumbered like Lattice.matrix
        ("right", "i4"),
        ("cost", "i4"),  # with any penalty for following white space, and any extra costs
        ("low", "i4"),  # nodes[low:high] are those that end at `start`; none for a sentence's start
        ("high", "i4"),
        ("previous", "i4"),  # the best of them, or else itself
        ("category", "i4"),  # the class of its first character
        ("listed", "i4"),  # its place in the order in which MeCab lists nodes
    ]
)


class Marginals(NamedTuple):
    """For each node, the log weights of the paths of its sentence."""

    alpha: np.ndarray  # up to and including it
    beta: np.ndarray  # after it
    whole: np.ndarray  # all of them

    @property
    def log_z(self) -> float:
        """Of the first sentence."""
        return self.whole.item(0)

    def probability(self, numbers: np.ndarray | int | slice = slice(None)) -> np.ndarray:
        """The share of the paths that go through each of these nodes."""
        return np.exp(np.minimum(self.alpha[numbers] + self.beta[numbers] - self.whole[numbers], 0))


class Lattice(NamedTuple):
    """A sentence's nodes are ordered by their ends: the first starts it and the last ends it."""

    text: bytes  # UTF-8, with a terminator after each sentence
    nodes: np.ndarray  # LATTICE_NODE
    firsts: np.ndarray  # sentence k has nodes[firsts[k] : firsts[k + 1]]
    matrix: np.ndarray
    patterns: tuple[str, ...] = ()  # the features of rows -1, -2, ..., made up by partial parsing

    def best_path(self) -> np.ndarray:
        """A listing of each sentence's best path."""
        listing = np.empty(len(self.text) + len(self.firsts), np.int64)
        return listing[_trace.call(self.nodes, listing) :]

    def best_paths(self, n: int) -> np.ndarray:
        """A listing of each sentence's n cheapest paths, or of all if there are fewer."""
        return cheapest_paths(self.nodes, self.firsts, self.matrix, n)

    def every_node(self) -> np.ndarray:
        """A listing of all the nodes, in MeCab's order."""
        listing = np.empty(len(self.nodes), np.int64)
        listing[self.nodes["listed"]] = np.arange(len(listing))
        return listing

    def runs(self, listing: np.ndarray) -> list[tuple[int, int]]:
        """Where in a listing each of its runs starts and stops."""
        (starts,) = (self.nodes["previous"][listing] == listing).nonzero()
        return list(itertools.pairwise([*starts.tolist(), len(listing)]))

    def split(self, listing: np.ndarray) -> list[np.ndarray]:
        """The runs of a listing."""
        return [listing[start:stop] for start, stop in self.runs(listing)]

    def map_words[Item](
        self, make: Callable[[np.ndarray], Iterable[Item]], listing: np.ndarray
    ) -> list[list[Item]]:
        """An item for each word of each run.

        The n best paths have most of their nodes in common, so `make` is given each node once,
        in a listing of its own.
        """
        used = np.zeros(len(self.nodes), np.bool_)
        used[listing] = True
        (distinct,) = used.nonzero()
        made = np.empty(len(self.nodes), object)
        made[distinct] = np.fromiter(make(distinct), object, len(distinct))
        items = made[listing].tolist()
        return [items[start + 1 : stop - 1] for start, stop in self.runs(listing)]

    def steps(self, numbers: np.ndarray) -> np.ndarray:
        """Nodes as STEP records. The start of a sentence is an END_ROW with no bytes."""
        steps = np.empty(len(numbers), STEP)
        _gather.call(self.nodes, np.ascontiguousarray(numbers, np.int64), steps)
        return steps

    def marginals(self, theta: float) -> Marginals:
        """Forward-backward, where a path weighs exp(-theta * its cost)."""
        require(0 <= theta <= 1e6, f"theta must be 0 to 1,000,000, not {theta}")
        marginals = Marginals(*np.empty((3, len(self.nodes))))
        _sum.call(self.nodes, self.matrix, -float(theta), marginals)
        return marginals

    def edge_costs(self, node: int) -> np.ndarray:
        """The cost of reaching `node` from each of nodes[low:high], its own cost included."""
        this = self.nodes[node]
        rights = self.nodes["right"][this["low"] : this["high"]]
        return self.matrix[this["left"], rights] + np.int64(this["cost"])


def build_lattice(tables: Tables, text: bytes) -> Lattice:
    """The lattice of sentences that each end in the last byte of `text`."""
    window, n, span_count = fill_window(tables, text)
    firsts = np.empty(text.count(text[-1]) + 1, np.int64)
    return Lattice(text, link_nodes(tables, window, n, span_count, firsts), firsts, tables.matrix)


def check_sizes(text: bytes) -> None:
    require(
        len(text) <= MAX_SENTENCE or max(map(len, text.split(text[-1:]))) < MAX_SENTENCE,
        "n-best, marginals and partial parsing take sentences up to 4 MB; split the line",
    )


def fill_window(tables: Tables, text: bytes) -> tuple[Window, int, int]:
    """A window with all of `text` in it, and its counts of characters and spans."""
    check_sizes(text)
    size = len(text) + tables.reach
    while True:
        window = make_window(size, nodes=0)
        n, span_count, _ = _find.call(tables, text, 0, len(text), window)
        if span_count != FULL:
            return window, n, span_count
        size *= 4


def link_nodes(
    tables: Tables, window: Window, n: int, span_count: int, firsts: np.ndarray | None = None
) -> np.ndarray:
    """The nodes of a window's spans. `firsts` is filled in, as a Lattice has it.

    Without it, the node that ends a sentence also starts the next, so all are one graph.
    """
    firsts = np.empty(2, np.int64) if firsts is None else firsts
    count = _count.call(window.chars, n)
    window = Window(window.chars, window.walks, window.spans, np.empty(count, NODE), window.near)
    _connect.call(tables, window, n, span_count, 0, 0)
    nodes = np.empty(count + len(firsts) - 2, LATTICE_NODE)
    _describe.call(tables, window, span_count, nodes, firsts)
    return nodes


@kernel
def _count_nodes(chars: np.ndarray, n: int) -> int:
    count = 0
    for p in range(n + 1):
        count += chars[u(p)].arrivals
    return count


@kernel
def _describe_nodes(
    tables: Tables, window: Window, span_count: int, nodes: np.ndarray, firsts: np.ndarray
) -> None:
    """A node's number is that in the window, plus one for the start of each later sentence."""
    sentence, listed, spent = i64(0), i64(0), i64(0)
    firsts[0], firsts[len(firsts) - 1] = 0, len(nodes)
    _describe_start(nodes, i64(0), i64(0))
    for span in window.spans[:span_count]:
        start, begin = window.chars[u(span.start)], window.chars[u(span.begin)]
        end, low = window.chars[u(span.end)].offset, start.first + sentence
        listed += span.count
        for k in range(span.count):
            word, total = tables.words[u(span.word + k)], window.nodes[u(span.node + k)].total
            previous = best_previous(tables, window, span.node + k)
            node, before = nodes[u(span.node + k + sentence)], window.nodes[u(previous)]
            node.total, node.previous = total - spent, previous + sentence
            node.row, node.left, node.right = word.row, word.left, word.right
            node.cost = total - before.total - tables.matrix[u(word.left), u(before.right)]
            node.start, node.begin, node.end = start.offset, begin.offset, end
            node.low, node.high = low, low + start.arrivals
            node.category, node.listed = class_number(begin.kind), listed - k
        if begin.known == END_SURFACE and sentence + 2 < len(firsts):
            sentence, listed, spent = sentence + 1, listed + 1, window.nodes[u(span.node)].total
            firsts[sentence] = listed
            _describe_start(nodes, listed, i64(end))


@inline
def _describe_start(nodes: np.ndarray, number: int, offset: int) -> None:
    node = nodes[u(number)]
    node.total = node.left = node.right = node.cost = node.category = 0
    node.row = END_ROW
    node.start = node.begin = node.end = offset
    node.low = node.high = node.previous = node.listed = number


@kernel
def _trace_best(nodes: np.ndarray, listing: np.ndarray) -> int:
    """Write the best paths at the end of `listing`. Returns where they start."""
    at, node = len(listing), len(nodes) - 1
    while node >= 0:
        at -= 1
        listing[u(at)] = node
        node = min(i64(nodes[u(node)].previous), node - 1)  # from a start, to the end before it
    return at


@kernel
def _gather_steps(nodes: np.ndarray, numbers: np.ndarray, steps: np.ndarray) -> None:
    for k in range(len(numbers)):
        node, step = nodes[u(numbers[u(k)])], steps[u(k)]
        step.row, step.start, step.begin, step.end = node.row, node.start, node.begin, node.end


@kernel
def _forward_backward(
    nodes: np.ndarray, matrix: np.ndarray, scale: float, marginals: Marginals
) -> None:
    """With w(m, n) = scale * (matrix[n.left, m.right] + n.cost):

    alpha[n] = log sum over m before n of exp(alpha[m] + w(m, n))
    beta[m] = log sum over n after m of exp(beta[n] + w(m, n))
    """
    alpha, beta, whole = marginals
    for n in range(len(nodes)):
        node = nodes[u(n)]
        row, total = matrix[u(node.left)], -math.inf if node.low < node.high else 0.0
        for m in range(node.low, node.high):
            weight = scale * (row[u(nodes[u(m)].right)] + node.cost)
            total = _log_add(total, alpha[u(m)] + weight)
        alpha[u(n)], beta[u(n)] = total, -math.inf
    log_z = 0.0
    for n in range(len(nodes) - 1, -1, -1):
        node = nodes[u(n)]
        if node.row == END_ROW and node.low < node.high:
            beta[u(n)], log_z = 0.0, alpha[u(n)]
        row, after, whole[u(n)] = matrix[u(node.left)], beta[u(n)], log_z
        for m in range(node.low, node.high):
            weight = scale * (row[u(nodes[u(m)].right)] + node.cost)
            beta[u(m)] = _log_add(beta[u(m)], after + weight)


@inline
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - 40 else high


_find, _count, _connect = Direct(find_candidates), Direct(_count_nodes), Direct(connect)
_describe, _trace, _gather = Direct(_describe_nodes), Direct(_trace_best), Direct(_gather_steps)
_sum = Direct(_forward_backward)
