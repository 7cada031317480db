"""Read a dictionary's source: CSV files, matrix.def, char.def, unk.def, pos-id.def and dicrc."""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.errors import TadoruError, TadoruWarning, require
from tadoru.core.output import FilePath, check_output
from tadoru.core.text import read_blocks, read_lines
from tadoru.morph import compiled
from tadoru.morph.arguments import check_paths
from tadoru.morph.cells import hash_fields, mix, parse_rows
from tadoru.morph.lexicon import (
    DEFAULT_SHIFT,
    GROUP,
    INVOKE,
    LENGTH_SHIFT,
    MAX_SURFACE,
    NO_POS_ID,
    ROW,
    Classes,
    Lexicon,
    Parts,
    join_lexicons,
    split_fields,
    starts_of,
)
from tadoru.morph.locate import parse_settings

_POINTS = re.compile(r"0x([0-9a-f]+)(?:\.\.0x([0-9a-f]+))?", re.IGNORECASE)
_MAX_CLASSES = 18
_MAX_CELLS = 1 << 30
_FEW_CELLS = 1 << 16  # a matrix this small may leave out any of its costs
_SPARSEST = 16  # a larger one lists at least one in this many


class Source(NamedTuple):
    parts: Parts
    settings: dict[str, str]


def build(source: FilePath, output: FilePath, encoding: str = "utf-8") -> None:
    """Compile the MeCab source dictionary in `source` into the folder `output`, in UTF-8."""
    check_paths(source=source, output=output)
    folder, target = Path(source), Path(output)
    in_place = target.exists() and folder.exists() and target.samefile(folder)
    check_output_folder(target, writes_settings=not in_place)
    parts, settings = read_source(folder, encoding)
    if in_place:
        # Compiling in place, as MeCab's users do, must leave the source's own dicrc alone.
        require(
            compiled.read_file(folder / "dicrc").isascii() or encoding.lower() in ("utf-8", "utf8"),
            f"{target} holds the source, whose dicrc is not UTF-8; choose another output folder",
        )
        compiled.write_dictionary(target, parts, None)
    else:
        compiled.write_dictionary(target, parts, settings)


def check_output_folder(target: Path, writes_settings: bool = True) -> None:
    require(not target.is_file(), f"cannot write {target}: it is a file; name a folder")
    has_source = any((target / name).exists() for name in ("char.def", "feature.def"))
    require(
        not (writes_settings and (has_source or (target / "dicrc").is_symlink())),
        f"{target} holds or links to a dictionary's source, which would lose its dicrc; "
        "choose another output folder",
    )
    outermost = next((p for p in reversed([target, *target.parents]) if not p.exists()), None)
    check_output(outermost or target / "sys.dic")


