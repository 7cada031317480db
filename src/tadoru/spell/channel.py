"""P(typed | meant), after Brill and Moore: the likeliest way to cut both words into pieces.

    P(typed | meant) = max over partitions of the product of P(typed piece | meant piece, place)

A rule gives one such factor, given that the word is misspelled, for pieces of up to three letters
at the start, in the middle and at the end of a word. Costs are -log10, in steps of 1 / SCALE.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import frozen, inline, kernel
from tadoru.core.machine import i64, select, stack_array, u

LONGEST_WORD = 32
LONGEST_PIECE = 3
MAX_PIECES = 2048
SCALE = 20
NEVER = 255
START, MIDDLE, END = range(3)

# A rule is a row of bytes: the meant piece and the typed piece, each padded with zeros, and the
# cost at each place.
RULE_WIDTH = 2 * LONGEST_PIECE + 3
_SIDE = LONGEST_WORD + 1
_WIDTH = _SIDE + LONGEST_PIECE
_CELLS = _WIDTH * _WIDTH
_FAR = 1 << 20
_SPANS = (LONGEST_PIECE + 1) * _SIDE
EMPTY = 1  # the piece with no letters; 0 is any piece that no rule mentions
_UNSEEN = 5 * SCALE  # a slip of one letter that no rule covers


class Channel(NamedTuple):
    longer: np.ndarray  # [piece, letter]: the piece with that letter added
    letters: np.ndarray  # [piece]: its letters, padded with zeros
    costs: np.ndarray  # [place, typed piece, meant piece]


def make_channel(rules: np.ndarray, letters: np.ndarray) -> Channel:
    """The tables for rules over these letter codes."""
    require(rules.dtype == np.uint8 and rules.shape[1:] == (RULE_WIDTH,), "its rules are misshapen")
    sides = rules[:, : 2 * LONGEST_PIECE].reshape(-1, LONGEST_PIECE).astype(np.int64)
    known = (
        np.isin(sides, [0, *letters]).all() and ((sides[:, :-1] > 0) >= (sides[:, 1:] > 0)).all()
    )
    require(known, "a rule has an unknown letter")
    longer = np.zeros((MAX_PIECES, 256), np.int16)
    singles = count = EMPTY + 1 + len(letters)
    longer[EMPTY, letters] = np.arange(EMPTY + 1, singles)
    pieces = np.full(len(sides), EMPTY)
    for column in sides.T:
        rows = np.flatnonzero(column)
        new = np.unique(pieces[rows] * 256 + column[rows])
        new = new[longer.ravel()[new] == 0]
        require(count + len(new) <= MAX_PIECES, "its rules have too many pieces")
        longer.ravel()[new] = np.arange(count, count := count + len(new))
        pieces[rows] = longer[pieces[rows], column[rows]]
    costs = np.full((3, count, count), NEVER, np.uint8)
    costs[:, EMPTY:singles, EMPTY:singles] = _UNSEEN
    costs[:, pieces[1::2], pieces[::2]] = rules[:, 2 * LONGEST_PIECE :].T
    costs[:, np.arange(EMPTY, singles), np.arange(EMPTY, singles)] = 0
    spelled = np.zeros((count, LONGEST_PIECE), np.uint8)
    spelled[EMPTY + 1 : singles, 0], spelled[pieces] = letters, sides
    return Channel(frozen(longer), frozen(spelled), frozen(costs))


@inline
def _find_pieces(channel: Channel, word: np.ndarray, pieces: np.ndarray) -> None:
    """pieces[4 * end + size] is the piece word[end - size : end]."""
    for size in range(LONGEST_PIECE + 1):
        pieces[size] = EMPTY * (size == 0)
    for end in range(1, len(word) + 1):
        pieces[u(4 * end)] = EMPTY
        for size in range(1, LONGEST_PIECE + 1):
            shorter = pieces[u(4 * end - 5 + size)]
            pieces[u(4 * end + size)] = channel.longer[u(shorter), u(word[u(end - 1)])]


@inline
def place_of(start: int, end: int, length: int) -> int:
    return END if end == length else MIDDLE if start else START


@inline
def _cell(meant: int, typed: int) -> int:
    """By the letters of each word so far, with room before the first for a piece to reach back."""
    return u((meant + LONGEST_PIECE) * _WIDTH + typed + LONGEST_PIECE)


@kernel
def typing_cost(channel: Channel, typed: np.ndarray, meant: np.ndarray) -> int:
    """-log10 P(typed | meant) * SCALE. Neither word is longer than LONGEST_WORD."""
    shared = min(len(typed), len(meant))
    head = tail = 0
    while head < shared and typed[u(head)] == meant[u(head)]:
        head += 1
    while (
        head + tail < shared and typed[u(len(typed) - 1 - tail)] == meant[u(len(meant) - 1 - tail)]
    ):
        tail += 1
    # Letters that agree at either end matter only as far as a rule can reach.
    head, tail = max(head - LONGEST_PIECE + 1, 0), max(tail - LONGEST_PIECE + 1, 0)
    length = len(meant)
    typed, meant = typed[head : len(typed) - tail], meant[head : length - tail]
    typed_pieces, meant_pieces = stack_array(np.int16, _SPANS), stack_array(np.int16, _SPANS)
    _find_pieces(channel, typed, typed_pieces)
    _find_pieces(channel, meant, meant_pieces)
    best = stack_array(np.int32, _CELLS)
    for i in range(-LONGEST_PIECE, len(meant) + 1):
        for j in range(-LONGEST_PIECE, len(typed) + 1):
            best[_cell(i, j)] = _FAR
    best[_cell(0, 0)], slack = 0, len(typed) - len(meant)
    for i in range(len(meant) + 1):
        # Alignments stay within two letters of the diagonals that join the corners.
        for j in range(max(i + min(slack, 0) - 2, 0), min(i + max(slack, 0) + 2, len(typed)) + 1):
            total = i64(best[_cell(i, j)])
            # These loops have fixed lengths, so they unroll. A piece that does not fit is 0.
            for a in range(LONGEST_PIECE + 1):
                place, piece = place_of(head + i - a, head + i, length), meant_pieces[u(4 * i + a)]
                for b in range(LONGEST_PIECE + 1):
                    if a + b > 0 and abs(a - b) <= 2:
                        cost = i64(channel.costs[u(place), u(typed_pieces[u(4 * j + b)]), u(piece)])
                        cost = select(cost == NEVER, _FAR, cost)
                        total = min(total, best[_cell(i - a, j - b)] + cost)
            best[_cell(i, j)] = total
    return i64(best[_cell(len(meant), len(typed))])
