"""Score a dictionary against annotated text."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.output import FilePath
from tadoru.core.text import Paths
from tadoru.morph.lexicon import join_fields, split_fields
from tadoru.morph.tagger import Tagger
from tadoru.morph.tagset import Tagset
from tadoru.morph.tokens import Token
from tadoru.morph.training import korean
from tadoru.morph.training.answers import identity_width
from tadoru.morph.training.gold import Sentence, Word, read_gold
from tadoru.morph.training.seed import check_spaces


class Score(NamedTuple):
    correct: int
    found: int
    expected: int

    @property
    def precision(self) -> float:
        return 100 * self.correct / max(self.found, 1)

    @property
    def recall(self) -> float:
        return 100 * self.correct / max(self.expected, 1)

    @property
    def f1(self) -> float:
        return 200 * self.correct / max(self.found + self.expected, 1)


class Confusion(NamedTuple):
    expected: str
    found: str
    times: int


class Evaluation(NamedTuple):
    """Scores are keyed by level: "segments", "1 field", "2 fields", ..., or "morphemes"."""

    levels: dict[str, Score]
    known: dict[str, Score]  # of tokens whose surface the dictionary has
    unknown: dict[str, Score]
    tag_confusions: list[Confusion]  # the commonest first
    split_confusions: list[Confusion]


class _Piece(NamedTuple):
    """A token of either side."""

    start: int
    end: int
    surface: str
    fields: tuple[str, ...]


def evaluate(
    paths: Paths,
    dictionary: FilePath | Tagger = "ja",
    *,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Evaluation:
    """At level k, a token is right if its span and first k fields are.

    A missing lemma counts as the surface.
    Korean is scored by morphemes instead, as a bag of (form, tag) for each sentence.
    """
    sentences = read_gold(paths, encoding)
    tagger = dictionary if isinstance(dictionary, Tagger) else Tagger(dictionary)
    check_spaces(sentences, tagger.tagset)
    texts = (
        "".join(" " * spaced + word.surface for spaced, word in s).lstrip(" ") for s in sentences
    )
    tally = _Tally(tagger, {word for sentence in sentences for _, word in sentence})
    for sentence, tokens in zip(sentences, tagger.tag_many(texts, threads=threads), strict=True):
        tally.add(sentence, tokens)
    return tally.result()


class _Tally:
    def __init__(self, tagger: Tagger, words: set[Word]) -> None:
        self._tagset = tagset = tagger.tagset
        self._listed = tagger.dictionary.spellings()
        self._fields = {w: _given_fields(w, tagset) for w in words}
        depth = min(max(map(len, self._fields.values())), identity_width(tagset))
        self._names = ["segments", *(f"{k + 1} field{'s' * (k > 0)}" for k in range(depth))]
        if tagset.korean and depth:
            self._names = ["forms", "morphemes"]
        self._counts = np.zeros((2, len(self._names), 3), np.int64)  # [known, level, as in Score]
        self._tags, self._splits = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        self._morphemes = functools.cache(
            lambda s, f: korean.morphemes_of(s, join_fields(f), tagset)
        )

    def add(self, sentence: Sentence, tokens: list[Token]) -> None:
        expected, end = [], -sentence[0][0]
        for spaced, word in sentence:
            expected.append(self._piece(end + spaced, word.surface, self._fields[word]))
            end = expected[-1].end
        found = [self._piece(token.start, token.surface, token.features) for token in tokens]
        if self._names[0] == "forms":
            self._add_morphemes(expected, found)
        else:
            self._add_spans(expected, found)
        self._add_confusions(expected, found)

    def _piece(self, start: int, surface: str, fields: tuple[str, ...]) -> _Piece:
        lemma = self._tagset.lemma
        if 0 <= lemma < len(fields) and fields[lemma] == "*":
            fields = (*fields[:lemma], surface, *fields[lemma + 1 :])
        return _Piece(start, start + len(surface), surface, fields)

    def _add_spans(self, expected: list[_Piece], found: list[_Piece]) -> None:
        by_span = {piece[:2]: piece for piece in found}
        for column, pieces in ((1, found), (2, expected)):
            known = sum(piece.surface in self._listed for piece in pieces)
            self._counts[:, :, column] += [[len(pieces) - known], [known]]
        for piece in expected:
            if other := by_span.get(piece[:2]):
                theirs = other.fields + ("",) * len(piece.fields)
                wrong = (k for k, field in enumerate(piece.fields) if field != theirs[k])
                self._counts[int(piece.surface in self._listed), : 1 + next(wrong, 99), 0] += 1

    def _add_morphemes(self, expected: list[_Piece], found: list[_Piece]) -> None:
        sides = [
            [m for p in side for m in self._morphemes(p.surface, p.fields)]
            for side in (found, expected)
        ]
        for level in range(2):
            ours, theirs = (Counter(morpheme[: level + 1] for morpheme in side) for side in sides)
            for column, bag in enumerate((ours & theirs, ours, theirs)):
                known = sum(n for (form, *_), n in bag.items() if form in self._listed)
                self._counts[:, level, column] += bag.total() - known, known

    def _add_confusions(self, expected: list[_Piece], found: list[_Piece]) -> None:
        """Compare the two sides between each two boundaries that they share."""
        i = j = 0
        for end in sorted({p.end for p in expected} & {p.end for p in found}):
            ours, theirs = _up_to(found, j, end), _up_to(expected, i, end)
            i, j = i + len(theirs), j + len(ours)
            if self._names[0] == "forms":
                a, b = (
                    zip(*(m for p in s for m in self._morphemes(p.surface, p.fields)), strict=True)
                    for s in (theirs, ours)
                )
                (forms, tags), (our_forms, our_tags) = a, b
            else:
                depth = min(len(theirs[0].fields), self._tagset.levels)
                forms, our_forms = (tuple(p.surface for p in side) for side in (theirs, ours))
                tags, our_tags = (
                    tuple("-".join(f for f in p.fields[:depth] if f != "*") for p in s)
                    for s in (theirs, ours)
                )
            if forms != our_forms:
                self._splits["|".join(forms), "|".join(our_forms)] += 1
            else:
                self._tags.update(
                    pair for pair in zip(tags, our_tags, strict=True) if pair[0] != pair[1]
                )

    def result(self) -> Evaluation:
        scores = (
            {name: Score(*row) for name, row in zip(self._names, counts.tolist(), strict=True)}
            for counts in (self._counts.sum(axis=0), self._counts[1], self._counts[0])
        )
        tags, splits = (
            [Confusion(*p, n) for p, n in c.most_common()] for c in (self._tags, self._splits)
        )
        return Evaluation(next(scores), next(scores), next(scores), tags, splits)


def _up_to(pieces: Sequence[_Piece], first: int, end: int) -> Sequence[_Piece]:
    stop = first
    while stop < len(pieces) and pieces[stop].end <= end:
        stop += 1
    return pieces[first:stop]


def _given_fields(word: Word, tagset: Tagset) -> tuple[str, ...]:
    fields = tuple(split_fields(word.feature)) if word.feature else ()
    return fields if word.lemma is None else fields[: tagset.levels]
