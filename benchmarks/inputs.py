"""Inputs of any size, made from the corpora. A corpus that is too short is repeated."""

import functools
import itertools
import json
import os
import random
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import SCRATCH, Missing, corpus

IPADIC_SOURCE = Path("/usr/share/mecab/dic/ipadic")
TINY = 10


class Input(NamedTuple):
    unit: str
    usual: int
    make: Callable[[int], Path]

    @property
    def sizes(self) -> tuple[int, int, int]:
        return min(TINY, max(self.usual // 10, 1)), self.usual, 10 * self.usual

    def of(self, usual: int) -> Input:
        return self._replace(usual=usual)


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n")[:-1]


def _listed(name: str, items: Callable[[], Iterable[str]]) -> Callable[[int], Path]:
    """What makes a file of the first so many items."""

    def make(count: int) -> Path:
        path = SCRATCH / "inputs" / f"{count}.{name}"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            chosen = itertools.islice(itertools.cycle(items()), count)
            path.write_text("".join(f"{item}\n" for item in chosen), "utf-8")
        return path

    return make


def _text(name: str) -> list[str]:
    return [line for line in lines(corpus(name)) if line.strip()]


def _documents() -> Iterable[str]:
    text = _text("lm/novels.test.txt")
    for start in range(0, len(text), 20):
        yield json.dumps({"id": start, "text": "\n".join(text[start : start + 20])})


def _nbest_lists() -> Iterable[str]:
    """Ten hypotheses for each sentence, which lack one word each."""
    rng = random.Random(0)
    for number, line in enumerate(_text("lm/novels.test.txt")):
        words = line.split()
        gaps = (rng.randrange(len(words)) for _ in range(10))
        texts = (" ".join(words[:gap] + words[gap + 1 :]) or "?" for gap in gaps)
        yield "\n".join(f"{number}\t{text}\t{-rng.random():.3f}" for text in texts)


def _sentences(name: str, end: str) -> Iterable[str]:
    return [block + end[:-1] for block in corpus(name).read_text("utf-8").split(end) if block]


def _pairs(name: str) -> list[str]:
    if "TADORU_DATA" not in os.environ:
        raise Missing("set TADORU_DATA")
    return lines(Path(os.environ["TADORU_DATA"], "spell", f"{name}.dev.tsv"))


def _typed(name: str) -> list[str]:
    return [pair.split("\t")[0] for pair in _pairs(name)]


def _new_words() -> Iterable[str]:
    rng, katakana = random.Random(0), [chr(code) for code in range(ord("ァ"), ord("ヶ"))]
    while True:
        yield "".join(rng.choices(katakana, k=6))


def _source_dictionary(rows: int) -> Path:
    """ipadic with so many of its rows."""
    folder = SCRATCH / "inputs" / f"{rows}.ipadic"
    if not IPADIC_SOURCE.is_dir():
        raise Missing("install Debian's mecab-ipadic")
    if not folder.exists():
        shutil.copytree(IPADIC_SOURCE, folder, ignore=shutil.ignore_patterns("*.csv"))
        every = b"".join(path.read_bytes() for path in sorted(IPADIC_SOURCE.glob("*.csv")))
        chosen = random.Random(0).sample(every.splitlines(keepends=True), rows)
        (folder / "words.csv").write_bytes(b"".join(chosen))
    return folder


def _of(unit: str, usual: int, name: str, items: Callable, *arguments: object) -> Input:
    return Input(unit, usual, _listed(name, functools.partial(items, *arguments)))


TRAINING = _of("lines", 50_000, "training.txt", _text, "lm/novels.train.txt")
HELD_OUT = _of("lines", 50_000, "held_out.txt", _text, "lm/novels.test.txt")
DOCUMENTS = _of("documents", 2500, "documents.jsonl", _documents)
NBEST = _of("lists of 10", 2000, "nbest.tsv", _nbest_lists)
JAPANESE = _of("lines", 5000, "japanese.txt", _text, "lm/aozora.txt")
KOREAN = _of("lines", 10_000, "korean.txt", _text, "lm/nsmc.txt")
NEW_WORDS = _of("words", 1000, "words.csv", _new_words)
SOURCE_DICTIONARY = Input("rows", 39_000, _source_dictionary)
JAPANESE_GOLD = _of("sentences", 1200, "gold.mecab", _sentences, "morph/kwdlc.train.mecab", "EOS\n")
KOREAN_GOLD = _of("sentences", 200, "gold.conllu", _sentences, "morph/klue.dev.conllu", "\n\n")
TYPED = _of("lines", 5000, "typed.txt", _typed, "en_ewt")
TYPED_KOREAN = _of("lines", 300, "typed_korean.txt", _typed, "ko_knct")
TYPO_PAIRS = _of("pairs", 1000, "pairs.tsv", _pairs, "en_ewt")
