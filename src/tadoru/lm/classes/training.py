"""Train a class model, with classes that are induced or given."""

import math
import warnings
from collections.abc import Mapping

import numpy as np

from tadoru.core.arrays import histogram
from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import Block, display_name, read_lines
from tadoru.core.vocabulary import MARKERS, Vocabulary
from tadoru.lm.classes.exchange import MAX_CLASSES, cluster
from tadoru.lm.classes.model import ClassModel
from tadoru.lm.corpus import Corpus, VocabularyRule
from tadoru.lm.counting import Material
from tadoru.lm.logarithms import to_log10
from tadoru.lm.ngram.counts import count_corpus
from tadoru.lm.ngram.recipe import Recipe
from tadoru.lm.ngram.smoothing.tuning import split_off
from tadoru.lm.sentences import encode_block
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim


def train_classes(
    material: Material,
    classes: int | np.integer | FilePath | Mapping[str, str] | None,
    order: int,
    recipe: Recipe,
) -> ClassModel:
    require(material.counts is None, "--kind class trains on text, not on counts")
    if isinstance(classes, np.integer):
        classes = int(classes)
    if classes is None or isinstance(classes, int):
        within = classes is None or 1 <= classes <= MAX_CLASSES
        require(within, f"--classes must be a file, or a number from 1 to {MAX_CLASSES}")
        corpus = material.read()
        labels = _induced(corpus, classes, material.threads)
    else:
        given = _given(classes, material.source.encoding, material.splitter)
        corpus = material.read()
        if material.rule == VocabularyRule():  # otherwise the rule says which words are known
            corpus = _with_words(corpus, list(given))
        labels = _labels(corpus.vocabulary, given)
    vocabulary, tokenizer = corpus.vocabulary, corpus.tokenizer
    names = Vocabulary.from_words(labels)
    class_of = names.ids("\n".join([*labels, ""]).encode())
    membership = _membership(class_of, histogram(corpus.ids, len(vocabulary)))
    as_classes = Corpus(names, Tokenizer(), class_of[corpus.ids])
    del corpus

    def ids_of(block: Block) -> np.ndarray:
        return class_of[encode_block(vocabulary, tokenizer, block)]

    counts = count_corpus(as_classes, order, material.threads)
    with warnings.catch_warnings():  # no class is rare, so order 1 always has the fallback
        warnings.filterwarnings("ignore", "the counts of order 1 are")
        sequence = recipe.apply(counts, split_off(as_classes.ids)[0], ids_of)
    return ClassModel(vocabulary, tokenizer, sequence, class_of, membership)


def _induced(corpus: Corpus, classes: int | None, threads: int | None) -> list[str]:
    """The name of each word's class."""
    words = len(corpus.vocabulary) - len(MARKERS)
    classes = max(min(classes or min(round(2 * math.sqrt(words)), 500), words), 1)
    numbers = cluster(count_corpus(corpus, 2, threads), classes) - len(MARKERS) + 1
    return [*MARKERS, *(f"C{n:0{len(str(classes))}}" for n in numbers[len(MARKERS) :].tolist())]


def _given(
    classes: FilePath | Mapping[str, str], encoding: str, tokenizer: Tokenizer
) -> dict[str, str]:
    if isinstance(classes, Mapping):
        name, lines = "classes", [f"{word} {label}" for word, label in classes.items()]
    else:
        name, lines = display_name(classes), list(read_lines(classes, encoding))
    given: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        fields, where = Verbatim().split(line), f"{name}, line {number}"
        if len(fields) == 3 and not fields[0].strip("01") and fields[2].isdecimal():
            fields = fields[1::-1]  # Brown clusters: bits, word, count
        if fields and fields[0] not in MARKERS:
            require(len(fields) == 2, f"{where}: expected a word, a tab or space, and its class")
            word, label = fields
            require(label not in MARKERS, f"{where}: {label} cannot name a class; rename it")
            for token in tokenizer.spellings(word):
                if given.setdefault(token, label) != label:
                    raise TadoruError(f"{where}: {word} is already in {given[token]}; keep one")
    require(given, f"{name} lists no words; give a word and its class on each line")
    return given


def _with_words(corpus: Corpus, words: list[str]) -> Corpus:
    vocabulary = Vocabulary.from_words([*corpus.vocabulary, *words])
    ids = vocabulary.ids(corpus.vocabulary.lines)[corpus.ids]
    return Corpus(vocabulary, corpus.tokenizer, ids)


def _labels(vocabulary: Vocabulary, given: dict[str, str]) -> list[str]:
    """A word that is not listed gets a class of its own, named "=word"."""
    mark = "="
    while any(label.startswith(mark) for label in given.values()):
        mark += "="
    return [*MARKERS, *(given.get(word, mark + word) for word in vocabulary[len(MARKERS) :])]


def _membership(class_of: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """log10 p(word | its class): relative frequency, with a small count for unseen words.

    Those get half a count each, but together no more than one for each word that was seen.
    """
    seen, unseen = (np.bincount(class_of, kind) for kind in (counts > 0, counts == 0))
    imagined = np.minimum(0.5, seen.clip(1) / unseen.clip(1))
    weights = np.where(counts > 0, counts, imagined[class_of])
    return to_log10(weights / np.bincount(class_of, weights)[class_of])
