"""Find the words of prose in a text, and leave out what only looks like words.

A chunk is a run of characters between white space. One that has a digit, a slash, an underscore,
a letter of another alphabet or a full stop inside it is a single opaque token.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import NOTHING, PADDING
from tadoru.core.machine import i64, u
from tadoru.core.vocabulary import BOS, UNK
from tadoru.spell.alphabet import (
    APOSTROPHE,
    CHARACTERS,
    FOREIGN,
    HYPHEN,
    LOWER,
    NEWLINE,
    OPENING,
    PAUSE,
    SPACE,
    STOP,
    UPPER,
    Alphabet,
    code_points,
)
from tadoru.spell.channel import LONGEST_WORD

# A token's shape. The first four are words that may be corrected.
SMALL, FIRST_CAPITAL, CAPITAL, ALL_CAPITALS, FIXED, NO_WORD, LINE_START = range(7)
TOKEN = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("shape", "u1"),
        ("attached", "?"),  # to a hyphen or an apostrophe, so perhaps only a part of a word
        ("joinable", "?"),  # one space lies between it and the next word
    ],
    align=True,
)
_LONGEST_TITLE = 3  # the full stop of "Dr." and "Mrs." ends no sentence


class Tokens(NamedTuple):
    items: np.ndarray  # TOKEN
    ids: np.ndarray  # the language model's id of each; a word's is UNK until it is looked up
    letters: np.ndarray  # the codes of all the words' letters, end to end
    bounds: np.ndarray  # token i has letters[bounds[i] : bounds[i + 1]]


def scan(alphabet: Alphabet, marks: np.ndarray, text: str) -> Tokens:
    """`marks` has the language model's id for each ASCII punctuation mark, or UNK to skip it."""
    points = code_points(f"\n{text}\n\n")
    room = 2 * len(points)
    tokens = Tokens(
        np.empty(room, TOKEN),
        np.empty(room, np.uint32),
        np.zeros(len(points) + PADDING, np.uint8),
        np.empty(room, np.int32),
    )
    kinds = np.empty(len(points), np.uint8)
    count = _scan(alphabet.kinds, alphabet.codes, marks, points, kinds, tokens)
    return Tokens(
        tokens.items[:count], tokens.ids[:count], tokens.letters, tokens.bounds[: count + 1]
    )


@inline
def letter_span(tokens: Tokens, t: int) -> slice:
    """Where a word's letters are, less any 's that has been taken off it."""
    start = i64(tokens.bounds[u(t)])
    return slice(start, start + tokens.items[u(t)].end - tokens.items[u(t)].start)


@inline
def _is_letter(kind: int) -> bool:
    return (kind == LOWER) | (kind == UPPER)


@inline
def _is_blank(kind: int) -> bool:
    return (kind == SPACE) | (kind == NEWLINE)


@inline
def _read_chunk(points: np.ndarray, kinds: np.ndarray, start: int) -> tuple[int, bool]:
    """Where the chunk ends, and whether it is prose."""
    at, prose = start, True
    while True:
        while _is_letter(kinds[u(at)]):
            at += 1
        before, kind, after = kinds[u(at - 1)], kinds[u(at)], kinds[u(at + 1)]
        if _is_blank(kind):
            return at, prose
        if kind == STOP:  # example.com, but not wait...what
            prose &= not _is_letter(after) or (before == STOP and at > start + 1)
        elif kind == HYPHEN:  # --option, and a word broken at the end of a line
            prose &= not (at == start or (_is_letter(before) and _is_blank(after)))
        elif kind == OPENING:  # function(argument)
            prose &= not _is_letter(before)
        elif points[u(at)] == ord(":"):  # a:b, :b
            prose &= not _is_letter(after)
        elif points[u(at)] == ord("`") or points[u(at)] == ord("*"):  # a*b
            prose &= not (_is_letter(before) and _is_letter(after))
        else:
            prose &= kind != FOREIGN
        at += 1


