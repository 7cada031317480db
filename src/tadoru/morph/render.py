"""Run a format's program over the steps of paths."""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import i64, prefetch, select, u
from tadoru.morph import templates as t
from tadoru.morph.copying import SLACK, append_bytes
from tadoru.morph.dictionary import Features
from tadoru.morph.layout import END_ROW

# Steps that are not words and are on no path that `search` gives.
START_ROW, LAST_PATH_ROW = -1, -2
NO_SUCH_FIELD = -1

_NUMBER_SIZE = 24
_AHEAD = 12  # steps


class Page(NamedTuple):
    """What is to be printed."""

    text: bytes
    steps: np.ndarray  # STEP
    columns: np.ndarray  # int64 [column, step]
    first_known: int
    stop_known: int  # rows from here on are made up for partial parsing


@kernel
def render(
    program: t.Program,
    features: Features,
    page: Page,
    first: int,
    out: np.ndarray,
    bounds: np.ndarray,
) -> tuple[int, int]:
    """Print steps from `first` until `out` is full. `bounds` is scratch for a row's fields.

    Returns the step reached and the size, or NO_SUCH_FIELD for the size if that step lacks one.
    """
    steps, rows, size = page.steps, features.rows, i64(0)
    for k in range(first, len(steps)):
        if k + 2 * _AHEAD < len(steps):
            prefetch(rows, steps[u(k + 2 * _AHEAD)].row)
            soon = rows[u(max(steps[u(k + _AHEAD)].row, END_ROW))]
            prefetch(features.text, soon.feature)
            prefetch(features.text, soon.feature + soon.size)
        step = steps[u(k)]
        status, row = _status(page, i64(step.row)), rows[u(max(step.row, END_ROW))]
        source, start = features.text, i64(row.feature)
        if start >= len(source):
            source, start = features.more, start - len(source)
        stop, bounds[0] = start + row.size, start - 1
        operations = program.operations[program.starts[status] : program.starts[status + 1]]
        longest = stop - start + step.end - step.start + _NUMBER_SIZE
        room = len(operations) * longest + len(program.literals) + SLACK
        if size + room > len(out):
            return k, size
        before, found, printed = size, i64(0), False
        for op in operations:
            if op.code == t.LITERAL:
                size = append_bytes(out, size, program.literals, i64(op.a), i64(op.b))
            elif op.code == t.SURFACE:
                size = append_bytes(out, size, page.text, i64(step.begin), i64(step.end))
            elif op.code == t.FEATURE:
                size = append_bytes(out, size, source, start, stop)
            elif op.code == t.FIELD:
                found = _find_fields(source, stop, bounds, found, op.a + 1)
                if op.a >= found:
                    return k, i64(NO_SUCH_FIELD)
                separator = op.b if printed else -1
                size, printed = _append_field(out, size, source, bounds[op.a :], separator)
            elif op.code == t.SPACE:
                size = append_bytes(out, size, page.text, i64(step.start), i64(step.begin))
            elif op.code == t.SLICE:
                low, high = page.columns[op.a, k], page.columns[op.b, k]
                if size + high - low + room > len(out):
                    return k, before
                size = append_bytes(out, size, page.text, low, high)
            elif op.code == t.BYTE:
                out[size] = page.columns[op.a, k]
                size += 1
            else:
                size = _append_number(
                    out, size, page.columns[op.a, k], 6 * (op.code == t.MILLIONTHS)
                )
    return len(steps), size


@inline
def _status(page: Page, row: int) -> int:
    if row <= END_ROW:
        return t.EOS if row == END_ROW else t.BOS if row == START_ROW else t.EON
    return select(page.first_known <= row < page.stop_known, t.KNOWN, t.UNKNOWN)


@inline
def _find_fields(
    feature: np.ndarray, stop: int, bounds: np.ndarray, found: int, wanted: int
) -> int:
    """Find fields until there are `wanted`: field i is feature[bounds[i] + 1 : bounds[i + 1]]."""
    at, quoted = bounds[u(found)] + 1, False
    while found < wanted and at < stop:
        byte = feature[u(at)]
        if byte == ord('"'):
            start = _skip_blanks(feature, bounds[u(found)] + 1, at)
            quoted ^= feature[u(start)] == ord('"')
        bounds[u(found + 1)] = at
        found += (byte == ord(",")) & (not quoted)
        at += 1
    if found < wanted and at == stop:
        found += 1
        bounds[u(found)] = at
    return found


@inline
def _skip_blanks(feature: np.ndarray, at: int, stop: int) -> int:
    while at < stop and feature[u(at)] <= 32 and (feature[u(at)] == 32 or feature[u(at)] == 9):
        at += 1
    return at


@inline
def _append_field(
    out: np.ndarray, size: int, feature: np.ndarray, bounds: np.ndarray, separator: int
) -> tuple[int, bool]:
    """Append the first field of `bounds`, unquoted, unless it starts with "*"."""
    stop = bounds[1]
    at = _skip_blanks(feature, bounds[0] + 1, stop)
    quoted = at < stop and feature[u(at)] == ord('"')
    at += quoted
    if at < stop and feature[u(at)] == ord("*"):
        return size, False
    out[u(size)] = separator
    size += separator >= 0
    if not quoted:
        return append_bytes(out, size, feature, at, stop), True
    while at < stop:
        if feature[u(at)] == ord('"'):
            at += 1
            if at == stop or feature[u(at)] != ord('"'):
                break
        out[u(size)] = feature[u(at)]
        size, at = size + 1, at + 1
    return size, True


@inline
def _append_number(out: np.ndarray, size: int, value: int, decimals: int) -> int:
    out[u(size)] = ord("-")
    size += value < 0
    value, digits, bound = abs(value), 1, 10
    while digits <= decimals or (value >= bound and digits < 19):
        digits, bound = digits + 1, bound * 10
    stop = size + digits + (decimals > 0)
    for at in range(stop - 1, size - 1, -1):
        if decimals and at == stop - 1 - decimals:
            out[u(at)] = ord(".")
        else:
            out[u(at)], value = ord("0") + value % 10, value // 10
    return stop
