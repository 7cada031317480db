"""Every feature, as a command, as one Python call for each line, and as one call for them all.

A command's {input} is the input's path, {out} a path to write to, and other names are `model`s.
A Python way takes the input's path and returns the job, so that loading is not timed.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import inputs
from benchmarks.harness import SCRATCH
from benchmarks.inputs import HELD_OUT, JAPANESE, KOREAN, TRAINING, TYPED, Input, lines
from tadoru import lm, morph, spell

Way = Callable[[Path], Callable[[], object]]

OUT = SCRATCH / "inputs" / "out"


class Feature(NamedTuple):
    name: str
    input: Input
    command: str | None = None
    single: Way | None = None
    batch: Way | None = None


def _train(**options: object) -> lm.Model:
    return lm.train(TRAINING.make(TRAINING.usual), **options)


MODELS: dict[str, Callable[[], lm.Model]] = {
    "ngram": _train,
    "compact": lambda: _loaded("ngram").compact(),
    "classes": lambda: _train(kind="class"),
    "mixture": lambda: lm.mix([model("ngram"), model("classes")], HELD_OUT.make(500), cache=True),
    "lstm": lambda: _train(kind="lstm", hidden=200, epochs=0.1),
}


def model(name: str) -> Path:
    """The file of one of MODELS."""
    path = SCRATCH / "inputs" / f"{name}.tdr"
    if not path.exists():
        MODELS[name]().save(path)
    return path


@functools.cache
def _loaded(name: str) -> lm.Model:
    return lm.load(model(name))


def _model_of(count: int) -> Path:
    path = SCRATCH / "inputs" / f"{count}.tdr"
    if not path.exists():
        lm.train(TRAINING.make(count), output=path)
    return path


def _arpa_of(count: int) -> Path:
    path = SCRATCH / "inputs" / f"{count}.arpa"
    if not path.exists():
        lm.load(_model_of(count)).save(path)
    return path


def _using(load: Callable[[str], object], name: str) -> tuple[Callable[..., Way], ...]:
    """What makes ways that call use(loaded, X), for X each line, all the lines, or the path."""

    def each(use: Callable) -> Way:
        def way(path: Path) -> Callable[[], None]:
            loaded, texts = load(name), lines(path)

            def job() -> None:
                for text in texts:
                    use(loaded, text)

            return job

        return way

    def together(use: Callable) -> Way:
        return lambda path: functools.partial(use, load(name), lines(path))

    def of_file(use: Callable) -> Way:
        return lambda path: functools.partial(use, load(name), path)

    return each, together, of_file


def _call(function: Callable, *arguments: object, **options: object) -> Way:
    return lambda path: functools.partial(function, path, *arguments, **options)


def _trainer(name: str, text: Input, **options: object) -> Feature:
    flags = "".join(f" --{option} {value}" for option, value in options.items())
    command = f"lm train {{input}} -o {{out}}.tdr{flags}"
    return Feature(f"Train {name}", text, command, None, _call(lm.train, **options))


def _converter(name: str, flags: str, convert: Callable[[lm.Model], object]) -> Feature:
    trained = Input("lines' model", 20_000, _model_of)
    command = f"lm convert {{input}} {flags}"
    return Feature(name, trained, command, None, lambda p: functools.partial(convert, lm.load(p)))


def _building() -> list[Feature]:
    small = TRAINING.of(10_000)
    return [
        _trainer("a 5-gram model", TRAINING),
        _trainer("it on disk", TRAINING, memory="300M"),
        _trainer("Katz", TRAINING, smoothing="katz"),
        _trainer("on raw Japanese", JAPANESE, tokenizer="ja"),
        _trainer("a class model", small, kind="class"),
        _trainer("an LSTM for an epoch", TRAINING.of(1000), kind="lstm", hidden=64, epochs=1),
        Feature("`lmplz`", TRAINING, "lmplz -o 5 --text {input} --arpa {out}.arpa"),
        Feature("Count", small, "lm count {input} -o {out}.txt", None, _call(lm.count)),
        Feature("Compare", TRAINING.of(2000), "lm compare {input}", None, _call(lm.compare)),
        Feature(
            "Mix",
            HELD_OUT.of(2000),
            "lm mix {ngram} {classes} --cache --heldout {input} -o {out}.tdr",
            None,
            lambda path: lambda: lm.mix([model("ngram"), model("classes")], path, cache=True),
        ),
        _converter("Make compact", "--compact -o {out}.tdr", lambda m: m.compact()),
        _converter("Prune", "--prune 1e-6 -o {out}.tdr", lambda m: m.pruned(1e-6)),
        _converter("Write ARPA", "-o {out}.arpa", lambda m: m.save(f"{OUT}.arpa")),
        Feature(
            "Read ARPA",
            Input("lines' model", 20_000, _arpa_of),
            "lm convert {input} -o {out}.tdr",
            None,
            _call(lm.load),
        ),
    ]


def _advance(model: lm.Model, text: str) -> None:
    state = model.start()
    for word in text.split():
        _, state = model.advance(state, word)


def _scoring(name: str, kind: str, usual: int) -> list[Feature]:
    each, together, of_file = _using(_loaded, name)
    text, few = HELD_OUT.of(usual), HELD_OUT.of(min(usual // 20, 200))
    score = each(lambda m, s: m.score(s)), together(lambda m, texts: m.score_many(texts))
    evaluate = of_file(lambda m, path: m.evaluate(path))
    complete = each(lambda m, s: m.complete(s[:30], partial=True))
    random = np.random.default_rng(1)
    generate = each(lambda m, _: m.generate(seed=random, max_tokens=20))
    command = f"lm generate {{{name}}} -n {{size}} --seed 1 --max-tokens 20"
    return [
        Feature(f"Score, {kind}", text, f"lm score {{{name}}} {{input}}", *score),
        Feature(f"Evaluate, {kind}", text, f"lm eval {{{name}}} {{input}}", None, evaluate),
        Feature(f"Complete, {kind}", few, None, complete),
        Feature(f"Generate, {kind}", few.of(few.usual // 4), command, generate),
    ]


def _rerank(model: lm.Model, rows: list[str]) -> object:
    pairs = [(text, float(score)) for _, text, score in (row.split("\t") for row in rows)]
    return lm.rerank(model, [pairs[start : start + 10] for start in range(0, len(pairs), 10)])


def _applying() -> list[Feature]:
    each, together, of_file = _using(_loaded, "ngram")
    some = HELD_OUT.of(5000)
    return [
        Feature("Score word by word", some, None, each(_advance)),
        Feature(
            "Score each token",
            some,
            "lm score {ngram} {input} --tokens",
            each(lambda m, s: m.score_tokens(s)),
        ),
        Feature("`query`", HELD_OUT, "query {ngram} < {input}"),
        Feature("Explain a score", HELD_OUT.of(50), None, each(lambda m, s: m.explain(s))),
        Feature(
            "Filter",
            inputs.DOCUMENTS,
            "lm filter {ngram} {input} --max-percentile 50 -o {out}.jsonl",
            each(lambda m, s: m.perplexity(s)),
            of_file(lambda m, path: lm.filter(m, path, f"{OUT}.jsonl", max_percentile=50)),
        ),
        Feature("Rerank", inputs.NBEST, "lm rerank {ngram} {input}", None, together(_rerank)),
    ]


def _tagging(name: str, language: str, text: Input) -> Feature:
    each, together, _ = _using(functools.cache(morph.Tagger), name)
    ways = each(lambda t, s: t(s)), together(lambda t, texts: t.tag_many(texts))
    return Feature(f"Tag {language}", text, f"morph tag -d {name} {{input}}", *ways)


def _with_words(add: Callable[[morph.Tagger, Path], object]) -> Way:
    def job(path: Path) -> None:
        add(tagger := morph.Tagger("ja"), path)
        tagger("猫")  # which settles their costs

    return _call(job)


def _analysing() -> list[Feature]:
    each, _, _ = _using(functools.cache(morph.Tagger), "ja")
    some, juman = JAPANESE.of(500), "/usr/share/mecab/dic/juman"
    return [
        _tagging("ja", "Japanese", JAPANESE),
        _tagging("ko", "Korean", KOREAN),
        Feature("Split", JAPANESE, "morph tag -O wakati {input}", each(lambda t, s: t.split(s))),
        Feature("The 5 best", some, "morph tag -N 5 {input}", each(lambda t, s: t.nbest(s, 5))),
        Feature("Marginals", some, "morph tag -m {input}", each(lambda t, s: t.marginals(s))),
        Feature("Explain a split", some.of(50), None, each(lambda t, s: t.explain(s[:30]))),
        Feature(
            "Add words",
            inputs.NEW_WORDS,
            "morph tag -u {input}",
            _with_words(lambda t, path: [t.add_word(word) for word in lines(path)]),
            _with_words(lambda t, path: t.add_words(path)),
        ),
        Feature(
            "Build a dictionary",
            inputs.SOURCE_DICTIONARY,
            "morph build {input} -o {out} --encoding euc-jp",
            None,
            _call(morph.build, OUT, encoding="euc-jp"),
        ),
        Feature(
            "Train an analyser",
            inputs.JAPANESE_GOLD,
            f"morph train {{input}} --lexicon {juman} -o {{out}}",
        ),
        Feature("Adapt one", inputs.KOREAN_GOLD, "morph adapt {input} -d ko -o {out}"),
        Feature(
            "Evaluate one",
            inputs.KOREAN_GOLD,
            "morph eval {input} -d ko",
            None,
            _call(morph.evaluate, "ko"),
        ),
    ]


def _fixing(name: str, language: str, text: Input) -> Feature:
    each, together, _ = _using(functools.cache(spell.Corrector), name)
    ways = each(lambda c, s: c.fix(s)), together(lambda c, texts: c.fix_many(texts))
    return Feature(f"Correct {language}", text, f"spell fix -m {name} {{input}}", *ways)


def _spelling() -> list[Feature]:
    each, _, of_file = _using(functools.cache(spell.Corrector), "en")
    evaluate = of_file(lambda c, path: c.evaluate(path))
    return [
        _fixing("en", "English", TYPED),
        _fixing("ko", "Korean", inputs.TYPED_KOREAN),
        Feature("Check spelling", TYPED, "spell check {input}", each(lambda c, s: c.check(s))),
        Feature("Explain a correction", TYPED.of(100), None, each(lambda c, s: c.explain(s))),
        Feature("Evaluate a corrector", inputs.TYPO_PAIRS, "spell eval {input}", None, evaluate),
        Feature(
            "Train a corrector",
            TRAINING.of(20_000),
            "spell train {input} -o {out}.tdr",
            None,
            _call(spell.train),
        ),
    ]


FEATURES = [
    *_building(),
    *_scoring("ngram", "5-gram", 50_000),
    *_scoring("compact", "compact", 50_000)[:1],
    *_scoring("classes", "classes", 5000),
    *_scoring("mixture", "mixture with cache", 2000),
    *_scoring("lstm", "LSTM", 400),
    *_applying(),
    *_analysing(),
    *_spelling(),
]
