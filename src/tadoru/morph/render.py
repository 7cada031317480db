"""Run a format's program over the steps of paths."""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.machine import copy_bytes, i64, load64, prefetch, select, store64, u
from tadoru.core.numerals import write_integer
from tadoru.morph import templates as t
from tadoru.morph.copying import append_bytes
from tadoru.morph.dictionary import Features
from tadoru.morph.layout import END_ROW

# Steps that are not words and are on no path that `search` gives.
START_ROW, LAST_PATH_ROW = -1, -2
NO_SUCH_FIELD = -1

_NUMBER_SIZE, _MILLION = 24, 10**6
_AHEAD = 12  # steps
_SLOTS, _SLOT_SIZE = 1 << 15, 128


class Page(NamedTuple):
    """What is to be printed."""

    text: bytes
    steps: np.ndarray  # STEP
    columns: np.ndarray  # int64 [column, step]
    first_known: int
    made_up: np.ndarray  # ROW, by partial parsing; they are numbered on from the dictionary's


class Memory(NamedTuple):
    """Scratch that lasts from call to call, for one program and one dictionary."""

    bounds: np.ndarray  # of the current row's fields
    kept: np.ndarray  # slots of bytes: a tag for a row and a run of fields, then what that prints


def make_memory() -> Memory:
    return Memory(np.empty(t.MAX_FIELDS + 2, np.int64), np.zeros(_SLOTS * _SLOT_SIZE, np.uint8))


@kernel
def render(
    program: t.Program, features: Features, page: Page, first: int, out: np.ndarray, memory: Memory
) -> tuple[int, int]:
    """Print steps from `first` until `out` is full.

    Returns the step reached and the size, or NO_SUCH_FIELD for the size if that step lacks one.
    """
    steps, size, row_count = page.steps, i64(0), len(features.rows)
    for k in range(first, len(steps)):
        step, source, start, stop = steps[u(k)], features.text, i64(0), i64(0)
        if program.reads_rows:
            _prefetch_rows(features, steps, k)
            if step.row < row_count:
                row = features.rows[u(max(step.row, END_ROW))]
            else:
                row = page.made_up[u(step.row - row_count)]
            start = i64(row.feature)
            if start >= len(source):
                source, start = features.more, start - len(source)
            stop, memory.bounds[0] = start + row.size, start - 1
        status = _status(i64(step.row), page.first_known, row_count)
        at, last = program.starts[u(status)], program.starts[u(status + 1)]
        longest = stop - start + step.end - step.start + _NUMBER_SIZE
        room = (last - at) * longest + len(program.literals) + _SLOT_SIZE
        if size + room > len(out):
            return k, size
        before, run, run_start, found, printed = size, at, size, i64(0), False
        while at < last:
            op = program.operations[u(at)]
            if op.code == t.SURFACE:
                size = append_bytes(out, size, page.text, i64(step.begin), i64(step.end))
            elif op.code == t.FEATURE:
                size = append_bytes(out, size, source, start, stop)
            elif op.code == t.RECALL:
                run, run_start = at, size
                size = _recall(memory.kept, i64(step.row), run, out, size)
                at += op.a * (size > run_start)
            elif op.code == t.KEEP:
                if step.row < row_count:
                    _keep(memory.kept, i64(step.row), run, out, run_start, size)
            elif op.code == t.FIELD:
                found = _find_fields(source, stop, memory.bounds, found, op.a + 1)
                if op.a >= found:
                    return k, i64(NO_SUCH_FIELD)
                separator = op.b if printed else -1
                size, printed = _append_field(out, size, source, memory.bounds[op.a :], separator)
            elif op.code == t.SPACE:
                size = append_bytes(out, size, page.text, i64(step.start), i64(step.begin))
            elif op.code == t.SLICE:
                low, high = page.columns[op.a, k], page.columns[op.b, k]
                if size + high - low + room > len(out):
                    return k, before
                size = append_bytes(out, size, page.text, low, high)
            elif op.code != t.NOTHING:
                size = _append_value(out, size, page.columns[op.a, k], i64(op.code))
            size = append_bytes(out, size, program.literals, i64(op.start), i64(op.stop))
            at += 1
    return len(steps), size


@inline
def _prefetch_rows(features: Features, steps: np.ndarray, k: int) -> None:
    if k + 2 * _AHEAD < len(steps):
        prefetch(features.rows, steps[u(k + 2 * _AHEAD)].row)
        soon = features.rows[u(min(max(steps[u(k + _AHEAD)].row, END_ROW), len(features.rows) - 1))]
        prefetch(features.text, soon.feature)
        prefetch(features.text, soon.feature + soon.size)


@inline
def _slot(row: int, run: int) -> tuple[int, int]:
    """Where a run's text is kept, and its tag, whose lowest byte is left for the size."""
    return ((row + 7919 * run) & (_SLOTS - 1)) * _SLOT_SIZE, (row << 24 | run + 1) << 8


@inline
def _recall(kept: np.ndarray, row: int, run: int, out: np.ndarray, size: int) -> int:
    slot, tag = _slot(row, run)
    length = i64(load64(kept, slot)) ^ tag
    copy_bytes(out, size, kept, slot + 8, i64(_SLOT_SIZE - 8))
    return size + length if 0 <= length < _SLOT_SIZE else size


@inline
def _keep(kept: np.ndarray, row: int, run: int, out: np.ndarray, start: int, stop: int) -> None:
    if stop - start <= _SLOT_SIZE - 8:
        slot, tag = _slot(row, run)
        store64(kept, slot, u(tag | stop - start))
        copy_bytes(kept, slot + 8, out, start, stop - start)


@inline
def _status(row: int, first_known: int, row_count: int) -> int:
    if row <= END_ROW:
        return t.EOS if row == END_ROW else t.BOS if row == START_ROW else t.EON
    return select(first_known <= row < row_count, t.KNOWN, t.UNKNOWN)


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
def _append_value(out: np.ndarray, size: int, value: int, code: int) -> int:
    if code == t.BYTE:
        out[u(size)] = value
        return size + 1
    out[u(size)] = ord("-")
    size, value = size + (value < 0), abs(value)
    if code == t.INTEGER:
        return write_integer(out, size, value)
    point = write_integer(out, size, value // _MILLION)
    stop = write_integer(out, point, _MILLION + value % _MILLION)  # its first digit is overwritten
    out[u(point)] = ord(".")
    return stop
