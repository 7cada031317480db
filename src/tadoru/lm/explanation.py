"""How surprising each token of a sentence is, and what the model expected there."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rich.text import Text

from tadoru.core.errors import require
from tadoru.core.pictures import svg
from tadoru.core.pictures.picture import Picture
from tadoru.core.pictures.svg import MUTED, Markup, box, group, label
from tadoru.core.pictures.text import percent, shortened, table, visible
from tadoru.core.vocabulary import BOS, UNK
from tadoru.lm.evaluation import perplexity
from tadoru.lm.logarithms import probability
from tadoru.lm.model import Model
from tadoru.lm.prediction import likeliest
from tadoru.lm.sentences import predicted

MAX_TOKENS = 1000
MAX_LIKELIER = 20
_MAX_CHARACTERS = 100_000
_HOTTEST = 20  # bits


class Rival(NamedTuple):
    text: str
    probability: float


class Surprise(NamedTuple):
    token: str
    log10: float
    bits: float
    order: int  # the length of the longest n-gram that matched; 0 in a model without n-grams
    unknown: bool
    rank: int  # 1 if no word was likelier
    likelier: list[Rival]  # the first few of those that were

    @property
    def heat(self) -> float:
        return min(max(self.bits / _HOTTEST, 0), 1)


@dataclass(frozen=True, repr=False)
class Explanation(Picture):
    text: str
    log10: float
    perplexity: float | None  # None if the model's scores are not probabilities
    tokens: list[Surprise]

    @property
    def summary(self) -> str:
        parts = [f"tokens {len(self.tokens):,}", f"log10 {self.log10:.2f}"]
        parts += [] if self.perplexity is None else [f"perplexity {self.perplexity:,.1f}"]
        return ", ".join(parts)

    def __repr__(self) -> str:
        rows = [["token", "bits", "order", "rank", "likelier"]]
        rows += [
            [
                shortened(token.token),
                f"{token.bits:.1f}",
                "?" if token.unknown else str(token.order or "-"),
                str(token.rank),
                "  ".join(f"{shortened(word)} {percent(share)}" for word, share in token.likelier),
            ]
            for token in self.tokens
        ]
        return f"{table(rows, '<>>><')}\n{self.summary}"

    def coloured(self) -> Text:
        """The tokens for Rich to print, in black on colours from white to red."""
        text = Text()
        for token in self.tokens:
            green, blue = 255 - round(170 * token.heat), round(255 * (1 - token.heat) ** 2)
            text.append(visible(shortened(token.token)), f"#000000 on rgb(255,{green},{blue})")
            text.append(" ")
        return text

    def svg(self) -> str:
        room, body = svg.PAGE_WIDTH - 2 * svg.MARGIN, []
        x = y = widest = bottom = 0.0
        for token in self.tokens:
            parts, width = _column(token)
            if x and x + width > room:
                x, y = 0, bottom + 20
            tip = f"{token.token}: log10 {token.log10:.4f}, rank {token.rank:,}"
            body.append(group(parts, x, y, tip))
            x, widest = x + width + 4, max(widest, x + width)
            bottom = max(bottom, y + 65 + 15 * len(token.likelier))
        notes = (
            "A stronger colour is a greater surprise. Under each token: its bits, the longest "
            "n-gram that matched, and likelier words."
        )
        return svg.document(self.text, self.summary, body, widest, bottom, notes)


def _column(token: Surprise) -> tuple[list[Markup], float]:
    """A token with its figures under it, and their width."""
    word, bits = shortened(token.token), f"{token.bits:.1f} bits".replace("inf", "∞")
    match = "unknown" if token.unknown else f"{token.order}-gram" if token.order else ""
    others = [(shortened(other), percent(share)) for other, share in token.likelier]
    small = max(svg.text_width(text, 11) for text in (bits, match, *map(" ".join, others)))
    width = 14 + max(svg.text_width(word, 17), small)
    parts = [
        box(0, 0, width, 32, svg.ORANGE, fill_opacity=0.04 + 0.66 * token.heat, rx=5),
        label(width / 2, 22, word, 17, anchor="middle"),
        label(width / 2, 47, bits, 11, anchor="middle", font_weight=600),
        label(width / 2, 61, match, 11, MUTED, "middle"),
    ]
    for k, (other, share) in enumerate(others):
        parts.append(label((width - small) / 2, 80 + 15 * k, other, 11, svg.BLUE))
        parts.append(label((width + small) / 2, 80 + 15 * k, share, 11, MUTED, "end"))
    return parts, width


def explain(model: Model, text: str, k: int) -> Explanation:
    require(isinstance(text, str), f"explain takes one str, not {type(text).__name__}")
    require(0 <= k <= MAX_LIKELIER, f"-k must be 0 to {MAX_LIKELIER}, not {k}")
    too_long = f"explain takes up to {MAX_TOKENS:,} tokens; give less text, or use score --tokens"
    require(len(text) <= _MAX_CHARACTERS, too_long)
    scores = model.score_tokens(text)
    require(len(scores) <= MAX_TOKENS + 1, too_long)
    require(scores, "the text has no words; give a sentence")

    ids = model.encode(model.tokenizer.split_text(text)).ids
    tokens: list[Surprise] = []
    for word, is_predicted in zip(ids.tolist(), predicted(ids).tolist(), strict=True):
        if not is_predicted:
            state = model.start(word == BOS)
            continue
        token, log10, order, unknown = scores[len(tokens)]
        every = model.next_log10(state)
        own = every[word]
        every[[UNK, BOS]] = -np.inf
        ahead = int(np.count_nonzero(every > own))
        likelier = [
            Rival(model.vocabulary[other], probability(every.item(other)))
            for other in likeliest(every, k + 1)[: min(k, ahead)].tolist()
        ]
        bits = 0.0 - log10 * math.log2(10)
        tokens.append(Surprise(token, log10, bits, order, unknown, ahead + 1, likelier))
        state = model.follow(state, word)
    total = math.fsum(token.log10 for token in tokens)
    overall = perplexity(total, len(tokens)) if model.normalised else None
    return Explanation(text, total, overall, tokens)
