"""Feature templates, in the language of MeCab's feature.def, and the views that they read."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from tadoru.core.errors import TadoruError, require
from tadoru.core.text import read_blocks
from tadoru.morph.cells import mix
from tadoru.morph.lexicon import join_fields, split_fields
from tadoru.morph.tagset import Tagset
from tadoru.morph.training.answers import identity_width
from tadoru.morph.training.columns import ABSENT, NOTES, SPELLING, STAR, hash_texts
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.words import UNKNOWN, Words

_MACRO = re.compile(r"%(?:([FLRN])(\??)\[(\d{1,2})\]|([tuwlr])|\{(\w+)\})")
_NAMED = ("origin", *SPELLING)
_WHOLE = {"t": "category", "w": "surface", "u": "F", "l": "L", "r": "R"}
_SECTIONS = ("[unigram rewrite]", "[left rewrite]", "[right rewrite]")
_LEXICALISED, _LEAST_COUNT = 600, 10  # words that get context ids of their own
_SHORT = 3
_View = tuple[int | str, ...]  # fields; one that may switch its template off is written "?[n"
_FIRST_TAG, _LAST_TAG = 5, 6  # fields of mecab-ko-dic


class Macro(NamedTuple):
    source: str  # F, L, R, N or one of _NAMED
    field: int | None = None  # None for all of them
    optional: bool = True  # whether "*" switches the template off


class Template(NamedTuple):
    name: int  # a hash of its text without the macros
    macros: tuple[Macro, ...]

    def keys(self, sources: Mapping[str, np.ndarray]) -> np.ndarray:
        """A key for each item, from the macros that read these [field, item] arrays, or ABSENT."""
        size = next(iter(sources.values())).shape[1]
        columns, present = [np.full(size, self.name, np.uint64)], np.ones(size, bool)
        for source, field, optional in self.macros:
            if source in sources:
                picked = sources[source] if field is None else sources[source][field : field + 1]
                columns += list(picked)
                if field is not None:
                    present &= picked[0] > (STAR if optional else ABSENT) if len(picked) else False
        return mix(*columns) * present


class Views(NamedTuple):
    """[field, row]: how each row looks by itself, to the word before it, and to the word after."""

    own: np.ndarray
    left: np.ndarray
    right: np.ndarray


class Design(NamedTuple):
    """The features of a model. Context id 0 is the edge of a sentence."""

    unigrams: list[Template]
    bigrams: list[Template]
    own: np.ndarray  # [field, row]
    lefts: np.ndarray  # [field, left id]
    rights: np.ndarray  # [field, right id]

    def word_keys(self, words: Words, rows: np.ndarray) -> Iterator[np.ndarray]:
        """For each unigram template, the key of each of these rows."""
        spelling = words.columns.spelling.take(rows, axis=1)
        sources = dict(zip(SPELLING, spelling[:, None], strict=True))
        sources["F"] = self.own.take(rows, axis=1)
        sources["N"] = words.columns.notes.take(rows, axis=1)
        sources["origin"] = words.origin[None, rows]
        return (template.keys(sources) for template in self.unigrams)

    def side_keys(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each bigram template, its half for each left id and for each right id."""
        return ((t.keys({"R": self.lefts}), t.keys({"L": self.rights})) for t in self.bigrams)


