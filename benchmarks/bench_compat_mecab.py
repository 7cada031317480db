"""The adapters for MeCab's bindings against those bindings, one sentence to a call.

transformers and mecab-python3 are in the environment that `make clients` builds:
`build/clients/venv/bin/python -m benchmarks compat_mecab`.
"""

import functools
import importlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from unittest import mock

from benchmarks.bench_morph import web_sentences
from benchmarks.harness import best_seconds, corpus
from benchmarks.table import report_ratio
from tadoru.compat import fugashi, mecab, mecab_ko

_SENTENCES = 5000


def peer(name: str) -> ModuleType:
    """A binding that is installed, or that `make clients` has put beside its environment."""
    with mock.patch.object(sys, "path", [*sys.path, str(Path(sys.prefix).parent / "peers")]):
        return importlib.import_module(name)


def compare(
    work: str, use: Callable, ours: object, theirs: object, texts: list, target: float | None = None
) -> None:
    def job(tagger: object) -> None:
        for text in texts:
            use(tagger, text)

    assert all(use(ours, text) == use(theirs, text) for text in texts[:200]), work
    seconds = best_seconds(functools.partial(job, ours), functools.partial(job, theirs))
    report_ratio(work, *seconds, target)


def bench_transformers() -> None:
    from clients.bert_japanese import make_tokenizer

    texts = web_sentences()[:_SENTENCES]
    for dictionary in ("ipadic", "unidic_lite"):
        pair = []
        for module in (fugashi, peer("fugashi")):
            importlib.import_module("transformers.models.bert_japanese.tokenization_bert_japanese")
            with mock.patch.dict(sys.modules, fugashi=module), tempfile.TemporaryDirectory() as to:
                pair.append(make_tokenizer(Path(to), texts, dictionary))
        work = f"transformers' Japanese tokenizer, {dictionary}"
        compare(f"{work}: text to ids", lambda t, text: t(text)["input_ids"], *pair, texts, 1)
        compare(f"{work}: words", lambda t, text: t.word_tokenizer.tokenize(text), *pair, texts, 1)


def bench_fugashi() -> None:
    texts, pair = web_sentences()[:_SENTENCES], (fugashi.Tagger(), peer("fugashi").Tagger())
    uses = {
        "surfaces": lambda t, text: [word.surface for word in t(text)],
        "lemmas": lambda t, text: [word.feature.lemma for word in t(text)],
        "what spacing needs": lambda t, text: [(w.white_space, w.is_unk) for w in t(text)],
        "parse": lambda t, text: t.parse(text),
    }
    for name, use in uses.items():
        compare(f"fugashi.Tagger, {name}", use, *pair, texts)
    best = lambda t, text: [[word.surface for word in p] for p in t.nbestToNodeList(text, 5)]  # noqa: E731
    compare("fugashi.Tagger, 5 best", best, *pair, texts[:1000])


def _walk(tagger: object, text: str) -> list[tuple[str, str]]:
    node, found = tagger.parseToNode(text), []
    while node:
        found.append((node.surface, node.feature))
        node = node.next
    return found


def bench_mecab() -> None:
    import ipadic

    korean = corpus("lm/nsmc.txt").read_text().split("\n", _SENTENCES)[:-1]
    bindings = {
        "mecab_ko": (mecab_ko, "", korean),
        "MeCab": (mecab, ipadic.MECAB_ARGS, web_sentences()[:_SENTENCES]),
    }
    for name, (ours, flags, texts) in bindings.items():
        modules = ours, peer(name)
        for style in ("", " -Owakati"):
            pair = [module.Tagger(flags + style) for module in modules]
            compare(f"{name}.Tagger.parse{style}", lambda t, text: t.parse(text), *pair, texts)
        compare(f"{name}.Tagger.parseToNode, walked", _walk, *pair, texts)
        fresh = lambda module, text, flags=flags: module.Tagger(flags).parse(text)  # noqa: E731
        compare(f"{name}.Tagger made for each text", fresh, *modules, texts[:200])
