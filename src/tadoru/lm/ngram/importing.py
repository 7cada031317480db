"""Make a backoff table of the rows that another toolkit lists."""

import numpy as np

from tadoru.core.threads import parallel_map
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.lm.ngram.building import GramLists
from tadoru.lm.ngram.trie import MAX_LOG10, Trie, grams_of, locate

MISSING_UNK = -100.0  # KenLM's log10 probability for <unk> in a file without it


def table_of(lists: GramLists, values: list[np.ndarray], words: int, threads: int | None) -> Trie:
    """values[level] holds the n-grams' log10 probabilities, and then their backoff weights."""
    trie, rows = lists.build(words, threads)
    parallel_map(lambda k: _store(trie, k, rows[k], values[k]), range(trie.order)[::-1], threads)
    _fill_gaps(trie)
    return trie


def _store(trie: Trie, level: int, rows: np.ndarray, values: np.ndarray) -> None:
    rows, values = rows[::-1], values[:, ::-1]  # of a repeated row, the first counts, as in KenLM
    trie.log10(level)[:] = np.nan
    trie.log10(level)[rows] = values[0]
    if level + 1 < trie.order:
        trie.backoffs(level)[rows] = values[1]


def _fill_gaps(trie: Trie) -> None:
    """Give each row that the file lacked the probability that backing off would reach."""
    unigrams = trie.log10(0)
    for word, default in (UNK, MISSING_UNK), (BOS, 0.0):
        unigrams[word] = np.nan_to_num(unigrams[word], nan=default, neginf=-np.inf)
    if np.isnan(unigrams[EOS]):
        unigrams[EOS] = unigrams[UNK]
    for level in range(1, trie.order):
        gaps = np.flatnonzero(np.isnan(trie.log10(level)))
        if len(grams := grams_of(trie, level, gaps)):
            weights = trie.backoffs(level - 1)[locate(trie, grams[:, :-1])]
            lower = trie.log10(level - 1)[locate(trie, grams[:, 1:])]
            trie.log10(level)[gaps] = np.minimum(weights + lower, MAX_LOG10)
