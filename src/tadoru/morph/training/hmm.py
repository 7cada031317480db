"""A bigram hidden Markov model over context ids, with Witten-Bell smoothing throughout.

P(path) = product of P(id | the id before) * P(word | id)
"""

import math

import numpy as np

from tadoru.morph.cells import mix
from tadoru.morph.layout import END_ROW
from tadoru.morph.training.columns import SPELLING
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.problem import Lattices, Model, as_costs
from tadoru.morph.training.words import LEARNED, UNKNOWN


def estimate(model: Model, lattices: Lattices) -> tuple[Model, int]:
    """The model with an HMM's costs, and the number of distinct events that were counted."""
    words, rows = model.words, model.words.lexicon.rows.copy()
    path = np.concatenate([[END_ROW], *(c.path[1:] for c in lattices.chunks[: lattices.trained])])
    real = path != END_ROW
    lefts, rights = (rows[side][lattices.rows[path]] * real for side in ("left", "right"))
    pairs = np.zeros(model.matrix.shape)
    np.add.at(pairs, (lefts[1:], rights[:-1]), 1)

    # A hidden word counts twice: as the unknown word that it was taken for, and as itself.
    counts = np.bincount(lattices.rows[path[real]], minlength=len(rows)).astype(float)
    counts = np.where(words.origin == LEARNED, np.maximum(counts, words.tokens), counts)
    live = model.chosen == np.arange(len(rows))
    emission = _smoothed_within(rows["left"], counts, live)[model.chosen]
    rows["cost"] = as_costs(-model.scale * (np.log(emission) + _log_spelling(model)))
    matrix = as_costs(-model.scale * np.log(_transitions(model, pairs)))
    words = words._replace(lexicon=words.lexicon._replace(rows=rows))
    events = int(np.count_nonzero(pairs) + np.count_nonzero(counts))
    return model._replace(words=words, matrix=matrix), events


def _smoothed(counts: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Each column as a distribution: (c + T * lower) / (N + T), for T distinct events in N."""
    kinds = np.maximum(np.count_nonzero(counts, axis=0), 1)
    return (counts + kinds * lower) / (counts.sum(axis=0) + kinds)


def _smoothed_within(groups: np.ndarray, counts: np.ndarray, live: np.ndarray) -> np.ndarray:
    """The same for P(item | its group), down to a uniform choice among the live items."""
    kinds, total, size = (np.bincount(groups, w)[groups] for w in (counts > 0, counts, live))
    kinds = np.maximum(kinds, 1)
    return (counts + kinds / np.maximum(size, 1)) / (total + kinds)


def _transitions(model: Model, pairs: np.ndarray) -> np.ndarray:
    """[left id, right id before it]: backs off from ids to whole tags, then to parts of speech."""
    totals, everything = pairs.sum(axis=1), np.ones(len(pairs), bool)
    probability = _smoothed(totals[:, None], np.array(1 / len(totals)))
    for depth in (model.tagset.levels, model.tagset.grammar):
        after, before = (
            Numbering(mix(*view[:depth])) for view in (model.design.lefts, model.design.rights)
        )
        coarse, lower = np.zeros((2, len(after), len(before)))
        np.add.at(coarse, np.ix_(after.numbers, before.numbers), pairs)
        np.add.at(lower, after.numbers, np.broadcast_to(probability, pairs.shape)[:, before.firsts])
        within = _smoothed_within(after.numbers, totals, everything)
        probability = (
            _smoothed(coarse, lower)[np.ix_(after.numbers, before.numbers)] * within[:, None]
        )
    return _smoothed(pairs, probability)


def _log_spelling(model: Model) -> np.ndarray:
    """For an unknown word's row, the mean log probability of spelling a rare word of its class."""
    words, logs = model.words, np.zeros(len(model.chosen))
    first, length, category = (
        words.columns.spelling[SPELLING.index(n)] for n in ("first", "length", "category")
    )
    for row in np.flatnonzero(words.origin == UNKNOWN):
        alike = (category == category[row]) & (words.origin != UNKNOWN)
        rare = alike & (words.hidden_in >= 0)
        letters = len(np.unique(first[alike & (words.tokens > 0)])) + 1
        logs[row] = -math.log(letters) * (length[rare].mean() - 2 if rare.any() else 1)
    return logs
