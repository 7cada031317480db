"""A dictionary as plain rows: what is read from MeCab's files, and what is written to them."""

import csv
import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import inline

# MeCab's token, with the size of the feature string in the field that it leaves unused.
ROW = np.dtype(
    [
        ("left", "<u2"),
        ("right", "<u2"),
        ("pos_id", "<u2"),
        ("cost", "<i2"),
        ("feature", "<u4"),
        ("size", "<u4"),
    ]
)
NO_POS_ID = 0xFFFF
MAX_SURFACE = 4096  # characters
MAX_ROWS = (1 << 23) - 1
KINDS = 256

# A character's class, packed as in char.bin.
CATEGORY_BITS = (1 << 18) - 1
DEFAULT_SHIFT, LENGTH_SHIFT = 18, 26
GROUP, INVOKE = 1 << 30, 1 << 31
# With extras, a class of this length guesses only words that end where a long listed one starts.
BEFORE_LISTED = 15


class Row(NamedTuple):
    surface: str
    left: int
    right: int
    cost: int
    feature: str
    pos_id: int = NO_POS_ID


class Lexicon(NamedTuple):
    """Rows in any order. Among those of one surface, the earlier wins a tie."""

    surfaces: list[str]
    rows: np.ndarray  # ROW
    features: bytes  # UTF-8 strings, each ending in NUL

    def feature(self, row: int) -> str:
        *_, start, size = self.rows.item(row)
        return self.features[start : start + size].decode(errors="replace")

    def take(self, rows: np.ndarray) -> Lexicon:
        """These rows, in this order. The features of the others stay behind, unused."""
        surfaces = list(map(self.surfaces.__getitem__, rows.tolist()))
        return Lexicon(surfaces, self.rows.take(rows), self.features)


class Classes(NamedTuple):
    names: list[str]
    table: np.ndarray  # uint32 for each character below U+FFFF


class Extras(NamedTuple):
    """What a trained dictionary has that MeCab cannot express."""

    costs: np.ndarray  # int16, the table of morph.context; longer than KINDS
    kinds: np.ndarray  # uint8, the kind of tag of each left id and then of each right id
    insides: np.ndarray  # uint8, whether each left id continues a word; empty if none does
    local_scale: int = 0  # a MEMM's cost factor


class Parts(NamedTuple):
    """All that a dictionary folder holds, apart from its dicrc."""

    known: Lexicon
    unknown: Lexicon  # its surfaces are the names of character classes
    matrix: np.ndarray  # int16 [left id of a word, right id of the word before it]
    classes: Classes
    extras: Extras | None = None


class Homographs(NamedTuple):
    """The rows of surfaces[i] are order[starts[i] : starts[i + 1]]."""

    surfaces: list[str]  # distinct and sorted
    order: np.ndarray
    starts: np.ndarray


@inline
def class_number(kind: Any) -> Any:
    """Of a packed class, or an array of them: the class whose unknown words it takes."""
    return kind >> DEFAULT_SHIFT & 0xFF


@inline
def guess_length(kind: int) -> int:
    """Of a packed class: the most characters in an unknown word that is not a whole run."""
    return kind >> LENGTH_SHIFT & 0xF


def make_lexicon(entries: Iterable[Row]) -> Lexicon:
    entries = list(entries)
    require(len(entries) <= MAX_ROWS, f"a dictionary holds at most {MAX_ROWS:,} rows")
    features = [entry.feature.encode() for entry in entries]
    rows = np.zeros(len(entries), ROW)
    for name in ("left", "right", "pos_id", "cost"):
        rows[name] = list(map(operator.attrgetter(name), entries))
    offsets = starts_of(features, gap=1)
    require(offsets[-1] < 1 << 31, "a dictionary holds at most 2 GB of features")
    rows["feature"], rows["size"] = offsets[:-1], np.diff(offsets) - 1
    return Lexicon([entry.surface for entry in entries], rows, b"\0".join([*features, b""]))


def join_lexicons(lexicons: Iterable[Lexicon]) -> Lexicon:
    surfaces, rows, features = zip(make_lexicon([]), *lexicons, strict=True)
    offsets, joined = starts_of(features), np.concatenate(rows)
    require(len(joined) <= MAX_ROWS, f"a dictionary holds at most {MAX_ROWS:,} rows")
    require(offsets[-1] < 1 << 31, "a dictionary holds at most 2 GB of features")
    joined["feature"] += np.repeat(offsets[:-1], list(map(len, rows))).astype(np.uint32)
    return Lexicon(list(itertools.chain(*surfaces)), joined, b"".join(features))


def group_homographs(surfaces: list[str]) -> Homographs:
    order = np.array(sorted(range(len(surfaces)), key=surfaces.__getitem__), np.int64)
    ordered = np.array(surfaces, object)[order]
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(order)])
    return Homographs(ordered[starts].tolist(), order, np.r_[starts, len(order)])


def starts_of(items: Sequence[str] | Sequence[bytes], gap: int = 0) -> np.ndarray:
    """Where each item starts when they are joined, and then where the last one ends."""
    return np.r_[0, np.cumsum(np.fromiter(map(len, items), np.int64, len(items)) + gap)]


def split_fields(feature: str) -> list[str]:
    """The fields of a feature string, as MeCab reads them."""
    fields = feature.split(",")
    if '"' in feature:
        one_line = feature.replace("\r", " ").replace("\n", " ")[: csv.field_size_limit()]
        return next(csv.reader([one_line], skipinitialspace=True))
    if " " in feature or "\t" in feature:
        return [field.lstrip(" \t") for field in fields]
    return fields


def join_fields(fields: Iterable[str]) -> str:
    return ",".join(
        '"' + field.replace('"', '""') + '"' if "," in field or '"' in field else field
        for field in fields
    )
