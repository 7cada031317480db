"""Training against MeCab's trainer, and adapting against Kiwi."""

import functools
import re
import shutil
from collections import Counter
from pathlib import Path

from benchmarks.bench_morph import mecab, sample, tag_in_process
from benchmarks.harness import SCRATCH, TADORU, Missing, best_seconds, corpus, run
from benchmarks.table import report_ratio, report_value
from tadoru import morph

JUMANDIC = Path("/usr/share/mecab/dic/juman")
TOOLS = Path("/usr/lib/mecab")
THREADS = 2
OURS, THEIRS = SCRATCH / "kwdlc.tadoru", SCRATCH / "kwdlc.mecab"
LEVELS = ("segments", "1 field", "2 fields", "5 fields")
FEWER_ERRORS = (1 / 4, 1 / 5, 1 / 5, 1 / 5)


def jumandic() -> Path:
    if not (JUMANDIC.is_dir() and (TOOLS / "mecab-cost-train").exists()):
        raise Missing("install Debian's mecab-jumandic-utf8 and mecab-utils")
    return JUMANDIC


def train_command(gold: Path, output: Path, *flags: object) -> list[object]:
    return [TADORU, "morph", "train", gold, "--lexicon", jumandic(), "-o", output, *flags]


def zeroed_seed() -> Path:
    """jumandic as MeCab's trainer wants it: every id and cost is 0."""
    seed = SCRATCH / "seed"
    seed.mkdir(exist_ok=True)
    for name in ("char.def", "feature.def", "rewrite.def", "pos-id.def", "dicrc"):
        shutil.copy(jumandic() / name, seed)
    for path in [*JUMANDIC.glob("*.csv"), JUMANDIC / "unk.def"]:
        rows = re.sub(rb"(?m)^(.+?),\d+,\d+,-?\d+,", rb"\1,0,0,0,", path.read_bytes())
        (seed / path.name).write_bytes(rows)
    return seed


def bench_against_mecab() -> None:
    """Whole processes. Ours includes the first load, which indexes the dictionary."""
    gold, seed, model = corpus("morph/kwdlc.train.mecab"), zeroed_seed(), SCRATCH / "kwdlc.model"
    run(*train_command(corpus("morph/wac.dev.mecab"), OURS, "--iterations", 2))  # compiles kernels
    ours = [
        run(*train_command(gold, OURS, "--threads", THREADS)),
        run(TADORU, "morph", "tag", "-d", OURS),
    ]
    THEIRS.mkdir(exist_ok=True)
    index = [TOOLS / "mecab-dict-index", "-f", "utf8", "-t", "utf8"]
    run(*index, "-d", seed, "-o", seed)
    peer = [
        run(TOOLS / "mecab-cost-train", "-d", seed, "-c", 1, "-p", THREADS, gold, model),
        run(TOOLS / "mecab-dict-gen", "-d", seed, "-m", model, "-o", THEIRS),
        run(*index, "-d", THEIRS, "-o", THEIRS),
    ]
    work = f"kwdlc.train with jumandic, {THREADS} threads; MeCab's train, dict-gen and index"
    report_ratio(work, *(sum(step.seconds for step in side) for side in (ours, peer)), 10)
    peaks = [max(step.peak_bytes for step in side) / 1e9 for side in (ours, peer)]
    report_value("The same, peak memory", peaks[0], "GB", 1.3, peaks[1])


def bench_trained_models() -> None:
    """Accuracy and speed of the two dictionaries that `bench_against_mecab` leaves."""
    if not (THEIRS / "sys.dic").exists():
        raise Missing("run morph_train.against_mecab first")
    ours, peer = (morph.evaluate(corpus("morph/kwdlc.dev.mecab"), d).levels for d in (OURS, THEIRS))
    for level, fewer in zip(LEVELS, FEWER_ERRORS, strict=True):
        errors = 100 - peer[level].f1
        work = f"kwdlc.dev, 100 - F1, {level}"
        report_value(work, 100 - ours[level].f1, "%", errors * (1 - fewer), errors)
    text = sample("lm/aozora.txt", 5)
    times = best_seconds(
        functools.partial(tag_in_process, morph.Tagger(OURS), text),
        functools.partial(run, *mecab(str(THEIRS), text)),
        rounds=3,
    )
    report_ratio("5 MB, each trainer's own dictionary, 1 thread; mecab", *times, 2)


