"""KenLM's own files and interfaces, in tadoru and in KenLM."""

import functools

from benchmarks.bench_ngram import build_binary, models, score_each, test_lines, text
from benchmarks.harness import (
    SCRATCH,
    TADORU,
    best_seconds,
    program,
    report_ratio,
    report_value,
    run,
)
from tadoru import lm
from tadoru.compat import kenlm as compat


def bench_probing() -> None:
    import kenlm

    for name in "novels", "ptb":
        path, lines = models(name)[1], test_lines(name)
        ours, theirs = compat.Model(path), kenlm.Model(str(path))
        batch, single, peer = best_seconds(
            functools.partial(lm.load(path).score_many, lines, threads=1),
            functools.partial(score_each, ours, lines),
            functools.partial(score_each, theirs, lines),
        )
        work = f"{name}.test in a probing file"
        report_ratio(f"{work}, `score_many` on one thread; `kenlm.Model.score`", batch, peer, 2)
        report_ratio(f"{work}, `compat.kenlm.Model.score`", single, peer, 1)
        jobs = (functools.partial(_full_scores, model, lines[:5000]) for model in (ours, theirs))
        report_ratio(f"{work}, 5,000 lines by `full_scores`", *best_seconds(*jobs))


def _full_scores(model, lines: list[str]) -> None:
    for line in lines:
        list(model.full_scores(line))


def bench_query() -> None:
    path, source = models("novels")[1], text("novels", "test")
    for flags in ["-v", "summary"], []:
        commands = [TADORU, "query"], [program("query")]
        jobs = (
            functools.partial(run, *command, *flags, path, stdin=source) for command in commands
        )
        work = f"`{' '.join(['query', *flags])}` on novels.test"
        report_ratio(work, *best_seconds(*jobs, rounds=3))


def bench_trie() -> None:
    path, output = SCRATCH / "novels.trie", SCRATCH / "novels.other.tdr"
    if not path.exists():
        build_binary("novels", "trie", "-q", 8, "-b", 8, "-a", 255)
    taken = run(TADORU, "lm", "convert", path, "-o", output)
    output.unlink()
    report_value("novels, quantised trie to .tdr", taken.seconds, "s")
    report_value("its peak memory", taken.peak_bytes / 1e9, "GB")
