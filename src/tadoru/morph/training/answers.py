"""The gold's words as dictionary rows: how they are used, and which of them a lexicon lacks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tadoru.morph.cells import mix
from tadoru.morph.lexicon import Lexicon, Parts, Row, join_fields, make_lexicon, split_fields
from tadoru.morph.tagset import Tagset
from tadoru.morph.training import korean
from tadoru.morph.training.columns import Columns, describe, prefix_keys
from tadoru.morph.training.gold import Gold, Word
from tadoru.morph.training.keys import Numbering

FOLDS = 20


class Answers(NamedTuple):
    """The gold's distinct words, laid out as rows."""

    lexicon: Lexicon
    columns: Columns
    depth: np.ndarray  # how many of its fields a row must share to agree


class Corpus(NamedTuple):
    gold: Gold
    answers: Answers
    trained: int  # sentences; the rest are held out

    @property
    def tokens(self) -> int:
        return int(np.searchsorted(self.gold.begin, self.gold.starts[self.trained]))


def identity_width(tagset: Tagset) -> int:
    """Rows of one surface that share this many fields are the same word."""
    return tagset.width if tagset.korean else max(tagset.lemma + 1, tagset.grammar)


def folds_of(sentences: np.ndarray, count: int) -> np.ndarray:
    """Runs of sentences, so that a document's own words stay together."""
    return sentences * FOLDS // count


def lay_out(words: Sequence[Word], base: Parts, tagset: Tagset) -> Answers:
    rows, depth, width = [], [], identity_width(tagset)
    for surface, feature, lemma in words:
        given = feature.count(",") + 1 if '"' not in feature else len(split_fields(feature))
        given *= bool(feature)
        if lemma is not None or given < width:
            fields = split_fields(feature)[: given if lemma is None else min(given, tagset.levels)]
            given = len(fields)
            fields += ["*"] * (tagset.width - given)
            if tagset.lemma >= given:
                fields[tagset.lemma] = lemma or surface
            feature = join_fields(fields)
        rows.append(Row(surface, 0, 0, 0, feature))
        depth.append(min(given, width))
    lexicon = make_lexicon(rows)
    return Answers(lexicon, describe(lexicon, tagset.width, base.classes, 1), np.array(depth))


class Usage(NamedTuple):
    """For each distinct word of the gold, over the training sentences."""

    tokens: np.ndarray
    first_fold: np.ndarray
    last_fold: np.ndarray


def count_usage(corpus: Corpus) -> Usage:
    gold, words = corpus.gold, corpus.gold.word[: corpus.tokens]
    folds = folds_of(gold.sentence_of_tokens()[: corpus.tokens], corpus.trained)
    first, last = np.full(len(gold.words), FOLDS), np.full(len(gold.words), -1)
    np.minimum.at(first, words, folds)
    np.maximum.at(last, words, folds)
    return Usage(np.bincount(words, minlength=len(gold.words)), first, last)


def missing_words(
    known: Lexicon, columns: Columns, answers: Answers, usage: Usage, tagset: Tagset
) -> tuple[np.ndarray, Usage]:
    """The gold words with which no row agrees, the commonest of each, and their joint usage."""
    rows = np.flatnonzero(Numbering(answers.columns.spelling[0]).find(columns.spelling[0]) >= 0)
    if tagset.korean:
        keys = _morpheme_keys(answers.lexicon, answers.columns, tagset)
        listed = (
            Numbering(_morpheme_keys(known.take(rows), columns.take(rows), tagset)).find(keys) >= 0
        )
    else:
        keys, listed = np.zeros(len(answers.depth), np.uint64), np.zeros(len(answers.depth), bool)
        for depth in np.unique(answers.depth).tolist():
            these = answers.depth == depth
            keys[these] = prefix_keys(answers.columns, depth)[these]
            listed[these] = Numbering(prefix_keys(columns.take(rows), depth)).find(keys[these]) >= 0
    order = np.argsort(-usage.tokens, kind="stable")
    order = order[(~listed & (usage.tokens > 0))[order]]
    same = Numbering(keys[order])
    first, last = np.full(len(same), FOLDS), np.full(len(same), -1)
    np.minimum.at(first, same.numbers, usage.first_fold[order])
    np.maximum.at(last, same.numbers, usage.last_fold[order])
    counts = np.bincount(same.numbers, usage.tokens[order], len(same))
    return order[same.firsts], Usage(counts, first, last)


def _morpheme_keys(lexicon: Lexicon, columns: Columns, tagset: Tagset) -> np.ndarray:
    return mix(columns.spelling[0], korean.bag_keys(lexicon, tagset))
