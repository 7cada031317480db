"""What the feature fields of each family of dictionaries mean."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lexicon import split_fields

_ABSENT = -1


class Tagset(NamedTuple):
    width: int  # the number of fields
    levels: int = 1  # how many of the first fields are the part of speech
    lemma: int = _ABSENT
    reading: int = _ABSENT
    noun: tuple[str, ...] = ()  # the part of speech of a common noun
    korean: bool = False

    @property
    def grammar(self) -> int:
        """How many fields decide how a word connects. They come before those that spell it."""
        spelling = min((k for k in (self.lemma, self.reading) if k >= 0), default=self.levels)
        return max(spelling - (self.width >= 17), 1)  # UniDic reads its lemma before it writes it


_IPADIC = Tagset(9, 4, 6, 7, ("名詞", "一般"))
_JUMAN = Tagset(7, 2, 4, 5, ("名詞", "普通名詞"))
_UNIDIC = Tagset(17, 4, 7, 9, ("名詞", "普通名詞", "一般"))
_UNIDIC_KANA = {26: 17, 29: 20}  # where releases of each width keep the reading
# Fields: tag, semantic class, final consonant, reading, type, first tag, last tag, morphemes.
_KOREAN = Tagset(8, 2, _ABSENT, 3, ("NNG",), korean=True)
FINAL_CONSONANT, _KIND, _MORPHEMES = 2, 4, 7

_MORPHEME = re.compile(r"(.+?)/([A-Z]+)/([^+]*)(?:\+|$)")


def recognise(dictionary: Dictionary) -> Tagset:
    """Tell the family from the shape of its rows. A dicrc may also name the fields itself."""
    last = len(dictionary.features.rows) - 1
    rows = np.linspace(min(dictionary.first_known, last), last, 32).astype(int).tolist()
    return tagset_of(map(dictionary.feature, rows), dictionary.settings)


def tagset_of(features: Iterable[str], settings: Mapping[str, str]) -> Tagset:
    samples = list(map(split_fields, features))
    width = Counter(map(len, samples)).most_common(1)[0][0]
    if width == 8 and all(s[FINAL_CONSONANT] in "TF*" for s in samples if len(s) == width):
        tagset = _KOREAN
    elif width >= _UNIDIC.width:
        tagset = _UNIDIC._replace(width=width, reading=_UNIDIC_KANA.get(width, _UNIDIC.reading))
    elif width >= 8:
        tagset = _IPADIC._replace(width=width)
    else:
        tagset = _JUMAN._replace(width=width) if width >= 6 else Tagset(width, min(width, 4))
    return tagset._replace(
        levels=_setting(settings, "pos-levels", tagset.levels, width),
        lemma=_setting(settings, "lemma-field", tagset.lemma, width - 1),
        reading=_setting(settings, "reading-field", tagset.reading, width - 1),
    )


def _setting(settings: Mapping[str, str], key: str, default: int, most: int) -> int:
    value = settings.get(key, "").strip()
    require(
        not value or (value.isdecimal() and len(value) < 12 and int(value) <= most),
        f"{key} must be a number up to {most}, not {value!r}; fix the dicrc",
    )
    return int(value) if value else default


class Entry:
    """What the tokens of one dictionary row share. A lemma or reading that it lacks is None."""

    __slots__ = ("feature", "features", "lemma", "morphemes", "pos", "reading", "unknown")

    def __init__(self, feature: str, unknown: bool, tagset: Tagset) -> None:
        fields = split_fields(feature)
        fields += ["*"] * (tagset.width - len(fields))
        self.feature, self.features, self.unknown = feature, tuple(fields), unknown
        self.pos = tuple([field for field in fields[: tagset.levels] if field != "*"])
        self.lemma, self.reading = _field(fields, tagset.lemma), _field(fields, tagset.reading)
        self.morphemes: tuple[tuple[str, Entry], ...] = ()
        if tagset.korean and (fields[_KIND] == "Inflect" or "+" in fields[0]):
            self.morphemes = tuple(
                (
                    form,
                    Entry(
                        f"{tag},{sense},{final_consonant(form)},{form},*,*,*,*", unknown, _KOREAN
                    ),
                )
                for form, tag, sense in _MORPHEME.findall(fields[_MORPHEMES])
                if fields[_KIND] != "*" and "," not in form
            )
            if self.morphemes and fields[_KIND] == "Inflect":
                self.lemma = self.morphemes[0][0]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Entry):
            return NotImplemented
        return all(getattr(self, name) == getattr(other, name) for name in self.__slots__)

    def __hash__(self) -> int:
        return hash(self.feature)


def _field(fields: list[str], index: int) -> str | None:
    return None if index == _ABSENT or fields[index] in ("*", "") else fields[index]


def final_consonant(word: str) -> str:
    """mecab-ko-dic's mark for whether a word ends in a consonant, which picks its particles."""
    last = word[-1]
    if "가" <= last <= "힣":
        return "T" if (ord(last) - ord("가")) % 28 else "F"
    return "T" if "\u11a8" <= last <= "\u11ff" else "*"
