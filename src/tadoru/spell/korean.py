"""The speller for Korean.

There is no word list: stems and endings combine too freely. A word's variants are shortlisted by
a model of syllables, and then each is analysed, so that any form that the morpheme lattice can
build is both accepted and reachable. The language model sees the morphemes.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.lexicon import NOTHING
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.lm.sentences import encode
from tadoru.morph import Tagger
from tadoru.morph.layout import END_ROW
from tadoru.morph.locate import find_dictionary
from tadoru.morph.viterbi import best_steps, encode_sentences
from tadoru.spell import hangul
from tadoru.spell.alphabet import code_points
from tadoru.spell.channel import SCALE, make_channel
from tadoru.spell.decoder import EDIT, Draft
from tadoru.spell.speller import Parts, Speak, Speller


class Weights(NamedTuple):
    """Factors, and log10 odds for an edit."""

    channel: float = 1.5
    syllables: float = 0.5
    lattice: float = 0.3  # for each 1,000 of the best analysis's cost
    unknown: float = 1.0  # for each morpheme that the language model lacks
    change: float = -2.0
    second_slip: float = -0.5
    stray: float = 4.0  # if the typed word has a letter outside any syllable
    sharpness: float = 0.5
    trust: float = 0.95


# A word is Hangul between punctuation, and laughter or tears (ㅋㅋ, ㅠㅠ) may follow it.
_CHUNK = re.compile(
    r"""(?P<before>[(\["'“‘「『<*]*+)
    (?P<word>[가-힣ㄱ-ㅣ]{1,16}?)
    (?P<after>(?:(?<=[가-힣])[ㅋㅎㅠㅜㅡ]++)?[^\w\s/@\\]*+)(?!\S) | \S++""",
    re.VERBOSE,
)
_LINE = re.compile(r"[^\r\n]+")
_STRAY = re.compile("[ㄱ-ㅣ]")
_PRONOUNCEABLE = re.compile("[가-힣]|[ㄱ-ㅎ][ㅏ-ㅣ]")

_VARIANTS = 1 << 14
_SHORTLIST = 24
_SECOND_ROUND = 4  # variants that are varied again
_EDITS = 6
_MARGIN = 6.0
_EASY = 1.0  # a word's budget is its own improbability, less this


class _Variant(NamedTuple):
    cost: float
    log10: float  # by the model of syllables
    slips: int


class KoreanSpeller(Speller):
    @staticmethod
    def check_installed() -> None:
        find_dictionary("ko")

    def __init__(self, parts: Parts, words: Sequence[str]) -> None:
        self.model, self.syllables = parts.model, parts.letters
        self.weights = Weights()
        self._channel = make_channel(parts.arrays["rules"], hangul.alphabet().all_codes)
        self._personal = {word for word in words if hangul.WORD.fullmatch(word)}
        self._tagger = Tagger("ko")
        for word in sorted(self._personal):
            self._tagger.add_word(word)
        self._ids = np.full(1 << 16, UNK, np.uint32)
        for number, token in enumerate(self.syllables.vocabulary):
            if len(token) == 1 and "가" <= token <= "힣":
                self._ids[ord(token)] = number
        self._ids[[hangul.OPEN, hangul.CLOSE]] = BOS, EOS

    def draft(self, text: str) -> tuple[Draft, Speak]:
        pieces: list[str] = []
        openings, places = [], []
        for line in _LINE.finditer(text):
            openings.append(len(pieces))
            pieces.append("")
            for chunk in _CHUNK.finditer(text, *line.span()):
                if chunk["word"] and self._may_change(chunk["word"]):
                    places.append((len(pieces), chunk))
                pieces.append(chunk[0])
        options = self._options(list(dict.fromkeys(chunk["word"] for _, chunk in places)))
        words, rows, typed_pieces = [], [], len(pieces)
        for piece, chunk in places:
            for word, prior in options[chunk["word"]]:
                rows.append((piece, *chunk.span("word"), prior))
                words.append(word)
                pieces.append(chunk["before"] + word + chunk["after"])
        ids, bounds = self._morphemes(pieces, openings)
        unknown = np.diff(np.r_[0, np.cumsum(ids == UNK)][bounds])
        edits = np.zeros(len(rows), EDIT)
        *columns, priors = np.reshape(rows, (-1, 4)).T
        sites, edits["start"], edits["end"] = np.array(columns, np.int64)
        edits["first"], edits["last"] = bounds[sites], bounds[sites + 1]
        edits["new"], edits["size"] = bounds[typed_pieces:-1], np.diff(bounds[typed_pieces:])
        edits["word"] = np.arange(len(rows))
        edits["prior"] = priors - self.weights.unknown * (unknown[typed_pieces:] - unknown[sites])
        typed = ids[: bounds[typed_pieces]]
        draft = Draft(typed, self.model.score_ids(typed).log10, edits, ids)
        return draft, lambda typed, word, second: words[word]

    def _may_change(self, word: str) -> bool:
        listed = any(word[:end] in self._personal for end in range(2, len(word) + 1))
        return not listed and word not in self._personal and bool(_PRONOUNCEABLE.search(word))

    def _morphemes(self, pieces: list[str], openings: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The ids of all the pieces, and where each one's begin. An opening is just <s>."""
        tokenizer, vocabulary = self.model.tokenizer, self.model.vocabulary
        # Angle brackets go, so that text that looks like a marker is not taken for one.
        lines = tokenizer.split_texts([piece[:64].replace("<", "(") for piece in pieces])
        ids, ends = encode(vocabulary, lines, bos=False, eos=False)
        starts = np.r_[0, ends].astype(np.int64)
        ids[starts[openings]] = BOS
        kept = ids != NOTHING
        return ids[kept], np.r_[0, np.cumsum(kept)][starts]

    def _options(self, words: list[str]) -> dict[str, list[tuple[str, float]]]:
        """For each word, what else it may be, and the odds for that apart from its context."""
        weights = self.weights
        own = self._syllable_log10(*_listed(words)).tolist()
        found: list[dict[str, _Variant]] = [{} for _ in words]
        seeds = [(w, word, _Variant(0, own[w], 0)) for w, word in enumerate(words)]
        for _ in range(2):
            texts = [text for _, text, _ in seeds]
            budgets = [-log10 - _EASY - cost for _, _, (cost, log10, _) in seeds]
            for seed, text, cost, log10 in self._variants(texts, budgets):
                w, _, parent = seeds[seed]
                variant = _Variant(parent.cost + cost, log10, parent.slips + (cost > 0))
                if text != words[w] and variant.cost < found[w].get(text, (np.inf,))[0]:
                    found[w][text] = variant
            seeds = [
                (w, text, variant)
                for w, variants in enumerate(found)
                for text, variant in _best(variants, _SECOND_ROUND)
                if variant.log10 - variant.cost > own[w] - _MARGIN / 2
            ]
        shortlists = [_best(variants, _SHORTLIST) for variants in found]
        costs = iter(self._lattice_costs(words + [text for some in shortlists for text, _ in some]))
        typed_costs = [next(costs) for _ in words]
        options = {}
        for word, log10, cost, shortlist in zip(words, own, typed_costs, shortlists, strict=True):
            odds = weights.change + weights.stray * bool(_STRAY.search(word))
            priors = [
                odds
                - weights.channel * variant.cost
                + weights.second_slip * (variant.slips > 1)
                + weights.syllables * (variant.log10 - log10)
                + weights.lattice * (cost - next(costs)) / 1000
                for _, variant in shortlist
            ]
            ranked = sorted(zip(priors, shortlist, strict=True), reverse=True)[:_EDITS]
            options[word] = [(text, prior) for prior, (text, _) in ranked if prior > -2 * _MARGIN]
        return options

    def _variants(
        self, words: list[str], budgets: list[float]
    ) -> Iterator[tuple[int, str, float, float]]:
        """The likeliest words one slip from each: its number, the variant, the cost and log10 P."""
        points, starts = _listed(words)
        limits = (np.array(budgets) * SCALE).clip(0, 4 * SCALE).astype(np.int64)
        out = hangul.Variants(
            np.empty((hangul.LONGEST + 2) * _VARIANTS, np.uint32),
            np.empty(_VARIANTS + 1, np.int64),
            *np.empty((2, _VARIANTS), np.int64),
        )
        first = 0
        while first < len(words):
            given = (points, starts[first:])
            done, count = hangul.vary(
                hangul.keyboard(), self._channel, self._ids, given, limits[first:], out
            )
            log10 = self._syllable_log10(out.points, out.starts[: count + 1])
            parents, costs = out.parents[:count], out.costs[:count] / SCALE
            scores, best = log10 - costs, np.full(done, -np.inf)
            np.maximum.at(best, parents, scores)
            near = np.flatnonzero(scores > best[parents] - _MARGIN)
            near = near[np.lexsort((-scores[near], parents[near]))]
            near = near[
                np.arange(len(near)) - np.searchsorted(parents[near], parents[near]) < _SHORTLIST
            ]
            text = str(out.points[: out.starts[count]].data, "utf-32-le")
            spans = zip(out.starts[near].tolist(), out.starts[near + 1].tolist(), strict=True)
            texts = [text[start + 1 : stop - 1] for start, stop in spans]
            columns = (
                (parents[near] + first).tolist(),
                texts,
                costs[near].tolist(),
                log10[near].tolist(),
            )
            yield from zip(*columns, strict=True)
            first += done

    def _syllable_log10(self, points: np.ndarray, starts: np.ndarray) -> np.ndarray:
        log10 = self.syllables.score_ids(self._ids[points[: starts[-1]]]).log10
        return np.add.reduceat(log10, starts[:-1]).astype(np.float64)

    def _lattice_costs(self, words: list[str]) -> list[float]:
        """The cost of each word's best path through the morpheme lattice."""
        dictionary = self._tagger.dictionary
        steps = best_steps(dictionary.tables, encode_sentences(words))
        costs = dictionary.connection_costs(steps) + dictionary.features.rows["cost"][steps["row"]]
        last = steps["row"] == END_ROW
        return np.bincount(np.cumsum(last) - last, costs).tolist()


def _listed(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Words as points and starts, the way that hangul.Variants holds them."""
    text = "".join(f"{chr(hangul.OPEN)}{word}{chr(hangul.CLOSE)}" for word in words)
    return code_points(text), np.cumsum([0, *(len(word) + 2 for word in words)])


def _best(variants: dict[str, _Variant], count: int) -> list[tuple[str, _Variant]]:
    return sorted(variants.items(), key=lambda item: item[1].cost - item[1].log10)[:count]
