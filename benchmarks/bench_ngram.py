"""The n-gram engine against KenLM."""

import filecmp
import functools
import itertools
import tempfile
import time
from pathlib import Path

from benchmarks.harness import (
    SCRATCH,
    TADORU,
    Run,
    best_seconds,
    command_seconds,
    corpus,
    program,
    run,
)
from benchmarks.table import report_ratio, report_value
from tadoru import lm


def text(name: str, split: str) -> Path:
    """A corpus that both tools take: lmplz refuses <unk> as a word."""
    path = corpus(f"lm/{name}.{split}.txt")
    if name != "ptb":
        return path
    renamed = path.with_suffix(".renamed")
    renamed.write_bytes(path.read_bytes().replace(b"<unk>", b"UNK"))
    return renamed


def test_lines(name: str) -> list[str]:
    return text(name, "test").read_text().splitlines()


def train(name: str, output: Path, *options: object) -> Run:
    output.unlink(missing_ok=True)
    return run(TADORU, "lm", "train", text(name, "train"), "-o", output, *options)


def lmplz(name: str) -> Run:
    arpa = SCRATCH / f"{name}.kenlm.arpa"
    arpa.unlink(missing_ok=True)
    files = "--text", text(name, "train"), "--arpa", arpa, "-T", SCRATCH
    return run(program("lmplz"), "-o", 5, "-S", "4G", *files)


def build_binary(name: str, kind: str = "probing", *options: object) -> Run:
    arpa, output = SCRATCH / f"{name}.kenlm.arpa", SCRATCH / f"{name}.{kind}"
    if not arpa.exists():
        lmplz(name)
    output.unlink(missing_ok=True)
    return run(program("build_binary"), *options, kind, arpa, output)


def models(name: str) -> tuple[Path, Path]:
    """Our 5-gram model and KenLM's, built unless an earlier benchmark left them."""
    ours, theirs = SCRATCH / f"{name}.tdr", SCRATCH / f"{name}.probing"
    if not ours.exists():
        train(name, ours)
    if not theirs.exists():
        build_binary(name)
    return ours, theirs


def bench_training() -> None:
    model, other, arpa = (SCRATCH / f"novels.{end}" for end in ("tdr", "other.tdr", "arpa"))
    train("ptb", arpa)  # so that kernels are compiled
    run(TADORU, "lm", "convert", arpa, "-o", other)
    ours, estimating, packing = train("novels", model), lmplz("novels"), build_binary("novels")
    both = estimating.seconds + packing.seconds
    report_ratio("novels to a ready model; lmplz + build_binary", ours.seconds, both, 5)
    report_value("its peak memory", ours.peak_bytes / 1e9, "GB", 3, estimating.peak_bytes / 1e9)
    ngrams = sum(lm.load(model, lazy=True).info()["ngrams"])
    size, peer_size = (path.stat().st_size / ngrams for path in models("novels"))
    report_value("its size for each n-gram; probing", size, "B", peer_size, peer_size)
    alone = train("novels", other, "--threads", 1)
    assert filecmp.cmp(model, other, shallow=False), "one thread and two gave different files"
    report_ratio("the same file on one thread", alone.seconds, both)
    report_ratio("novels to ARPA; lmplz", train("novels", arpa).seconds, estimating.seconds, 2)
    arpa.unlink()
    other.unlink()
    reading = run(TADORU, "lm", "convert", SCRATCH / "novels.kenlm.arpa", "-o", other)
    other.unlink()
    report_ratio("ARPA to a ready model; build_binary", reading.seconds, packing.seconds, 2)
    peaks = reading.peak_bytes / 1e9, packing.peak_bytes / 1e9
    report_value("its peak memory", peaks[0], "GB", peer=peaks[1])


def bench_scoring() -> None:
    import kenlm

    for name, targets in ("novels", (3, 5, 1.5)), ("ptb", (None, None, 1)):
        paths, lines = models(name), test_lines(name)
        ours, theirs = lm.load(paths[0]), kenlm.Model(str(paths[1]))
        *seconds, peer = best_seconds(
            functools.partial(ours.score_many, lines, threads=1),
            functools.partial(ours.score_many, lines, threads=2),
            functools.partial(score_each, ours, lines),
            functools.partial(score_each, theirs, lines),
            rounds=9,
        )
        ways = "`score_many`, one thread", "`score_many`, two threads", "`score`"
        for way, taken, target in zip(ways, seconds, targets, strict=True):
            report_ratio(f"{name}.test, {way}; `kenlm.Model.score`", taken, peer, target)
        words = [line.split() for line in lines[:5000]]
        seconds = best_seconds(
            functools.partial(_advance, ours, words), functools.partial(_base_score, theirs, words)
        )
        report_ratio(f"{name}.test, 5,000 lines by `advance`; `BaseScore`", *seconds)


def score_each(model, lines: list[str]) -> list[float]:
    return [model.score(line) for line in lines]


def _advance(model: lm.Model, sentences: list[list[str]]) -> None:
    for words in sentences:
        state = model.start()
        for word in words:
            _, state = model.advance(state, word)


def _base_score(model, sentences: list[list[str]]) -> None:
    import kenlm

    state, after = kenlm.State(), kenlm.State()
    for words in sentences:
        model.BeginSentenceWrite(state)
        for word in words:
            model.BaseScore(state, word, after)
            state, after = after, state


def bench_score_command() -> None:
    ours, theirs = models("novels")
    for split in "test", "train":
        path = text("novels", split)
        seconds = best_seconds(
            functools.partial(run, TADORU, "lm", "score", ours, path),
            functools.partial(run, program("query"), "-v", "sentence", theirs, stdin=path),
            rounds=2,
        )
        report_ratio(f"`lm score` on novels.{split}; `query`", *seconds)


def bench_completion() -> None:
    model = lm.load(models("novels")[0])
    lines = [line.split() for line in test_lines("novels")[::100]]
    contexts = ["", ",", "the", "of the", "and", "zzz", ", and", "zzz ,"]
    contexts += [" ".join(words[: len(words) // 2]) for words in lines]
    for label, options in ("next word", {}), ("half-typed word", {"partial": True}):
        jobs = (functools.partial(model.complete, context, **options) for context in contexts)
        slowest = max(best_seconds(*jobs, rounds=3))
        report_value(f"top-5 {label}, slowest of {len(contexts)} contexts", slowest * 1e3, "ms", 1)
    started = time.perf_counter()
    sentences = [model.generate(seed=seed).split() for seed in range(100)]
    each = (time.perf_counter() - started) / len(list(itertools.chain(*sentences)))
    report_value("generation, for each word", each * 1e3, "ms")


def bench_start() -> None:
    small, model = text("ptb", "valid"), SCRATCH / "small.tdr"
    report_value("`--help`", command_seconds(TADORU, "--help"), "s", 0.3)
    for job in (
        ("train", small, "-o", model),
        ("eval", model, small),
        ("complete", model, "the"),
        ("generate", model),
    ):
        report_value(f"`lm {job[0]}`, small", command_seconds(TADORU, "lm", *job), "s", 0.7)
    with tempfile.TemporaryDirectory() as cache:
        first = run(TADORU, "lm", "train", small, "-o", model, env={"TADORU_CACHE": cache})
    report_value("`lm train`, the very first run", first.seconds, "s", 25)
