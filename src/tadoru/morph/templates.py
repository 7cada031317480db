"""MeCab's output formats, parsed into a program for `render`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require

# The templates of a format, in the order of MeCab's node status.
KINDS = ("node", "unk", "bos", "eos", "eon")
KNOWN, UNKNOWN, BOS, EOS, EON = range(5)

# Operations, with what their two arguments mean.
LITERAL = 0  # a range of Program.literals
SURFACE, SPACE, FEATURE = 1, 2, 3
FIELD = 4  # its index; the separator, if the field before it in the list was printed, or -1
INTEGER, MILLIONTHS, BYTE = 5, 6, 7  # a column
SLICE = 8  # two columns, which bound a range of the text
OPERATION = np.dtype([("code", "i4"), ("a", "i4"), ("b", "i4")])
MAX_FIELDS = 1024

_DUMP = "%pi {} %H %ps %pe %phr %phl %h %t %s %pI %pA %pB %P %pc%pE\\n"
BUILT_IN = {
    "": ("%m\\t%H\\n", "%m\\t%H\\n", "", "EOS\\n", ""),
    "wakati": ("%m ", "%m ", "", "\\n", ""),
    "none": ("", "", "", "", ""),
    "dump": (*map(_DUMP.format, ("%m", "%m", "BOS", "EOS")), ""),
}
_ESCAPES = dict(zip("abtnvfrs\\", "\a\b\t\n\v\f\r \\", strict=True))
_INTEGERS = "L h c t s pi ps pe pC pw pc pn pl pL phl phr pI".split()  # noqa: SIM905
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
    operations: list[tuple[int, int, int]] = []
    starts, literals, columns = [0], bytearray(), list[str]()

    def column(name: str) -> int:
        if name not in columns:
            columns.append(name)
        return columns.index(name)

    for status, template in enumerate(templates):
        for piece in _PIECE.finditer(template):
            macro = piece["macro"]
            if piece["fields"]:
                operations += _fields(piece, template)
            elif macro is None or macro == "%":
                start = len(literals)
                if len(operations) > starts[-1] and operations[-1][0] == LITERAL:
                    start = operations.pop()[1]
                text = piece["text"] or macro or unescaped(piece[0])
                literals += text.encode(errors="surrogateescape")
                operations.append((LITERAL, start, len(literals)))
            elif macro in ("m", "M", "pS"):
                codes = {"m": [SURFACE], "M": [SPACE, SURFACE], "pS": [SPACE]}[macro]
                operations += [(code, 0, 0) for code in codes if status < BOS]
            elif macro == "H":
                operations.append((FEATURE, 0, 0))
            elif macro in _INTEGERS:
                operations.append((INTEGER, column(macro), 0))
            elif macro in ("P", "pP", "pA", "pB"):
                operations.append((MILLIONTHS, column(macro), 0))
            elif macro == "pb":
                operations.append((BYTE, column(macro), 0))
            elif macro in ("S", "pE") or (macro.startswith("pp") and len(macro) > 3):
                operations.append((SLICE, column(macro), column(f"{macro} end")))
            else:
                raise TadoruError(
                    f"cannot read %{macro} in the format {template!r}; write %% for a percent "
                    "sign, and fields as %f[0,1] or %F-[0,1]"
                )
        starts.append(len(operations))
    # The padding lets short literals be copied in one fixed-size move.
    program = Program(
        np.array(operations, OPERATION), np.array(starts), bytes(literals + bytes(16))
    )
    return Format(program, columns)


def unescaped(text: str) -> str:
    """One character, which may be written with a backslash."""
    return _ESCAPES.get(text[1:], "\0") if text.startswith("\\") else text


def _fields(piece: re.Match[str], template: str) -> list[tuple[int, int, int]]:
    separator = ord(unescaped(piece["separator"] or "\t"))
    indexes = list(map(int, piece["fields"].split(",")))
    require(max(indexes) < MAX_FIELDS, f"a field's index must be below {MAX_FIELDS}: {template!r}")
    return [(FIELD, index, separator if k else -1) for k, index in enumerate(indexes)]
