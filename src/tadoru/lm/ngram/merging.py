"""Merge a mixture of n-gram models into one backoff table.

Every n-gram of any member gets exactly its mixed probability. Others get the nearest that one
set of backoff weights allows.
"""

import functools

import numpy as np

from tadoru.core import progress
from tadoru.core.lexicon import NOTHING
from tadoru.core.threads import over_spans
from tadoru.lm.model import Model
from tadoru.lm.ngram.building import GramLists
from tadoru.lm.ngram.editing import renormalise
from tadoru.lm.ngram.model import Facts, NgramModel
from tadoru.lm.ngram.trie import CONTEXTS, grams_of


def merge(mixture: Model, members: list[NgramModel], threads: int | None) -> NgramModel:
    def listed(member: NgramModel) -> list[np.ndarray]:
        own, ids = member.plain_trie(threads), mixture.vocabulary.ids(member.vocabulary.lines)
        return [ids[grams_of(own, level, np.arange(size))] for level, size in enumerate(own.sizes)]

    trie, _ = GramLists.of(*map(listed, members)).build(len(mixture.vocabulary), threads)

    def score(level: int, start: int, stop: int) -> None:
        ids = np.insert(grams_of(trie, level, np.arange(start, stop)), 0, NOTHING, axis=1)
        trie.log10(level)[start:stop] = mixture.score_ids(ids.ravel()).log10[level + 1 :: level + 2]
        advance(stop - start)

    with progress.task("Merging", sum(trie.sizes)) as advance:
        for level, size in enumerate(trie.sizes):
            over_spans(functools.partial(score, level), size, threads, CONTEXTS // 4)
    renormalise(trie, threads)
    return NgramModel(mixture.vocabulary, mixture.tokenizer, trie, Facts(markers=mixture.markers))
