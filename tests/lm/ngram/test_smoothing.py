import math
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tadoru import TadoruError, TadoruWarning, lm
from tadoru.lm.corpus import VocabularyRule, read_corpus
from tadoru.lm.ngram.counts import count_corpus
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tadoru.lm.ngram.smoothing.tuning import Settings, split_off
from tadoru.lm.source import Source
from tadoru.lm.tokenizers import get_tokenizer
from tests.lm import reference
from tests.lm.reference import assert_sums_to_one, probability

NORMALISED = [name for name in SMOOTHERS if name != "stupid-backoff"]
SODA = ["He can buy the can of soda ."]
SAM = ["sam I am I am sam I do not eat"]


@settings(max_examples=300)
@given(
    reference.corpora,
    st.sampled_from(NORMALISED),
    st.integers(0, 5),
    st.sampled_from([None, [0], [0, 1], [0, 0, 2]]),
    st.booleans(),
    reference.sentences,
)
def test_every_model_sums_to_one(corpus, smoothing, order, cutoffs, markers, line):
    options = {"order": order, "cutoffs": cutoffs, "markers": markers}
    model = lm.train(sentences=corpus, smoothing=smoothing, **options)
    assert_sums_to_one(model, [corpus[0], line, f"zzz {line}"])
    assert smoothing == "mle" or math.isfinite(model.score(f"{line} zzz {line}"))


@pytest.mark.parametrize("smoothing", NORMALISED)
@pytest.mark.parametrize("cutoffs", [None, [0, 1, 2]])
def test_perplexity_survives_arpa_and_kenlm(text, smoothing, cutoffs, tmp_path, kenlm):
    model = lm.train(sentences=text, order=3, smoothing=smoothing, cutoffs=cutoffs)
    lines = text[:100] if smoothing == "mle" else reference.zipf_text(100, 450, seed=7)
    assert_sums_to_one(model, lines[:5])
    model.save(tmp_path / "model.arpa")
    expected = model.score_many(lines)
    np.testing.assert_allclose(lm.load(tmp_path / "model.arpa").score_many(lines), expected, 1e-5)
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    np.testing.assert_allclose([peer.score(line) for line in lines], expected, 1e-5)


def test_mle_as_worked_by_hand():
    bigrams = lm.train(sentences=SODA, order=2, smoothing="mle")
    assert probability(bigrams, "He can", "buy") == pytest.approx(0.5)
    unigrams = lm.train(sentences=SODA, order=1, smoothing="mle", markers=False)
    assert 10 ** unigrams.score("can") == pytest.approx(0.25)
    assert unigrams.evaluate(sentences=SODA).entropy == pytest.approx(2.75)
    with pytest.warns(TadoruWarning, match="zero probability, as mle does"):
        assert bigrams.evaluate(sentences=["He buy"]).perplexity == math.inf


def test_good_turing_as_worked_by_hand():
    assert lm.count(sentences=SAM, markers=False).counts_of_counts(1) == {1: 3, 2: 2, 3: 1}
    model = lm.train(sentences=SAM, order=1, smoothing="good-turing", markers=False)
    assert 10 ** model.score("unseen") == pytest.approx(0.3)
    assert model.score("I") > model.score("am") == model.score("sam") > model.score("eat")


def test_add_k_is_its_formula_at_every_place(text):
    model = lm.train(sentences=text, order=3, smoothing="add-k", k=0.5)
    counts, size = reference.count_ngrams(text, 3), len(model.vocabulary) - 1

    def formula(context, word):
        return (counts[*context, word] + 0.5) / (counts[context] + 0.5 * size)

    for line in reference.zipf_text(50, 450, seed=8):
        expected = reference.sentence_log10(formula, model.vocabulary, line, 3)
        assert model.score(line) == pytest.approx(expected, abs=1e-4)


def test_order_zero_is_uniform():
    model = lm.train(sentences=SODA, order=0)
    assert model.evaluate(sentences=["soda pop"]).perplexity == pytest.approx(7 + 2)
    assert model.info()["order"] == 0


def test_katz_is_its_formula(novels):
    model = lm.train(sentences=novels, order=2, smoothing="katz")
    counts = reference.count_ngrams(novels, 2)
    n = Counter(count for gram, count in counts.items() if len(gram) == 2)
    after = {gram[1]: count for gram, count in counts.items() if gram[:-1] == ("the",)}
    kept = {
        count: probability(model, "the", word) * counts["the",] for word, count in after.items()
    }
    limit = max(count for count in kept if kept[count] < count - 1e-2)
    common = (limit + 1) * n[limit + 1] / n[1]
    assert limit >= 5
    for c in range(1, limit + 1):
        assert kept[c] == pytest.approx(
            ((c + 1) * n[c + 1] / n[c] - c * common) / (1 - common), 1e-4
        )
    ratios = [probability(model, "the", w) / probability(model, "zzz", w) for w in ("of", "the")]
    assert ratios[0] == pytest.approx(ratios[1])


