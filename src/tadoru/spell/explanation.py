"""The evidence for and against each correction that was in contention."""

import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.pictures import svg
from tadoru.core.pictures.picture import Picture
from tadoru.core.pictures.svg import INK, MUTED, Markup, box, group, label, line
from tadoru.core.pictures.text import percent, table
from tadoru.spell.corrector import SUGGESTIONS, Correction, Corrector, apply, as_given
from tadoru.spell.decoder import weigh
from tadoru.spell.markup import hide_markup
from tadoru.spell.speller import Speller

MAX_CHARACTERS = 2000

_COLUMNS = {
    "channel": svg.ORANGE,
    "language model": svg.BLUE,
    "other": svg.SERIES[3],
    "total": MUTED,
}
_ROW, _COLUMN, _CONFIDENCE = 22, 132, 76
_NOTES = (
    "Scores are log10 odds against the text as typed. Channel: how likely the slip is. "
    "Language model: how the sentence gains.",
    "Other: what is known of the words themselves, such as that the typed one is in no word list, "
    "or that the two sound alike.",
)


class Candidate(NamedTuple):
    """Scores are weighted log10 odds for this change alone, against the text as typed."""

    text: str
    channel: float
    language_model: float
    other: float
    total: float
    confidence: float
    chosen: bool  # whether `fix` makes it

    @property
    def scores(self) -> tuple[float, ...]:
        return self.channel, self.language_model, self.other, self.total

    @property
    def verdict(self) -> str:
        """The decoder drops a candidate that is far behind, and then gives it no confidence."""
        return percent(self.confidence) if self.confidence else "dropped"


class Doubt(NamedTuple):
    start: int
    end: int
    typed: str  # text[start:end]
    candidates: list[Candidate]  # best first


@dataclass(frozen=True, repr=False)
class Explanation(Picture):
    text: str
    fixed: str
    threshold: float
    doubts: list[Doubt]

    def __repr__(self) -> str:
        rows = [["typed", "", "candidate", *_COLUMNS, "confidence"]]
        rows += [
            [
                "" if k else doubt.typed,
                "*" * candidate.chosen,
                candidate.text,
                *(f"{score:+z.1f}" for score in candidate.scores),
                candidate.verdict,
            ]
            for doubt in self.doubts
            for k, candidate in enumerate(doubt.candidates)
        ]
        return table(rows, "<<<>>>>>") if self.doubts else self.summary

    @property
    def summary(self) -> str:
        if not self.doubts:
            return "No correction was in contention."
        return f"A correction needs a confidence of {percent(self.threshold)}."

    def svg(self) -> str:
        if not self.doubts:
            return svg.document(self.fixed, self.summary, [], 0, 0)
        candidates = [candidate for doubt in self.doubts for candidate in doubt.candidates]
        words = 24 + max(svg.text_width(doubt.typed, 14) for doubt in self.doubts)
        bars = words + 30 + max(svg.text_width(candidate.text, 14) for candidate in candidates)
        width = bars + len(_COLUMNS) * _COLUMN + _CONFIDENCE
        reach = max([1.0, *(abs(s) for c in candidates for s in c.scores if abs(s) < 99)])
        body = [
            label(bars + (k + 0.5) * _COLUMN, 12, name, 12, colour, "middle")
            for k, (name, colour) in enumerate(_COLUMNS.items())
        ]
        body.append(label(width, 12, "confidence", 12, MUTED, "end"))
        y = 22
        for doubt in self.doubts:
            body += line(0, y, width, y), label(0, y + 22, doubt.typed, 14)
            for k, candidate in enumerate(doubt.candidates):
                parts = _row(candidate, words, bars, width, reach)
                body.append(group(parts, 0, y + 6 + _ROW * k))
            y += 12 + _ROW * len(doubt.candidates)
        typed = f"Typed: {self.text}"
        return svg.document(self.fixed, typed, body, width, y - 8, *_NOTES, self.summary)


def _row(
    candidate: Candidate, words: float, bars: float, width: float, reach: float
) -> list[Markup]:
    """A score of `reach` fills its half of a column."""
    ink, weight = (INK, 600) if candidate.chosen else (MUTED, None)
    parts = [
        label(words - 6, 16, "→" * candidate.chosen, 14, ink, "end"),
        label(words, 16, candidate.text, 14, ink, font_weight=weight),
        label(width, 16, candidate.verdict, 12, ink, "end", font_weight=weight),
    ]
    for k, (score, colour) in enumerate(zip(candidate.scores, _COLUMNS.values(), strict=True)):
        zero, length = bars + (k + 0.5) * _COLUMN, min(abs(score) / reach, 1) * (_COLUMN / 2 - 6)
        x, anchor = (zero + 5, None) if score < 0 else (zero - 5, "end")
        opacity = None if candidate.chosen else 0.45
        parts += [
            label(x, 15, f"{score:+z.1f}", 11, ink, anchor),
            box(zero - length * (score < 0), 5, length, 12, colour, fill_opacity=opacity),
            line(zero, 0, zero, _ROW),
        ]
    return parts


def explain(corrector: Corrector, speller: Speller, text: str) -> Explanation:
    require(
        len(text) <= MAX_CHARACTERS,
        f"explain takes up to {MAX_CHARACTERS:,} characters, not {len(text):,}; give less text",
    )
    prose = hide_markup(text)
    made, composed = corrector.find(prose, checking=False), unicodedata.normalize("NFC", prose)
    draft, speak = speller.draft(composed)
    edits, doubts = draft.edits, []
    if len(edits):
        weigh(corrector.lm, draft, speller.weights.sharpness)
    spans = sorted(set(edits[edits["probability"] > 0][["start", "end"]].tolist()))
    places = [Correction(start, end, composed[start:end], (), 0) for start, end in spans]
    for place, given in zip(places, as_given(prose, composed, 0, places), strict=True):
        here = edits[(edits["start"] == place.start) & (edits["end"] == place.end)]
        fixed = any(correction[:2] == given[:2] for correction in made)
        candidates: list[Candidate] = []
        for edit in here[np.lexsort((-here["gain"], -here["probability"]))[:SUGGESTIONS]]:
            meant = speak(place.typed, int(edit["word"]), int(edit["second"]))
            channel = speller.channel_odds(place.typed, meant)
            prior, total = float(edit["prior"]), float(edit["gain"])
            confidence = min(float(edit["probability"]), 1.0) * speller.weights.trust
            scores = channel, total - prior, prior - channel, total
            candidates.append(Candidate(meant, *scores, confidence, fixed and not candidates))
        doubts.append(Doubt(*given[:3], candidates))
    return Explanation(text, apply(text, made), corrector.threshold, doubts)