@inline
def _add(tokens: Tokens, count: int, shape: int, word: int) -> int:
    token = tokens.items[u(count)]
    token.start, token.end, token.shape, token.attached, token.joinable = 0, 0, shape, False, False
    tokens.ids[u(count)], tokens.bounds[u(count + 1)] = word, tokens.bounds[u(count)]
    return count + 1


@inline
def _add_word(
    codes: np.ndarray, points: np.ndarray, kinds: np.ndarray, start: int, tokens: Tokens, count: int
) -> int:
    """Fill in the token for the word that begins at `start`. Returns where the word ends."""
    at, size, capitals, smalls = start, i64(tokens.bounds[u(count)]), 0, 0
    while _is_letter(kinds[u(at)]) or (kinds[u(at)] == APOSTROPHE and _is_letter(kinds[u(at + 1)])):
        tokens.letters[u(size)] = codes[u(points[u(at)])]
        capitals, smalls = capitals + (kinds[u(at)] == UPPER), smalls + (kinds[u(at)] == LOWER)
        at, size = at + 1, size + 1
    token = tokens.items[u(count)]
    clipped = kinds[u(at)] == APOSTROPHE and points[u(at - 1)] == ord("n")  # walkin'
    if at - start > LONGEST_WORD or (capitals and at - start == 1) or clipped:
        token.shape = FIXED
    elif capitals == 1 and kinds[u(start)] == UPPER:
        token.shape = FIRST_CAPITAL if tokens.ids[u(count - 1)] == BOS else CAPITAL
    elif capitals:
        token.shape = FIXED if smalls else ALL_CAPITALS
    before, after = kinds[u(start - 1)], kinds[u(at)]
    token.attached = APOSTROPHE <= before <= HYPHEN or APOSTROPHE <= after <= HYPHEN
    token.joinable = points[u(at)] == ord(" ") and _is_letter(kinds[u(at + 1)])
    token.start, token.end, tokens.bounds[u(count + 1)] = start - 1, at - 1, size
    return at


@kernel
def _scan(
    kind_of: np.ndarray,
    codes: np.ndarray,
    marks: np.ndarray,
    points: np.ndarray,
    kinds: np.ndarray,
    tokens: Tokens,
) -> int:
    for i in range(len(points)):
        kinds[u(i)] = kind_of[u(min(i64(points[u(i)]), CHARACTERS - 1))]
    tokens.bounds[0] = count = at = 0
    new_line = new_sentence = True
    while at < len(points):
        if _is_blank(kinds[u(at)]):
            new_line |= kinds[u(at)] == NEWLINE
            at += 1
            continue
        end, prose = _read_chunk(points, kinds, at)
        if new_line:  # a line that starts small may carry on a sentence from the line before
            count = _add(tokens, count, LINE_START, NOTHING if kinds[u(at)] == LOWER else BOS)
        elif new_sentence:
            count = _add(tokens, count, NO_WORD, BOS)
        new_line = new_sentence = False
        if not prose:
            count, start, at = _add(tokens, count, NO_WORD, UNK), at, end
            while at > start and kinds[u(at - 1)] >= PAUSE:
                at -= 1
        while at < end:
            kind, last = kinds[u(at)], tokens.items[u(count - 1)]
            if _is_letter(kind):
                count = _add(tokens, count, SMALL, UNK)
                at, new_sentence = _add_word(codes, points, kinds, at, tokens, count - 1), False
                continue
            is_title = SMALL < last.shape <= FIXED and last.end - last.start <= _LONGEST_TITLE
            if not (points[u(at)] == ord(".") and is_title and last.shape != ALL_CAPITALS):
                new_sentence |= kind == STOP
                if points[u(at)] < len(marks) and marks[u(points[u(at)])] != UNK:
                    count = _add(tokens, count, NO_WORD, i64(marks[u(points[u(at)])]))
            at += 1
    return count
