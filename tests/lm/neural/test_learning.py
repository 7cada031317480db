"""What training learns, and how it stops and goes on."""

import json
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

from tadoru import TadoruError, lm
from tadoru.lm.neural import training
from tadoru.lm.neural.runtime import prefers_bfloat16
from tadoru.lm.neural.stream import Stream
from tadoru.lm.neural.trainer import Trainer
from tests.lm import reference

TEXT = reference.zipf_text(1500, 60, seed=5)
ON_CPU = {"sentences": TEXT, "device": "cpu"}  # a GPU does not repeat its sums exactly


def _weights(model):
    return {name: array.tobytes() for name, array in model.parts().arrays.items()}


@pytest.mark.parametrize("kind", ["window", "rnn", "gru", "lstm"])
def test_only_recurrent_models_learn_a_dependency_longer_than_the_window(kind):
    rng = random.Random(0)

    def filler(size):
        return " ".join(rng.choices("xyz", k=size))

    keys = rng.choices("ab", k=3000)
    text = [f"{key} {filler(rng.randint(0, 6))} then {key.upper()}" for key in keys]
    model = lm.train(sentences=text, kind=kind, epochs=6, hidden=32, dropout=0)
    right = [
        model.distribution(f"{key} {filler(6)} then")[model.vocabulary.id(key.upper())]
        for key in "ab" * 20
    ]
    assert 0.45 < np.mean(right) < 0.55 if kind == "window" else min(right) > 0.9


def test_text_without_its_start_may_begin_with_any_word():
    options = {"kind": "gru", "epochs": np.float32(20), "hidden": np.int64(16), "dropout": 0}
    model = lm.train(sentences=["a b c", "a c b", "a b b c"] * 600, **options)
    assert 10 ** model.score("a", eos=False) > 0.95
    assert 10 ** model.score("a", bos=False, eos=False) == pytest.approx(3 / 13, abs=0.15)
    assert json.dumps(model.info())


def test_a_short_lesson_beats_the_ngram_on_real_text(ptb):
    source = lm.source.Source(ptb["train"]).blocks("Reading")
    lines = [line for block in source for line in block.lines()]
    train, test = lines[:6000], lines[-500:]
    counted = lm.train(sentences=train).evaluate(sentences=test)
    learnt = lm.train(sentences=train, kind="lstm", epochs=3).evaluate(sentences=test)
    assert learnt.perplexity_known < counted.perplexity_known


def test_a_seed_repeats_and_leaves_the_callers_random_numbers_alone():
    before = torch.get_rng_state()
    same, again, other = (
        _weights(lm.train(**ON_CPU, kind="lstm", epochs=1.5, seed=seed)) for seed in (1, 1, 2)
    )
    assert same == again != other
    assert torch.equal(before, torch.get_rng_state())


def test_an_interrupted_run_ends_in_the_same_model(tmp_path, monkeypatch):
    options = ON_CPU | {"kind": "lstm", "epochs": 2, "dropout": 0.3}
    whole, learn, steps = lm.train(**options), Trainer.learn, []

    def interrupted(*args):
        steps.append(args)
        if len(steps) % 70 == 0:
            raise KeyboardInterrupt
        return learn(*args)

    monkeypatch.setattr(training, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Trainer, "learn", interrupted)
    options["checkpoint"] = tmp_path / "checkpoint"
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            lm.train(**options)
    saved = options["checkpoint"].read_bytes()
    for change in {"epochs": 3}, {"sentences": TEXT[1:]}:
        with pytest.raises(TadoruError, match="unfinished training with another"):
            lm.train(**options | change)
    assert options["checkpoint"].read_bytes() == saved
    monkeypatch.setattr(Trainer, "learn", learn)
    assert _weights(lm.train(**options)) == _weights(whole)


