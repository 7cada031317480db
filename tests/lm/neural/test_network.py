"""Trained networks as models, against the equations and against themselves by other routes."""

import gzip
import math
import multiprocessing
import pickle
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tadoru.core.modelfile import Contents, write_model
from tadoru.lm.neural.network import Network
from tests.lm import reference
from tests.lm.neural.conftest import _trained

LINES = [*reference.zipf_text(60, 9000, seed=4), "", "never seen", "w1 " * 300]


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _norm(x):
    return (x - x.mean()) / np.sqrt(x.var() + 1e-5)


def _log_softmax(x):
    return x - np.logaddexp.reduce(x)


def by_the_equations(model, words):
    """log10 p of each word after </s> and those before it, one at a time in float64."""
    w = {name: array.astype(float) for name, array in model.parts().arrays.items()}
    unit_of, log_share, bounds = model.units
    lone, shape = int(np.sum(np.diff(bounds) == 1)), model.shape
    ids = [model.vocabulary.id(word) for word in ["</s>", *words]]
    homes = [int(np.searchsorted(bounds, unit_of[word], "right")) - 1 for word in ids]
    h = c = np.zeros(shape.hidden)
    seen, found = [np.zeros(shape.width)] * shape.window, []
    for i, word in enumerate(ids[1:]):
        unit = unit_of[ids[i]]
        e = _norm(w["classes"][homes[i]] + (w["offsets"][unit - lone] if unit >= lone else 0))
        seen = [*seen[1:], e]
        x = w["input"] @ np.concatenate(seen) + w["input_bias"]
        r = 0 if shape.cell == "window" else w["recurrent"] @ h + w["recurrent_bias"]
        if shape.cell == "window":
            h = x * (1 + np.array([math.erf(value / 2**0.5) for value in x])) / 2
        elif shape.cell == "rnn":
            h = np.tanh(x + r)
        elif shape.cell == "gru":
            reset, keep, _ = np.split(_sigmoid(x + r), 3)
            h = keep * h + (1 - keep) * np.tanh(np.split(x, 3)[2] + reset * np.split(r, 3)[2])
        else:
            admit, keep, new, show = np.split(x + r, 4)
            c = _sigmoid(keep) * c + _sigmoid(admit) * np.tanh(new)
            h = _sigmoid(show) * np.tanh(c)
        projected = w["projection"] @ np.r_[h, e] + w["projection_bias"]
        z, (a, b) = projected[: shape.width], np.split(projected[shape.width :], 2)
        z = w["sharpness"] * _norm(z + w["gated"] @ (a * _sigmoid(a) * b))
        home = homes[i + 1]
        total = _log_softmax(w["classes"] @ z + w["class_bias"])[home] + log_share[word]
        if home >= lone:
            rows = slice(bounds[home] - lone, bounds[home + 1] - lone)
            logits = w["offsets"][rows] @ z + w["offset_bias"][rows]
            total += _log_softmax(logits)[unit_of[word] - bounds[home]]
        found.append(total / math.log(10))
    return found


def test_a_batch_scores_each_sentence_afresh(each):
    assert each.units.lone < each.units.total < len(each.vocabulary) - 100
    expected = [sum(by_the_equations(each, [*line.split(), "</s>"])) for line in LINES]
    np.testing.assert_allclose(each.score_many(LINES), expected, 2e-5)
    np.testing.assert_allclose([each.score(line) for line in LINES], expected, 2e-5)


def test_evaluation_carries_state_across_lines_and_blocks(each):
    lines = [f"w{i % 50}" for i in range(4100)] + LINES[:20]  # the second block starts at 4096
    words = [word for line in lines for word in [*line.split(), "</s>"]]
    ends = np.cumsum(by_the_equations(each, words))
    found = each.evaluate(sentences=lines)
    assert (found.tokens, found.log10) == (len(words), pytest.approx(ends[-1], abs=0.02))
    score = each.running_scorer()
    pieces = [score(each.encode(f"{line}\n".encode()).ids).log10[1:] for line in LINES[:9]]
    words = [word for line in LINES[:9] for word in [*line.split(), "</s>"]]
    np.testing.assert_allclose(np.concatenate(pieces), by_the_equations(each, words), atol=1e-4)


def test_each_document_is_a_running_text(lstm, model):
    documents = ["\n".join(LINES[:5]), "", LINES[7], "\n".join(LINES[8:11]) + "\n\nw1"]
    for each in lstm, lm.mix([lstm, model], weights=[1, 1], cache=True):
        expected = [d and each.evaluate(sentences=d.split("\n")).perplexity for d in documents]
        expected[1] = np.nan
        np.testing.assert_allclose(each.perplexity_many(documents), expected, 1e-4)
        state = each.start()
        assert each.follow(state, 5) == each.step(state, 5)[1]


def test_distributions_sum_to_one_and_match_steps(each):
    reference.assert_sums_to_one(each, [*LINES[:4], "never seen"])
    assert each.distribution("w1")[each.vocabulary.id("<s>")] == 0


@given(st.lists(st.sampled_from(["w0", "w7", "w900", "w5003", "zzz"]), max_size=6), st.booleans())
def test_stepping_is_scoring(words, bos):
    model = _trained("lstm")
    state, total = model.start(bos), 0.0
    for word in [*words, "</s>"]:
        log10, state = model.advance(state, word)
        total += log10
    assert total == pytest.approx(model.score(" ".join(words), bos=bos), abs=1e-4)


