import math
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruWarning, lm
from tests.lm import reference


@given(reference.corpora, st.integers(1, 6), reference.sentences)
def test_equals_the_equations(corpus, order, line):
    model = lm.train(sentences=corpus, order=order)
    probability = reference.kneser_ney(corpus, order)
    for sentence in line, corpus[0], f"{line} zzz {corpus[-1]}":
        expected = reference.sentence_log10(probability, model.vocabulary, sentence, order)
        assert model.score(sentence) == pytest.approx(expected, abs=1e-4)
        assert model.distribution(sentence).sum() == pytest.approx(1, abs=1e-5)


def test_equals_the_equations_where_contexts_have_many_successors():
    corpus = reference.zipf_text(12_000, 5000)
    model, probability = lm.train(sentences=corpus, order=3), reference.kneser_ney(corpus, 3)
    lines = reference.zipf_text(150, 5000, seed=1)
    expected = [reference.sentence_log10(probability, model.vocabulary, x, 3) for x in lines]
    np.testing.assert_allclose(model.score_many(lines), expected, atol=1e-4)


@pytest.mark.parametrize(("order", "perplexity"), [(2, 185.71), (3, 148.28), (5, 141.19)])
def test_penn_treebank(ptb, order, perplexity):
    result = lm.train(ptb["train"], order=order).evaluate(ptb["test"])
    assert result.perplexity == pytest.approx(perplexity, abs=0.05)
    assert (result.tokens, result.sentences, result.unknown) == (82430, 3761, 4794)


@pytest.mark.parametrize("order", [1, 2, 5])
def test_every_weight_equals_lmplz(novels, lmplz, tmp_path, order):
    command = [lmplz, "-o", str(order), "-S", "200M", "-T", tmp_path]
    done = subprocess.run(command, input="\n".join([*novels, ""]).encode(), capture_output=True)
    lm.train(sentences=novels, order=order).save(tmp_path / "ours.arpa")
    theirs = reference.parse_arpa(done.stdout.decode())
    ours = reference.parse_arpa((tmp_path / "ours.arpa").read_text())
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[gram] for gram in theirs], list(theirs.values()), atol=1e-4)


def test_tiny_corpus_falls_back_and_says_so():
    with pytest.warns(TadoruWarning, match="fallback discounts"):
        model = lm.train(sentences=["a <unk> b", "b a"])
    assert model.distribution("a").sum() == pytest.approx(1)
    assert model.score("a never_seen b") == model.score("a <unk> b") > model.score("b <unk> a")


def test_order_twenty_over_characters(text):
    model = lm.train(sentences=text[:300], order=20, tokenizer="char")
    longest = max(text[:300], key=len)
    assert max(score.order for score in model.score_tokens(longest)) == 20
    assert model.distribution(longest[:25]).sum() == pytest.approx(1, abs=1e-5)
    assert math.isfinite(model.score("unseen letters"))
