"""`lm filter` against the loop that people write with json, kenlm and fugashi."""

import functools
import json
import math
import sys
from pathlib import Path

from benchmarks.bench_ngram import models
from benchmarks.harness import SCRATCH, TADORU, best_seconds, corpus, program, run
from benchmarks.table import report_ratio, report_value
from tadoru import lm

# Written to be quick: one call to fugashi for each line, and no object for each word.
LOOP = """
import json, sys, kenlm
path, source, target, language = sys.argv[1:]
model, split = kenlm.Model(path), None
if language == "ja":
    import fugashi, ipadic
    split = fugashi.GenericTagger(ipadic.MECAB_ARGS + " -Owakati").parse
with open(source, encoding="utf-8") as lines, open(target, "w", encoding="utf-8") as out:
    for line in lines:
        record = json.loads(line)
        log10 = tokens = 0
        for sentence in record["text"].split("\\n"):
            sentence = split(sentence) if split else sentence
            log10 += model.score(sentence)
            tokens += sentence.count(" ") + 2
        record["perplexity"] = round(10 ** (-log10 / tokens), 4)
        out.write(json.dumps(record, ensure_ascii=False) + "\\n")
"""


def documents(name: str, lines: list[str], copies: int) -> Path:
    """JSON Lines of 1 to 40 lines a document, repeated so that starting up counts for little."""
    path = SCRATCH / f"{name}.x{copies}.jsonl"
    if not path.exists():
        records, start = [], 0
        while start < len(lines):
            stop = start + 1 + len(records) * 7 % 40
            meta = {"url": f"https://example.org/{start}", "tags": [name, stop]}
            record = {"id": len(records), "text": "\n".join(lines[start:stop]), "meta": meta}
            records.append(json.dumps(record, ensure_ascii=False) + "\n")
            start = stop
        path.write_text("".join(records) * copies, "utf-8")
    return path


def _lines(name: str) -> list[str]:
    return [line.strip() for line in corpus(name).read_text("utf-8").split("\n") if line.strip()]


def english(copies: int = 15) -> tuple[Path, Path, Path]:
    """Our model, KenLM's, and held-out documents."""
    lines = _lines("lm/novels.test.txt") + _lines("lm/novels.valid.txt")
    return *models("novels"), documents("novels", lines, copies)


def japanese() -> tuple[Path, Path, Path]:
    lines = _lines("lm/aozora.txt")
    known = len(lines) * 2 // 3
    ours, arpa, theirs = (SCRATCH / f"aozora.{end}" for end in ("tdr", "arpa", "probing"))
    if not (ours.exists() and theirs.exists()):
        model = lm.train(sentences=lines[:known], tokenizer="mecab:ja")
        model.save(ours)
        model.save(arpa)
        run(program("build_binary"), arpa, theirs)
        arpa.unlink()
    return ours, theirs, documents("aozora", lines[known:], 6)


def _perplexities(path: Path) -> list[float]:
    with path.open("rb") as file:
        return [json.loads(line)["perplexity"] for line in file]


def _compare(language: str, peer: str, tokenizer: str, files: tuple[Path, Path, Path]) -> None:
    ours, theirs, source = files
    outputs = SCRATCH / "filtered.jsonl", SCRATCH / "looped.jsonl"
    command = functools.partial(run, TADORU, "lm", "filter", "-o", outputs[0])
    ways = {
        "": ((ours, source), 3),
        ", one thread": ((ours, source, "--threads", 1), None),
        ", from KenLM's file": ((theirs, source, "--tokenizer", tokenizer), 3),
    }
    *seconds, loop = best_seconds(
        *(functools.partial(command, *arguments) for arguments, _ in ways.values()),
        functools.partial(run, sys.executable, "-c", LOOP, theirs, source, outputs[1], language),
        rounds=2,
    )
    pairs = zip(*map(_perplexities, outputs), strict=True)
    same = [math.isclose(*pair, rel_tol=1e-3) for pair in pairs]
    work = f"`lm filter`, {source.stat().st_size / 1e6:.0f} MB of {source.name.split('.')[0]}"
    for (way, (_, target)), taken in zip(ways.items(), seconds, strict=True):
        report_ratio(f"{work}{way}; {peer}", taken, loop, target)
    report_value("documents whose perplexity differs by over 0.1%", same.count(False), "")
    for path in outputs:
        path.unlink()


def bench_filter_english() -> None:
    _compare("en", "json + kenlm", "space", english())


def bench_filter_japanese() -> None:
    _compare("ja", "json + fugashi + kenlm", "mecab:ja", japanese())


def bench_filter_memory() -> None:
    """The bundled model is small, so that the peak is not just its mapped pages."""
    command = functools.partial(run, TADORU, "lm", "filter", "en", "--max-percentile", 50)
    for times in 1, 8:
        sources = [english()[2]] * times
        size = sum(source.stat().st_size for source in sources) / 1e6
        peak = command(*sources).peak_bytes / 1e6
        report_value(f"peak memory, keeping by percentile from {size:,.0f} MB", peak, "MB")
