"""MeCab's output formats, parsed into a program for `render`."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.morph.copying import SLACK

# The templates of a format, in the order of MeCab's node status.
KINDS = ("node", "unk", "bos", "eos", "eon")
KNOWN, UNKNOWN, BOS, EOS, EON = range(5)

# Operations, with what their arguments a and b mean. Each then prints literals[start:stop].
NOTHING, SURFACE, SPACE, FEATURE = range(4)
FIELD = 4  # its index; the separator, if the field before it in the list was printed, or -1
INTEGER, MILLIONTHS, BYTE = 5, 6, 7  # a column
SLICE = 8  # two columns, which bound a range of the text
RECALL, KEEP = 9, 10  # how many operations to skip if what they print was kept for this row
OPERATION = np.dtype([(name, "i4") for name in ("code", "a", "b", "start", "stop")])
MAX_FIELDS = 1024

_DUMP = "%pi {} %H %ps %pe %phr %phl %h %t %s %pI %pA %pB %P %pc%pE\\n"
BUILT_IN = {
    "": ("%m\\t%H\\n", "%m\\t%H\\n", "", "EOS\\n", ""),
    "wakati": ("%m ", "%m ", "", "\\n", ""),
    "none": ("", "", "", "", ""),
    "dump": (*map(_DUMP.format, ("%m", "%m", "BOS", "EOS")), ""),
}
_ESCAPES = dict(zip("abtnvfrs\\", "\a\b\t\n\v\f\r \\", strict=True))
_SURFACES = {"m": [SURFACE], "M": [SPACE, SURFACE], "pS": [SPACE]}
# %pI (1 on the best path) and %pE (the edges) are ours, for the dump.
_COLUMNS = {
    macro: code
    for code, macros in {
        INTEGER: "L h c t pi ps pe pC pw pc pn pl pL phl phr pI",
        MILLIONTHS: "P pP pA pB",
        BYTE: "pb",
    }.items()
    for macro in macros.split()
}
_PIECE = re.compile(
    r"(?P<text>[^%\\]+)|\\(?P<escape>.?)"
    r"|%(?:f|F(?P<separator>\\?[\0-\x7f]))\[(?P<fields>\d{1,9}(?:,\d{1,9})*)\]"
    r"|%(?P<macro>pp[icP]\\?.|ph.|p.|.?)",
    re.DOTALL,
)


class Program(NamedTuple):
    operations: np.ndarray  # OPERATION
    starts: np.ndarray  # operations[starts[k] : starts[k + 1]] print a node of status k
    literals: bytes
    reads_rows: bool


class _Operation(NamedTuple):
    code: int
    a: int = 0
    b: int = 0
    text: bytes = b""


class Format(NamedTuple):
    program: Program
    columns: list[str]  # the macro whose values each column holds

    def prints(self, status: int) -> bool:
        return bool(self.program.starts[status + 1] > self.program.starts[status])


def choose_templates(settings: Mapping[str, str]) -> tuple[str, ...]:
    """The five templates that a dictionary's settings and the flags among them select."""
    style = settings.get("output-format-type", "").strip()
    if not style:
        node = settings.get("node-format", BUILT_IN[""][KNOWN])
        defaults = (node, node, *BUILT_IN[""][BOS:])
        return tuple(settings.get(f"{k}-format", d) for k, d in zip(KINDS, defaults, strict=True))
    if style in BUILT_IN:
        return BUILT_IN[style]
    own = [key.removeprefix("node-format-") for key in settings if key.startswith("node-format-")]
    require(
        style in own,
        f"this dictionary has no output format {style!r}; choose from "
        + ", ".join([*filter(None, BUILT_IN), "conllu", *own]),
    )
    return tuple(settings.get(f"{kind}-format-{style}", "") for kind in KINDS)


def parse_format(templates: tuple[str, ...]) -> Format:
    operations: list[tuple[int, ...]] = []
    starts, literals, columns = [0], b"", list[str]()
    for status, template in enumerate(templates):
        for code, a, b, text in _remembering(_parse(template, status, columns)):
            operations.append((code, a, b, len(literals), len(literals) + len(text)))
            literals += text
        starts.append(len(operations))
    reads_rows = any(op[0] in (FEATURE, FIELD) for op in operations)
    program = Program(
        np.array(operations, OPERATION), np.array(starts), literals + bytes(SLACK), reads_rows
    )
    return Format(program, columns)


def _parse(template: str, status: int, columns: list[str]) -> list[_Operation]:
    def column(name: str) -> int:
        if name not in columns:
            columns.append(name)
        return columns.index(name)

    found: list[_Operation] = []
    constants = {"%": "%", "s": str(status)}
    for piece in _PIECE.finditer(template):
        macro = piece["macro"]
        if piece["fields"]:
            found += _fields(piece, template)
        elif macro is None or macro in constants:
            literal = constants[macro] if macro else piece["text"] or unescaped(piece[0])
            text = literal.encode(errors="surrogateescape")
            last = found.pop() if found else _Operation(NOTHING)
            found.append(last._replace(text=last.text + text))
        elif macro in _SURFACES:
            found += [_Operation(code) for code in _SURFACES[macro] if status < BOS]
        elif macro == "H":
            found.append(_Operation(FEATURE))
        elif macro in _COLUMNS:
            found.append(_Operation(_COLUMNS[macro], column(macro)))
        elif macro in ("S", "pE") or (macro.startswith("pp") and len(macro) > 3):
            found.append(_Operation(SLICE, column(macro), column(f"{macro} end")))
        else:
            raise TadoruError(
                f"cannot read %{macro} in the format {template!r}; write %% for a percent sign, "
                "and fields as %f[0,1] or %F-[0,1]"
            )
    return found


def _remembering(operations: list[_Operation]) -> Iterator[_Operation]:
    """Mark each run of fields, which prints the same whenever a row comes up, to be kept."""
    for is_field, group in itertools.groupby(operations, lambda op: op.code == FIELD):
        run = list(group)
        yield from [_Operation(RECALL, len(run) + 1), *run, _Operation(KEEP)] if is_field else run


def unescaped(text: str) -> str:
    """One character, which may be written with a backslash."""
    return _ESCAPES.get(text[1:], "\0") if text.startswith("\\") else text


def _fields(piece: re.Match[str], template: str) -> list[_Operation]:
    separator = ord(unescaped(piece["separator"] or "\t"))
    indexes = list(map(int, piece["fields"].split(",")))
    require(max(indexes) < MAX_FIELDS, f"a field's index must be below {MAX_FIELDS}: {template!r}")
    return [_Operation(FIELD, index, separator if k else -1) for k, index in enumerate(indexes)]
