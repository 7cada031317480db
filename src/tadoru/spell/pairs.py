"""Read pairs of typed and meant text, and find what differs between the two."""

import csv
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import display_name, read_lines

Pairs = FilePath | Iterable[tuple[str, str]]
Change = tuple[int, int, str]  # words[start:end] become this

MAX_DIFFERING_WORDS = 2000

_HEADINGS = {"typo", "typed", "noisy", "wrong", "misspelling", "error", "source"}
_MEANT_HEADINGS = {"correction", "meant", "clean", "right", "correct", "target"}
_MOVES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 0), (0, 1))


def read_pairs(pairs: Pairs, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """From a file with a tab between the typed and the meant text, or from an iterable."""
    in_file = isinstance(pairs, str | os.PathLike)
    rows = _rows(pairs, encoding) if isinstance(pairs, str | os.PathLike) else pairs
    found = []
    for row in rows:
        require(len(row) == 2 and not isinstance(row, str), "each pair is (typed, meant)")
        found.append((unicodedata.normalize("NFC", row[0]), unicodedata.normalize("NFC", row[1])))
    first, second = map(str.lower, found[0] if found else ("", ""))
    if first in _HEADINGS and second in _MEANT_HEADINGS:
        del found[0]
    elif first in _MEANT_HEADINGS and second in _HEADINGS:
        found = [(typed, meant) for meant, typed in found[1:]]
    name = display_name(pairs) if in_file else "the list"  # type: ignore[arg-type]
    require(found, f"{name} has no pairs; give the typed text, a tab and the meant text")
    return found


def _rows(path: FilePath, encoding: str) -> Iterator[Sequence[str]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        fields = [field.strip() for field in line.strip().split("\t")]
        if len(fields) == 2:
            yield _unquoted(fields)
        elif line.strip() and line[0] != "#":
            raise TadoruError(
                f"{display_name(path)}, line {number}: expected the typed text, one tab and the "
                "meant text"
            )


def _unquoted(fields: list[str]) -> list[str]:
    """Take off a spreadsheet's quotation marks, but not those of a sentence that is a quotation."""
    quoted = all(len(field) > 1 and field[0] == field[-1] == '"' for field in fields)
    if quoted and all('"' not in field[1:-1].replace('""', "") for field in fields):
        return [next(csv.reader([field]))[0] for field in fields]
    return fields


def edit_table(a: str, b: str) -> list[list[int]]:
    """table[i][j] is the edit distance from a[:i] to b[:j]."""
    table = [list(range(i, i + len(b) + 1)) for i in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        above, row = table[i - 1], table[i]
        for j, y in enumerate(b, 1):
            row[j] = min(above[j - 1] + (x != y), above[j] + 1, row[j - 1] + 1)
    return table


def shared_ends(a: Sequence[str], b: Sequence[str]) -> tuple[int, int]:
    """How many items agree at the start, and how many of the rest at the end."""
    size = min(len(a), len(b))
    head = next((i for i in range(size) if a[i] != b[i]), size)
    return head, next((i for i in range(size - head) if a[~i] != b[~i]), size - head)


def changes(typed: list[str], meant: list[str]) -> set[Change]:
    """The words that differ, by the cheapest alignment that may also split and join them."""
    head, tail = shared_ends(typed, meant)
    a, b = typed[head : len(typed) - tail], meant[head : len(meant) - tail]
    require(
        max(len(a), len(b)) <= MAX_DIFFERING_WORDS and abs(len(a) - len(b)) <= 100,
        f"a pair is too long or too unlike to align; put one sentence on each line: {typed[:8]}",
    )
    band = abs(len(a) - len(b)) + 3
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}
    for i in range(len(a) + 1):
        for j in range(max(i - band, 0), min(i + band, len(b)) + 1):
            ways = [
                (best[i - p, j - q][0] + _cost(a[i - p : i], b[j - q : j]), p, q)
                for p, q in _MOVES
                if (i - p, j - q) in best
            ]
            if ways:
                best[i, j] = min(ways)
    found, i, j = set(), len(a), len(b)
    while i or j:
        _, p, q = best[i, j]
        if a[i - p : i] != b[j - q : j]:
            found.add((head + i - p, head + i, " ".join(b[j - q : j])))
        i, j = i - p, j - q
    return found


def _cost(old: list[str], new: list[str]) -> float:
    if set(old) & set(new):  # an unchanged word is never part of a change
        return 0 if old == new else float("inf")
    letters = edit_table("".join(old)[:64], "".join(new)[:64])[-1][-1]
    return letters + 0.5 + 0.6 * abs(len(old) - len(new))
