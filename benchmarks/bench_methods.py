"""The analyser's training methods side by side: the tables of docs/morph-training-model.md."""

import functools

from benchmarks.bench_morph import sample, tag_in_process
from benchmarks.bench_morph_train import LEVELS, THREADS, jumandic
from benchmarks.harness import SCRATCH, best_seconds, corpus
from benchmarks.table import as_time, heading, row
from tadoru import morph

METHODS = {
    "HMM": {"method": "hmm"},
    "MEMM": {"method": "memm"},
    "BI": {"method": "bi"},
    "L1-CRF": {"penalty": "l1"},
    "L2-CRF": {},
}


def _compare(name: str) -> None:
    gold, dev = (corpus(f"morph/{name}.{split}.mecab") for split in ("train", "dev"))
    text, folder = sample("lm/aozora.txt", 1), SCRATCH / "method"
    heading(name, "Segments", "POS", "Sub-POS", "All five", "Features", "Training", "Tagging 1 MB")
    for label, options in METHODS.items():
        report = morph.train(gold, folder, jumandic(), threads=THREADS, **options)
        tagger = morph.Tagger(folder)
        levels = morph.evaluate(dev, tagger).levels
        scores = [f"{levels[level].f1:.2f}" if level in levels else "" for level in LEVELS]
        (seconds,) = best_seconds(functools.partial(tag_in_process, tagger, text), rounds=3)
        times = as_time(report.seconds), as_time(seconds)
        row(label, *scores, f"{report.active_features:,}", *times)


def bench_kwdlc() -> None:
    _compare("kwdlc")


def bench_wikipedia() -> None:
    _compare("wac")
