"""Read a user's words: from a CSV file as people write it, or from a compiled user dictionary."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tadoru.core.errors import TadoruError, TadoruWarning, require
from tadoru.core.output import FilePath
from tadoru.core.text import check_inputs, display_name, read_lines
from tadoru.morph import compiled
from tadoru.morph.characters import as_looked_up
from tadoru.morph.lexicon import Row, split_fields

_COLUMNS = {
    name: column
    for column, names in {
        "surface": "surface word term 表層形 表層 表記 単語 見出し 見出し語 표층형 표면형 단어",
        "left": "left leftid leftcontextid 左文脈id 좌문맥id",
        "right": "right rightid rightcontextid 右文脈id 우문맥id",
        "cost": "cost コスト 비용",
        "pos": "pos tag partofspeech 品詞 품사 품사태그",
        "lemma": "lemma base baseform 原形 基本形 원형 기본형",
        "reading": "reading yomi 読み よみ 読み方 読み仮名 よみがな ふりがな フリガナ 읽기",
    }.items()
    for name in names.split()
}
_LONE_HEADERS = (["surface"], ["word"], ["表層形"], ["표층형"])
_NUMBER = re.compile(r"[-+]?\d{1,9}(\.0)?|")  # pandas adds .0 in a column that has gaps
_TITLE_ROWS = 5
_REMARK = re.compile(r"#+\s+\S.*|```\w*")  # a comment or a code fence; # and #tag are words


class Word(NamedTuple):
    """A word as the user gave it. What is missing is inferred."""

    surface: str
    features: Sequence[str] = ()  # the first fields of its row, such as its part of speech
    lemma: str | None = None
    reading: str | None = None
    left: int | None = None
    right: int | None = None
    cost: int | None = None
    unlabelled: Sequence[str] = ()  # the cells after the part of speech, in a CSV with no header


def is_compiled(path: FilePath) -> bool:
    check_inputs(path)
    file = Path(path)
    return file.is_file() and compiled.read_file(file, 8)[5:] == b"\0\0\0"  # a small version number


def read_compiled(path: FilePath, shape: tuple[int, ...]) -> list[Row]:
    lexicon = compiled.read_lexicon(Path(path), compiled.USER, shape)
    return [
        Row(lexicon.surfaces[k], left, right, cost, lexicon.feature(k), pos_id)
        for k, (left, right, pos_id, cost, _, _) in enumerate(lexicon.rows.tolist())
    ]


def read_csv(path: FilePath, encoding: str) -> Iterator[tuple[str, Word]]:
    """Each word, after the place where it stands, for messages."""
    rows = _without_remarks(_cells(path, encoding))
    require(rows, f"{display_name(path)} has no words in it; check the path")
    # Further down, or as "Word", such a cell may well be one of the words.
    rows, columns = rows[rows[0][1] in _LONE_HEADERS :], None
    for k, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        if (columns := _header(cells)) is not None:
            rows = rows[k + 1 :]
            break
        if len(cells) > 1:
            break
    for place, cells in rows:
        yield place, _word(_in_order(cells, columns) if columns else _named(cells), place)


def split_pos(pos: str) -> list[str]:
    """The levels of a part of speech such as 名詞,一般 or 名詞-一般, or the fields of a row."""
    if not pos.strip():
        return []
    first, *rest = split_fields(pos)  # later fields have hyphens of their own: 五段-ラ行, Wi-Fi
    return [field.strip() for field in (*first.split("-"), *rest)]


def _cells(path: FilePath, encoding: str) -> list[tuple[str, list[str]]]:
    name = display_name(path)
    lines = [as_looked_up(line) for line in read_lines(path, encoding)]
    used = [line for line in lines if line.strip()]
    # Spreadsheets also save with tabs or, in some countries, semicolons.
    delimiter = max(",\t;", key=lambda d: sum(d in re.sub('".*?"', "", line) for line in used))
    if delimiter == ";" and 2 * sum(";" in line for line in used) <= len(used):
        delimiter = ","
    rows = []
    for number, line in enumerate(lines, 1):
        place = f"{name}, line {number}"
        try:
            reader = csv.reader(
                [line.strip(" ")], delimiter=delimiter, skipinitialspace=True, strict=True
            )
            cells = [cell.strip(" \t\xa0") for cell in next(reader)]
        except csv.Error as error:
            raise TadoruError(f'{place}: not a CSV row ({error}); write a quote as ""') from None
        while cells and not cells[-1]:
            cells.pop()
        if cells and line.strip() != f"sep={delimiter}":
            rows.append((place, cells))
    return rows


def _without_remarks(rows: list[tuple[str, list[str]]]) -> list[tuple[str, list[str]]]:
    """MeCab has no comments, so a row that has a second cell is a word however it starts."""
    remarks = {
        place: cells[0] for place, cells in rows if len(cells) == 1 and _REMARK.fullmatch(cells[0])
    }
    if remarks:
        place, text = next(iter(remarks.items()))
        more = f" and {len(remarks) - 1:,} more" * (len(remarks) > 1)
        warnings.warn(
            f"{place}: skipped {text!r}{more}, as a comment or a code fence; "
            "to add such a word, give it a part of speech",
            TadoruWarning,
            stacklevel=5,
        )
    return [row for row in rows if row[0] not in remarks]


def _header(cells: list[str]) -> list[str | None] | None:
    """What each column holds, if this row names them; empty if they are in MeCab's order."""
    columns = [_COLUMNS.get(re.sub(r"[\s_-]", "", cell).lower()) for cell in cells]
    if columns[1:4] == ["left", "right", "cost"] and not {"lemma", "reading"} & set(columns[4:7]):
        return []
    if "surface" not in columns or len(set(columns) - {None}) < 2:
        return None
    # Further levels of the part of speech: pos1, pos2 or 品詞細分類1.
    return [
        column or ("pos" if re.match(r"(pos|品詞)\D*\d|品詞細", cell.lower()) else None)
        for column, cell in zip(columns, cells, strict=True)
    ]


def _in_order(cells: list[str], columns: list[str | None]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    if columns[-1] == "pos":  # its levels may run on past the header
        cells = [*cells[: len(columns) - 1], ",".join(cells[len(columns) - 1 :])]
    for column, cell in zip(columns, cells, strict=False):
        if column and cell:
            values.setdefault(column, []).extend(split_pos(cell) if column == "pos" else [cell])
    return values


def _named(cells: list[str]) -> dict[str, list[str]]:
    """MeCab's surface,left,right,cost,features... or just surface,part of speech,..."""
    if len(cells) > 1 and re.match(r"[-+]?\d|$", cells[1]):
        return {
            "surface": cells[:1],
            "left": cells[1:2],
            "right": cells[2:3],
            "cost": cells[3:4],
            "pos": cells[4:],
        }
    return {"surface": cells[:1], "pos": split_pos("".join(cells[1:2])), "unlabelled": cells[2:]}


def _word(values: dict[str, list[str]], place: str) -> Word:
    text = {column: cells[0] for column, cells in values.items() if cells}
    numbers = [text.get(column, "") for column in ("left", "right", "cost")]
    wrong = next((number for number in numbers if not _NUMBER.fullmatch(number)), None)
    require(
        wrong is None,
        f"{place}: the ids and cost must be whole numbers or empty, not {wrong!r}; "
        "write surface,left,right,cost,features or surface,part of speech",
    )
    left, right, cost = (int(float(number)) if number else None for number in numbers)
    given = text.get("surface", ""), values.get("pos", []), text.get("lemma"), text.get("reading")
    return Word(*given, left, right, cost, values.get("unlabelled", ()))
