"""The corrector as Python programs use it."""

import bisect
import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.modelfile import write_model
from tadoru.core.output import FilePath, check_output
from tadoru.core.threads import pipe, text_batches
from tadoru.lm.model import Model
from tadoru.spell.decoder import weigh
from tadoru.spell.evaluation import Evaluation, compare
from tadoru.spell.loading import Words, open_speller, read_words
from tadoru.spell.markup import hide_markup
from tadoru.spell.pairs import Pairs, read_pairs
from tadoru.spell.speller import Parts, Speak
lazy from tadoru.spell.explanation import Explanation, explain

THRESHOLD = 0.4
SUGGESTIONS = 5

_PIECE = 1 << 16  # characters that are decoded together
_BLANK = re.compile(r"\s")
_NEARBY = 200  # characters
_NEAR_EDITS = 16  # no word has more
_RIVAL_FIELDS = ["start", "end", "word", "second", "gain", "probability"]


class Correction(NamedTuple):
    start: int
    end: int
    typed: str  # text[start:end]
    suggestions: tuple[str, ...]  # best first
    confidence: float  # the probability that the first is what the writer meant

    @property
    def replacement(self) -> str:
        return self.suggestions[0]


class Corrector:
    """Finds and fixes misspellings, by the words around them.

    `model` is "en", "ko" or a file from `spell.train`. `words` is a personal word list, as a file
    or as a list of words and Paths. `lm` takes the place of the model's own language model. A
    correction is made only if its confidence reaches `threshold`.
    """

    def __init__(
        self,
        model: FilePath | Parts = "en",
        *,
        words: Words = (),
        lm: FilePath | Model | None = None,
        threshold: float = THRESHOLD,
        encoding: str = "utf-8",
    ) -> None:
        require(0 <= threshold <= 1, f"--threshold must be 0 to 1, not {threshold}")
        self.threshold = threshold
        self._words = read_words(words, encoding)
        self._parts, self._speller = open_speller(model, lm, self._words)

    @property
    def lm(self) -> Model:
        return self._parts.model

    def check(self, text: str) -> list[Correction]:
        """What `fix` would change, and words that are wrong but have no clear correction."""
        return self.find(hide_markup(_require_text(text)), checking=True)

    def fix(self, text: str) -> str:
        """The text with its misspellings corrected and all else exactly as it was."""
        return apply(text, self.find(hide_markup(_require_text(text)), checking=False))

    def fix_many(self, texts: Iterable[str], *, threads: int | None = None) -> list[str]:
        """Each text, as `fix` would give it."""
        require(not isinstance(texts, str), "fix_many takes a list of texts; for one, call fix")
        batches = list(text_batches(map(_require_text, texts), _PIECE))
        fixed: list[str] = []
        pipe(self._fix_batch, batches, fixed.extend, threads if len(batches) > 1 else 1)
        return fixed

    def evaluate(
        self,
        pairs: Pairs,
        *,
        lower: bool = False,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> Evaluation:
        """Fix the first of each (typed, meant) pair, and compare. `lower` ignores case."""
        rows = read_pairs(pairs, encoding)
        return compare(rows, self.fix_many((typed for typed, _ in rows), threads=threads), lower)

    def explain(self, text: str) -> Explanation:
        """The scores of each correction that was in contention: a table and a picture."""
        return explain(self, self._speller, _require_text(text))

    def find(self, prose: str, checking: bool) -> list[Correction]:
        """The corrections of `check`, or of `fix`, in text whose markup is already hidden."""
        found: list[Correction] = []
        for start, stop in _pieces(prose):
            piece = prose[start:stop]
            if piece.isascii() or unicodedata.is_normalized("NFC", piece):
                found += self._find_composed(piece, start, checking)
            else:
                composed = unicodedata.normalize("NFC", piece)
                found += as_given(
                    piece, composed, start, self._find_composed(composed, 0, checking)
                )
        return found

    def save(self, path: FilePath) -> None:
        """Write the model, without the personal words. The old file stays on failure."""
        check_model_output(path)
        write_model(path, self._parts.contents())

    def _find_composed(self, text: str, offset: int, checking: bool) -> list[Correction]:
        draft, speak = self._speller.draft(text)
        if not len(draft.edits):
            return []
        weights, edits = self._speller.weights, draft.edits
        numbers = weigh(self.lm, draft, weights.sharpness)
        evidence = edits["doubt" if checking else "probability"][numbers]
        numbers = numbers[evidence * weights.trust >= self.threshold]
        found, curly = [], "’" in text
        for number, edit in zip(numbers.tolist(), edits.take(numbers).tolist(), strict=True):
            _, _, _, _, start, end, word, second, _, _, probability, _ = edit
            typed = text[start:end]
            words = [speak(typed, word, second)]
            if checking:
                words = [*dict.fromkeys(words + _rivals(edits, number, typed, speak))][:SUGGESTIONS]
            if curly and "'" not in typed and _has_curly_apostrophes(text, start):
                words = [word.replace("'", "’") for word in words]
            confidence = min(probability, 1.0) * weights.trust
            found.append(Correction(offset + start, offset + end, typed, tuple(words), confidence))
        return found

    def _fix_batch(self, texts: list[str]) -> list[str]:
        prose = "\n".join(map(hide_markup, texts))
        starts = [0, *accumulate(len(text) + 1 for text in texts)]
        grouped: dict[int, list[Correction]] = {}
        for correction in self.find(prose, checking=False):
            grouped.setdefault(bisect.bisect(starts, correction.start) - 1, []).append(correction)
        for number, corrections in grouped.items():
            texts[number] = apply(texts[number], corrections, starts[number])
        return texts

    def __reduce__(self) -> tuple[Any, ...]:
        words = [" ".join(["", *self._words])]  # so that none passes for a file or a comment
        remake = functools.partial(Corrector, words=words, threshold=self.threshold)
        return remake, (self._parts,)

    def __repr__(self) -> str:
        return f"<Corrector: {self._parts.settings['script']}, {self.lm!r}>"


def apply(text: str, corrections: Iterable[Correction], offset: int = 0) -> str:
    """Make corrections, which are in order, in a text that starts at `offset`."""
    pieces: list[str] = []
    done = 0
    for start, end, _, suggestions, _ in corrections:
        pieces += text[done : start - offset], suggestions[0]
        done = end - offset
    return "".join([*pieces, text[done:]])


def check_model_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    check_output(path, inputs)
    require(str(path).lower().endswith(".tdr"), f"end the name {path} in .tdr")


def _require_text(text: str) -> str:
    if not isinstance(text, str):
        require(False, f"expected one str, not {type(text).__name__}; fix_many takes several")
    return text


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """Spans of bounded size. They end at line ends, or in a very long line between sentences."""
    start = 0
    while len(text) - start > _PIECE:
        limit = start + _PIECE
        cuts = (text.rfind(end, start, limit) for end in ("\n", "\r", ". ", " "))
        if (cut := next((cut for cut in cuts if cut >= 0), None)) is not None:
            yield start, cut + 1
            start = cut + 1
        else:  # no word is as long as this
            blank = _BLANK.search(text, limit)
            start = blank.end() if blank else len(text)
    yield start, len(text)


def _rivals(edits: np.ndarray, number: int, typed: str, speak: Speak) -> list[str]:
    """What the other edits of the same characters would write, likeliest first."""
    nearby = edits[max(number - _NEAR_EDITS, 0) : number + _NEAR_EDITS][_RIVAL_FIELDS].tolist()
    place = edits["start"].item(number), edits["end"].item(number)
    ranked = [
        (-probability, -gain, word, second)
        for start, end, word, second, gain, probability in nearby
        # Most words can be split somehow, so a split must have been in contention.
        if (start, end) == place and (probability or not second)
    ]
    return [speak(typed, word, second) for _, _, word, second in sorted(ranked)]


def _has_curly_apostrophes(text: str, at: int) -> bool:
    before, after = text[max(at - _NEARBY, 0) : at], text[at : at + _NEARBY]
    return "’" in (before + "x").splitlines()[-1] + after.splitlines()[0]


def as_given(given: str, composed: str, offset: int, found: list[Correction]) -> list[Correction]:
    """Move corrections of composed text onto the text as it was given, and write them its way."""
    if not found:
        return found
    decompose = functools.partial(unicodedata.normalize, "NFD")
    # Both texts decompose to the same one, so its offsets link theirs.
    here, there = ([0, *accumulate(map(len, map(decompose, text)))] for text in (composed, given))
    moved = []
    for correction in found:
        start, end = (bisect.bisect_left(there, here[at]) for at in correction[:2])
        words = correction.suggestions
        if given[start:end] != correction.typed:
            words = tuple(map(decompose, words))
        moved.append(
            Correction(offset + start, offset + end, given[start:end], words, correction.confidence)
        )
    return moved
