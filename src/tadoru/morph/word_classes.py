"""Complete a user's word from the dictionary's own rows of the same part of speech."""

import functools
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, TadoruWarning, require
from tadoru.morph.characters import as_looked_up
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lexicon import MAX_SURFACE, NO_POS_ID, Row, join_fields, split_fields
from tadoru.morph.tagset import FINAL_CONSONANT, Tagset, final_consonant
from tadoru.morph.user_words import Word

_KANA = re.compile("[ぁ-ヾ]+")


class Draft(NamedTuple):
    """A complete row. Unless `fixed`, its cost is only where the search for one starts."""

    row: Row
    fixed: bool = True
    noun: bool = False


class _Class(NamedTuple):
    """Rows that connect alike."""

    fields: list[str]  # those of one of them
    left: int
    right: int
    pos_id: int
    cost: int  # their median


class WordClasses:
    def __init__(self, dictionary: Dictionary, tagset: Tagset) -> None:
        self._dictionary, self._tagset = dictionary, tagset
        self._found: dict[tuple[tuple[str, ...], str], tuple[_Class | None, list[str]]] = {}
        self._grammar = tagset.grammar

    def complete_all(self, words: Iterable[tuple[str, Word]]) -> list[Draft]:
        """Each word comes after its place in a file, for messages."""
        drafts, notes = [], []
        for place, word in words:
            try:
                labelled, unused = self._labelled(word)
                drafts.append(self.complete(labelled))
            except TadoruError as error:
                raise TadoruError(f"{place}: {error}") from None
            notes += [f"{place}: ignored {cell!r}" for cell in unused]
        if notes:
            more = f" and {len(notes) - 1:,} more" * (len(notes) > 1)
            warnings.warn(
                f"{notes[0]}{more}, as neither a part of speech of this dictionary nor a reading; "
                "name the columns in a header row, such as surface,pos,lemma,note",
                TadoruWarning,
                stacklevel=3,
            )
        return drafts

    def _labelled(self, word: Word) -> tuple[Word, list[str]]:
        """The word with its unlabelled cells as fields and a reading, and the cells left over."""
        fields, rest = list(word.features), list(word.unlabelled)
        whole_row = len(fields) + len(rest) >= self._tagset.width
        while rest and (
            whole_row or len(fields) >= self._grammar or rest[0] in self._grammar_terms
        ):
            fields.append(rest.pop(0))
        if reading := next(filter(_KANA.fullmatch, rest), None):
            rest.remove(reading)
        labelled = word._replace(features=fields, reading=word.reading or reading, unlabelled=())
        return labelled, [cell for cell in rest if cell not in ("", "*")]

    def complete(self, word: Word) -> Draft:
        tagset, surface = self._tagset, as_looked_up(word.surface.strip(" \t\r\n"))
        require(surface, "the word is empty; give its spelling first")
        require(len(surface) <= MAX_SURFACE, f"a word may have up to {MAX_SURFACE} characters")
        require(
            word.cost is None or -(1 << 15) <= word.cost < 1 << 15,
            f"the cost must be -32768 to 32767, not {word.cost}",
        )
        given = [field or "*" for field in word.features]
        sound = final_consonant(word.reading or surface) if tagset.korean else ""
        kind, fields = self._class_of(tuple(given[: self._grammar]), sound)
        left, right = (None if i is None or i < 0 else i for i in (word.left, word.right))
        if kind is None:
            if left is None or right is None:
                tags = ", ".join(list(dict.fromkeys(c.fields[0] for c in self._classes))[:16])
                raise TadoruError(
                    f"this dictionary has no part of speech {','.join(given[: tagset.levels])!r}; "
                    f"use one of its own ({tags}) or give both context ids"
                )
            kind = _Class(fields, left, right, NO_POS_ID, self._classes[0].cost)
        left, right = kind.left if left is None else left, kind.right if right is None else right
        lefts, rights = self._dictionary.tables.matrix.shape
        require(
            left < lefts and right < rights,
            f"context ids must be below {lefts} and {rights} for this dictionary; leave them empty",
        )
        # A row that comes with its ids, or with more than grammar, is kept as it was written.
        if len(given) > self._grammar or (given and (word.left, word.right) == (left, right)):
            fields = list(word.features)
        else:
            fields = fields + ["*"] * (tagset.width - len(fields))
            word = word._replace(lemma=word.lemma or surface, reading=word.reading or surface)
        for index, value in ((tagset.lemma, word.lemma), (tagset.reading, word.reading)):
            if value and index >= 0:
                fields += ["*"] * (tagset.width - len(fields))
                fields[index] = value
        feature, cost = join_fields(fields), kind.cost if word.cost is None else word.cost
        require(_is_text(surface + feature), f"{surface!r} or its features are not valid text")
        noun = fields[0].startswith(("名詞", "NN"))
        return Draft(
            Row(surface, left, right, cost, feature, kind.pos_id), word.cost is not None, noun
        )

    def _class_of(self, given: tuple[str, ...], sound: str) -> tuple[_Class | None, list[str]]:
        """The class that agrees best with the given fields, and those fields filled out."""
        if (given, sound) not in self._found:
            self._found[given, sound] = self._search(list(given or self._tagset.noun), sound)
        return self._found[given, sound]

    def _search(self, fields: list[str], sound: str) -> tuple[_Class | None, list[str]]:
        classes, tagset = self._classes, self._tagset
        if fields and not any(c.fields[0] == fields[0] for c in classes):
            # A lower level on its own, such as 固有名詞, brings the levels above it: those of a
            # common noun if it can, since 一般 is a level of many tags.
            having = (c.fields for c in classes if fields[0] in c.fields[: tagset.levels])
            noun = list(tagset.noun)
            above = max(having, key=lambda own: own[: len(noun)] == noun, default=None)
            if above is None and tuple(fields) != tagset.noun:
                return None, fields
            fields = above[: above.index(fields[0])] + fields if above else []
        if tagset.korean and sound != "*" and fields[FINAL_CONSONANT:] in ([], ["*"]):
            fields = [*[*fields, "*", "*"][:FINAL_CONSONANT], sound]
        kind = max(classes, key=lambda c: _agreement(fields, c.fields[: self._grammar]))
        if kind.fields[: len(fields)] == fields and not tagset.korean:
            return kind, kind.fields[: self._grammar]
        return kind, fields

    @functools.cached_property
    def _grammar_terms(self) -> set[str]:
        return {"", "*", *(field for c in self._classes for field in c.fields[: self._grammar])}

    @functools.cached_property
    def _classes(self) -> list[_Class]:
        """The largest first."""
        first = self._dictionary.first_known
        first = 1 if first == len(self._dictionary.features.rows) else first
        rows = self._dictionary.features.rows[first:]
        ids = [rows[name].astype(np.uint64) for name in ("left", "right", "pos_id")]
        keys = ids[0] << 48 | ids[1] << 32 | ids[2] << 16 | (rows["cost"].view(np.uint16) ^ 0x8000)
        order = np.argsort(keys)
        starts = np.flatnonzero(np.r_[True, np.diff(keys[order] >> 16) != 0])
        counts = np.diff(np.r_[starts, len(rows)])
        medians = order[starts + counts // 2][np.argsort(-counts, kind="stable")]
        return [
            _Class(split_fields(self._dictionary.feature(first + k)), *rows.item(k)[:4])
            for k in medians.tolist()
        ]


def _agreement(given: Sequence[str], fields: Sequence[str]) -> tuple[list[bool], bool, int]:
    """Greater for a class that matches earlier fields; then for a base form, then a general one."""
    rest = fields[len(given) :]
    plain = any(field in ("基本形", "終止形-一般") for field in rest)
    general = sum(field in ("*", "一般", "普通名詞") for field in rest)
    return [a == b for a, b in zip(given, fields, strict=False)], plain, general


def _is_text(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text
