"""Korean words as the keys that type them on the two-set keyboard, and the words a slip away.

Keys do not say whether a consonant ends one syllable or begins the next. So 그리믈 for 그림을 is
one missing ㅇ, and 오ㄹ해 for 올해 is no edit at all.
"""

import functools
import re
from typing import NamedTuple

import numpy as np

from tadoru.core.hangul import CONSONANTS, FINALS, FIRST_SYLLABLE, MEDIALS, VOWELS, keys_of
from tadoru.core.kernel import frozen, inline, kernel
from tadoru.core.machine import i64, stack_array, u
from tadoru.core.vocabulary import UNK
from tadoru.spell.alphabet import FIRST_CODE, Alphabet
from tadoru.spell.channel import EMPTY, LONGEST_PIECE, SCALE, Channel, place_of

LONGEST = 16  # characters in a word that is corrected
WORD = re.compile(f"[가-힣ㄱ-ㅣ]{{1,{LONGEST}}}")
OPEN, CLOSE = ord("\t"), ord("\n")  # around each word of a list

_FIRST_VOWEL = FIRST_CODE + len(CONSONANTS)
_MOST_KEYS = 5  # in one character
_ROOM = (LONGEST + 4) * _MOST_KEYS
_SWAP_COST, _STAMMER_COST = int(2.0 * SCALE), int(2.5 * SCALE)


class Keyboard(NamedTuple):
    keys: np.ndarray  # [character]: its keys' codes, padded with zeros
    medials: np.ndarray  # [key, next key or 0]: the number of the vowel that they type, or -1
    finals: np.ndarray  # likewise


class Variants(NamedTuple):
    points: np.ndarray  # each variant's characters, between OPEN and CLOSE
    starts: np.ndarray
    parents: np.ndarray
    costs: np.ndarray


@functools.cache
def alphabet() -> Alphabet:
    return Alphabet(CONSONANTS + VOWELS)


@functools.cache
def keyboard() -> Keyboard:
    encode = alphabet().encode
    keys = np.zeros((1 << 16, _MOST_KEYS), np.uint8)
    spelled = "".join(text.ljust(_MOST_KEYS, "\0") for text in keys_of().values())
    keys[list(keys_of())] = encode(spelled).reshape(-1, _MOST_KEYS)
    medials, finals = np.full((2, 256, 256), -1, np.int8)
    for table, parts in (medials, MEDIALS), (finals, FINALS):
        for number, part in enumerate(parts.split(" ")):
            table[tuple(encode(part.ljust(2, "\0")))] = number
    return Keyboard(*map(frozen, (keys, medials, finals)))


@kernel
def _compose(board: Keyboard, keys: np.ndarray, size: int, out: np.ndarray) -> int:
    """The syllables that keys[:size] type. Returns their count, or 0 if any key is left over."""
    keys[size] = keys[size + 1] = 0
    at = count = 0
    while at < size:
        if keys[u(at)] >= _FIRST_VOWEL or keys[u(at + 1)] < _FIRST_VOWEL:
            return 0
        initial, paired = keys[u(at)] - FIRST_CODE, keys[u(at + 2)] >= _FIRST_VOWEL
        medial = board.medials[keys[u(at + 1)], keys[u(at + 2)] * paired]
        at = end = at + 2 + paired
        while end < size and keys[u(end)] < _FIRST_VOWEL and keys[u(end + 1)] < _FIRST_VOWEL:
            end += 1
        final = board.finals[keys[u(at)] * (end > at), keys[u(at + 1)] * (end > at + 1)]
        if medial < 0 or final < 0 or end > at + 2:
            return 0
        out[u(count)] = FIRST_SYLLABLE + (initial * 21 + medial) * 28 + final
        at, count = end, count + 1
    return count


@kernel
def _emit(
    word: np.ndarray, ids: np.ndarray, parent: int, cost: int, out: Variants, count: int
) -> int:
    """Add a variant, if there is room and the language has all its syllables."""
    at = out.starts[u(count)]
    if not 0 < len(word) <= LONGEST or count == len(out.costs):
        return count
    out.points[u(at)] = OPEN
    for i in range(len(word)):
        if ids[u(word[u(i)])] == UNK:
            return count
        out.points[u(at + 1 + i)] = word[u(i)]
    out.points[u(at + 1 + len(word))] = CLOSE
    out.starts[u(count + 1)] = at + len(word) + 2
    out.parents[u(count)], out.costs[u(count)] = parent, cost
    return count + 1


@inline
def _copy(target: np.ndarray, at: int, source: np.ndarray) -> int:
    """Append the items of `source` before any zero."""
    for item in source:
        target[u(at)] = item
        at += item != 0
    return at


@kernel
def vary(
    board: Keyboard,
    channel: Channel,
    ids: np.ndarray,
    words: tuple[np.ndarray, np.ndarray],
    budgets: np.ndarray,
    out: Variants,
) -> tuple[int, int]:
    """List what each word may have been before one slip that costs no more than its budget.

    `words` are points and starts, as in Variants. Returns how many words were done before `out`
    filled up, and their number of variants.
    """
    typed, meant = stack_array(np.uint8, _ROOM), stack_array(np.uint8, _ROOM)
    word = stack_array(np.uint32, _ROOM)
    (points, starts), count = words, i64(0)
    out.starts[0] = 0
    for w in range(len(budgets)):
        given, size, before = points[starts[w] + 1 : starts[w + 1] - 1], i64(0), count
        for point in given:
            size = _copy(typed, size, board.keys[u(point)])
        count = _emit(word[: _compose(board, typed, size, word)], ids, w, i64(0), out, count)
        for start in range(size + 1):
            piece = EMPTY
            for end in range(start, min(start + LONGEST_PIECE, size) + 1):
                piece = channel.longer[u(piece), u(typed[u(end - 1)])] if end > start else piece
                costs = channel.costs[place_of(start, end, size), u(piece)]
                for other in range(len(costs) if piece else 0):
                    if 0 < costs[u(other)] <= budgets[w]:
                        at = _copy(meant, _copy(meant, 0, typed[:start]), channel.letters[other])
                        length = _compose(board, meant, _copy(meant, at, typed[end:size]), word)
                        count = _emit(word[:length], ids, w, i64(costs[u(other)]), out, count)
        for i in range(len(given) - 1):  # whole syllables, swapped or typed twice
            twice = given[i] == given[i + 1]
            word[_copy(word, 0, given[:i])], word[i + 1] = given[i + 1], given[i]
            length, cost = _copy(word, i + 2 - twice, given[i + 2 :]), _SWAP_COST
            cost = _STAMMER_COST if twice else cost
            count = _emit(word[: length * (cost <= budgets[w])], ids, w, cost, out, count)
        if count == len(out.costs) and w:
            return w, before
    return len(budgets), count
