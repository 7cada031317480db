"""Train a dictionary from annotated text."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require, require_choice
from tadoru.core.output import FilePath, check_output
from tadoru.core.pictures.chart import Chart, Panel, Series
from tadoru.core.text import Paths, check_inputs
from tadoru.core.threads import thread_count
from tadoru.morph import compiled
from tadoru.morph.cells import mix
from tadoru.morph.source import check_output_folder
from tadoru.morph.training import begin_inside, features, hmm
from tadoru.morph.training.columns import hash_texts
from tadoru.morph.training.features import Design
from tadoru.morph.training.fitting import History, Iteration, Schedule, fit
from tadoru.morph.training.gold import Sentence, join_gold, read_gold
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.optimiser import Penalty
from tadoru.morph.training.problem import (
    Corpus,
    Lattices,
    Model,
    blank_extras,
    build_lattices,
    make_objective,
    with_weights,
)
from tadoru.morph.training.seed import Seed, check_fit, read_seed, seed_from_corpus, source_encoding
from tadoru.morph.training.widening import widened
from tadoru.morph.training.words import (
    LEARNED,
    collect_words,
    count_usage,
    identity_width,
    lay_out,
    representatives,
)

METHODS, PENALTIES = ("crf", "memm", "hmm", "bi"), ("l2", "l1")
COST_FACTOR = 800
_MAX_IDS = 1 << 14
_DEFAULT_C = {"l2": 0.5, "l1": 2.0}
_ITERATIONS = {"l2": 35, "l1": 60}
_TOLERANCE = 1e-3


class Report(NamedTuple):
    sentences: int
    tokens: int
    new_words: int  # rows that came from the corpus
    unreachable_tokens: int  # gold tokens that no path has, which the nearest path stood in for
    features: int
    active_features: int
    iterations: int
    seconds: float
    history: History

    def learning_curve(self) -> Chart:
        """The objective and any held-out loss at each iteration."""
        objective, loss = (list(enumerate(values, 1)) for values in self.history)
        remark = f"last {objective[-1][1]:.4f}" if objective else "no iterations"
        series = [Series("objective", objective, remark)]
        if loss:
            kept, least = min(loss, key=lambda point: point[1])
            series.insert(0, Series("held-out loss", loss, f"best {least:.4f}, at {kept}"))
        summary = f"{self.sentences:,} sentences, {self.tokens:,} words, {self.features:,} features"
        return Chart("Learning curve", summary, "iteration", [Panel("Loss for each word", series)])


def train(
    corpus: Paths,
    output: FilePath,
    lexicon: FilePath | None = None,
    *,
    method: str = "crf",
    penalty: str = "l2",
    c: float | None = None,
    margin: float = 1.0,
    heldout: Paths = (),
    templates: FilePath | None = None,
    portable: bool = False,
    iterations: int | None = None,
    checkpoint: FilePath | None = None,
    encoding: str = "utf-8",
    lexicon_encoding: str | None = None,
    threads: int | None = None,
    on_iteration: Callable[[Iteration], object] | None = None,
) -> Report:
    """Train on MeCab-format or CoNLL-U files, and write a dictionary to the folder `output`.

    `lexicon` is a MeCab source folder or a compiled dictionary, whose costs are not used.
    `templates` is a folder with feature.def and rewrite.def. A `portable` model has only what
    MeCab can express. A larger `c` weakens the prior. With a `margin` of 0 the loss is the plain
    likelihood; above that, the gold must beat a wrong path by more the more mistakes it has.
    """
    started = time.perf_counter()
    require_choice("method", method, METHODS)
    require(
        not (portable and method in ("memm", "bi")),
        f"MeCab cannot express {method}; use crf or hmm",
    )
    require(not (templates and method == "bi"), "bi has features of its own; drop --templates")
    require(0 <= margin <= 5, f"the margin must be 0 to 5, not {margin}")
    schedule = make_schedule(penalty, c, iterations, checkpoint, on_iteration)
    sentences, held = read_inputs(corpus, heldout, output, checkpoint, encoding, threads)
    seed = read_seed(lexicon, lexicon_encoding, output) if lexicon else seed_from_corpus(sentences)
    check_fit(sentences, seed)
    if method == "bi":
        sentences, held = (begin_inside.as_characters(s, seed.tagset) for s in (sentences, held))
        seed = begin_inside.character_seed(seed)
    data = make_corpus(sentences, held, seed)
    del sentences, held
    model = _blank_model(
        data,
        seed,
        method,
        Path(templates) if templates else None,
        lexicon_encoding,
        portable,
        threads,
    )
    del seed
    lattices = build_lattices(model, data, method == "memm", margin * (method != "memm"), threads)
    if method == "hmm":
        model, events = hmm.estimate(model, lattices)
        report = summary(model, data, lattices, np.ones(events), History())
    else:
        model, report = learn(model, data, lattices, schedule, threads)
    del lattices
    if model.extras and method == "memm":
        model = model._replace(extras=model.extras._replace(local_scale=COST_FACTOR))
    if method == "bi":
        model = begin_inside.with_insides(model)
    # Of rows that are alike the chosen one must win. In a MEMM the others would take its share.
    others = model.chosen != np.arange(len(model.chosen))
    model.words.lexicon.rows["cost"] += others
    parts = model.parts(np.flatnonzero(~others | (method != "memm")))
    settings = model.settings
    del model
    compiled.write_dictionary(Path(output), parts, settings)
    return report._replace(seconds=time.perf_counter() - started)


def make_schedule(
    penalty: str,
    c: float | None,
    iterations: int | None,
    checkpoint: FilePath | None,
    on_iteration: Callable[[Iteration], object] | None,
) -> Schedule:
    require_choice("penalty", penalty, PENALTIES)
    c = _DEFAULT_C[penalty] if c is None else c
    require(1e-9 <= c <= 1e9, f"c must be above 0 and at most 1e9, not {c}")
    require(
        iterations is None or iterations >= 1, f"iterations must be 1 or more, not {iterations}"
    )
    prior = Penalty(1 / c, 0.0) if penalty == "l1" else Penalty(0.0, 1 / c)
    return Schedule(prior, iterations or _ITERATIONS[penalty], _TOLERANCE, checkpoint, on_iteration)


def read_inputs(
    corpus: Paths,
    heldout: Paths,
    output: FilePath,
    checkpoint: FilePath | None,
    encoding: str,
    threads: int | None,
) -> tuple[list[Sentence], list[Sentence]]:
    """The sentences to fit and to hold out. It refuses now what would fail after the work."""
    corpus, heldout = check_inputs(corpus), check_inputs(heldout)
    thread_count(threads)
    check_output_folder(Path(output))
    if checkpoint:
        apart = Path(checkpoint).resolve() != Path(output).resolve()
        require(apart, f"{output} cannot be the checkpoint too; name another file for that")
        check_output(checkpoint, corpus + heldout)
    return read_gold(corpus, encoding), read_gold(heldout, encoding) if heldout else []


def make_corpus(sentences: list[Sentence], held: list[Sentence], seed: Seed) -> Corpus:
    gold = join_gold(sentences + held)
    return Corpus(gold, lay_out(gold.words, seed.parts, seed.tagset), len(sentences))


def learn(
    model: Model, corpus: Corpus, lattices: Lattices, schedule: Schedule, threads: int | None
) -> tuple[Model, Report]:
    objective = make_objective(model, lattices, threads)
    weights, history = fit(
        objective, schedule, corpus.tokens, len(corpus.gold.begin) - corpus.tokens
    )
    report, known = summary(model, corpus, lattices, weights, history), objective.features
    del objective
    lattices.chunks.clear()
    return with_weights(model, known, weights, threads), report


def summary(
    model: Model, corpus: Corpus, lattices: Lattices, weights: np.ndarray, history: History
) -> Report:
    return Report(
        sentences=corpus.trained,
        tokens=corpus.tokens,
        new_words=int(np.count_nonzero(model.words.origin == LEARNED)),
        unreachable_tokens=sum(chunk.missed for chunk in lattices.chunks[: lattices.trained]),
        features=len(weights),
        active_features=int(np.count_nonzero(weights)),
        iterations=len(history.objective),
        seconds=0.0,
        history=history,
    )


def _blank_model(
    corpus: Corpus,
    seed: Seed,
    method: str,
    folder: Path | None,
    encoding: str | None,
    portable: bool,
    threads: int | None,
) -> Model:
    tagset, settings = seed.tagset, {**seed.settings, "cost-factor": str(COST_FACTOR)}
    if method != "crf":
        settings.pop("left-space-penalty-factor", None)
    usage = count_usage(corpus.gold, corpus.trained)
    words = collect_words(
        seed.parts, corpus.answers, usage, tagset, threads, seed.with_pos_ids, True
    )
    if folder:
        encoding = encoding or source_encoding(folder)
        templates = features.parse_templates(features.definitions(folder / "feature.def", encoding))
        require(any(templates), f"{folder / 'feature.def'} has no templates; add some")
        rules = (
            features.definitions(folder / "rewrite.def", encoding)
            if (folder / "rewrite.def").exists()
            else {}
        )
        views = features.rewritten_views(words.columns.fields, rules)
        edge = features.rewritten_views(
            hash_texts([settings.get("bos-feature") or "BOS/EOS"], tagset.width), rules
        )
        alike = [
            *words.columns.fields[: identity_width(tagset)],
            *views.own,
            *views.left,
            *views.right,
        ]
    else:
        templates, views = features.default_templates(tagset), features.default_views(words, tagset)
        edge, alike = (
            features.edge_views(views),
            list(words.columns.fields[: identity_width(tagset)]),
        )
    rows, sides = words.lexicon.rows, []
    for side, view, first in (("left", views.left, edge.left), ("right", views.right, edge.right)):
        ids = Numbering(mix(*view))
        require(
            len(ids) < _MAX_IDS,
            f"the tags make over {_MAX_IDS:,} context ids; name the fields that are tags "
            "with pos-levels and lemma-field in the dicrc, or merge them in rewrite.def",
        )
        rows[side] = ids.numbers + 1
        sides.append(np.hstack([first, view[:, ids.firsts]]))
    rows["cost"] = 0
    design = Design(*templates, views.own, *sides)
    kind_fields = tagset.levels if method == "bi" else min(tagset.levels, 2)
    plain = portable or method == "hmm"
    return Model(
        words,
        representatives(words, *alike),
        np.zeros((sides[0].shape[1], sides[1].shape[1]), np.int16),
        seed.parts.classes
        if method == "bi"
        else widened(seed.parts.classes, corpus.gold, corpus.tokens, words.rare, plain),
        None
        if plain
        else blank_extras(design, kind_fields, corpus.gold.starts.item(corpus.trained)),
        settings,
        tagset,
        design,
        COST_FACTOR,
    )
