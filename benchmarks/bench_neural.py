"""Neural models: what they reach in a time budget, and their speed beside a plain PyTorch LSTM."""

import sys
import time
from pathlib import Path

from benchmarks.harness import SCRATCH, TADORU, best_seconds, corpus, run
from benchmarks.table import report_ratio, report_value
from tadoru import lm

GOAL = 120  # validation perplexity


def _ptb(split: str) -> Path:
    return corpus(f"lm/ptb.{split}.txt")


def _trained(name: str, text: Path, heldout: Path, minutes: float, *options: str) -> lm.Model:
    path = SCRATCH / f"{name}.tdr"
    command = [TADORU, "lm", "train", text, "--heldout", heldout, "-o", path]
    done = run(*command, "--minutes", minutes, *options)
    report_value(f"{name}, training", done.seconds / 60, "min", minutes)
    report_value(f"{name}, peak memory", done.peak_bytes / 1e9, "GB")
    return lm.load(path)


def _on_ptb(kind: str, minutes: float) -> lm.Model:
    return _trained(f"ptb.{kind}", _ptb("train"), _ptb("valid"), minutes, "--kind", kind)


def _report(work: str, model: lm.Model, target: float | None) -> None:
    report_value(f"PTB test, {work}", model.evaluate(_ptb("test")).perplexity, "ppl", target)


def bench_window() -> None:
    _report("window", _on_ptb("window", 10), 140.2)


def bench_elman() -> None:
    _report("Elman", model := _on_ptb("rnn", 10), 124.7)
    _report("Elman + KN5", lm.mix([model, lm.train(_ptb("train"))], _ptb("valid")), 105.7)


def bench_lstm() -> None:
    _report("LSTM", model := _on_ptb("lstm", 15), 78.4)
    mixed = lm.mix([model, lm.train(_ptb("train"))], _ptb("valid"), cache=True)
    _report("LSTM + KN5 + cache", mixed, 70)


def bench_race() -> None:
    """Ours is the whole command, with the shortest of these budgets that gets there."""
    from benchmarks.plain_lstm import PlainLSTM

    path = SCRATCH / "ptb.quick.tdr"
    for minutes in 0.25, 0.35, 0.5, 0.75, 1, 1.5, 2:
        command = [TADORU, "lm", "train", _ptb("train"), "--kind", "lstm", "-o", path]
        ours = run(*command, "--heldout", _ptb("valid"), "--minutes", minutes).seconds
        if (found := lm.load(path).evaluate(_ptb("valid")).perplexity) <= GOAL:
            break
    report_value(f"PTB validation, LSTM in {minutes} min", found, "ppl", GOAL)
    for peer, reached in PlainLSTM(_ptb("train")).epochs(_ptb("train"), _ptb("valid")):
        print(f"baseline: {reached:.1f} after {peer:.0f} s", file=sys.stderr)
        if reached <= GOAL or peer > 12 * ours:  # past that, the ratio is a lower bound
            break
    report_ratio(f"To perplexity {GOAL}; the baseline is at {reached:.1f}", ours, peer, 5)


def bench_inference() -> None:
    """With the model of `bench_lstm`. The baseline's speed does not depend on its training."""
    from benchmarks.plain_lstm import PlainLSTM

    path = SCRATCH / "ptb.lstm.tdr"
    ours = lm.load(path) if path.exists() else _on_ptb("lstm", 15)
    peer, lines = PlainLSTM(_ptb("train")).eval(), _ptb("test").read_text().splitlines()
    jobs = lambda: ours.score_many(lines), lambda: peer.score_many(lines)
    report_ratio("LSTM, score_many on PTB test", *best_seconds(*jobs, rounds=3), 2)

    def sentences() -> list[str]:
        return [ours.generate(seed=seed) for seed in range(100)]

    tokens = sum(len(text.split()) + 1 for text in sentences())
    seconds = best_seconds(sentences, lambda: peer.generate(tokens), rounds=3)
    report_ratio(f"LSTM, generating {tokens:,} tokens", *seconds, 2)


def _report_samples(name: str, model: lm.Model, counted: lm.Model, test: Path) -> None:
    started = time.perf_counter()
    found, peer = model.evaluate(test), counted.evaluate(test)
    speed = found.tokens / (time.perf_counter() - started)
    report_value(f"{name}, LSTM beside KN5", found.perplexity, "ppl", peer=peer.perplexity)
    report_value(f"{name}, evaluating", speed, "tokens/s")
    print(
        *(model.generate(seed=seed, max_tokens=60) for seed in range(5)), sep="\n", file=sys.stderr
    )


def _sample(source: Path, name: str, keep: slice) -> Path:
    lines = source.read_bytes().splitlines(keepends=True)
    (SCRATCH / name).write_bytes(b"".join(lines[keep]))
    return SCRATCH / name


def bench_novels() -> None:
    train, valid, test = (corpus(f"lm/novels.{split}.txt") for split in ("train", "valid", "test"))
    model = _trained("novels.lstm", train, valid, 15, "--kind", "lstm")
    _report_samples("novels.test", model, lm.train(train), test)


def bench_aozora() -> None:
    text = corpus("lm/aozora.txt")
    part = text.read_bytes().count(b"\n") // 50
    train = _sample(text, "aozora.train.txt", slice(-2 * part))
    valid = _sample(text, "aozora.valid.txt", slice(-2 * part, -part))
    test = _sample(text, "aozora.test.txt", slice(-part, None))
    model = _trained("aozora.lstm", train, valid, 15, "--kind", "lstm", "--tokenizer", "char")
    _report_samples("aozora characters", model, lm.train(train, tokenizer="char"), test)
