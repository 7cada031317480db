"""Write a compiled dictionary as MeCab's source files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tadoru.core.errors import require
from tadoru.core.output import FilePath, replacing
from tadoru.morph import compiled
from tadoru.morph.arguments import check_paths
from tadoru.morph.cells import hash_fields, mix
from tadoru.morph.dictionary import read_settings
from tadoru.morph.lexicon import (
    GROUP,
    INVOKE,
    NO_POS_ID,
    Classes,
    Lexicon,
    class_number,
    guess_length,
    join_fields,
    join_lexicons,
    split_fields,
)
from tadoru.morph.locate import find_dictionary
from tadoru.morph.source import check_output_folder
from tadoru.morph.training.keys import Numbering

_WORDS = "words.csv"
_POS_FIELDS = 5  # the most that a rule of pos-id.def looks at


def export(dictionary: FilePath, output: FilePath) -> None:
    """Write UTF-8 source files to the folder `output`, which mecab-dict-index compiles."""
    check_paths(output=output)
    folder, target = find_dictionary(dictionary), Path(output)
    require(
        not (target.is_dir() and any(target.iterdir())),
        f"{target} holds files that could be lost or mixed in; choose a new or empty folder",
    )
    check_output_folder(target)
    known, unknown, matrix, classes, extras = compiled.read_parts(folder)
    require(
        not extras,
        f"{dictionary} has costs that MeCab cannot express; train or adapt it with --portable",
    )
    settings = {**read_settings(folder), "config-charset": "UTF-8", "dictionary-charset": "UTF-8"}
    files = {
        _WORDS: _rows(known),
        "unk.def": _rows(unknown),
        "matrix.def": _matrix(matrix),
        "char.def": _classes(classes),
        "pos-id.def": _pos_ids(join_lexicons([known, unknown])),
        "dicrc": (f"{key} = {value}\n" for key, value in settings.items()),
    }
    target.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:  # no file is replaced until all are written
        for name, lines in files.items():
            file = stack.enter_context(replacing(target / name))
            file.writelines(line.encode(errors="surrogateescape") for line in lines)
            file.flush()


def _rows(lexicon: Lexicon) -> Iterator[str]:
    numbers = (lexicon.rows[name].tolist() for name in ("left", "right", "cost"))
    for k, (surface, left, right, cost) in enumerate(zip(lexicon.surfaces, *numbers, strict=True)):
        cell = (
            f'"{surface}"' if surface[0] in " \t" and '"' not in surface else join_fields([surface])
        )
        yield f"{cell},{left},{right},{cost},{lexicon.feature(k)}\n"


def _matrix(matrix: np.ndarray) -> Iterator[str]:
    yield f"{matrix.shape[1]} {matrix.shape[0]}\n"
    lines = "".join(f"@ {left} %d\n" for left in range(len(matrix)))
    for right, costs in enumerate(matrix.T):
        yield lines.replace("@", str(right)) % tuple(costs.tolist())


def _classes(classes: Classes) -> Iterator[str]:
    table, defaults = classes.table, class_number(classes.table)
    for number, name in enumerate(classes.names):
        kind = int(table[defaults == number].max(initial=0))
        yield f"{name} {kind & INVOKE > 0:d} {kind & GROUP > 0:d} {guess_length(kind)}\n"
    starts = np.flatnonzero(np.r_[True, table[1:] != table[:-1]]).tolist()
    for start, stop in zip(starts, [*starts[1:], len(table)], strict=True):
        members = [name for k, name in enumerate(classes.names) if table.item(start) >> k & 1]
        names = dict.fromkeys([classes.names[defaults[start]], *members])
        yield f"0x{start:04X}..0x{stop - 1:04X} {' '.join(names)}\n"


def _pos_ids(lexicon: Lexicon) -> Iterator[str]:
    """Rules over as few fields as tell the ids apart. mecab-ko's space penalties rest on them."""
    fields, ids = hash_fields(lexicon, _POS_FIELDS), lexicon.rows["pos_id"]
    open_rows, rules = np.arange(len(ids)), []
    for depth in range(1, _POS_FIELDS + 1):
        heads = Numbering(mix(*fields[:depth, open_rows]))
        differs = ids[open_rows] != ids[open_rows[heads.firsts]][heads.numbers]
        mixed = (np.bincount(heads.numbers, differs) > 0) & (depth < _POS_FIELDS)
        for row in open_rows[heads.firsts[~mixed]].tolist():
            pattern = split_fields(lexicon.feature(row))[:depth]
            if ids[row] != NO_POS_ID and not any(c in "".join(pattern) for c in ' \t"'):
                rules.append(
                    (len(pattern) - pattern.count("*"), f"{join_fields(pattern)} {ids[row]}\n")
                )
        open_rows = open_rows[mixed[heads.numbers]]
    # "*" matches anything, so the rules that say most come first.
    yield from (rule for _, rule in sorted(rules, key=lambda rule: -rule[0]))