def pair_keys(lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
    return mix(lefts, rights) * ((lefts != ABSENT) & (rights != ABSENT))


def parse_templates(lines: Mapping[str, str]) -> tuple[list[Template], list[Template]]:
    """The unigram and bigram templates of lines, which are keyed by where they are from."""
    found: dict[str, list[Template]] = {"UNIGRAM": [], "BIGRAM": []}
    for place, line in lines.items():
        kind, *texts = line.split()
        require(
            kind in found and len(texts) == 1, f"{place}: expected UNIGRAM or BIGRAM and a template"
        )
        macros = tuple(_macro(*groups) for groups in _MACRO.findall(texts[0]))
        name = _MACRO.sub("", texts[0])
        allowed = ("L", "R") if kind == "BIGRAM" else ("F", "N", *_NAMED)
        require(
            "%" not in name and all(macro.source in allowed for macro in macros),
            f"{place}: a {kind} template cannot have this macro; see docs/morph-training.md",
        )
        found[kind].append(Template(xxh3_64_intdigest(f"{kind}{name}".encode()), macros))
    return found["UNIGRAM"], found["BIGRAM"]


def _macro(letter: str, optional: str, field: str, whole: str, named: str) -> Macro:
    if letter:
        return Macro(letter, int(field), bool(optional))
    if whole:
        return Macro(_WHOLE[whole], None if whole in "ulr" else 0)
    return Macro(named, 0)


def default_templates(tagset: Tagset) -> tuple[list[Template], list[Template]]:
    """Over the views of `default_views`, from the coarsest level of a tag to the word itself."""
    last = tagset.grammar - 1
    pos, tag = tuple(range(tagset.levels)), tuple(range(tagset.grammar))
    top, upper, form = (0,), pos[:2], tuple(dict.fromkeys((0, last)))
    is_common, is_unknown, has_shape = (f"?[{last + k}" for k in (1, 2, 3))
    word: _View = (*pos, is_common)
    whole: _View = (*tag, is_common)
    unknown: _View = (*pos, is_unknown)
    shaped: _View = (*pos, has_shape)

    def fields(source: str, view: _View) -> str:
        return ",".join(f"%{source}{k if isinstance(k, str) else f'[{k}'}]" for k in view)

    alike = (top, upper, pos, form, tag, word, whole, shaped, (has_shape,))
    pairs: list[tuple[_View, _View]] = [(view, view) for view in alike]
    mixed: list[tuple[_View, _View]] = [(top, pos), (form, pos), (tag, pos)]
    mixed += [(word, top), (word, pos), (word, form), (word, tag)]
    mixed += [(unknown, pos), (unknown, word), (shaped, pos)]
    pairs += [pair for a, b in mixed for pair in ((a, b), (b, a))]
    bigrams = [f"{fields('L', a)}/{fields('R', b)}" for a, b in pairs]
    p, t = fields("F", pos), fields("F", tag)
    lemma = f"%F?[{tagset.lemma}]" if tagset.lemma >= 0 else "%w"
    unigrams = [fields("F", top), fields("F", upper), p, t, lemma, f"{p}/{lemma}", "%w", f"{t}/%w"]
    unigrams += [
        f"{p}/%{{origin}}/%t",
        "%{origin}/%{classes}/%{length}",
        f"{p}/%{{classes}}/%{{length}}",
    ]
    unigrams += [f"{p}/%{{{name}}}" for name in ("first", "last", "last2")]
    if tagset.korean:
        unigrams += ["%F[4]/%{length}", "%F[0]/%F[4]", "%F[0]/%F?[7]"]
    lines = [f"UNIGRAM U{k}:{text}" for k, text in enumerate(dict.fromkeys(unigrams))]
    lines += [f"BIGRAM B{k}:{text}" for k, text in enumerate(dict.fromkeys(bigrams))]
    if not tagset.korean and tagset.width > identity_width(tagset):
        lines += [f"UNIGRAM N:{p}/%N?[{k}]" for k in range(NOTES)]
    return parse_templates({line: line for line in lines})


def default_views(words: Words, tagset: Tagset) -> Views:
    """A neighbour sees a row's tags, its lemma if common, whether it is unknown, and its shape."""
    fields = words.columns.fields
    lemma = fields[tagset.lemma] if tagset.lemma >= 0 else words.columns.spelling[0]
    tags, keys = fields[: tagset.grammar], mix(lemma, *fields[: tagset.grammar])
    used = Numbering(keys[words.tokens > 0])
    counts = np.bincount(used.numbers, words.tokens[words.tokens > 0], len(used))
    order = np.argsort(-counts, kind="stable")[:_LEXICALISED]
    common = Numbering(used.keys[order[counts[order] >= _LEAST_COUNT]]).find(keys) >= 0
    unknown = (words.origin == UNKNOWN) * np.uint64(UNKNOWN)
    # Whether a word that does not inflect is short, and in which script, says what it may join.
    length, category = (
        words.columns.spelling[SPELLING.index(name)] for name in ("length", "category")
    )
    plain = np.all(tags[tagset.levels :] <= STAR, axis=0) & ~common & (not tagset.korean)
    shape = mix(category, np.minimum(length, 2 + _SHORT)) * plain
    left = right = np.vstack([tags, lemma * common, unknown, shape])
    if tagset.korean:  # a contraction starts as one part of speech and ends as another
        right = left.copy()
        for view, field in ((left, _FIRST_TAG), (right, _LAST_TAG)):
            view[0] = np.where(fields[field] > STAR, fields[field], fields[0])
    return Views(fields, left, right)


def read_templates(
    folder: Path, encoding: str
) -> tuple[list[Template], list[Template], dict[str, str]]:
    """The unigram and bigram templates of feature.def, and the lines of any rewrite.def."""
    unigrams, bigrams = parse_templates(definitions(folder / "feature.def", encoding))
    require(unigrams or bigrams, f"{folder / 'feature.def'} has no templates; add some")
    rewrite = folder / "rewrite.def"
    return unigrams, bigrams, definitions(rewrite, encoding) if rewrite.exists() else {}


def definitions(path: Path, encoding: str) -> dict[str, str]:
    """The lines of a .def file that are not comments, keyed by their place."""
    text = b"".join(block.data for block in read_blocks(path, encoding, errors="replace"))
    lines = enumerate(map(str.strip, text.decode(errors="replace").split("\n")), 1)
    return {f"{path}, line {k}": line for k, line in lines if line and not line.startswith("#")}


def rewritten_views(fields: np.ndarray, lines: Mapping[str, str]) -> Views:
    """The views that rewrite.def gives. A row that no rule matches keeps its own fields."""
    rules: dict[str, list[list[str]]] = {section: [] for section in _SECTIONS}
    section = None
    for place, line in lines.items():
        if line in rules:
            section = line
        elif section and len(line.split()) >= 2 and not re.search(r"\$(0|\d{10})", line):
            rules[section].append(line.split()[:2])
        else:
            raise TadoruError(
                f"{place}: expected a pattern and a result, under {_SECTIONS[0]} or the like"
            )
    return Views(*(_rewritten(fields, rules[section]) for section in _SECTIONS))


def _rewritten(fields: np.ndarray, rules: list[list[str]]) -> np.ndarray:
    def hashes(texts: list[str]) -> np.ndarray:
        return hash_texts([join_fields([text]) for text in texts], 1)[0]

    width = max([len(fields), *(len(split_fields(result)) for _, result in rules)])
    view, left = np.zeros((width, fields.shape[1]), np.uint64), np.ones(fields.shape[1], bool)
    for pattern, result in rules:
        rows = np.flatnonzero(left)
        for k, wanted in enumerate(split_fields(pattern)):
            values = fields[k, rows] if k < len(fields) else np.zeros(len(rows))
            choices = wanted[1:-1].split("|") if re.fullmatch(r"\(.+\)", wanted) else [wanted]
            rows = rows[values != ABSENT if wanted == "*" else np.isin(values, hashes(choices))]
        for k, text in enumerate(split_fields(result)):
            pieces = [
                fields[min(int(piece[1:]), len(fields)) - 1, rows]
                if piece[0] == "$" and piece[1:]
                else hashes([piece])
                for piece in re.findall(r"\$\d+|[^$]+|\$", text)
            ]
            view[k, rows] = pieces[0] if len(pieces) == 1 else mix(*pieces)
        left[rows] = False
    view[: len(fields), left] = fields[:, left]
    return view


def edge_views(views: Views) -> Views:
    """How the edge of a sentence looks beside `default_views`: as a common word of its own."""
    edge = np.full((len(views.left), 1), UNKNOWN + 1, np.uint64)
    edge[-2:] = ABSENT
    return Views(edge, edge, edge)