def read_source(folder: Path, encoding: str = "utf-8", *, costs: bool = True) -> Source:
    """Without `costs`, matrix.def is not read and the rows' ids mean nothing."""
    require(folder.is_dir(), f"{folder}: no such folder; name the one that holds matrix.def")
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv")
    files = [path for path in files if not path.name.startswith(".")]
    require(files, f"{folder} has no CSV files; name a folder of MeCab source files")
    for name in ("matrix.def", "char.def", "unk.def", "dicrc")[not costs :]:
        require(
            (folder / name).is_file(), f"{folder} has no {name}; a dictionary's source needs one"
        )
    settings = parse_settings("\n".join(_lines(folder / "dicrc", encoding)), folder / "dicrc")
    settings.pop("dictionary-charset", None)
    classes = read_classes(folder / "char.def", encoding)
    matrix = _read_matrix(folder / "matrix.def", encoding) if costs else np.zeros((1, 1), np.int16)
    shape = matrix.shape if costs else (1 << 16, 1 << 16)
    pos_ids = _PosIds(folder / "pos-id.def", encoding)
    unknown = join_lexicons(_read_rows(folder / "unk.def", encoding, shape, pos_ids))
    if missing := set(classes.names) - set(unknown.surfaces):
        raise TadoruError(
            f"{folder / 'unk.def'} has no row for {min(missing)} of char.def; add one"
        )
    pieces: list[Lexicon] = []
    with progress.task(f"Reading {folder}", sum(path.stat().st_size for path in files)) as advance:
        for path in files:
            pieces += _read_rows(path, encoding, shape, pos_ids)
            advance(path.stat().st_size)
    known = join_lexicons(pieces)
    require(known.surfaces, f"the CSV files of {folder} have no words in them")
    return Source(Parts(known, unknown, matrix, classes), settings)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a file of definitions, whose comments are often in another encoding."""
    for block in read_blocks(path, encoding, errors="replace"):
        yield from block.data.decode(errors="replace").split("\n")[:-1]


class _PosIds(dict[tuple[str, ...], int]):
    """The id of the first rule of pos-id.def that matches a row's first fields."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._rules = []
        for number, line in enumerate(read_lines(path, encoding) if path.exists() else ["* 1"], 1):
            if words := line.split():
                require(
                    len(words) == 2
                    and re.fullmatch(r"\d{1,5}", words[1])
                    and int(words[1]) <= NO_POS_ID,
                    f"{path}, line {number}: expected a pattern and an id up to 65535",
                )
                choices = [
                    field[1:-1].split("|") if re.fullmatch(r"\(.+\)", field) else [field]
                    for field in split_fields(words[0])
                ]
                self._rules.append((choices, int(words[1])))
        self._depth = max((len(choices) for choices, _ in self._rules), default=0)

    def of(self, lexicon: Lexicon) -> np.ndarray:
        heads = mix(np.zeros(len(lexicon.rows)), *hash_fields(lexicon, self._depth))
        _, examples, which = np.unique(heads, return_index=True, return_inverse=True)
        fields = (split_fields(lexicon.feature(row))[: self._depth] for row in examples)
        return np.array([self[tuple(head)] for head in fields], np.uint16)[which]

    def __missing__(self, fields: tuple[str, ...]) -> int:
        matching = (
            pos_id
            for choices, pos_id in self._rules
            if len(choices) <= len(fields)
            and all(c[0] == "*" or field in c for c, field in zip(choices, fields, strict=False))
        )
        return self.setdefault(fields, next(matching, NO_POS_ID))


