import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tadoru.lm.cache import WINDOW
from tests.lm import reference
from tests.lm.reference import probability

HELD_OUT = reference.zipf_text(400, 500, seed=11)


@pytest.fixture(scope="module")
def other():
    return lm.train(sentences=reference.zipf_text(800, 700, seed=12), order=2)


@given(reference.corpora, reference.corpora, st.sampled_from([0, 0.3, 1]), st.booleans())
def test_mixtures_sum_to_one_where_vocabularies_differ(first, second, weight, cache):
    second = [line.replace("a", "x") for line in second]
    models = [lm.train(sentences=first, order=3), lm.train(sentences=second, order=2)]
    mixture = lm.mix(models, weights=[weight, 1 - weight], cache=cache)
    lines = [first[0], second[0], "a x zzz a x a b"]
    reference.assert_sums_to_one(mixture, lines)
    if not cache:
        reference.assert_sums_to_one(mixture.merged(), lines)
        reference.assert_sums_to_one(mixture.pruned(1e-3), lines)


def test_a_mixture_as_worked_by_hand():
    one, two = (lm.train(sentences=[line], order=0) for line in ("a b", "b c d e"))
    mixture = lm.mix([one, two], weights=[3, 1])
    assert probability(mixture, "", "b") == pytest.approx(0.75 / 4 + 0.25 / 6)
    assert probability(mixture, "", "a") == pytest.approx(0.75 / 4 + 0.25 / 6 / 2)
    assert probability(mixture, "", "zzz") == pytest.approx(0.75 / 4 / 4 + 0.25 / 6 / 2)


@pytest.mark.parametrize("cache", [False, True])
def test_a_mixture_generates_from_its_distribution(cache):
    one, two = (lm.train(sentences=[line], order=2) for line in ("a b <unk> <unk>", "b c d e"))
    mixture = lm.mix([one, two], weights=[3, 1], cache=cache)
    if cache:
        mixture.cache_weights = [0.5, 0.4]
    prompt, random = "c b e " * 9 + "b", np.random.default_rng(0)
    texts = (mixture.generate(prompt, seed=random, max_tokens=1) for _ in range(3000))
    drawn = Counter(text.removeprefix(prompt).strip() or "</s>" for text in texts)
    expected = mixture.distribution(prompt)[2:]
    found = [drawn[word] / 3000 for word in mixture.vocabulary[2:]]
    assert sum(found) == pytest.approx(1)
    assert found == pytest.approx(expected / expected.sum(), abs=0.025)


def test_em_finds_the_best_weights(model, other):
    def perplexity(**options):
        return lm.mix([model, other], **options).evaluate(sentences=HELD_OUT).perplexity

    best = min(perplexity(weights=[w, 1 - w]) for w in np.linspace(0, 1, 21))
    assert perplexity(heldout_sentences=HELD_OUT) <= best * 1.0001


def test_merging_keeps_the_probability_of_every_listed_ngram(model, other, text, tmp_path, kenlm):
    mixture = lm.mix([model, other], weights=[0.7, 0.3])
    mixture.save(tmp_path / "merged.arpa")
    merged, peer = lm.load(tmp_path / "merged.arpa"), kenlm.Model(str(tmp_path / "merged.arpa"))
    np.testing.assert_allclose(merged.score_many(text), mixture.score_many(text), 1e-5)
    np.testing.assert_allclose(merged.score_many(HELD_OUT), [peer.score(x) for x in HELD_OUT], 1e-5)
    expected = mixture.evaluate(sentences=HELD_OUT).perplexity
    assert merged.evaluate(sentences=HELD_OUT).perplexity == pytest.approx(expected, rel=0.03)


def test_a_mixture_of_everything_is_one_file(model, other, text, tmp_path):
    classes = lm.train(sentences=text, kind="class", classes=10, order=3)
    inner = lm.mix([model.compact(), classes], weights=[1, 1])
    mixture = lm.mix([inner, other], heldout_sentences=HELD_OUT, cache=True)
    mixture.save(tmp_path / "mixture.tdr")
    for copy in lm.load(tmp_path / "mixture.tdr"), pickle.loads(pickle.dumps(mixture)):
        assert copy.evaluate(sentences=HELD_OUT) == mixture.evaluate(sentences=HELD_OUT)
        assert copy.generate("w1", seed=3) == mixture.generate("w1", seed=3)


def test_the_cache_runs_on_in_evaluation_and_starts_afresh_in_scoring(model):
    cached = lm.mix([model], cache=True)
    assert cached.score_many(["w300 w301"] * 2).tolist() == [cached.score("w300 w301")] * 2
    lines = reference.zipf_text(4200, 400, seed=13)  # more than one block, and than the window
    state, total = cached.start(), 0
    for word in " </s> ".join([*lines, ""]).split():
        log10, state = cached.advance(state, word)
        total += log10
    assert len(state[1]) == 4 * WINDOW
    assert cached.evaluate(sentences=lines).log10 == pytest.approx(total, rel=1e-6)
    assert cached.distribution(state).sum() == pytest.approx(1)
    assert probability(cached, "w300 w301 w1 w300", "w301") > 9 * probability(model, "w300", "w301")


def test_penn_treebank(ptb):
    words, classes = lm.train(ptb["train"]), lm.train(ptb["train"], kind="class")
    for models, cache, target in (
        ([words], True, 125.7),
        ([words, classes], False, 131),
        ([words, classes], True, 118),
    ):
        assert lm.mix(models, ptb["valid"], cache=cache).evaluate(ptb["test"]).perplexity <= target


def test_what_cannot_be_mixed_is_refused(model):
    for changes, message in [
        ({"tokenizer": "char"}, "split text differently"),
        ({"smoothing": "stupid-backoff"}, "cannot be mixed"),
        ({"markers": False}, "--no-markers"),
    ]:
        with pytest.raises(TadoruError, match=message):
            lm.mix([model, lm.train(sentences=["a b"], **changes)], weights=[1, 1])
    for options, message in (
        ({}, "--heldout"),
        ({"weights": [1]}, "2 numbers"),
        ({"weights": [-1, 2]}, "0 or more"),
    ):
        with pytest.raises(TadoruError, match=message):
            lm.mix([model, model], **options)