def bench_growth() -> None:
    """Ten times the sentences, over the same lexicon."""
    sentences = corpus("morph/kwdlc.train.mecab").read_text().split("EOS\n")[:-1]
    runs = []
    for count in (len(sentences) // 10, len(sentences)):
        part = SCRATCH / "growth.mecab"
        part.write_text("EOS\n".join([*sentences[:count], ""]))
        runs.append(run(*train_command(part, SCRATCH / "growth", "--threads", THREADS)))
    small, large = runs
    report_value("Ten times the corpus, time", large.seconds / small.seconds, "times", 10)
    report_value("Ten times the corpus, memory", large.peak_bytes / small.peak_bytes, "times", 10)


def bench_korean() -> None:
    """Adapt on four fifths of both corpora and judge on the rest, five times over."""
    from kiwipiepy import Kiwi

    from tadoru.morph.training import korean
    from tadoru.morph.training.gold import read_gold

    files = {"klue.dev": "klue.dev.conllu", "ko_gsd dev": "ko_gsd-ud-dev.conllu"}
    blocks = {n: corpus(f"morph/{f}").read_text().strip().split("\n\n") for n, f in files.items()}
    seen, unseen, folder = (SCRATCH / name for name in ("seen.conllu", "unseen.conllu", "ko"))
    right, total = Counter(), Counter()
    for fold in range(5):
        kept = [b for bs in blocks.values() for k, b in enumerate(bs) if 5 * k // len(bs) != fold]
        seen.write_text("\n\n".join(kept))
        morph.adapt(seen, folder, "ko", threads=THREADS)
        for name, bs in blocks.items():
            unseen.write_text("\n\n".join(b for k, b in enumerate(bs) if 5 * k // len(bs) == fold))
            score = morph.evaluate(unseen, folder).levels["morphemes"]
            right[name] += score.correct
            total[name] += score.found + score.expected
    pairs = {
        "KLUE's news, on its reviews": (blocks["klue.dev"][:500], blocks["klue.dev"][500:]),
        "klue.dev, on ko_gsd dev": (blocks["klue.dev"], blocks["ko_gsd dev"]),
        "ko_gsd dev, on klue.dev": (blocks["ko_gsd dev"], blocks["klue.dev"]),
    }
    for name, (own, other) in pairs.items():
        seen.write_text("\n\n".join(own))
        unseen.write_text("\n\n".join(other))
        morph.adapt(seen, folder, "ko", threads=THREADS)
        ours, stock = (
            100 - morph.evaluate(unseen, d).levels["morphemes"].f1 for d in (folder, "ko")
        )
        report_value(f"100 - F1, adapted on {name}; stock", ours, "%", stock, stock)
    kiwi, tagset = Kiwi(), morph.Tagger("ko").tagset
    for name, file in files.items():
        shared = both = 0
        for sentence in read_gold(corpus(f"morph/{file}"), "utf-8"):
            text = "".join(" " * spaced + word.surface for spaced, word in sentence)
            found = Counter(korean.folded(t.form, t.tag) for t in kiwi.tokenize(text))
            gold = Counter(m for _, w in sentence for m in korean.morphemes_of(*w[:2], tagset))
            shared, both = shared + (found & gold).total(), both + found.total() + gold.total()
        errors = 100 - 200 * shared / both
        work = f"{name}, 100 - F1 after `morph adapt`, cross-validated; Kiwi"
        report_value(work, 100 - 200 * right[name] / total[name], "%", errors, errors)
