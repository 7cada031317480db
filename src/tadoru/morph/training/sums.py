"""Forward-backward over a lattice in which every score is a look-up.

A *slot* is something that has one score for a whole iteration: a pair of context ids, a row, a
boundary, a place in the table of context costs. An edge has one slot and a node has a few, so an
iteration takes one exponential for each slot and none for an edge.
"""

import math
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, opaque, u

# Counts are added as integers, so their sum does not depend on which thread took which graph.
COUNT_UNIT = 2.0**36
_NEGLIGIBLE = 2.0**-24


class Graph(NamedTuple):
    """Nodes ordered by their ends, from one first node to one last. All are on some path."""

    groups: np.ndarray  # nodes groups[g] : groups[g + 1] end at the same place
    low: np.ndarray  # a node's edges come from nodes low, low + 1, ...
    edge_starts: np.ndarray
    edges: np.ndarray  # the slot of each edge
    slot_starts: np.ndarray
    slots: np.ndarray  # those of each node
    prior: np.ndarray  # a fixed factor of each node


class Sums(NamedTuple):
    """For each node. exp(scale) * alpha is the weight of all paths up to and including it."""

    alpha: np.ndarray
    scale: np.ndarray
    inflow: np.ndarray  # the sum over its edges
    marginal: np.ndarray


def make_sums(nodes: int) -> Sums:
    return Sums(*np.empty((4, nodes)))


@kernel
def sum_paths(graph: Graph, factors: np.ndarray, sums: Sums) -> float:
    """log Z, where factors = exp(scores of slots) and

    alpha[n] = factor(n) * sum over m before n of alpha[m] * factor(m, n)
    """
    alpha, scale = sums.alpha, sums.scale
    alpha[0], scale[0] = 1.0, 0.0
    for g in range(1, len(graph.groups) - 1):
        first, stop = i64(graph.groups[u(g)]), i64(graph.groups[u(g + 1)])
        for n in range(first, stop):
            m, inflow, factor = i64(graph.low[u(n)]), 0.0, np.float64(graph.prior[u(n)])
            scale[u(n)] = scale[u(m)]
            edge, slot = i64(graph.edge_starts[u(n)]), i64(graph.slot_starts[u(n)])
            while edge < graph.edge_starts[u(n + 1)]:
                inflow += alpha[u(m)] * factors[u(graph.edges[u(edge)])]
                m, edge = m + 1, opaque(edge + 1)
            while slot < graph.slot_starts[u(n + 1)]:
                factor *= factors[u(graph.slots[u(slot)])]
                slot = opaque(slot + 1)
            sums.inflow[u(n)], alpha[u(n)] = inflow, inflow * factor
        _rescale(alpha, scale, first, stop)
    return scale[len(graph.low) - 1]


@inline
def _rescale(alpha: np.ndarray, scale: np.ndarray, first: int, stop: int) -> None:
    """Give a group one scale, at which its alphas sum to 1."""
    top = scale[u(first)]
    for n in range(first + 1, stop):
        top = max(top, scale[u(opaque(n))])
    total, last, factor = 0.0, top, 1.0
    for n in range(first, stop):
        if scale[u(n)] != last:
            last, factor = scale[u(n)], math.exp(scale[u(n)] - top)
        alpha[u(n)] *= factor
        total += alpha[u(n)]
    top, factor = top + math.log(total), 1 / total
    for n in range(first, stop):
        alpha[u(opaque(n))] *= factor
        scale[u(n)] = top


@kernel
def count_slots(
    graph: Graph, factors: np.ndarray, sums: Sums, unit: float, counts: np.ndarray
) -> None:
    """After `sum_paths`, add `unit` times the expected count of each slot.

    P(m, n) = P(n) * alpha[m] * factor(m, n) / inflow[n], and P(m) = sum over n of P(m, n)
    """
    marginal, last = sums.marginal, len(graph.low) - 1
    for n in range(last):
        marginal[u(n)] = 0.0
    marginal[last] = 1.0
    for n in range(last, 0, -1):
        if not marginal[u(n)] > _NEGLIGIBLE:
            continue
        m, share = i64(graph.low[u(n)]), marginal[u(n)] / sums.inflow[u(n)]
        for edge in range(graph.edge_starts[u(n)], graph.edge_starts[u(n + 1)]):
            slot = u(graph.edges[u(edge)])
            probability = share * sums.alpha[u(m)] * factors[slot]
            marginal[u(m)] += probability
            counts[slot] += i64(probability * unit)
            m = opaque(m + 1)
        for k in range(graph.slot_starts[u(n)], graph.slot_starts[u(n + 1)]):
            counts[u(graph.slots[u(opaque(k))])] += i64(marginal[u(n)] * unit)
