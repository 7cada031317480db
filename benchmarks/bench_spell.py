"""Spelling: accuracy on the evaluation sets, and speed beside symspellpy."""

import functools
import os
import re
import statistics
import time
from importlib.resources import files
from pathlib import Path

from benchmarks.harness import SCRATCH, TADORU, Missing, best_seconds, command_seconds, corpus
from benchmarks.table import report_ratio, report_value
from tadoru import spell
from tadoru.spell.pairs import read_pairs

# The least F1 and the most right words broken, in per cent.
TARGETS = {
    "en_jfleg": (88, None),
    "en_holbrook": (52, None),
    "en_ewt": (42, 0.2),
    "ko_knct": (60, 1),
}
NAMES = {
    "en_jfleg": "JFLEG",
    "en_holbrook": "Holbrook",
    "en_ewt": "English Web Treebank",
    "ko_knct": "K-NCT (Korean)",
}


def pairs(name: str) -> list[tuple[str, str]]:
    if "TADORU_DATA" not in os.environ:
        raise Missing("set TADORU_DATA")
    return read_pairs(Path(os.environ["TADORU_DATA"], f"spell/{name}.dev.tsv"))


def typed(name: str) -> list[str]:
    return [text for text, _ in pairs(name)]


def bench_accuracy() -> None:
    for name, (least, most) in TARGETS.items():
        result = spell.Corrector(name[:2]).evaluate(pairs(name), lower=True)
        report_value(f"{NAMES[name]}, F1", result.f1, at_least=least)
        report_value("its right words broken", result.broken, "%", most)


def bench_batches() -> None:
    """Neither side keeps results between calls, so a repeat is as cold as the first."""
    from symspellpy import SymSpell, Verbosity

    peer, corrector = SymSpell(), spell.Corrector("en")
    peer.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)

    def look_up(words: list[str]) -> list[object]:
        return [peer.lookup(word, Verbosity.TOP, 2) for word in words]

    texts = {NAMES[name]: typed(name) for name in TARGETS if name.startswith("en")}
    texts["held-out novels"] = corpus("lm/novels.test.txt").read_text().splitlines()[:8000]
    for name, lines in texts.items():
        words = re.findall(r"[a-z]+(?:'[a-z]+)?", " ".join(lines).lower())
        ours, theirs = best_seconds(
            functools.partial(corrector.fix_many, lines, threads=1),
            functools.partial(look_up, words),
            rounds=3,
        )
        report_ratio(f"`fix_many`, {name}, {len(words):,} words; symspellpy", ours, theirs, 2)


def bench_latency() -> None:
    corrector = spell.Corrector("en")
    corrector.fix("teh first call")
    times = []
    for sentence in [text for text in typed("en_jfleg") if len(text.split()) == 20]:
        started = time.perf_counter()
        corrector.fix(sentence)
        times.append(1000 * (time.perf_counter() - started))
    report_value(
        "`fix`, one 20-word sentence with errors, median", statistics.median(times), "ms", 1
    )
    for name, line in ("en", "Hello, Wrold!"), ("ko", "감사함니다"):
        (path := SCRATCH / "one_typo.txt").write_text(line + "\n", encoding="utf-8")
        seconds = command_seconds(TADORU, "spell", "fix", "-m", name, path)
        report_value(f"`spell fix -m {name}`, start to first answer", seconds, "s", 1)


def bench_korean() -> None:
    corrector, lines = spell.Corrector("ko"), typed("ko_knct")
    (seconds,) = best_seconds(lambda: corrector.fix_many(lines, threads=1), rounds=3)
    words = sum(len(line.split()) for line in lines)
    report_value("`fix_many`, K-NCT, for each word", 1e6 * seconds / words, "µs")
