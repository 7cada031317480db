"""Find the document in each line of a block, and write lines back with their perplexities."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.lexicon import padded
from tadoru.core.machine import copy_bytes, u
from tadoru.core.text import Block
from tadoru.lm.filtering import json_lines
from tadoru.lm.filtering.json_lines import FAULT, OPEN, SHUT, SOUND, START, STOP

PLACES = 4

_REASONS = {
    json_lines.NOT_TEXT: "not valid UTF-8; if the whole file is not, give its --encoding",
    json_lines.NOT_JSON: "not valid JSON, at byte {byte} of the line",
    json_lines.NOT_OBJECT: "not a JSON object, which each line must be without --format text",
    json_lines.NO_FIELD: "no {field} field; --field names the one with the text",
    json_lines.NOT_STRING: "its {field} field is not a string",
}


class Layout(NamedTuple):
    """How documents are written."""

    field: str | None  # of JSON Lines; None if each line is a document as it stands
    key: str  # the field that gets the perplexity
    annotate: bool


class BadRecord(NamedTuple):
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}"


class Records:
    """A block with a row for each line. Row i's text is `lines` bounds[i] up to bounds[i + 1]."""

    def __init__(self, block: Block, layout: Layout, line_break: str) -> None:
        self._block, self._layout, self._text = block, layout, padded(block.data)
        stops = np.flatnonzero(self._text == ord("\n"))
        self._rows = rows = np.zeros((len(stops), 5), np.int64)
        rows[1:, START:STOP], rows[:, STOP] = stops[:-1, None] + 1, stops
        self.lines, self.bounds = block.data, np.arange(len(rows) + 1)
        if not _is_text(block.data):
            lines = block.data.split(b"\n")[:-1]
            rows[[not _is_text(line) for line in lines], FAULT] = json_lines.NOT_TEXT
            self.lines = b"".join(line * _is_text(line) + b"\n" for line in lines)
        if layout.field is not None:
            wanted = json_lines.Wanted(layout.field.encode(), layout.key.encode(), ord(line_break))
            out, closers = np.empty_like(self._text), np.empty_like(self._text)
            size = json_lines.extract(self._text, wanted, rows, out, self.bounds, closers)
            self.lines = out[:size].tobytes()
        self.sound = rows[:, FAULT] == SOUND

    def bad(self) -> Iterator[BadRecord]:
        for i in np.flatnonzero(self._rows[:, FAULT] > json_lines.BLANK).tolist():
            row, field = self._rows[i], _quoted(self._layout.field)
            reason = _REASONS[row[FAULT]].format(byte=row[OPEN] - row[START] + 1, field=field)
            yield BadRecord(self._block.name, self._block.first_line + i, reason)

    def written(self, kept: np.ndarray, perplexities: np.ndarray) -> memoryview:
        """The lines that the mask `kept` picks, changed only by their perplexities."""
        rows, values = self._rows[kept], tuple(perplexities[kept].tolist())
        label = b""
        if not self._layout.annotate:
            rows[:, SHUT], numbers = rows[:, OPEN], b"\n" * len(rows)
        elif self._layout.field is None:
            numbers = b"%%.%df\t\n" % PLACES * len(rows) % values
        else:
            label = f", {_quoted(self._layout.key)}: ".encode()
            numbers = b"%%.%df\n" % PLACES * len(rows) % values
            numbers = numbers.replace(b"nan", b"null").replace(b"inf", b"null")
        out = np.empty(len(self._text) + len(numbers) + len(label) * len(rows), np.uint8)
        label_bytes, number_bytes = (np.frombuffer(b, np.uint8) for b in (label, numbers))
        return out[: _splice(self._text, rows, label_bytes, number_bytes, out)].data


def _quoted(name: str | None) -> str:
    return json.dumps(name, ensure_ascii=False)


def _is_text(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


@kernel
def _splice(
    text: np.ndarray, rows: np.ndarray, label: np.ndarray, numbers: np.ndarray, out: np.ndarray
) -> int:
    """Each number ends in LF. It follows `label` unless it takes the place of an old one."""
    size = at = 0
    for i in range(len(rows)):
        start, opened, shut, stop = rows[i, START], rows[i, OPEN], rows[i, SHUT], rows[i, STOP]
        copy_bytes(out, size, text, start, opened - start)
        size += opened - start
        copy_bytes(out, size, label, 0, len(label))
        size += len(label) * (opened == shut)
        while numbers[u(at)] != ord("\n"):
            out[u(size)] = numbers[u(at)]
            size, at = size + 1, at + 1
        copy_bytes(out, size, text, shut, stop + 1 - shut)
        size, at = size + stop + 1 - shut, at + 1
    return size
