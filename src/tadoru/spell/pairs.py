"""Read pairs of typed and meant text."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import display_name, read_lines

Pairs = FilePath | Iterable[tuple[str, str]]

_HEADINGS = (
    ("typed", "typo", "misspelling", "misspelled", "noisy", "wrong", "error", "source"),
    ("meant", "correction", "corrected", "correct", "clean", "right", "target"),
)
_NUMBER = re.compile(r"[\d.,% ]*")


def read_pairs(pairs: Pairs, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """From a file with a tab between the typed and the meant text, or from an iterable."""
    if isinstance(pairs, str | os.PathLike):
        name, pairs = display_name(pairs), _read_file(pairs, encoding)
    else:
        name = "the list"
    found = []
    for row in pairs:
        require(len(row) == 2 and not isinstance(row, str), "each pair is (typed, meant)")
        found.append((unicodedata.normalize("NFC", row[0]), unicodedata.normalize("NFC", row[1])))
    require(found, f"{name} has no pairs; give the typed text, a tab and the meant text")
    return found


def _read_file(path: FilePath, encoding: str) -> Iterator[tuple[str, str]]:
    columns, first = None, True
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if not any(cells) or (line[0] == "#" and len(cells) == 1):
            continue
        if first:
            columns, first = _named_columns(cells), False
            if columns:
                continue
        try:
            yield _unquoted(*_pair_of(cells, columns))
        except TadoruError as error:
            raise TadoruError(f"{display_name(path)}, line {number}: {error}") from None


def _named_columns(cells: Sequence[str]) -> list[int] | None:
    """Where the typed and the meant text are, if this is a row of headings."""
    given = [cell.strip('#" ').lower() for cell in cells]
    typed, meant = ([given.index(name) for name in names if name in given] for names in _HEADINGS)
    return [typed[0], meant[0]] if typed and meant else None


def _pair_of(cells: list[str], columns: list[int] | None) -> list[str]:
    """Without headings only numbers may follow a pair: other text could be either half of it."""
    if columns:
        pair = [cells[k] for k in columns if k < len(cells)]
    else:
        cells = [cell for cell in cells if cell]
        pair, more = cells[:2], cells[2:]
        counts = all(_NUMBER.fullmatch(cell.strip('"')) for cell in more)
        if more and (not counts or any(map(_NUMBER.fullmatch, pair))):
            raise TadoruError(
                f"there are {len(cells)} columns; head the two to read `typed` and `meant` in a "
                "first row, or remove the others"
            )
    require(len(pair) == 2 and all(pair), "expected the typed text, a tab and the meant text")
    return pair


def _unquoted(typed: str, meant: str) -> tuple[str, str]:
    """Take off a spreadsheet's quotation marks, but not those of a sentence that is a quotation."""
    if all(re.fullmatch(r'"(?:[^"]++|"")*"', cell) for cell in (typed, meant)):
        typed, meant = (cell[1:-1].replace('""', '"') for cell in (typed, meant))
    return typed, meant
