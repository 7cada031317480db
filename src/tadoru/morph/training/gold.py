"""Read annotated sentences, in MeCab's output format or CoNLL-U."""

import array
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, TadoruWarning, require
from tadoru.core.output import FilePath
from tadoru.core.text import Paths, check_inputs, display_name, read_lines
from tadoru.morph.characters import as_looked_up
from tadoru.morph.lexicon import MAX_SURFACE, join_fields
from tadoru.morph.training import korean
from tadoru.morph.viterbi import TERMINATOR

MAX_SENTENCE = 1 << 20  # bytes
MAX_CORPUS = 1 << 29
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_CONLLU_ROW = re.compile(r"\d+([-.]\d+)?\t([^\t]*\t){3}")
_RESTORED = re.compile(r"(?:^|\|)OrigLemma=([^|]+)")
_BLANK = ("", "_")  # a cell of CoNLL-U with no value
_HANGUL = re.compile("[가-힣]")


class Word(NamedTuple):
    """`feature` holds the fields that the gold gives, which may be few or none."""

    surface: str
    feature: str
    lemma: str | None = None  # if it is not one of the fields


Sentence = list[tuple[bool, Word]]  # each word, with whether white space comes before it


class Gold(NamedTuple):
    text: bytes  # the sentences, each with its terminator
    starts: np.ndarray  # of each sentence, and then the end of the text
    begin: np.ndarray  # of each token, in bytes
    end: np.ndarray
    word: np.ndarray  # each token's number in `words`
    words: list[Word]  # distinct

    def sentence_of_tokens(self) -> np.ndarray:
        return np.searchsorted(self.starts, self.begin, "right") - 1


