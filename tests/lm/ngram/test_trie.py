import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru.core.lexicon import NOTHING
from tadoru.lm.corpus import VocabularyRule, read_corpus
from tadoru.lm.ngram.building import GramLists
from tadoru.lm.ngram.counts import count_corpus
from tadoru.lm.ngram.trie import grams_of, locate
from tadoru.lm.source import Source
from tadoru.lm.tokenizers import get_tokenizer
from tests.lm import reference


@given(reference.corpora, st.integers(1, 7))
def test_counts_equal_brute_force(lines, order):
    tokenizer = get_tokenizer("space")
    corpus = read_corpus(Source(sentences=lines), tokenizer, VocabularyRule(), 1)
    counts = count_corpus(corpus, order, 1)
    found = {
        tuple(counts.vocabulary[word] for word in gram): count
        for level, raw in enumerate(counts.raw)
        for gram, count in zip(grams_of(counts.trie, level, np.arange(len(raw))), raw, strict=True)
        if count
    }
    assert found == reference.count_ngrams(lines, order)


@pytest.mark.parametrize(
    "successors",
    [range(70_000), range(930_000, 1_000_000), range(0, 1_000_000, 997), [5, 6, 7, 8, 9, 999_999]],
)
def test_look_ups_are_exact_however_successors_cluster(successors):
    pairs = np.array([(3, word) for word in successors], np.uint32)[::-1]
    trie, rows = GramLists.of([np.empty((0, 1), np.uint32), pairs]).build(1_000_000, 2)
    expected = np.full(1_000_000, NOTHING)
    expected[pairs[:, 1]] = rows[1]
    everything = np.stack([np.full(1_000_000, 3), np.arange(1_000_000)], axis=1)
    assert np.array_equal(locate(trie, everything), expected)
    assert rows[1].tolist() == list(range(len(pairs)))[::-1]
