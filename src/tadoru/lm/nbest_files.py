"""Read n-best lists, and the right answers to them."""

import csv
import math
import re
from collections.abc import Sequence

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import display_name, read_lines

_FEATURE_NAME = re.compile(r"\S+[=:](?!\S)|[^\s=]+=")


def read_nbest(path: FilePath, encoding: str = "utf-8") -> dict[str, list[tuple[str, list[float]]]]:
    """Lists of (text, scores) by id.

    A line is `id TAB text TAB score...`, or Moses's `id ||| text ||| scores ||| total`.
    """
    lists: dict[str, list[tuple[str, list[float]]]] = {}
    width = None
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            key, text, written = _fields(line)
            if width is None and key.lower() == "id":  # a row of headings
                continue
            scores = _numbers(written)
            width = len(scores) if width is None else width
            require(len(scores) == width, f"expected {width} scores, as on the first line")
        except (TadoruError, csv.Error) as error:
            raise TadoruError(f"{display_name(path)}, line {number}: {error}") from None
        lists.setdefault(key, []).append((text, scores))
    return lists


def _fields(line: str) -> tuple[str, str, str]:
    """The id, the text and the scores. Of a Moses line that has a total, that is the one score."""
    if "|||" in line:
        key, text, *rest = line.split("|||")
        features, total = [*rest, "", ""][:2]
        written = total.strip() or _FEATURE_NAME.sub(" ", features)
    else:
        quoted = line.startswith('"')  # as a spreadsheet writes them
        fields = next(csv.reader([line], delimiter="\t")) if quoted else line.split("\t")
        require(len(fields) > 1, "expected id, text and scores, between tabs or |||")
        key, text, written = fields[0], fields[1], " ".join(fields[2:])
    return key.strip(), text.strip(), written


def _numbers(written: str) -> list[float]:
    try:
        scores = list(map(float, written.split()))
    except ValueError:
        scores = [math.nan]
    require(sum(scores) < math.inf, "a score is not a number; write it like -12.5")
    return scores


def read_references(path: FilePath, ids: Sequence[str], encoding: str = "utf-8") -> list[str]:
    """One line for each list, in order; or in any order, each starting with its list's id."""
    lines = list(read_lines(path, encoding))
    keyed = {key: " ".join(words) for key, *words in filter(None, map(str.split, lines))}
    missing = [key for key in ids if key not in keyed]
    if not missing:
        return [keyed[key] for key in ids]
    require(
        2 * len(missing) >= len(ids),
        f"{display_name(path)}: its lines start with ids, but none with {missing[0]}; add that one",
    )
    lines = lines if len(lines) == len(ids) else [line for line in lines if line.strip()]
    found = [key for key in ids if key in keyed]
    if found and not _by_chance(found, lines, ids):
        raise TadoruError(
            f"{display_name(path)}: a line starts with the id {found[0]} but none with "
            f"{missing[0]}, so it is unclear whether they have ids; start each with its list's id"
        )
    return lines


def _by_chance(found: Sequence[str], lines: Sequence[str], ids: Sequence[str]) -> bool:
    """Whether these ids only look like the first words of "3 people came" and the like.

    Moses numbers its lists, so that happens in any long file.
    """
    firsts = ["".join(line.split()[:1]) for line in lines]
    return (
        all(key.isdecimal() for key in found)
        and 2 * sum(first.isdecimal() for first in firsts) < len(firsts)
        and not any(first == key for first, key in zip(firsts, ids, strict=False))
    )
