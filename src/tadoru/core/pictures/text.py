"""Users' text, made fit to show."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

# Controls, what reorders or hides its neighbours, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    "[\0-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LONGEST = 40


def visible(text: str) -> str:
    """The text with each unprintable character written as Python would escape it."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(word: str) -> str:
    return word if len(word) <= _LONGEST else word[: _LONGEST - 1] + "…"


def percent(share: float) -> str:
    """Rounded, but never to nothing or to certainty unless it is that to six places."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-6:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share <= 0.999 else f"{share:.0%}"


def table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Columns for a terminal. `align` has a < or a > for each."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        room = " " * (width - cell_len(cell))
        return cell + room if side == "<" else room + cell

    return "\n".join(
        "  ".join(map(padded, row, widths, align, strict=True)).rstrip() for row in cells
    )