def _read_rows(
    path: Path, encoding: str, shape: tuple[int, ...], pos_ids: _PosIds
) -> Iterator[Lexicon]:
    skipped, number = [], 0
    for block in read_blocks(path, encoding, errors="replace"):
        text = block.data.decode(errors="replace")
        data = block.data
        if "\ufffd" in text or "\0" in text:
            lines = text.split("\n")
            for k, line in enumerate(lines):
                if "\ufffd" in line or "\0" in line:
                    skipped.append(block.first_line + k)
                    lines[k] = ""
            data = "\n".join(lines).encode()
        numbers, surfaces, features = parse_rows(data)
        left, right, cost, size = numbers.T
        lengths = np.diff(starts_of(surfaces))
        lines = data.decode().split("\n") if size.min() < 0 else []
        faults: dict[str, list[int]] = {
            "expected surface,left id,right id,cost,features; for words without ids, use "
            "`tadoru morph tag -u FILE`": [
                k for k in np.flatnonzero(size < 0).tolist() if lines[k].strip(' \t,"')
            ],
            f"the ids must be below {shape[0]} and {shape[1]}, the sizes of matrix.def, and the "
            "cost -32768 to 32767": np.flatnonzero(
                (size >= 0)
                & np.any(
                    (numbers[:, :3] < (0, 0, -32768)) | (numbers[:, :3] >= (*shape, 32768)), axis=1
                )
            ).tolist(),
            f"a word is over {MAX_SURFACE} characters": np.flatnonzero(
                lengths > MAX_SURFACE
            ).tolist(),
        }
        if found := [(places[0], fault) for fault, places in faults.items() if places]:
            raise TadoruError(f"{path}, line {block.first_line + min(found)[0]}: {min(found)[1]}")
        rows, size = np.zeros(len(numbers), ROW), np.maximum(size, 0)
        rows["left"], rows["right"], rows["cost"], rows["size"] = left, right, cost, size
        rows["feature"] = np.cumsum(size + 1) - size - 1
        lexicon = Lexicon(list(filter(None, surfaces)), rows[lengths > 0], features)
        lexicon.rows["pos_id"] = pos_ids.of(lexicon)
        number += len(numbers)
        yield lexicon
    if skipped:
        # A few broken rows are a flaw of the source. More mean that the encoding is wrong.
        require(
            len(skipped) <= max(number // 20, 1) and len(skipped) < number,
            f"{path}, line {skipped[0]}: not valid {encoding} text; give the source's encoding "
            "with --encoding (such as euc-jp, shift_jis or cp949)",
        )
        listed = ", ".join(map(str, skipped[:10])) + ", ..." * (len(skipped) > 10)
        message = f"{path}: skipped {len(skipped)} rows that are not valid text (lines {listed})"
        warnings.warn(message, TadoruWarning, stacklevel=2)


def _read_matrix(path: Path, encoding: str) -> np.ndarray:
    matrix, lines = None, 0
    for block in read_blocks(path, encoding, activity="Reading"):
        data = block.data
        if matrix is None:
            head, _, data = data.lstrip().partition(b"\n")
            sizes = [int(size) for size in head.split() if size.isdigit() and len(size) < 6]
            if not (
                len(sizes) == len(head.split()) == 2 and 0 < min(sizes) <= max(sizes) < 1 << 16
            ):
                raise block.error(0, "expected the two sizes of the matrix, each 1 to 65535")
            require(sizes[0] * sizes[1] <= _MAX_CELLS, f"{path}: the matrix is over 2 GB")
            try:  # takes no memory until it is filled
                matrix = np.zeros(sizes[::-1], np.int16)
            except MemoryError:
                raise block.error(0, "a matrix of these sizes does not fit in memory") from None
        if not _fill(matrix, data):
            at = len(block.data) - len(data)
            for line in data.split(b"\n"):
                if b"\r" in line or not _fill(matrix, line):
                    break
                at += len(line) + 1
            raise block.error(
                at, "expected two ids within the sizes, and a cost of -32768 to 32767"
            )
        if _SPARSEST * lines < matrix.size:
            lines += data.count(b"\n")
    if matrix is None:
        raise TadoruError(f"{path} is empty; it needs at least the two sizes of the matrix")
    require(
        matrix.size <= max(_SPARSEST * lines, _FEW_CELLS),
        f"{path} has {lines:,} lines for {matrix.size:,} costs; it is truncated, or the sizes "
        "on its first line are wrong",
    )
    return matrix


def _fill(matrix: np.ndarray, lines: bytes) -> bool:
    """Enter lines of `right left cost`, if they are all sound."""
    if not lines.strip():
        return True
    try:
        right, left, cost = np.loadtxt(io.BytesIO(lines), np.int32, comments=None, ndmin=2).T
        matrix.flat[np.ravel_multi_index((left, right), matrix.shape)] = cost
    except ValueError:
        return False
    return bool(np.all(cost == cost.astype(np.int16)))


def read_classes(path: Path, encoding: str) -> Classes:
    rules: dict[str, int] = {}
    ranges = []
    for number, line in enumerate(_lines(path, encoding), 1):
        place, words = f"{path}, line {number}", line.partition("#")[0].split()
        if words and (points := _POINTS.fullmatch(words[0])):
            ranges.append((place, int(points[1], 16), int(points[2] or points[1], 16), words[1:]))
        elif words:
            require(
                re.match(r"[01] [01] (1[0-5]|\d)( |$)", " ".join(words[1:]))
                and len(words[0].encode()) < 32,
                f"{place}: expected a class with invoke, group and length, or a character range",
            )
            require(words[0] not in rules, f"{place}: {words[0]} is defined twice; remove one")
            invoke, group, length = map(int, words[1:4])
            flags = invoke * INVOKE | group * GROUP | length << LENGTH_SHIFT
            rules[words[0]] = flags | len(rules) << DEFAULT_SHIFT
    require(len(rules) <= _MAX_CLASSES, f"{path} defines more than {_MAX_CLASSES} classes")
    require({"DEFAULT", "SPACE"} <= set(rules), f"{path} must define DEFAULT and SPACE")
    names = list(rules)
    table = np.empty(compiled.CLASSED_CHARACTERS, "<u4")
    for place, low, high, members in [("", 0, len(table), ["DEFAULT"]), *ranges]:
        require(members and set(members) <= set(rules), f"{place}: name classes that are defined")
        table[low : high + 1] = rules[members[0]] | sum({1 << names.index(m) for m in members})
    return Classes(names, table)
