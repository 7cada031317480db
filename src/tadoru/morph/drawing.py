"""The picture of a lattice: the best path along the top, and its rivals under the same text."""

from collections.abc import Iterator
from typing import NamedTuple

from tadoru.core.pictures import svg
from tadoru.core.pictures.svg import BLUE, INK, MUTED, PAPER, Markup, box, element, group, label
from tadoru.core.pictures.text import percent, shortened
from tadoru.morph.explanation import END, START, Candidate, Explanation

_HEIGHT, _ROW, _BETWEEN_BANDS = 60, 76, 18
_GAP, _CAP, _STEP = 64, 30, 32  # between boxes, of BOS and EOS, and between boundaries
_MIDDLE = _HEIGHT / 2
_ROOM = 900  # more than a page has, since a lattice reads best unbroken
_NOTES = (
    "A box has a word, its tag, its cost and its probability; a line has a connection's cost. "
    "The cheapest path, in blue, wins.",
    "+N is how much more the best path through that word costs. A dashed word is not in the "
    "dictionary.",
)


class _Place(NamedTuple):
    left: float
    right: float
    top: float


def draw(explanation: Explanation) -> str:
    words, body, width, top = explanation.words, [], 0.0, 8
    # A word's stretch of the text takes in the white space before it.
    spans = [
        (0 if word.before.word == START else words[word.before.word].token.end, word.token.end)
        for word in words
    ]
    xs, rows = _columns(words, spans), _rows(words, spans)
    for first, last in _bands(xs, spans):
        shift = _CAP + _GAP - xs[first]
        places = {
            k: _Place(xs[start] + shift, xs[end] + shift - _GAP, _ROW * rows[k])
            for k, (start, end) in enumerate(spans)
            if first <= start < last
        }
        right = xs[last] + shift
        places[START], places[END] = _Place(0, _CAP, 0), _Place(right, right + _CAP, 0)
        caps = [
            _cap(places[START], "…" if first else "BOS"),
            _cap(places[END], "EOS" if last == max(xs) else "…"),
        ]
        boxes = [_word(words[k], place) for k, place in places.items() if k >= 0]
        body.append(group([*_links(words, places), *caps, *boxes], 0, top))
        width = max(width, right + _CAP)
        top += int(max(place.top for place in places.values())) + _ROW + _BETWEEN_BANDS
    title = " | ".join(word.token.surface for word in words if word.chosen)
    height = max(top - _BETWEEN_BANDS - (_ROW - _HEIGHT), 0)
    return svg.document(title, explanation.summary, body, width, height, *_NOTES)


def _lines(word: Candidate) -> list[tuple[str, int]]:
    """A box's three lines, with their sizes."""
    figures = f"{word.cost} · {percent(word.probability)}"
    return [(shortened(word.token.surface), 16), (shortened(word.tag), 10), (figures, 11)]


def _columns(words: list[Candidate], spans: list[tuple[int, int]]) -> dict[int, float]:
    """Where each boundary between words lies: as far left as the boxes before it allow."""
    xs = {0: 0.0}
    for (start, end), word in sorted(zip(spans, words, strict=True), key=lambda pair: pair[0][1]):
        width = 10 + max(svg.text_width(*line) for line in _lines(word))
        least = xs.get(end, max(xs.values()) + _STEP)
        xs[end] = max(least, xs[start] + width + _GAP)
    return xs


def _rows(words: list[Candidate], spans: list[tuple[int, int]]) -> dict[int, int]:
    """Each word's row: the highest with room, and for the best path the top."""
    rows: dict[int, int] = {}
    taken: list[set[int]] = []
    for k in sorted(range(len(words)), key=lambda k: (not words[k].chosen, words[k].behind)):
        wanted = range(*spans[k])
        rows[k] = next((r for r, row in enumerate(taken) if row.isdisjoint(wanted)), len(taken))
        if rows[k] == len(taken):
            taken.append(set())
        taken[rows[k]].update(wanted)
    return rows


def _bands(xs: dict[int, float], spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Stretches of the text that fit the page, if boundaries that no word crosses allow it."""
    crossed = {at for start, end in spans for at in range(start + 1, end)}
    first = last = 0
    for cut in sorted(xs.keys() - crossed):
        if xs[cut] - xs[first] > _ROOM and last > first:
            yield first, last
            first = last
        last = cut
    yield first, last


def _cap(place: _Place, name: str) -> Markup:
    shape = box(0, _MIDDLE - 11, _CAP, 22, PAPER, stroke=BLUE, rx=11)
    return group([shape, label(_CAP / 2, _MIDDLE + 3, name, 9, MUTED, "middle")], place.left)


def _word(word: Candidate, place: _Place) -> Markup:
    width, colour = place.right - place.left, BLUE if word.chosen else MUTED
    shape = box(
        *(0, 0, width, _HEIGHT, colour),
        fill_opacity=0.03 + 0.17 * word.probability,
        stroke=colour,
        stroke_width=1.5 if word.chosen else 0.75,
        stroke_dasharray="4 3" if word.token.unknown else None,
        rx=6,
    )
    parts = [box(0, 0, width, _HEIGHT, PAPER, rx=6), shape] + [
        label(width / 2, y, text, size, fill, "middle")
        for (text, size), y, fill in zip(_lines(word), (24, 39, 53), (INK, MUTED, INK), strict=True)
    ]
    if not word.chosen:
        behind = f"+{word.behind}"
        wide = svg.text_width(behind, 10) + 2
        parts.append(box(width - 6 - wide, -6, wide, 12, PAPER))
        parts.append(label(width - 6 - wide / 2, 3.5, behind, 10, svg.ORANGE, "middle"))
    return group(parts, place.left, place.top, f"{word.token.surface} {word.token.entry.feature}")


def _links(words: list[Candidate], places: dict[int, _Place]) -> list[Markup]:
    """Each word's link from the one before, and its link to the next if that is not such a one.

    A cost is written at the end of its link that has no other.
    """
    lines, costs = [], []
    for k in sorted((k for k in places if k >= 0), key=lambda k: words[k].chosen):
        word, here = words[k], places[k]
        colour = BLUE if word.chosen else MUTED
        before = places.get(word.before.word, places[START])
        lines.append(_curve(before, here, word.chosen))
        costs.append(_cost(here.left - 3, here, before, word.before.cost, colour, "end"))
        after = word.after.word if word.after.word in places else END
        if after == END or words[after].before.word != k:
            lines.append(_curve(here, places[after], word.chosen))
            costs.append(_cost(here.right + 3, here, places[after], word.after.cost, colour, None))
    return lines + costs


def _curve(source: _Place, target: _Place, chosen: bool) -> Markup:
    x, y, to_x, to_y = source.right, source.top + _MIDDLE, target.left, target.top + _MIDDLE
    bend = (x + to_x) / 2
    return element(
        "path",
        d=f"M{x:.1f} {y:g}C{bend:.1f} {y:g} {bend:.1f} {to_y:g} {to_x:.1f} {to_y:g}",
        fill="none",
        stroke=BLUE if chosen else MUTED,
        stroke_width=2.5 if chosen else 1,
        stroke_opacity=None if chosen else 0.6,
    )


def _cost(
    x: float, near: _Place, far: _Place, cost: int, colour: str, anchor: str | None
) -> Markup:
    y = near.top + _MIDDLE + (13 if far.top < near.top else -5)  # on the side away from the bend
    halo = {"stroke": PAPER, "stroke_width": 3, "paint_order": "stroke"}
    return label(x, y, str(cost), 10, colour, anchor, **halo)
