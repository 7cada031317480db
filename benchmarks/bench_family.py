"""The other smoothers, classes, mixtures and smaller models."""

import functools

from benchmarks.bench_ngram import build_binary, models, score_each, test_lines, text, train
from benchmarks.harness import SCRATCH, TADORU, best_seconds, corpus, run
from benchmarks.table import report_ratio, report_value
from tadoru import lm
from tadoru.lm.ngram.smoothing import SMOOTHERS


def _ptb(split: str):
    return corpus(f"lm/ptb.{split}.txt")


def bench_perplexity() -> None:
    def report(work: str, model: lm.Model, target: float) -> None:
        report_value(f"PTB test, {work}", model.evaluate(_ptb("test")).perplexity, "ppl", target)

    report("Katz trigram", lm.train(_ptb("train"), order=3, smoothing="katz"), 165.2)
    words, classes = lm.train(_ptb("train")), lm.train(_ptb("train"), kind="class")
    report("KN5 + cache", lm.mix([words], _ptb("valid"), cache=True), 125.7)
    report("KN5 + classes", lm.mix([words, classes], _ptb("valid")), 131)
    report("KN5 + classes + cache", lm.mix([words, classes], _ptb("valid"), cache=True), 118)


def bench_smoothers() -> None:
    path, lines = SCRATCH / "novels.smoothed.tdr", test_lines("novels")
    for name in SMOOTHERS:
        train("ptb", path, "--smoothing", name)  # so that kernels are compiled
    usual = train("novels", models("novels")[0]).seconds
    score_usual = functools.partial(lm.load(models("novels")[0]).score_many, lines, threads=1)
    for name in [name for name in SMOOTHERS if name not in ("kneser-ney", "uniform")]:
        taken = train("novels", path, "--smoothing", name).seconds
        report_value(f"novels, {name}: training time over Kneser-Ney's", taken / usual, "x", 1.5)
        score = functools.partial(lm.load(path).score_many, lines, threads=1)
        ours, other = best_seconds(score, score_usual, rounds=3)
        report_value(f"novels, {name}: scoring time over Kneser-Ney's", ours / other, "x")
    path.unlink()


def bench_classes() -> None:
    path = SCRATCH / "classes.tdr"
    train("ptb", path, "--kind", "class", "--classes", 2)
    for name, classes, target in ("ptb", 200, 15), ("novels", 500, 300):
        seconds = train(name, path, "--kind", "class", "--classes", classes).seconds
        report_value(f"{name} to a class model, {classes} classes", seconds, "s", target)
    path.unlink()


def bench_compact() -> None:
    import kenlm

    for name in "ptb", "novels":
        path, peer_path = SCRATCH / f"{name}.compact.tdr", SCRATCH / f"{name}.trie"
        packing = run(TADORU, "lm", "convert", models(name)[0], "--compact", "-o", path)
        report_value(f"{name}, `--compact`", packing.seconds, "s")
        if not peer_path.exists():
            build_binary(name, "trie", "-q", 8, "-b", 8, "-a", 255)
        full, ours, lines = lm.load(models(name)[0]), lm.load(path), test_lines(name)
        size, peer = (p.stat().st_size / sum(full.info()["ngrams"]) for p in (path, peer_path))
        report_value("its size for each n-gram; quantised trie", size, "B", 4.2, peer)
        before, after = (model.evaluate(text(name, "test")).perplexity for model in (full, ours))
        report_value("its change in perplexity", abs(after / before - 1) * 100, "%", 1)
        batch, single, peer = best_seconds(
            functools.partial(ours.score_many, lines, threads=1),
            functools.partial(score_each, ours, lines),
            functools.partial(score_each, kenlm.Model(str(peer_path)), lines),
            rounds=3,
        )
        report_ratio("its `score_many`, one thread; quantised trie", batch, peer, 2)
        report_ratio("its `score`; quantised trie", single, peer, 2)


def bench_pruning() -> None:
    counted, weighed = SCRATCH / "counted.tdr", SCRATCH / "weighed.tdr"
    for name, choices in ("ptb", ["0,0,1", "0,1", "0,2"]), ("novels", ["0,0,1", "0,2"]):
        for cutoffs in choices:
            train(name, counted, "--cutoffs", cutoffs)
            size = counted.stat().st_size
            taken = run(TADORU, "lm", "convert", models(name)[0], "--max-size", size, "-o", weighed)
            ours, other = (lm.load(p).evaluate(text(name, "test"))[0] for p in (weighed, counted))
            work = f"{name} pruned to {size / 1e6:.1f} MB; `--cutoffs {cutoffs}`"
            report_value(work, ours, "ppl", other, other)
        report_value(f"{name}, time to prune", taken.seconds, "s")
        report_value("its peak memory", taken.peak_bytes / 1e9, "GB")