def test_the_command_resumes_after_a_kill(cli, tmp_path):
    (tmp_path / "text").write_text("\n".join(TEXT))
    output, checkpoint = tmp_path / "a.tdr", tmp_path / "a.tdr.checkpoint"
    args = ["lm", "train", tmp_path / "text", "--kind", "gru", "--epochs", "3", "-o", output]
    args += ["--device", "cpu"]
    script = (
        "from tadoru.lm.neural import training; training.SAVE_SECONDS = 0;"
        "from tadoru.cli.main import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, *args]) as child:
        while not checkpoint.exists() and child.poll() is None:
            time.sleep(0.01)
        child.kill()
    assert child.returncode == -signal.SIGKILL and not output.exists()
    assert "unfinished training" in cli("lm", "info", checkpoint, status=1).stderr
    done = cli(*args, "--json", "--curve", tmp_path / "curve.svg")
    assert "<svg" in (tmp_path / "curve.svg").read_text("utf-8")
    assert "resuming at" in done.stderr and not checkpoint.exists()
    assert json.loads(done.stdout)["history"][-1]["epochs"] == pytest.approx(3, abs=0.02)
    assert _weights(lm.load(output)) == _weights(lm.train(**ON_CPU, kind="gru", epochs=3))
    assert len(cli("lm", "neighbours", output, "w1", "-k", 3).stdout.splitlines()) == 3
    heading, *rows = cli("lm", "vectors", output).stdout.splitlines()
    assert heading.split() == [str(len(rows)), str(len(rows[0].split()) - 1)]


def test_a_file_in_the_checkpoints_way_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(TadoruError, match="move or delete it"):
        lm.train(sentences=TEXT, kind="rnn", checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_best_weights_are_kept_when_training_overfits(tmp_path):
    lines = reference.zipf_text(160, 40, seed=6)
    (tmp_path / "heldout").write_text("\n".join(lines[100:]))
    model = lm.train(
        sentences=lines[:100], heldout=tmp_path / "heldout", kind="lstm", epochs=30, dropout=0
    )
    checks = [row["heldout"] for row in model.info()["history"]]
    assert checks[-1] > 1.1 * min(checks)
    assert model.evaluate(tmp_path / "heldout").perplexity == pytest.approx(min(checks), 1e-3)


def test_the_schedule_fits_the_clock(monkeypatch):
    now, learn, shares = [0.0], Trainer.learn, []

    def slow(self, ids, state, epochs, done):
        now[0] += 2
        shares.append(done)
        return learn(self, ids, state, epochs, done)

    monkeypatch.setattr(Trainer, "learn", slow)
    monkeypatch.setattr(training, "monotonic", lambda: now[0])
    lm.train(sentences=TEXT, kind="window", minutes=3)
    assert 160 < now[0] <= 180 and shares == sorted(shares) and shares[-1] > 0.98


@pytest.mark.parametrize("text", [["a"], ["a b", "c"], ["猫が好き", "犬も好き"] * 3], ids=range(3))
def test_the_smallest_texts_train(text):
    model = lm.train(sentences=text, kind="lstm", tokenizer="char", minutes=1)
    reference.assert_sums_to_one(model, [*text, "?"])
    assert np.isfinite(model.score("?"))


def test_a_toy_text_is_learnt_with_the_defaults():
    text = ["the cat drinks milk", "the dog drinks water", "a cat eats fish", "a dog eats meat"]
    assert lm.train(sentences=text, kind="lstm").generate("a cat", temperature=0) == text[2]


def test_an_epoch_covers_the_text_and_none_of_the_held_out_part(tmp_path):
    ids = np.arange(3, 50_003, dtype=np.uint32)
    stream = Stream(ids, 50_003, tmp_path / "stream", hold_out=True)
    targets = stream.segments(0, -(-stream.size // 100), 100, seed=0)[1:]
    assert len(stream.held_out) == 2000
    assert set(targets.flat) == set(ids) - set(stream.held_out)


def test_bfloat16_learns_as_float32_does(monkeypatch):
    options = ON_CPU | {"sentences": TEXT[:500], "kind": "lstm", "epochs": 1, "hidden": 16}
    monkeypatch.setattr(training, "prefers_bfloat16", lambda device: False)
    exact = lm.train(**options).evaluate(sentences=TEXT[500:]).perplexity
    if not prefers_bfloat16(torch.device("cpu")):  # oneDNN may have no such LSTM
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    monkeypatch.setattr(training, "prefers_bfloat16", lambda device: True)
    rough = lm.train(**options).evaluate(sentences=TEXT[500:]).perplexity
    assert rough == pytest.approx(exact, rel=0.02) and rough != exact


@pytest.mark.parametrize(
    "options, message",
    [
        ({"kind": "ngram", "minutes": 1}, "--minutes is for neural"),
        ({"minutes": 0}, "above 0"),
        ({"epochs": float("nan")}, "above 0"),
        ({"minutes": 1, "epochs": 1}, "not both"),
        ({"order": 3}, "has no order"),
        ({"kind": "window", "order": 1}, "--order must be 2"),
        ({"hidden": 10**6}, "--hidden must"),
        ({"dropout": 1}, "--dropout must"),
        ({"smoothing": "katz"}, "smoothing options"),
        ({"checkpoint": "a.tdr", "output": "./a.tdr"}, "a file of its own"),
        ({"checkpoint": "-"}, "name an ordinary file"),
        ({"checkpoint": os.devnull}, "name an ordinary file"),
        ({"device": "abacus"}, "no device 'abacus'"),
    ],
    ids=str,
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(TadoruError, match=message):
        lm.train(sentences=TEXT, **{"kind": "lstm"} | options)


def test_quiet_training_prints_nothing(cli, tmp_path):
    options = "--kind", "lstm", "--epochs", 1, "--quiet", "-o", tmp_path / "model.tdr"
    done = cli("lm", "train", *options, stdin="\n".join(TEXT[:50]))
    assert done.stdout + done.stderr == ""
