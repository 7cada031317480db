"""SVG elements. Whatever is not already `Markup` is escaped on its way in."""

import bisect
import html
import re
from collections.abc import Iterable
from itertools import accumulate

from rich.cells import cell_len

from tadoru.core.pictures.text import visible

# Elements carry the colours for a light page, so a viewer that drops style sheets loses nothing.
PAPER, INK, MUTED, RULE = "#ffffff", "#1f2328", "#59636e", "#d1d9e0"
SERIES = ("#0969da", "#d1570d", "#1a7f37", "#8250df", "#cf222e", "#0b8793", "#9a6700", "#bf3989")
BLUE, ORANGE = SERIES[:2]
_DARK = {PAPER: "#0d1117", INK: "#f0f6fc", MUTED: "#a5aeb8", RULE: "#3d444d"}
_DARK_SERIES = "#4493f8 #f0883e #3fb950 #b083f0 #ff6b6b #39c5cf #d4a72c #f778ba"
_DARK |= zip(SERIES, _DARK_SERIES.split(), strict=True)
_STYLE = "@media (prefers-color-scheme:dark){{{}}}".format(
    "".join(
        f".tadoru [{paint}='{light}']{{{paint}:{dark}}}"
        for light, dark in _DARK.items()
        for paint in ("fill", "stroke")
    )
)

MARGIN = 20
PAGE_WIDTH = 880  # what fits a README or a notebook cell; longer things wrap here
_HEADING = 48
_NOTE = 17
# A browser shapes Chinese characters by the language that it is told.
_LANGUAGES = {"ko": re.compile("[가-힣]"), "ja": re.compile("[ぁ-ヺ]")}


class Markup(str):
    """Finished SVG."""


def element(name: str, *children: str, **attributes: object) -> Markup:
    """An underscore in an attribute's name is a hyphen, and one that is None is left out."""
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{_escaped(_written(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{''.join(map(_escaped, children))}</{name}>")


def _written(value: object) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else str(value)


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(visible(text))


def group(parts: Iterable[Markup], x: float = 0, y: float = 0, tip: str = "") -> Markup:
    """The parts, moved. `tip` shows when the pointer rests on them."""
    moved = f"translate({x:.1f} {y:.1f})" if x or y else None
    return element("g", *([element("title", tip)] if tip else []), *parts, transform=moved)


def label(
    x: float,
    y: float,
    text: str,
    size: int = 12,
    fill: str = INK,
    anchor: str | None = None,
    **attributes: object,
) -> Markup:
    return element(
        "text", text, x=x, y=y, font_size=size, fill=fill, text_anchor=anchor, **attributes
    )


def box(x: float, y: float, width: float, height: float, fill: str, **attributes: object) -> Markup:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **attributes)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str = RULE) -> Markup:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke)


def text_width(text: str, size: int = 12) -> float:
    """A generous guess, since the viewer chooses the font."""
    return size * sum(map(_ems, visible(text)))


def _ems(character: str) -> float:
    cells = cell_len(character)
    if cells == 2 or character in "MWmw@%…—":
        return 1.25 if character > "\uffff" else 1.0
    if character in " ijlft.,:;'!|()-·":
        return 0.37
    return cells * (0.64 if character.islower() or character.isdigit() else 0.78)


def _fitted(text: str, size: int, room: float) -> str:
    text = visible(text[: int(room)])
    fits = bisect.bisect(list(accumulate(map(_ems, text))), room / size)
    return text if fits == len(text) else text[: fits - 1] + "…"


def document(
    title: str, summary: str, body: Iterable[Markup], width: float, height: float, *notes: str
) -> Markup:
    """A card with a heading, then a body of this size, then notes on how to read it."""
    room, drawing = PAGE_WIDTH - 2 * MARGIN, group(body, MARGIN, MARGIN + _HEADING)
    title, summary = _fitted(title, 17, room), _fitted(summary, 12, room)
    width = max(
        width, text_width(title, 17), text_width(summary), *(text_width(n, 11) for n in notes)
    )
    below = MARGIN + _HEADING + height + 10
    across, down = round(width + 2 * MARGIN), round(below + _NOTE * len(notes) + MARGIN - 4)
    return element(
        "svg",
        element("style", Markup(_STYLE)),
        box(0.5, 0.5, across - 1, down - 1, PAPER, stroke=RULE, rx=8),
        label(MARGIN, MARGIN + 13, title, 16, font_weight=600),
        label(MARGIN, MARGIN + 32, summary, 12, MUTED),
        drawing,
        *(label(MARGIN, below + _NOTE * k, note, 11, MUTED) for k, note in enumerate(notes, 1)),
        xmlns="http://www.w3.org/2000/svg",
        class_="tadoru",
        width=across,
        height=down,
        viewBox=f"0 0 {across} {down}",
        font_family="system-ui, sans-serif",
        lang=next((name for name, script in _LANGUAGES.items() if script.search(drawing)), None),
        role="img",
        aria_label=f"{title}. {summary}",
    )
