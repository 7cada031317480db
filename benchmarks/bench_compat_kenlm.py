"""KenLM's own files and interfaces, in tadoru and in KenLM."""

import functools
import sys
from unittest import mock

from benchmarks.bench_ngram import build_binary, models, score_each, test_lines, text
from benchmarks.harness import SCRATCH, TADORU, best_seconds, program, run
from benchmarks.table import report_ratio, report_value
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


def bench_pyctcdecode() -> None:
    """Needs the environment of `make clients`."""
    from benchmarks.bench_compat_mecab import peer
    from clients.ctc import LABELS, noisy_logits, plain

    lines = [line for line in map(plain, test_lines("novels")[::50]) if 40 < len(line) < 120][:12]
    batch = [noisy_logits(line, seed) for seed, line in enumerate(lines)]
    path, decoders = str(models("novels")[1]), []
    words = [word for word in lm.load(path).vocabulary if word == plain(word)]
    with mock.patch.dict(sys.modules, kenlm=compat):
        import pyctcdecode
    for module in compat, peer("kenlm"):
        model = pyctcdecode.LanguageModel(module.Model(path), words)
        decoder = pyctcdecode.BeamSearchDecoderCTC(
            pyctcdecode.Alphabet.build_alphabet(LABELS), model
        )
        decoders.append(functools.partial(_decode, pyctcdecode, module, decoder, batch))
    assert decoders[0]() == decoders[1]()
    report_ratio("pyctcdecode, 12 sentences", *best_seconds(*decoders, rounds=3), 1 / 1.1)


def _decode(pyctcdecode, module, decoder, batch: list) -> list[str]:
    pyctcdecode.language_model.kenlm = module  # where it gets State from
    return [decoder.decode(logits) for logits in batch]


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
