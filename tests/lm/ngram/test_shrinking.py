import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tadoru.core.modelfile import read_model, write_model
from tadoru.lm.ngram.building import checked_suffixes
from tadoru.lm.ngram.trie import grams_of
from tadoru.lm.ngram.usage import usage
from tests.lm import reference

smoothers = st.sampled_from(["kneser-ney", "katz", "witten-bell", "add-k", "mle"])


@given(reference.corpora, smoothers, st.integers(1, 4), st.sampled_from([1e-9, 1e-3, 0.02, 10]))
def test_pruned_models_sum_to_one(corpus, smoothing, order, threshold):
    model = lm.train(sentences=corpus, order=order, smoothing=smoothing).pruned(threshold)
    reference.assert_sums_to_one(model, [corpus[0], "a b zzz c d e f"])


def test_usage_is_the_stationary_distribution():
    model = lm.train(sentences=["a b a", "b b c a", "a b c", "c"], order=3)
    words = [word for word in model.vocabulary if word != "<s>"]
    states = [(), *((word,) for word in words), *itertools.product(words, words)]
    moves = np.zeros((len(states), len(states)))
    for (i, state), word in itertools.product(enumerate(states), words):
        after = () if word == "</s>" else (*state, word)[-2:]
        moves[i, states.index(after)] += reference.probability(model, " ".join(state), word)
    share = np.linalg.matrix_power(moves, 100)[0]
    level = usage(model.trie, checked_suffixes(model.trie, 1))[2]
    for gram, joint in zip(
        grams_of(model.trie, 2, np.arange(len(level.p))), level.joint, strict=True
    ):
        *context, word = (model.vocabulary[w] for w in gram if w != 1)
        expected = share[states.index(tuple(context))]
        expected *= reference.probability(model, " ".join(context), word)
        assert joint == pytest.approx(expected, rel=0.03)


def test_dropping_next_to_nothing_changes_next_to_nothing(model, text):
    np.testing.assert_allclose(model.pruned(1e-15).score_many(text), model.score_many(text), 1e-3)


@pytest.mark.parametrize("compact", [False, True])
def test_max_size_is_met_closely(model, tmp_path, compact):
    model.pruned(max_size="60K", compact=compact).save(tmp_path / "small.tdr")
    assert 58_000 < (tmp_path / "small.tdr").stat().st_size <= 60_000
    with pytest.raises(TadoruError, match="words alone"):
        model.pruned(max_size=100)
    with pytest.raises(TadoruError, match="not a size"):
        model.pruned(max_size="big")


def test_a_pruned_model_scores_the_same_in_kenlm(model, text, tmp_path, kenlm):
    pruned = model.pruned(3e-5)
    assert 0 < pruned.trie.sizes[2] < model.trie.sizes[2] / 2
    pruned.save(tmp_path / "pruned.arpa")
    peer = kenlm.Model(str(tmp_path / "pruned.arpa"))
    np.testing.assert_allclose([peer.score(x) for x in text], pruned.score_many(text), 1e-5)


@pytest.mark.parametrize("cutoffs", [[0, 1], [0, 2]])
def test_entropy_beats_counts_at_the_same_size(ptb, cutoffs):
    counted = lm.train(ptb["train"], cutoffs=cutoffs)
    weighed = lm.train(ptb["train"]).pruned(max_size=counted.info()["bytes"])
    assert weighed.evaluate(ptb["test"]).perplexity < counted.evaluate(ptb["test"]).perplexity


@given(reference.corpora, smoothers, st.integers(1, 6), reference.sentences)
def test_a_compact_model_with_few_values_loses_nothing(corpus, smoothing, order, line):
    model = lm.train(sentences=corpus[:6], order=order, smoothing=smoothing)
    compact = model.compact()
    for text in corpus[0], f"{line} zzz {corpus[-1]}":
        assert compact.score_tokens(text) == model.score_tokens(text)
        assert compact.score(text) == model.score(text)
        assert np.array_equal(
            compact.next_log10(compact.state(text)), model.next_log10(model.state(text))
        )
    assert np.array_equal(compact.plain_trie().cells.view("f4"), model.trie.cells.view("f4"))


def test_a_compact_model_keeps_every_row_and_nearly_its_values(tmp_path):
    lines = reference.zipf_text(20_000, 20_000)
    model = lm.train(sentences=lines, order=3)
    model.compact().save(tmp_path / "compact.tdr")
    compact = lm.load(tmp_path / "compact.tdr")
    ids = model.encode("\n".join([*lines, *reference.zipf_text(500, 20_000, 1), ""]).encode()).ids
    found, expected = compact.score_ids(ids), model.score_ids(ids)
    assert np.array_equal(found.orders, expected.orders)
    assert np.abs(found.log10 - expected.log10).max() < 0.08
    assert compact.distribution("w1").sum() == pytest.approx(1)
    compact.save(tmp_path / "compact.arpa")
    again = lm.load(tmp_path / "compact.arpa").score_many(lines)
    np.testing.assert_allclose(again, compact.score_many(lines), 1e-5)


def test_compact_on_the_penn_treebank(ptb):
    model = lm.train(ptb["train"])
    compact = model.compact()
    assert compact.info()["bytes"] <= 4.2 * sum(model.trie.sizes)
    expected = model.evaluate(ptb["test"]).perplexity
    assert compact.evaluate(ptb["test"]).perplexity == pytest.approx(expected, rel=0.01)


def test_scrambled_bits_under_a_right_checksum_are_harmless(model, text, tmp_path):
    model.compact().save(tmp_path / "good.tdr")
    good = read_model(tmp_path / "good.tdr")
    for seed in range(10):
        bits = np.random.default_rng(seed).integers(0, [1, 256][seed > 0], len(good.arrays["bits"]))
        write_model(
            tmp_path / "bad.tdr", good._replace(arrays={**good.arrays, "bits": bits.astype("u1")})
        )
        bad = lm.load(tmp_path / "bad.tdr")
        assert np.isfinite(bad.score_many(text[:200])).all()
        assert len(bad.complete("w1 w2")) == 5
        bad.plain_trie().verify()