def read_gold(paths: Paths, encoding: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    paths = check_inputs(paths)
    require(paths, "no corpus was given; name a file of annotated sentences")
    for path in paths:
        found = list(_Reader(path).sentences(encoding))
        require(found, f"{display_name(path)} has no sentences; give annotated text")
        sentences += found
    return sentences


def join_gold(sentences: Iterable[Sentence]) -> Gold:
    text, numbers = bytearray(), dict[Word, int]()
    starts, tokens = array.array("q", [0]), array.array("q")
    for sentence in sentences:
        for spaced, word in sentence:
            if spaced and len(text) > starts[-1]:
                text += b" "
            begin = len(text)
            text += word.surface.encode()
            tokens.extend((begin, len(text), numbers.setdefault(word, len(numbers))))
        text += TERMINATOR
        starts.append(len(text))
    require(len(text) <= MAX_CORPUS, "a corpus may have up to 512 MB of text; use part of it")
    begins, ends, words = np.array(tokens).reshape(-1, 3).T.copy()
    return Gold(bytes(text), np.array(starts), begins, ends, words, list(numbers))


class _Reader:
    def __init__(self, path: FilePath) -> None:
        self._path, self._name = path, display_name(path)
        self._pairs: dict[str, tuple[bool, Word]] = {}  # by line: most lines repeat
        self._skipped: list[int] = []
        self._korean: bool | None = None

    def sentences(self, encoding: str) -> Iterator[Sentence]:
        blocks = self._blocks(encoding)
        conllu = None
        for text, lines in blocks:
            if conllu is None:
                conllu = bool(_CONLLU_ROW.match(lines[0][1]))
            sentence = self._conllu(lines) if conllu else self._mecab(lines)
            if sum(len(word.surface) for _, word in sentence) * 4 > MAX_SENTENCE:
                raise self._error(lines[0][0], "this sentence is too long; end each with EOS")
            if sentence:
                yield _spaced_like(text, sentence) if text else sentence
        if self._skipped:
            warnings.warn(
                f"{self._name}: skipped {len(self._skipped)} sentences in which morphemes and "
                f"tags differ in number (the first at line {self._skipped[0]})",
                TadoruWarning,
                stacklevel=2,
            )

    def _blocks(self, encoding: str) -> Iterator[tuple[str, list[tuple[int, str]]]]:
        """Each sentence's `# text`, and its numbered lines."""
        text, lines, annotated = "", list[tuple[int, str]](), False
        for number, line in enumerate(read_lines(self._path, encoding), 1):
            bare = line.strip(" \t")
            if bare in ("EOS", ""):
                annotated |= bool(bare)
                if lines:
                    if not annotated:
                        raise self._not_annotated(lines[0][0])
                    yield text, lines
                text, lines = "", []
            elif not lines and _is_comment(line):
                text = match[1] if (match := _TEXT.match(bare)) else text
            else:
                annotated = annotated or "\t" in bare
                lines.append((number, line))
        if lines:
            if not annotated:
                raise self._not_annotated(lines[0][0])
            yield text, lines

    def _error(self, number: int, message: str) -> TadoruError:
        return TadoruError(f"{self._name}, line {number}: {message}")

    def _not_annotated(self, number: int) -> TadoruError:
        return self._error(
            number, "expected a word, a TAB and its tags, with EOS after each sentence, or CoNLL-U"
        )

    def _word(self, number: int, surface: str, feature: str, lemma: str | None = None) -> Word:
        if len(surface) > MAX_SURFACE or "\0" in surface + feature + (lemma or ""):
            raise self._error(number, f"a word has a NUL or over {MAX_SURFACE} characters")
        return Word(surface, feature, lemma)

    def _mecab(self, lines: list[tuple[int, str]]) -> Sentence:
        sentence, after_space = [], False
        for number, line in lines:
            if (pair := self._pairs.get(line)) is None:
                surface, tab, feature = as_looked_up(line).rstrip(" \t").partition("\t")
                feature = feature.lstrip(" \t")
                if "\t" in feature or not (tab or re.fullmatch(r" *([^\s,]+|[\d,]+|\s)", surface)):
                    raise self._not_annotated(number)
                word = self._word(number, surface.strip(" "), feature)
                pair = self._pairs[line] = (surface.startswith(" ") and not word.surface, word)
            if pair[1].surface:
                sentence.append((True, pair[1]) if after_space else pair)
            after_space = not pair[1].surface
        return sentence

    def _conllu(self, lines: list[tuple[int, str]]) -> Sentence:
        rows = []
        for number, line in lines:
            cells = [cell.strip(" ") for cell in as_looked_up(line).split("\t")]
            if not (_CONLLU_ROW.match(line) and cells[1]):
                raise self._error(number, "expected CoNLL-U: an id, a word and more, with TABs")
            if cells[0].isdecimal():  # not a range or an empty node
                rows.append((number, cells + ["_"] * (10 - len(cells))))
        sentence, spaced = [], False
        for number, (_, form, lemma, universal, tag, *_, misc) in rows:
            lemma = match[1] if (match := _RESTORED.search(misc)) else lemma
            if re.fullmatch(r"[A-Za-z_-]{2,}(\+[A-Za-z_-]+)*", tag) and self._is_korean(rows):
                tags = tag.upper().split("+")
                forms = lemma.split("+") if len(tags) > 1 else [form if lemma in _BLANK else lemma]
                if len(forms) != len(tags) or not all(forms):
                    self._skipped.append(number)
                    return []
                for piece, morphemes in korean.align(form, list(zip(forms, tags, strict=True))):
                    feature = join_fields(korean.as_fields(piece, morphemes))
                    if piece.strip(" "):
                        sentence.append((spaced, self._word(number, piece.strip(" "), feature)))
                    spaced = False
            else:
                tag = universal if tag in _BLANK else tag
                levels = [] if tag in _BLANK else tag.split("-") if all(tag.split("-")) else [tag]
                word = self._word(
                    number, form, join_fields(levels), form if lemma in _BLANK else lemma
                )
                sentence.append((spaced, word))
            spaced = "SpaceAfter=No" not in misc
        return sentence

    def _is_korean(self, rows: list[tuple[int, list[str]]]) -> bool:
        """Settled by the first sentence with any letters, since later ones may have no Hangul."""
        if self._korean is None and any(cells[1].isalpha() for _, cells in rows):
            self._korean = any(_HANGUL.search(cells[1]) for _, cells in rows)
        return self._korean is not False


def _is_comment(line: str) -> bool:
    """A word may start with # too, but then it stands alone or has a TAB and its tags after it."""
    bare = line.strip(" \t")
    return bare.startswith("# ") or (bare[0] == "#" and bare != "#" and "\t" not in bare)


def _spaced_like(text: str, sentence: Sentence) -> Sentence:
    """The sentence with the white space of its `# text`, if that spells the same words."""
    text, at, spaced = as_looked_up(text).strip(" \t").replace("\t", " "), 0, []
    for _, word in sentence:
        begin = text.find(word.surface, at)
        if begin < 0 or text[at:begin].strip(" "):
            return sentence
        spaced.append((begin > at, word))
        at = begin + len(word.surface)
    return spaced