def test_the_gradient_is_the_numeric_one(each):
    weights = {name: w.clone().requires_grad_() for name, w in each.network.weights.items()}
    units = torch.randint(each.units.total, (7, 5), generator=torch.Generator().manual_seed(1))

    def loss(weights):
        network = Network(each.shape, each.units, weights)
        z = network.read(units[:-1], network.fresh(5))[0].flatten(0, 1)
        return network.log_probabilities(z, units[1:].flatten()).double().sum()

    loss(weights).backward()
    for name, weight in weights.items():
        gradient = weight.grad.to_dense()
        step = 0.003 * gradient / gradient.norm()
        with torch.no_grad():
            up, down = (loss(weights | {name: weight + sign * step}) for sign in (1, -1))
        assert float(up - down) / 0.006 == pytest.approx(float(gradient.norm()), rel=0.02), name


def test_drawn_words_follow_the_distribution(lstm):
    state, random, draws = lstm.state("w2"), np.random.default_rng(0), 8000
    counts = Counter(lstm.draw(state, random) for _ in range(draws))
    expected = lstm.distribution(state)
    order = np.argsort(-expected)
    for part in np.split(order, [1, 3, 10, 30, 100, 300, 1000, 2000]):
        mean = draws * expected[part].sum()
        assert abs(sum(counts[word] for word in part.tolist()) - mean) < 4 * mean**0.5 + 1


def test_generation_reads_each_token_once(lstm, monkeypatch):
    read, calls = Network.read_embedded, []
    lstm.start()
    monkeypatch.setattr(Network, "read_embedded", lambda *a: calls.append(len(a[1])) or read(*a))
    texts = [lstm.generate("w1 w2", seed=seed, top_k=k) for seed in range(5) for k in (None, 9)]
    assert sum(calls) == sum(len(text.split()) for text in texts) > 30
    assert texts[0] == lstm.generate("w1 w2", seed=0) and "<unk>" not in "".join(texts)


def test_completions_are_the_likeliest(lstm):
    expected = lstm.distribution("w3")
    expected[:3] = 0
    assert [c.text for c in lstm.complete("w3", 4)] == [
        lstm.vocabulary[word] for word in np.argsort(-expected)[:4]
    ]


def test_files_pickles_and_mixtures_keep_the_scores(each, model, tmp_path):
    each.save(tmp_path / "a.tdr")
    loaded, expected = lm.load(tmp_path / "a.tdr"), each.score_many(LINES)
    assert loaded.info() == each.info()
    for other in loaded, pickle.loads(pickle.dumps(each)), pickle.loads(pickle.dumps(loaded)):
        np.testing.assert_allclose(other.score_many(LINES), expected, 1e-6)
    lm.mix([loaded, model], heldout_sentences=LINES, cache=True).save(tmp_path / "mixed.tdr")
    reference.assert_sums_to_one(lm.load(tmp_path / "mixed.tdr"), LINES[:2])
    with pytest.raises(TadoruError, match="cannot be written as ARPA"):
        each.save(tmp_path / "a.arpa")


def _work(model):
    return [model.score(LINES[0]), model.generate(seed=1), model.complete("w1")[0].text]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_get_the_same_answers(lstm):
    expected, threads = _work(lstm), torch.get_num_threads()
    torch.ones(500, 500) @ torch.ones(500, 500)  # so that the parent has a pool of threads
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(_work, [lstm] * 8)) == [expected] * 8
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_work, [lstm]).get(60) == pytest.approx(expected)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize(
    "name, damage",
    [
        ("unit_of", lambda a: a + 1),
        ("bounds", lambda a: a[::-1].copy()),
        ("bounds", lambda a: a[:0]),
        ("log_share", lambda a: a * np.nan),
        ("offsets", lambda a: a[1:]),
        ("input", lambda a: a.astype(np.float64)),
        ("gated", lambda a: a * np.nan),
    ],
    ids=range(7),
)
def test_arrays_that_do_not_fit_are_refused(lstm, tmp_path, name, damage):
    settings, arrays = lstm.contents()
    write_model(tmp_path / "a.tdr", Contents(settings, {**arrays, name: damage(arrays[name])}))
    with pytest.raises(TadoruError, match="is damaged"):
        lm.load(tmp_path / "a.tdr")


def test_vectors_and_neighbours(lstm, tmp_path):
    lstm.save_vectors(tmp_path / "vectors.txt.gz")
    heading, *rows = gzip.decompress((tmp_path / "vectors.txt.gz").read_bytes()).splitlines()
    table = {row.split()[0].decode(): np.array(row.split()[1:], float) for row in rows}
    assert heading.decode() == f"{len(table)} {len(table['w1'])}"
    cosines = {
        word: v @ table["w9"] / np.linalg.norm(v) / np.linalg.norm(table["w9"])
        for word, v in table.items()
    }
    nearest = sorted(cosines, key=cosines.get, reverse=True)[1:6]
    assert dict(lstm.neighbours("w9", 5)) == pytest.approx({w: cosines[w] for w in nearest}, 1e-4)
    with pytest.raises(TadoruError, match="no vector of its own"):
        lstm.neighbours("zzz")


def test_without_pytorch_the_message_names_the_extra(lstm, model, tmp_path):
    lstm.save(tmp_path / "neural.tdr")
    model.save(tmp_path / "ngram.tdr")
    script = "import sys; sys.modules['torch'] = None; from tadoru.cli.main import main; main()"
    ngram, neural = (
        subprocess.run(
            [sys.executable, "-c", script, "lm", "generate", tmp_path / name],
            capture_output=True,
            text=True,
        )
        for name in ("ngram.tdr", "neural.tdr")
    )
    assert (ngram.returncode, neural.returncode) == (0, 1)
    assert neural.stderr.endswith(": neural models need PyTorch: pip install 'tadoru[neural]'\n")
    assert "damaged" not in neural.stderr
