"""The best path through the lattice, with MeCab's tie-breaking.

    total(node) = min over left of total(left) + matrix[node.left, left.right] + cost(node)

Nodes are stored by where they end, in the order in which they win ties, so a node's possible
predecessors are one slice. The end of a sentence is a word like any other, with context ids 0,
so one lattice can hold many sentences.
"""

from collections.abc import Iterable

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, opaque, select, u
from tadoru.morph.candidates import (
    CROWDED,
    FULL,
    NODES_PER_CHARACTER,
    Window,
    find_candidates,
    make_window,
)
from tadoru.morph.context import add_extra_costs, join_insides
from tadoru.morph.layout import Tables

# A word of a path, with offsets in bytes: white space from `start`, then the word from `begin`.
# Each sentence ends with a step of END_ROW, over the byte that ends it.
STEP = np.dtype([(name, "i4") for name in ("row", "start", "begin", "end")])
TERMINATOR = b"\xff"
WINDOW_SIZE = 4096
MAX_TEXT = (1 << 31) - 2

_CACHED_CHARS = 256  # about as many as keep the lattice in the processor's cache


@kernel
def connect(
    tables: Tables, window: Window, n: int, span_count: int, right: int, behind: int
) -> int:
    """Make the nodes of the spans, each with its total. Returns their count, or CROWDED.

    Node 0 stands for whatever came before, with the right id `right` and the characters `behind`.
    """
    chars, spans, nodes = window.chars, window.spans, window.nodes
    count = 0
    for p in range(n + 1):
        char = chars[u(p)]
        char.first = count
        count += char.arrivals
        char.vacant = count
    if count > len(nodes):
        return CROWDED
    nodes[0].total, nodes[0].right = 0, right
    for s in range(span_count):
        span = spans[u(s)]
        span.node = chars[u(span.end)].vacant - span.count
        chars[u(span.end)].vacant = span.node
    extra = -i64(len(tables.context) > 0)  # a mask for the totals that are there already
    if extra:
        add_extra_costs(tables, window, n, span_count, behind)
    for s in range(span_count):
        span = spans[u(s)]
        low = i64(chars[u(span.start)].first)
        high = low + chars[u(span.start)].arrivals
        word, node, stop = i64(span.word), i64(span.node), span.node + span.count
        while node < stop:
            row, best, m = tables.matrix[u(tables.words[u(word)].left)], 1 << 62, low
            while True:
                best = min(best, nodes[u(m)].total + row[u(nodes[u(m)].right)])
                m = opaque(m + 1)
                if m == high:
                    break
            made = nodes[u(node)]
            made.total, made.span = best + tables.words[u(word)].cost + (made.total & extra), s
            made.right = tables.words[u(word)].right
            word, node = word + 1, node + 1
        if span.begin != span.start:
            for k in range(span.count):
                nodes[u(span.node + k)].total += tables.words[u(span.word + opaque(k))].penalty
    return count


@inline
def best_previous(tables: Tables, window: Window, node: int) -> int:
    """The node before `node` on its best path.

    Few nodes are asked this, so finding it again is cheaper than recording it for all of them.
    """
    nodes, span = window.nodes, window.spans[u(window.nodes[u(node)].span)]
    row = tables.matrix[u(tables.words[u(span.word + node - span.node)].left)]
    m = i64(window.chars[u(span.start)].first)
    high, best, previous = m + window.chars[u(span.start)].arrivals, 1 << 62, m
    while m < high:
        total = nodes[u(m)].total + row[u(nodes[u(m)].right)]
        best, previous = min(best, total), select(total < best, m, previous)
        m = opaque(m + 1)
    return previous


@inline
def _common_ancestor(tables: Tables, window: Window, first: int, stop: int) -> int:
    """The last node that the best paths to all of nodes[first:stop] go through."""
    ancestor = first
    for node in range(first + 1, stop):
        while node != ancestor:
            node, ancestor = best_previous(tables, window, max(node, ancestor)), min(node, ancestor)
    return ancestor


@inline
def _trace_back(tables: Tables, window: Window, node: int, steps: np.ndarray, count: int) -> int:
    """Append the best path to `node`."""
    chars, nodes = window.chars, window.nodes
    stop = count
    while node:
        window.walks[u(stop - count)].position = node
        node, stop = best_previous(tables, window, node), stop + 1
    for k in range(count, stop):
        node = i64(window.walks[u(stop - 1 - k)].position)
        span, step = window.spans[u(nodes[u(node)].span)], steps[u(k)]
        step.row = tables.words[u(span.word + node - span.node)].row
        step.start, step.begin = chars[u(span.start)].offset, chars[u(span.begin)].offset
        step.end = chars[u(span.end)].offset
    return stop


@kernel
def search(tables: Tables, text: bytes, window: Window, steps: np.ndarray) -> int:
    """Write the best path of each sentence to `steps`. Returns their count, FULL or CROWDED.

    A sentence longer than the window is settled up to the node that every path still open goes
    through, and the search starts again from there. That is exact.
    """
    at, right, behind, count = i64(0), i64(0), i64(0), 0
    while at < len(text):
        n, span_count, frontier = find_candidates(tables, text, at, i64(_CACHED_CHARS), window)
        if span_count == FULL:
            return FULL
        node_count = connect(tables, window, n, span_count, right, behind)
        if node_count < 0:
            return node_count
        last = _common_ancestor(tables, window, i64(window.chars[u(frontier)].first), node_count)
        end = window.spans[u(window.nodes[u(last)].span)].end if last else 0
        if end <= n // 4:
            return FULL
        count = _trace_back(tables, window, last, steps, count)
        at, right = i64(window.chars[u(end)].offset), i64(window.nodes[u(last)].right)
        behind = window.near[u(end)].behind
    return join_insides(tables, steps, count) if len(tables.insides) else count


def encode_sentences(sentences: Iterable[str]) -> bytes:
    """Each sentence, then a byte that UTF-8 never uses."""
    return TERMINATOR.join([*(s.encode("utf-8", "surrogatepass") for s in sentences), b""])


def best_steps(tables: Tables, text: bytes) -> np.ndarray:
    """The best paths of sentences that each end in the last byte of `text`, as STEP records."""
    require(len(text) <= MAX_TEXT, "a text must be under 2 GB; split it into lines")
    steps, size = np.empty(len(text), STEP), WINDOW_SIZE
    nodes = NODES_PER_CHARACTER
    while (count := search(tables, text, make_window(size, nodes), steps)) < 0:
        size, nodes = (2 * size, nodes) if count == FULL else (size, 2 * nodes)
    return steps[:count]
