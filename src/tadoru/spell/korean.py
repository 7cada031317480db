"""The speller for Korean.

There is no word list: stems and endings combine too freely. A word's variants are shortlisted by
a model of syllables, and then each is analysed, so that any form that the morpheme lattice can
build is both accepted and reachable. The language model sees the morphemes.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.lexicon import NOTHING
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.lm.sentences import encode
from tadoru.morph import Tagger
from tadoru.morph.layout import END_ROW
from tadoru.morph.locate import installed_dictionary
from tadoru.morph.viterbi import best_steps, encode_sentences
from tadoru.spell import hangul
from tadoru.spell.alphabet import code_points
from tadoru.spell.channel import SCALE, make_channel
from tadoru.spell.decoder import EDIT, Draft
from tadoru.spell.speller import Parts, Speak, Speller


class Weights(NamedTuple):
    """Factors, and log10 odds for an edit."""

    channel: float = 2.1
    syllables: float = 0.9
    lattice: float = 0.3  # for each 1,000 of the best analysis's cost
    unknown: float = 3.5  # for each morpheme that the language model lacks
    change: float = -3.0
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
_UNFIT = re.compile("[<\ud800-\udfff]")  # would pass for a marker, or cannot be encoded
_STRAY = re.compile("[ㄱ-ㅣ]")
_PRONOUNCEABLE = re.compile("[가-힣]|[ㄱ-ㅎ][ㅏ-ㅣ]")

_VARIANTS = 1 << 14
_SHORTLIST = 16
_EDITS = 6
_MARGIN = 5.0
_HOPELESS = -9.0  # no context outweighs such odds
_EASY = 3.0  # a slip may cost as much as the typed word's -log10 probability, less this
_DEAREST = 4.0


class _Shortlists(NamedTuple):
    texts: list[str]
    parents: np.ndarray  # the number of the typed word
    costs: np.ndarray
    log10: np.ndarray  # by the model of syllables


class KoreanSpeller(Speller):
    @staticmethod
    def check_installed() -> None:
        installed_dictionary("ko")

    def __init__(self, parts: Parts, words: Sequence[str]) -> None:
        self.model, self.syllables = parts.model, parts.letters
        self.weights = Weights()
        self._channel = make_channel(parts.arrays["rules"], hangul.alphabet().all_codes)
        self._personal = {word for word in words if hangul.WORD.fullmatch(word)}
        self._tagger = Tagger(installed_dictionary("ko"))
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

    def channel_odds(self, typed: str, meant: str) -> float:
        texts, _, costs, _ = self._shortlists([typed], self._syllable_log10(*_listed([typed])))
        return -self.weights.channel * float(costs[np.array(texts) == meant].min())

    def _may_change(self, word: str) -> bool:
        listed = any(word[:end] in self._personal for end in range(2, len(word) + 1))
        return not listed and word not in self._personal and bool(_PRONOUNCEABLE.search(word))

    def _morphemes(self, pieces: list[str], openings: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The ids of all the pieces, and where each one's begin. An opening is just <s>."""
        tokenizer, vocabulary = self.model.tokenizer, self.model.vocabulary
        lines = tokenizer.split_texts([_UNFIT.sub("(", piece[:64]) for piece in pieces])
        ids, ends = encode(vocabulary, lines, bos=False, eos=False)
        starts = np.r_[0, ends].astype(np.int64)
        ids[starts[openings]] = BOS
        kept = ids != NOTHING
        return ids[kept], np.r_[0, np.cumsum(kept)][starts]

    def _options(self, words: list[str]) -> dict[str, list[tuple[str, float]]]:
        """For each word, what else it may be, and the odds for that apart from its context."""
        options: dict[str, list[tuple[str, float]]] = {word: [] for word in words}
        weights = self.weights
        own = self._syllable_log10(*_listed(words))
        texts, parents, costs, log10 = self._shortlists(words, own)
        lattice = self._lattice_costs(words + texts)
        stray = np.array([bool(_STRAY.search(word)) for word in words])
        priors = (
            weights.change
            + weights.stray * stray[parents]
            - weights.channel * costs
            + weights.syllables * (log10 - own[parents])
            + weights.lattice * (lattice[parents] - lattice[len(words) :]) / 1000
        )
        hopeful = np.count_nonzero(priors > _HOPELESS)
        for k in np.argsort(-priors, kind="stable")[:hopeful].tolist():
            found = options[word := words[parents[k]]]
            if len(found) < _EDITS and texts[k] not in (word, *dict(found)):
                found.append((texts[k], priors[k]))
        return options

    def _shortlists(self, words: list[str], own: np.ndarray) -> _Shortlists:
        """The likeliest words one slip from each, by the model of syllables that gave it `own`."""
        points, starts = _listed(words)
        limits = ((-own - _EASY) * SCALE).clip(0, _DEAREST * SCALE).astype(np.int64)
        out = hangul.Variants(
            np.empty((hangul.LONGEST + 2) * _VARIANTS, np.uint32),
            np.empty(_VARIANTS + 1, np.int64),
            *np.empty((2, _VARIANTS), np.int64),
        )
        texts: list[str] = []
        first, columns = 0, [np.empty((3, 0))]
        while first < len(words):
            given, board = (points, starts[first:]), hangul.keyboard()
            done, count = hangul.vary(board, self._channel, self._ids, given, limits[first:], out)
            log10 = self._syllable_log10(out.points, out.starts[: count + 1])
            parents, costs = out.parents[:count], out.costs[:count] / SCALE
            near = _best_of_each(parents, log10 - costs)
            text = str(out.points[: out.starts[count]].data, "utf-32-le")
            spans = zip(out.starts[near].tolist(), out.starts[near + 1].tolist(), strict=True)
            texts += [text[start + 1 : stop - 1] for start, stop in spans]
            columns.append(np.array([parents[near] + first, costs[near], log10[near]]))
            first += done
        parents, costs, log10 = np.hstack(columns)
        return _Shortlists(texts, parents.astype(np.int64), costs, log10)

    def _syllable_log10(self, points: np.ndarray, starts: np.ndarray) -> np.ndarray:
        log10 = self.syllables.score_ids(self._ids[points[: starts[-1]]]).log10
        return np.add.reduceat(log10, starts[:-1]).astype(np.float64)

    def _lattice_costs(self, words: list[str]) -> np.ndarray:
        """The cost of each word's best path through the morpheme lattice."""
        dictionary = self._tagger.dictionary
        steps = best_steps(dictionary.tables, encode_sentences(words))
        costs = dictionary.connection_costs(steps) + dictionary.features.rows["cost"][steps["row"]]
        last = steps["row"] == END_ROW
        return np.bincount(np.cumsum(last) - last, costs)


def _listed(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Words as points and starts, the way that hangul.Variants holds them."""
    text = "".join(f"{chr(hangul.OPEN)}{word}{chr(hangul.CLOSE)}" for word in words)
    return code_points(text), np.cumsum([0, *(len(word) + 2 for word in words)])


def _best_of_each(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Where each group's shortlist is."""
    best = np.full(groups.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, groups, scores)
    near = np.flatnonzero(scores > best[groups] - _MARGIN)
    near = near[np.lexsort((-scores[near], groups[near]))]
    return near[np.arange(len(near)) - np.searchsorted(groups[near], groups[near]) < _SHORTLIST]