def test_katz_on_the_penn_treebank(ptb):
    model = lm.train(ptb["train"], order=3, smoothing="katz")
    assert model.evaluate(ptb["test"]).perplexity <= 165.2


@pytest.mark.parametrize(
    ("options", "name", "arguments"),
    [
        ({"smoothing": "mle"}, "MLE", {}),
        ({"smoothing": "witten-bell"}, "WittenBellInterpolated", {}),
        (
            {"smoothing": "absolute", "discount": 0.6},
            "AbsoluteDiscountingInterpolated",
            {"discount": 0.6},
        ),
        ({"discount": 0.6}, "KneserNeyInterpolated", {"discount": 0.6}),
        ({"smoothing": "stupid-backoff"}, "StupidBackoff", {}),
        ({"smoothing": "add-k", "k": 0.3}, "Lidstone", {"gamma": 0.3}),
    ],
)
def test_agrees_with_nltk(text, options, name, arguments):
    """NLTK's unigrams are unsmoothed and count <s>, so it is given ours to build on."""
    nltk_lm = pytest.importorskip("nltk.lm")
    lines = text[:400]
    model = lm.train(sentences=lines, order=3, **options)
    # Its V counts <s>, so leave that word's place to its own unknown word.
    peer = getattr(nltk_lm, name)(order=3, **arguments)
    words = [word for word in model.vocabulary if word not in ("<s>", "<unk>")]
    peer.fit([reference.count_ngrams(lines, 3).elements()], words)
    if hasattr(peer, "estimator"):
        peer.estimator.unigram_score = lambda word: probability(model, "zzz", word)
    compared = 0
    for first, second, _ in [gram for gram in reference.count_ngrams(lines, 3) if len(gram) == 3][
        :60
    ]:
        for word in ("w1", "w4", "w9") * (first != "<s>"):
            if name != "StupidBackoff" or peer.counts[[second]][word]:
                expected = peer.score(word, (first, second))
                assert probability(model, f"{first} {second}", word) == pytest.approx(
                    expected, 1e-5
                )
                compared += 1
    assert compared > 40


