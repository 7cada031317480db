"""A model in training: from its rows and features to lattices, and from weights back to costs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.errors import require
from tadoru.core.threads import over_spans, parallel_map
from tadoru.morph.cells import mix
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lexicon import KINDS, Classes, Extras, Lexicon, Parts
from tadoru.morph.tagset import Tagset
from tadoru.morph.training.agreement import Judge
from tadoru.morph.training.answers import Corpus
from tadoru.morph.training.columns import may_occur
from tadoru.morph.training.features import Design, pair_keys
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.lattices import Chunk, ChunkMaker, Space, chunk_bounds
from tadoru.morph.training.objective import Objective, place_keys
from tadoru.morph.training.words import Words

_PLACES_PER_BYTE, _MOST_PLACES = 4, 1 << 23


class Model(NamedTuple):
    """A dictionary with the costs that it starts from, and the features that will change them."""

    words: Words
    chosen: np.ndarray  # for each row, the one that stands for it in lattices
    matrix: np.ndarray
    classes: Classes
    extras: Extras | None
    settings: Mapping[str, str]
    tagset: Tagset
    design: Design
    scale: float  # a cost of this much is a score of -1

    def parts(self, rows: np.ndarray) -> Parts:
        """A dictionary of these rows, which are in order."""
        unknown, known = np.split(rows, [np.searchsorted(rows, self.words.first_known)])
        lexicon = self.words.lexicon
        few = lexicon.take(unknown)
        texts = [few.feature(k).encode() + b"\0" for k in range(len(unknown))]
        few.rows["feature"] = np.cumsum([0, *map(len, texts)])[:-1]
        guesses = Lexicon(few.surfaces, few.rows, b"".join(texts))
        return Parts(lexicon.take(known), guesses, self.matrix, self.classes, self.extras)


class Lattices(NamedTuple):
    chunks: list[Chunk]
    trained: int  # chunks
    space: Space
    rows: np.ndarray  # the model's row for each row of the chunks


def blank_extras(design: Design, fields: int, corpus: Corpus) -> Extras:
    """A table of zeros. Ids are of one kind if their views start with the same `fields`."""
    kinds = [
        Numbering(mix(*view[:fields])).numbers % KINDS for view in (design.lefts, design.rights)
    ]
    text_size = corpus.gold.starts.item(corpus.trained)
    size = min(_PLACES_PER_BYTE * text_size + (1 << 16), _MOST_PLACES)
    return Extras(
        np.zeros(size, np.int16), np.concatenate(kinds).astype(np.uint8), np.zeros(0, np.uint8)
    )


def build_lattices(
    model: Model, corpus: Corpus, local: bool, margin: float, threads: int | None
) -> Lattices:
    words, gold = model.words, corpus.gold
    needed = may_occur(words.lexicon.surfaces, gold.text)
    needed[: words.first_known] = True
    rows = np.flatnonzero(needed & (model.chosen == np.arange(len(needed))))
    parts = model.parts(rows)
    # Lattices never read features, and copying them would cost more than all the rest.
    parts = parts._replace(known=parts.known._replace(features=b""))
    dictionary = Dictionary.from_parts(parts, model.settings)
    rows = np.r_[0, rows]  # the end of a sentence comes first
    judge = Judge(gold, corpus.answers, words, rows, model.tagset, corpus.trained)
    extras = model.extras
    kinds, places = (extras.kinds, len(extras.costs)) if extras else (np.zeros(0, np.uint8), 0)
    make = ChunkMaker(dictionary, judge, kinds, places, local, margin)
    require(
        make.space.size < 1 << 31,
        "the corpus and the matrix are too large together; use part of the corpus",
    )
    bounds = chunk_bounds(gold.starts, 0, corpus.trained)
    held = chunk_bounds(gold.starts, corpus.trained, len(gold.starts) - 1)
    with progress.task("Building lattices", len(bounds + held)) as advance:
        chunks = parallel_map(lambda b: (make(b), advance(1))[0], bounds + held, threads)
    return Lattices(chunks, len(bounds), make.space, rows)


def make_objective(model: Model, lattices: Lattices, threads: int | None) -> Objective:
    chunks, trained, space, rows = lattices
    return Objective(
        chunks,
        trained,
        space,
        model.design,
        lambda some: model.design.word_keys(model.words, rows[some]),
        model.matrix / np.float32(-model.scale),
        threads,
    )


def with_weights(
    model: Model, features: Numbering, weights: np.ndarray, threads: int | None
) -> Model:
    """The model with what the weights say added to its costs."""
    costs = np.append(weights * np.float32(-model.scale), np.float32(0))

    def word_costs(first: int, stop: int) -> np.ndarray:
        keys = model.design.word_keys(model.words, model.chosen[first:stop])
        return sum((costs[features.find(k)] for k in keys), np.zeros(stop - first, np.float32))

    rows = model.words.lexicon.rows.copy()
    added = np.concatenate(over_spans(word_costs, len(rows), threads, 1 << 15))
    matrix = model.matrix.astype(np.float32)
    for halves in model.design.side_keys():
        lefts, rights = map(Numbering, halves)
        pairs = costs[features.find(pair_keys(lefts.keys[:, None], rights.keys[None, :]))]
        matrix += pairs.take(rights.numbers, axis=1)[lefts.numbers]
    extras = model.extras
    if extras:
        places = features.keys - place_keys(np.zeros(1))
        table, inside = extras.costs.astype(np.float32), places < len(extras.costs)
        table[places[inside]] += costs[:-1][inside]
        extras = extras._replace(costs=as_costs(table))
    rows["cost"] = as_costs(rows["cost"] + added)
    words = model.words._replace(lexicon=model.words.lexicon._replace(rows=rows))
    return model._replace(words=words, matrix=as_costs(matrix), extras=extras)


def as_costs(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), -32767, 32766).astype(np.int16)
