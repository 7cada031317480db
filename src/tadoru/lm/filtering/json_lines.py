"""Check lines of JSON, and take one string out of each. It accepts what Python's json does.

Text is padded, and every line ends in LF, at which each scan stops. A scan returns the position
after what it read or, on a mistake, the complement (~) of the mistake's position.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import bit_length, i64, load64, store64, u

# The columns of a line's row. Its perplexity takes the place of the bytes from OPEN up to SHUT.
START, OPEN, SHUT, STOP, FAULT = range(5)
SOUND, BLANK, NOT_TEXT, NOT_JSON, NOT_OBJECT, NO_FIELD, NOT_STRING = range(7)

_OTHER, _FIELD, _KEY = range(3)
_ONES, _TOPS = u(0x0101010101010101), u(0x8080808080808080)
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int64)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]
_LITERALS = np.array(
    [
        [int.from_bytes(word, "little"), (1 << min(8 * len(word), 63)) - 1, len(word)]
        for word in (b"null", b"true", b"false", b"NaN")
    ]
)
_INFINITY = int.from_bytes(b"Infinity", "little")


class Wanted(NamedTuple):
    field: bytes  # the name of the text
    key: bytes  # the name of the perplexity
    line_break: int  # what to write for an LF in the text


@inline
def _skip_space(text: np.ndarray, at: int) -> int:
    while text[u(at)] == ord(" ") or text[u(at)] == ord("\t") or text[u(at)] == ord("\r"):
        at += 1
    return at


@inline
def _digits(text: np.ndarray, start: int) -> int:
    at = start
    while ord("0") <= text[u(at)] <= ord("9"):
        at += 1
    return at if at > start else ~at


@inline
def _scalar(text: np.ndarray, at: int) -> int:
    """A number, or a word such as null."""
    for i in range(len(_LITERALS)):
        if i64(load64(text, at)) & _LITERALS[i, 1] == _LITERALS[i, 0]:
            return at + _LITERALS[i, 2]
    at += text[u(at)] == ord("-")
    if i64(load64(text, at)) == _INFINITY:
        return at + 8
    at = at + 1 if text[u(at)] == ord("0") else _digits(text, at)
    if at >= 0 and text[u(at)] == ord("."):
        at = _digits(text, at + 1)
    if at >= 0 and text[u(at)] | 0x20 == ord("e"):
        at = _digits(text, at + 1 + (text[u(at + 1)] == ord("+") or text[u(at + 1)] == ord("-")))
    return at


@inline
def _code_unit(text: np.ndarray, at: int) -> int:
    """The number in an escape such as \\u00e9, or a negative one if that is not what is here."""
    code = 0 if text[u(at)] == ord("\\") and text[u(at + 1)] == ord("u") else -1
    for i in range(2, 6):
        code = code << 4 | _HEX[text[u(at + i)]]
    return code


@inline
def _put_character(out: np.ndarray, size: int, code: int) -> int:
    more = i64(code >= 0x80) + i64(code >= 0x800) + i64(code >= 0x10000)
    out[u(size)] = (0xFF80 >> more | code >> 6 * more) & 0xFF if more else code
    for i in range(1, more + 1):
        out[u(size + i)] = 0x80 | code >> 6 * (more - i) & 0x3F
    return size + more + 1


@inline
def _below(eight: int, limit: int) -> int:
    """Set the top bit of the first of eight bytes that is below `limit`, and of none before it."""
    return (eight - _ONES * u(limit)) & ~eight & _TOPS


@kernel
def _string(text: np.ndarray, at: int, out: np.ndarray, size: int, lf: int) -> tuple[int, int]:
    """Unescape the string whose quote is at `at` to out[size:]. Also returns where that ends."""
    at += 1
    while True:
        eight = load64(text, at)
        store64(out, size, eight)
        quotes, slashes = eight ^ _ONES * u(ord('"')), eight ^ _ONES * u(ord("\\"))
        special = i64((_below(eight, 0x20) | _below(quotes, 1) | _below(slashes, 1)) >> u(7))
        if special == 0:
            at, size = at + 8, size + 8
            continue
        plain = bit_length(special & -special) >> 3
        at, size = at + plain, size + plain
        if text[u(at)] != ord("\\"):
            return (at + 1 if text[u(at)] == ord('"') else ~at), size
        code, length = i64(_ESCAPED[text[u(at + 1)]]), 2
        if code == 0:
            code, length = _code_unit(text, at), 6
            if code < 0:
                return ~at, size
            if 0xD800 <= code < 0xE000:
                low = _code_unit(text, at + 6)
                if code < 0xDC00 <= low < 0xE000:
                    code, length = 0x10000 + (code - 0xD800 << 10) + low - 0xDC00, 12
                else:  # half of a pair, as cutting a JavaScript string leaves
                    code = 0xFFFD
        at, size = at + length, _put_character(out, size, lf if code == ord("\n") else code)


@inline
def _is(name: bytes, out: np.ndarray, start: int, stop: int) -> bool:
    same = stop - start == len(name)
    for i in range(len(name) * same):
        same &= out[u(start + i)] == name[i]
    return same


@kernel
def _record(
    text: np.ndarray,
    wanted: Wanted,
    row: np.ndarray,
    out: np.ndarray,
    start: int,
    closers: np.ndarray,
) -> int:
    """Fill in a line's row, and write its text to out[start:]. Return where that ends.

    Other strings are written after that, to be overwritten. OPEN is where a mistake is, if any.
    """
    at = _skip_space(text, row[START])
    if text[u(at)] != ord("{"):
        row[FAULT] = BLANK if at == row[STOP] else NOT_OBJECT
        return start
    row[FAULT], end, depth = NO_FIELD, start, 0
    role, value_at = _OTHER, at  # of the outer object's latest member
    while at >= 0:  # a value is next
        first, entered = text[u(at)], False
        is_text = depth == 1 and role == _FIELD
        if is_text:
            row[FAULT] = SOUND if first == ord('"') else NOT_STRING
        if first == ord("{") or first == ord("["):
            closers[u(depth)], depth, at = first + 2, depth + 1, _skip_space(text, at + 1)
            entered = text[u(at)] != first + 2
        elif first == ord('"'):
            at, stop = _string(text, at, out, start if is_text else end, wanted.line_break)
            end = stop if is_text else end
        else:
            at = _scalar(text, at)
        while at >= 0 and not entered:  # a value has ended, and perhaps those around it do
            if depth == 1 and (role == _KEY or row[OPEN] == row[SHUT]):
                row[OPEN], row[SHUT] = value_at if role == _KEY else at, at
            at = _skip_space(text, at)
            if depth == 0 and at == row[STOP]:
                return end
            if depth and text[u(at)] == closers[u(depth - 1)]:
                at, depth = at + 1, depth - 1
            else:
                entered = True
                at = _skip_space(text, at + 1) if depth and text[u(at)] == ord(",") else ~at
        if at >= 0 and closers[u(depth - 1)] == ord("}"):  # a name is next
            at, stop = _string(text, at, out, end, 10) if text[u(at)] == ord('"') else (~at, end)
            if at >= 0:
                at = _skip_space(text, at)
                at = _skip_space(text, at + 1) if text[u(at)] == ord(":") else ~at
            if depth == 1:
                role = _KEY if _is(wanted.key, out, end, stop) else _OTHER
                role, value_at = _FIELD if _is(wanted.field, out, end, stop) else role, at
    row[FAULT], row[OPEN] = NOT_JSON, ~at
    return start


@kernel
def extract(
    text: np.ndarray,
    wanted: Wanted,
    rows: np.ndarray,
    out: np.ndarray,
    bounds: np.ndarray,
    closers: np.ndarray,
) -> int:
    """Write the text of each sound record as lines, and return their size in bytes.

    Row i's are the lines from bounds[i] up to bounds[i + 1]. `out` and `closers` need len(text).
    """
    size = lines = bounds[0] = 0
    for i in range(len(rows)):
        row = rows[i]
        end = _record(text, wanted, row, out, size, closers) if row[FAULT] == SOUND else size
        if row[FAULT] == SOUND:
            out[u(end)] = ord("\n")
            for at in range(size, end + 1):
                lines += out[u(at)] == ord("\n")
            size = end + 1
        bounds[i + 1] = lines
    return size
