"""Build a double-array trie: the child of a state with base b, by symbol c, is unit b + c.

That unit's `check` is b, and no two states share a base. A leaf has base 0.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel

# `key` is the longest key that is a prefix of the path to this unit, or -1.
UNIT = np.dtype([("base", "i4"), ("check", "i4"), ("key", "i4")])
_STATE = np.dtype([(name, "i4") for name in ("low", "high", "depth", "unit", "key")])


class Keys(NamedTuple):
    """Distinct keys, ordered so that those with a common prefix are together, shortest first."""

    symbols: np.ndarray  # int32
    starts: np.ndarray  # int64, with one more item than there are keys


def build_trie(keys: Keys, alphabet: int) -> tuple[np.ndarray, np.ndarray]:
    """The units, root first, and for each key the longest other key that is its prefix, or -1.

    Any base plus any symbol below `alphabet` is a valid index.
    """
    queue = np.zeros(len(keys.symbols) + 1, _STATE)
    shorter = np.empty(len(keys.starts) - 1, np.int32)
    size = 2 * len(queue) + 4 * alphabet
    while True:
        units = np.zeros(size, UNIT)
        units["check"] = -1
        cursors = np.ones(64, np.int64)
        if _place_states(keys, alphabet, units, shorter, queue, np.zeros(size, bool), cursors):
            return units[: int(units["base"].max()) + alphabet], shorter
        size *= 2


@kernel
def _place_states(
    keys: Keys,
    alphabet: int,
    units: np.ndarray,
    shorter: np.ndarray,
    queue: np.ndarray,
    taken: np.ndarray,
    cursors: np.ndarray,
) -> bool:
    """Give each state a base, breadth first. False if `units` is too short."""
    queue[0].high, queue[0].key = len(shorter), -1
    head, tail = 0, 1
    while head < tail:
        state = queue[head]
        head += 1
        low, key = state.low, state.key
        if low < state.high and keys.starts[low + 1] - keys.starts[low] == state.depth:
            shorter[low], key = key, low
            low += 1
        units[state.unit].key = key
        first = tail
        for k in range(low, state.high):
            symbol = keys.symbols[keys.starts[k] + state.depth]
            if tail == first or symbol != queue[tail - 1].unit:
                child = queue[tail]  # `unit` holds the symbol until there is a base to add to it
                child.low, child.depth, child.unit, child.key = k, state.depth + 1, symbol, key
                tail += 1
            queue[tail - 1].high = k + 1
        if tail > first:
            base = _free_base(queue[first:tail], units, alphabet, taken, cursors)
            if base == 0:
                return False
            units[state.unit].base, taken[base] = base, True
            for k in range(first, tail):
                queue[k].unit += base
                units[queue[k].unit].check = base
    return True


@inline
def _free_base(
    children: np.ndarray, units: np.ndarray, alphabet: int, taken: np.ndarray, cursors: np.ndarray
) -> int:
    # States of like size share a cursor that only moves on, so the whole search is linear.
    size = int(2 * np.log2(len(children)))
    lowest = alphabet
    for k in range(len(children)):
        lowest = min(lowest, children[k].unit)
    for base in range(max(cursors[size] - lowest, 1), len(units) - alphabet):
        k = 0
        while k < len(children) and units[base + children[k].unit].check < 0:
            k += 1
        if k == len(children) and not taken[base]:
            cursors[size] = base + lowest
            return base
    return 0