def test_witten_bell_agrees_with_irstlm(novels, tmp_path):
    """The share that each context keeps back, and each word's own; the unigrams differ."""
    tlm = shutil.which("tlm", path="/usr/lib/irstlm/bin") or pytest.skip("needs IRSTLM")
    lines = novels[:1500]
    (tmp_path / "text").write_text("".join(f"<s> {line} </s>\n" for line in lines))
    command = [tlm, "-tr=text", "-n=2", "-lm=wb", "-ps=no", "-o=theirs.arpa"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    lm.train(sentences=lines, order=2, smoothing="witten-bell").save(tmp_path / "ours.arpa")
    tables = [
        reference.parse_arpa((tmp_path / f"{x}.arpa").read_text()) for x in ("ours", "theirs")
    ]
    pairs = [gram for gram in tables[0] if len(gram) == 2 and gram[0] != "<s>"]
    ours, theirs = (
        [(10 ** t[g][0] - 10 ** (t[g[:1]][1] + t[g[1:]][0]), t[g[:1]][1]) for g in pairs]
        for t in tables
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_stupid_backoff_penalises_each_order_and_has_no_perplexity(tmp_path):
    lm.train(sentences=SODA, order=3, smoothing="stupid-backoff").save(tmp_path / "model.arpa")
    model = lm.load(tmp_path / "model.arpa")
    scores = [10**score.log10 for score in model.score_tokens("He can of the can", eos=False)]
    assert scores == pytest.approx([1, 1, 0.4 * 0.5, 0.4**2 / 10, 0.4], 1e-5)
    with pytest.raises(TadoruError, match="cannot report perplexity"):
        model.evaluate(sentences=SODA)


@pytest.mark.parametrize(
    ("smoothing", "option", "values"),
    [
        ("add-k", "k", [1e-3, 0.01, 0.03, 0.1, 0.3, 1]),
        ("absolute", "discount", [0.3, 0.5, 0.7, 0.9, 1]),
        ("interpolated", "weights", [[0.2], [0.5], [0.9, 0.5, 0.1], [0.99, 0.3, 0.05]]),
    ],
)
def test_tuning_beats_any_fixed_value(text, tmp_path, smoothing, option, values):
    held_out = tmp_path / "held out.txt"
    held_out.write_text("\n".join(reference.zipf_text(500, 400, seed=9)))

    def perplexity(**options):
        options = options if "counts" in options else {"sentences": text, **options}
        return lm.train(order=3, smoothing=smoothing, **options).evaluate(held_out).perplexity

    best = min(perplexity(**{option: value}) for value in values)
    assert perplexity(heldout=held_out) <= best * 1.001
    assert perplexity() <= best * 1.03
    assert perplexity(counts=lm.count(sentences=text)) <= best * 1.03


def test_tuning_on_a_split_sees_the_counts_of_the_rest(text):
    corpus = read_corpus(Source(sentences=text), get_tokenizer("space"), VocabularyRule(), 1)
    split, stretches = split_off(corpus.ids)
    assert 0.08 < len(split) / len(corpus.ids) <= 0.1
    rest = corpus._replace(ids=np.delete(corpus.ids, np.r_[*stretches]))
    expected = Settings(held_out=split).evidence(count_corpus(rest, 3, 1))
    found = Settings(held_out=split, counted=True).evidence(count_corpus(corpus, 3, 1))
    np.testing.assert_array_equal(found, expected)


def test_cutoffs_equal_lmplz(novels, lmplz, tmp_path):
    command = [lmplz, "-o", "4", "-S", "200M", "-T", tmp_path, "--prune", "0", "1", "2"]
    done = subprocess.run(command, input="\n".join([*novels, ""]).encode(), capture_output=True)
    lm.train(sentences=novels, order=4, cutoffs=[0, 1, 2]).save(tmp_path / "ours.arpa")
    theirs = reference.parse_arpa(done.stdout.decode())
    ours = reference.parse_arpa((tmp_path / "ours.arpa").read_text())
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[gram] for gram in theirs], list(theirs.values()), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "--k is for --smoothing add-k"),
        ({"smoothing": "add-k", "k": 0}, "above 0"),
        ({"discount": 1.5}, "at most 1"),
        ({"smoothing": "interpolated", "weights": [1]}, "below 1"),
        ({"smoothing": "interpolated", "weights": [0.5, 0.5]}, "one for each order"),
        ({"cutoffs": [0, 2, 1]}, "never fall"),
        ({"classes": 3}, "--kind class"),
        ({"heldout": "missing.txt"}, "no such file"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(TadoruError, match=message):
        lm.train(sentences=SODA, **options)


@pytest.mark.filterwarnings("ignore:perplexity is infinite")
def test_compare_reports_what_training_would(text, tmp_path):
    (tmp_path / "test.txt").write_text("\n".join(reference.zipf_text(200, 400, seed=9)))
    trials = lm.compare(sentences=text, heldout=tmp_path / "test.txt", orders=[3, 0, 2])
    assert len(trials) == 1 + 2 * 8
    for trial in trials:
        model = lm.train(sentences=text, order=trial.order, smoothing=trial.smoothing)
        assert trial.perplexity == pytest.approx(model.evaluate(tmp_path / "test.txt").perplexity)
        assert trial.training_perplexity == pytest.approx(model.evaluate(sentences=text).perplexity)
        assert trial.bytes == model.info()["bytes"]
    (alone,) = lm.compare(sentences=text, orders=[3], smoothing=["kneser-ney"])
    assert alone.perplexity > 1.5 * alone.training_perplexity


@pytest.mark.parametrize("lines", [1, 3, 20])
def test_tuning_works_on_long_lines(text, lines):
    long = [" ".join(text[start::lines]) for start in range(lines)]
    usual, tuned = (lm.train(sentences=x, order=2, smoothing="add-k") for x in (text, long))
    assert tuned.info()["k"] == pytest.approx(usual.info()["k"], rel=0.5)
    (trial,) = lm.compare(sentences=long, orders=[2], smoothing=["kneser-ney"])
    new_text = [" ".join(reference.zipf_text(1000, 400, seed=9))]
    expected = lm.train(sentences=long, order=2).evaluate(sentences=new_text).perplexity
    assert trial.perplexity == pytest.approx(expected, rel=0.1)


def test_without_markers_written_ones_are_ignored():
    model = lm.train(sentences=SODA, order=2, markers=False)
    assert model.score("<s> the can </s>") == model.score("the can") > -5
    assert model.evaluate(sentences=["<s> the can </s>"]) == model.evaluate(sentences=["the can"])


def test_numpy_numbers_serve_as_options(tmp_path):
    options = {"k": np.float32(0.5), "cutoffs": np.array([0, 1]), "classes": np.int64(2)}
    model = lm.train(sentences=SAM, smoothing="add-k", kind="class", order=np.int64(2), **options)
    model.save(tmp_path / "model.tdr")
    assert lm.load(tmp_path / "model.tdr").info()["k"] == 0.5
