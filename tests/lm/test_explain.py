import math

import numpy as np
import pytest

from tadoru import TadoruError, lm
from tests.pictures import AWKWARD, assert_printable, parse, texts


@pytest.fixture(scope="module")
def network(text):
    pytest.importorskip("torch")
    return lm.train(sentences=text[:300], kind="lstm", epochs=1, hidden=16, threads=1)


KINDS = {
    "ngram": lambda text, model: model,
    "compact": lambda text, model: model.compact(),
    "class": lambda text, model: lm.train(sentences=text, kind="class", classes=8, order=3),
    "no markers": lambda text, model: lm.train(sentences=text, order=2, markers=False),
    "mixture with a cache": lambda text, model: lm.mix(
        [model, lm.train(sentences=text[:300], order=2)], heldout_sentences=text[-50:], cache=True
    ),
}


@pytest.mark.parametrize("kind", [*KINDS, "neural"])
def test_scores_and_likelier_words_agree_with_scoring_every_word(request, text, model, kind):
    model = request.getfixturevalue("network") if kind == "neural" else KINDS[kind](text, model)
    words = [*" ".join(text[:3]).split()[:6], "qqq", text[0].split()[0]]
    explanation = model.explain(" ".join(words), k=4)
    scores = model.score_tokens(" ".join(words))
    assert [(t.token, t.log10, t.order, t.unknown) for t in explanation.tokens] == scores
    whole = model.evaluate(sentences=[" ".join(words)])
    assert explanation.perplexity == pytest.approx(whole.perplexity, rel=1e-5)
    assert np.mean([token.bits for token in explanation.tokens]) == pytest.approx(whole.entropy)
    choices = list(model.vocabulary)[2 if model.markers else 3 :]
    for place, token in enumerate(explanation.tokens):
        before = " ".join(words[:place])
        every = {w: model.score_tokens(f"{before} {w}")[place].log10 for w in choices}
        ranked = np.sort(list(every.values()))[::-1]
        assert sum(ranked > token.log10 + 1e-5) < token.rank <= sum(ranked > token.log10 - 1e-5) + 1
        assert len(token.likelier) == min(4, token.rank - 1)
        for (word, probability), expected in zip(token.likelier, ranked, strict=False):
            assert [math.log10(probability), every[word]] == pytest.approx([expected] * 2, abs=1e-4)


def test_figures_by_hand():
    model = lm.train(sentences=["a b", "a b", "a b", "a c"], order=2, smoothing="mle")
    explanation = model.explain("a c")
    assert [(t.bits, t.order, t.rank) for t in explanation.tokens] == [
        (0, 2, 1),
        (pytest.approx(2), 2, 2),
        (0, 2, 1),
    ]
    assert {"2.0 bits", "2-gram", "b", "75%"} <= set(texts(explanation.svg()))
    assert "∞ bits" in texts(model.explain("c a").svg())


def test_a_written_end_of_sentence_starts_afresh(text, model):
    twice = model.explain(f"{text[0]} </s> {text[1]}").tokens
    assert twice == model.explain(text[0]).tokens + model.explain(text[1]).tokens


def test_scores_that_are_not_probabilities_give_no_perplexity(text):
    explanation = lm.train(sentences=text, order=2, smoothing="stupid-backoff").explain(text[0])
    assert explanation.perplexity is None
    assert "perplexity" not in f"{explanation}{explanation.svg()}"


def test_the_text_and_the_models_words_stay_text():
    model = lm.train(sentences=[AWKWARD] * 3, order=2)
    explanation = model.explain(f"{AWKWARD} qqq {'x' * 500}", k=20)
    assert '<script>alert("x")</script>' in texts(explanation.svg())
    assert_printable(f"{explanation}{explanation.svg()}{explanation.coloured().plain}")
    assert "[red]" in explanation.coloured().plain
    assert int(parse(explanation.svg()).get("width")) < 900


def test_limits(model):
    assert len(model.explain("a " * 1000, k=0).tokens) == 1001
    for text, k in ("a " * 1001, 3), ("a" * 100_001, 3), ("a", 21), (["a"], 3):
        with pytest.raises(TadoruError):
            model.explain(text, k)


def test_a_comparison_is_a_list_and_a_chart(text):
    trials = lm.compare(sentences=text, orders=[1, 2, 3], smoothing=["mle", "kneser-ney"])
    best = min(trials, key=lambda trial: trial.perplexity)
    shown = texts(trials.svg())
    assert min(["mle", "kneser-ney"], key=shown.index) == best.smoothing
    assert f"{best.perplexity:,.1f} at order {best.order}" in shown
    tips = [node.text for node in parse(trials.svg()).iter("title")]
    for name, order, heldout, training, *_ in trials:
        assert f"{name}, order {order}: {training:,.5g}" in tips
        assert name == "mle" or f"{name}, order {order}: {heldout:,.5g}" in tips


def test_a_network_has_no_orders_and_its_file_has_its_curve(cli, text, network, tmp_path):
    assert "-gram" not in "".join(texts(network.explain(text[0]).svg())[:-1])
    network.save(tmp_path / "lstm.tdr")
    best = min(row["heldout"] for row in network.info()["history"])
    assert f"best {best:,.1f}" in texts(cli("lm", "info", tmp_path / "lstm.tdr", "-o", "-").stdout)
    assert f" {best:.2f}" in cli("lm", "info", tmp_path / "lstm.tdr").stdout


def test_the_learning_curve_is_the_models_history(model, monkeypatch):
    with pytest.raises(TadoruError, match="only neural training"):
        model.learning_curve()
    history = [
        {"seconds": 5.0, "epochs": 0.5, "training": 400.0, "heldout": 250.0},
        {"seconds": 11.0, "epochs": 1.0, "training": 200.0, "heldout": 260.0},
    ]
    monkeypatch.setattr(type(model), "details", lambda self: {"history": history})
    heldout, training = model.learning_curve().panels[0].series
    assert (heldout.points, training.points) == ([(0.5, 250), (1, 260)], [(0.5, 400), (1, 200)])
    assert {"best 250.0", "1.0 epochs in 11 seconds"} <= set(texts(model.learning_curve().svg()))
    history.append({"epochs": "many"})
    with pytest.raises(TadoruError, match="damaged"):
        model.learning_curve()
