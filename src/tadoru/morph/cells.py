"""MeCab's CSV in bulk: lines into rows, and fields into hashes."""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import copy_bytes, i64, u
from tadoru.core.threads import over_spans
from tadoru.morph.lexicon import Lexicon

_COMMA, _QUOTE, _NEWLINE, _SPACE, _TAB, _STAR, _MINUS, _PLUS, _ZERO = b',"\n \t*-+0'
_NOT_A_NUMBER = 1 << 40


class Parsed(NamedTuple):
    numbers: np.ndarray  # for each line: left id, right id, cost, size of its feature or -1
    surfaces: np.ndarray  # bytes, with a NUL after each
    features: np.ndarray


def parse_rows(lines: bytes) -> tuple[np.ndarray, list[str], bytes]:
    """Parse `surface,left,right,cost,feature` lines, as `Parsed`. A bad line's texts are empty."""
    text = np.frombuffer(lines, np.uint8)
    numbers = np.empty((np.count_nonzero(text == _NEWLINE), 4), np.int64)
    out = Parsed(numbers, np.empty_like(text), np.empty_like(text))
    spelt, described = _parse_lines(text, out)
    surfaces = out.surfaces[:spelt].tobytes().decode().split("\0")[:-1]
    return numbers, surfaces, out.features[:described].tobytes()


@kernel
def _parse_lines(text: np.ndarray, out: Parsed) -> tuple[int, int]:
    at, spelt, described = i64(0), i64(0), i64(0)
    for numbers in out.numbers:
        at, surface_end = _copy_cell(text, at, out.surfaces, spelt)
        sound, feature_end = text[at] == _COMMA, described
        for k in range(3):
            if sound:
                at, numbers[k] = _number(text, at + 1)
                sound = text[at] == _COMMA and numbers[k] != _NOT_A_NUMBER
        start = at = _skip_blanks(text, at + sound)
        while text[u(at)] != _NEWLINE:
            at += 1
        if sound:
            stop = start
            if text[start] == _QUOTE:  # all the features may be quoted as one cell
                stop, feature_end = _copy_cell(text, start, out.features, described)
            if stop != at:
                copy_bytes(out.features, described, text, start, at - start)
                feature_end = described + at - start
            spelt = surface_end
        numbers[3] = feature_end - described if sound else -1
        out.surfaces[spelt], out.features[feature_end] = 0, 0
        at, spelt, described = at + 1, spelt + 1, feature_end + 1
    return spelt, described


@inline
def _skip_blanks(text: np.ndarray, at: int) -> int:
    while text[u(at)] == _SPACE or text[u(at)] == _TAB:
        at += 1
    return at


@kernel
def _copy_cell(text: np.ndarray, at: int, out: np.ndarray, size: int) -> tuple[int, int]:
    """Append the cell at `at` without its quotes. Returns where it ends, and the new size."""
    at = _skip_blanks(text, at)
    closed, stop, kept = False, at + 1, size
    while text[at] == _QUOTE and not closed and text[stop] != _NEWLINE:
        closed = text[stop] == _QUOTE and text[stop + 1] != _QUOTE
        out[kept] = text[stop]
        stop, kept = stop + 1 + (text[stop] == _QUOTE and not closed), kept + (not closed)
    if closed:
        at, size = stop, kept
    while text[u(at)] != _COMMA and text[u(at)] != _NEWLINE:
        out[u(size)] = text[u(at)]
        at, size = at + 1, size + (not closed)
    return at, size


@inline
def _number(text: np.ndarray, at: int) -> tuple[int, int]:
    at = _skip_blanks(text, at)
    quoted = text[at] == _QUOTE
    at += quoted
    sign = -1 if text[at] == _MINUS else 1
    at += text[at] == _MINUS or text[at] == _PLUS
    start, value = at, 0
    while _ZERO <= text[at] <= _ZERO + 9 and at - start < 9:
        at, value = at + 1, 10 * value + text[at] - _ZERO
    value = sign * value if at > start and quoted == (text[at] == _QUOTE) else _NOT_A_NUMBER
    return _skip_blanks(text, at + (text[at] == _QUOTE)), value


def hash_fields(lexicon: Lexicon, width: int, threads: int | None = 1) -> np.ndarray:
    """[field, row]: a uint64 for each of the first fields. It is 1 for "*" and 0 for no field."""
    hashes = np.zeros((width, len(lexicon.rows)), np.uint64)
    text, starts = np.frombuffer(lexicon.features, np.uint8), lexicon.rows["feature"].astype("i8")
    over_spans(lambda a, b: _hash_fields(text, starts, a, b, hashes), len(starts), threads, 1 << 16)
    return hashes


@inline
def hash_step(state: int, byte: int) -> int:
    mixed = (u(state) + u(byte) + u(2)) * u(0x9E3779B97F4A7C15)
    return mixed ^ mixed >> u(29)


@kernel
def _hash_fields(
    text: np.ndarray, starts: np.ndarray, first: int, stop: int, hashes: np.ndarray
) -> None:
    for row in range(first, stop):
        at = starts[row]
        for field in range(len(hashes)):
            start = at = _skip_blanks(text, at)
            state, quoted = u(2), False
            while text[u(at)] and (quoted or text[u(at)] != _COMMA):
                if text[u(at)] == _QUOTE and text[start] == _QUOTE:
                    quoted = not quoted
                    if quoted and at > start:  # the second of a doubled quote
                        state = hash_step(state, _QUOTE)
                else:
                    state = hash_step(state, text[u(at)])
                at += 1
            hashes[field, row] = u(1) if at - start == 1 and text[start] == _STAR else state
            if not text[u(at)]:
                break
            at += 1


def mix(*columns: np.ndarray) -> np.ndarray:
    """One hash for each row of some columns of hashes or small numbers, which are broadcast."""
    state = np.full(1, 3, np.uint64)
    for column in columns:
        state = (state ^ state >> np.uint64(31)) + np.asarray(column).astype(np.uint64, copy=False)
        state *= np.uint64(0xD6E8FEB86659FD93)
    return state ^ state >> np.uint64(31)
