import itertools
import math
import multiprocessing
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tadoru import TadoruError, lm
from tests.lm.reference import zipf_text

LINES = [*zipf_text(60, 450, seed=3), "", " ", " ".join(zipf_text(700, 400, seed=4))]


@pytest.mark.parametrize(("bos", "eos"), list(itertools.product([True, False], repeat=2)))
def test_every_way_of_scoring_agrees(model, bos, eos):
    for line, total in zip(LINES, model.score_many(LINES, bos, eos), strict=True):
        assert model.score(line, bos, eos) == pytest.approx(total)
        state, steps = model.start(bos), []
        for word in line.split() + ["</s>"] * eos:
            log10, state = model.advance(state, word)
            steps.append(log10)
        assert [score.log10 for score in model.score_tokens(line, bos, eos)] == steps
        assert sum(steps) == pytest.approx(total)


def test_batches_keep_one_score_for_each_text(model):
    texts = ["w1\nw2", "w1 w2\n", "", "<s> w1 w2 </s>", "w1\0w2\f"] * 1500
    scores = model.score_many(iter(texts), threads=2)
    assert scores.tolist() == [model.score("w1 w2" if text else "") for text in texts]
    assert model.score_many([]).shape == (0,)
    with pytest.raises(TadoruError, match="put it in a list"):
        model.score_many("w1 w2")


def test_token_details(model):
    first, second, end = model.score_tokens("w1 never_seen")
    assert (first.token, first.order, first.unknown) == ("w1", 2, False)
    assert (second.token, second.order, second.unknown) == ("never_seen", 1, True)
    assert end.token == "</s>"


def test_states_forget_what_cannot_matter(model):
    assert len({model.state("w1 never_seen w2"), model.state("w3 unseen_too w2")}) == 1
    assert model.state("w1") != model.state("w2")
    with pytest.raises(TadoruError, match="another model"):
        model.advance(b"\xff" * 4, "w1")


def test_evaluation_follows_from_token_scores(model):
    scores = [score for line in LINES if line.strip() for score in model.score_tokens(line)]
    known = [score.log10 for score in scores if not score.unknown]
    result = model.evaluate(sentences=LINES)
    assert result.perplexity == pytest.approx(10 ** -np.mean([s.log10 for s in scores]))
    assert result.perplexity_known == pytest.approx(10 ** -np.mean(known))
    assert result.entropy == pytest.approx(math.log2(result.perplexity))
    assert result[3:6] == (len(scores), len(scores) - len(known), len(LINES) - 2)
    assert result.unknown > 0


@pytest.mark.parametrize("context", ["", "w1", "w1 w3 w1", "never_seen", "w2 never_seen w1"])
def test_distribution_and_completion_agree_with_scoring(model, context):
    state = model.state(context)
    expected = {w: 10 ** model.advance(state, w)[0] * (w != "<s>") for w in model.vocabulary}
    np.testing.assert_allclose(model.distribution(context), list(expected.values()), rtol=1e-5)
    for typed in "", "w1", "w27", "x":
        found = model.complete(f"{context} {typed}", k=7, partial=True)
        fits = [p for word, p in expected.items() if word.startswith(typed or "w")]
        assert [c.probability for c in found] == pytest.approx(sorted(fits)[::-1][:7], rel=1e-5)
        assert all(c.probability == pytest.approx(expected[c.text], rel=1e-5) for c in found)


def test_completion_over_a_large_vocabulary():
    model = lm.train(sentences=zipf_text(9000, 50_000), order=2)
    probabilities = np.sort(model.distribution("w1")[3:])[::-1]
    assert [c.probability for c in model.complete("w1")] == pytest.approx(probabilities[:5])


def test_beam_search_finds_the_phrase_that_greed_misses():
    corpus = [f"go left {end}" for end in "abcdefgh"] + ["go right now"] * 6
    model = lm.train(sentences=corpus, order=3)
    assert model.complete("go", k=1)[0].text == "left"
    best = model.complete("go", k=2, length=2)[0]
    assert best.text == "right now"
    expected = model.score("go right now", eos=False) - model.score("go", eos=False)
    assert math.log10(best.probability) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"temperature": 0.5}, {"top_k": 3}, {"top_p": 0.5}, {"top_k": 9, "top_p": 0.7}]
)
def test_generation_draws_from_the_distribution(model, options):
    weights = model.distribution("w1") ** (1 / options.get("temperature", 1))
    weights[0] = 0
    ranked = np.argsort(-weights)[: options.get("top_k")]
    running = np.cumsum(weights[ranked]) / weights[ranked].sum()
    ranked = ranked[: np.searchsorted(running, options.get("top_p", 1)) + 1]
    expected = {f"w1 {model.vocabulary[w]}".removesuffix(" </s>"): weights[w] for w in ranked}
    random = np.random.default_rng(0)
    drawn = Counter(model.generate("w1", seed=random, max_tokens=1, **options) for _ in range(3000))
    assert drawn.keys() <= expected.keys()
    for text, weight in expected.items():
        assert drawn[text] / 3000 == pytest.approx(weight / weights[ranked].sum(), abs=0.03)


@pytest.mark.parametrize(("top_p", "size"), [(1e-300, 1), (0.45, 3), (0.5, 3), (0.55, 4)])
def test_the_nucleus_of_equally_likely_words_is_the_fewest(top_p, size):
    model = lm.train(sentences=["a b c d e f"], order=0, markers=False)
    drawn = model.generate(seed=0, top_p=top_p, max_tokens=100).split()
    assert set(drawn) == set(model.vocabulary[3 : 3 + size])


def test_generation_repeats_for_a_seed(model):
    texts = [model.generate("w1", seed=seed) for seed in range(8)]
    assert texts == [model.generate("w1", seed=seed) for seed in range(8)]
    assert len(set(texts)) > 4
    assert lm.train(sentences=["a b c"]).generate(temperature=0) == "a b c"


@pytest.mark.parametrize(
    "options", [{"temperature": -1}, {"top_k": 0}, {"top_p": 0}, {"seed": -1}, {"max_tokens": -1}]
)
def test_bad_sampling_options_are_refused(model, options):
    with pytest.raises(TadoruError, match=next(iter(options)).replace("_", "-")):
        model.generate(**options)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_models_cross_threads_and_processes(model, method):
    expected = model.score_many(LINES).tolist()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(model.score, LINES)) == pytest.approx(expected)
    assert pickle.loads(pickle.dumps(model)).score_many(LINES).tolist() == expected
    with multiprocessing.get_context(method).Pool(1) as processes:
        assert processes.apply(model.score_many, [LINES]).tolist() == expected
