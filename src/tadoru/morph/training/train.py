"""Train a dictionary from annotated text."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tadoru.core.errors import require, require_choice
from tadoru.core.output import FilePath
from tadoru.core.text import Paths
from tadoru.morph import compiled
from tadoru.morph.arguments import check_numbers, check_paths
from tadoru.morph.cells import mix
from tadoru.morph.training import begin_inside, features, hmm
from tadoru.morph.training.answers import Corpus, identity_width
from tadoru.morph.training.columns import hash_texts
from tadoru.morph.training.features import Design
from tadoru.morph.training.fitting import History, Iteration, make_schedule
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.problem import Model, blank_extras, build_lattices
from tadoru.morph.training.report import Report, summary
from tadoru.morph.training.seed import Seed, check_fit, read_seed, seed_from_corpus, source_encoding
from tadoru.morph.training.steps import learn, make_corpus, read_inputs
from tadoru.morph.training.widening import widened
from tadoru.morph.training.words import collect_words, representatives

METHODS = ("crf", "memm", "hmm", "bi")
COST_FACTOR = 800
_MAX_IDS = 1 << 14


def train(
    paths: Paths,
    output: FilePath,
    lexicon: FilePath | None = None,
    *,
    method: str = "crf",
    penalty: str = "l2",
    c: float | None = None,
    margin: float = 1.0,
    heldout: Paths | None = None,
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
    if lexicon is not None:
        check_paths(lexicon=lexicon)
    check_numbers(margin=margin)
    require(0 <= margin <= 5, f"the margin must be 0 to 5, not {margin}")
    schedule = make_schedule(penalty, c, iterations, checkpoint, on_iteration)
    sentences, held = read_inputs(paths, heldout or (), output, checkpoint, encoding, threads)
    seed = read_seed(lexicon, lexicon_encoding, output) if lexicon else seed_from_corpus(sentences)
    check_fit(sentences, seed)
    if method == "bi":
        sentences, held = (begin_inside.as_characters(s, seed.tagset) for s in (sentences, held))
        seed = begin_inside.character_seed(seed)
    data = make_corpus(sentences, held, seed)
    del sentences, held
    model = _blank_model(data, seed, method, templates, lexicon_encoding, portable, threads)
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


def _blank_model(
    corpus: Corpus,
    seed: Seed,
    method: str,
    templates: FilePath | None,
    encoding: str | None,
    portable: bool,
    threads: int | None,
) -> Model:
    """The seed's words and the corpus's, with new context ids and with every cost 0."""
    tagset, settings = seed.tagset, {**seed.settings, "cost-factor": str(COST_FACTOR)}
    if method != "crf":
        settings.pop("left-space-penalty-factor", None)
    words = collect_words(seed, corpus, seed.with_pos_ids, threads, adapting=False)
    alike = list(words.columns.fields[: identity_width(tagset)])
    if templates:
        folder = Path(templates)
        unigrams, bigrams, rules = features.read_templates(
            folder, encoding or source_encoding(folder)
        )
        boundary = hash_texts([settings.get("bos-feature") or "BOS/EOS"], tagset.width)
        views, edge = (features.rewritten_views(f, rules) for f in (words.columns.fields, boundary))
        alike += [*views.own, *views.left, *views.right]
    else:
        unigrams, bigrams = features.default_templates(tagset)
        views = features.default_views(words, tagset)
        edge = features.edge_views(views)
    rows = words.lexicon.rows
    rows["left"], lefts = _context_ids(views.left, edge.left)
    rows["right"], rights = _context_ids(views.right, edge.right)
    rows["cost"] = 0
    design = Design(unigrams, bigrams, views.own, lefts, rights)
    classes, extras, plain = seed.parts.classes, None, portable or method == "hmm"
    if method != "bi":
        classes = widened(classes, corpus.gold, corpus.tokens, words.rare, plain)
    if not plain:
        kind_fields = tagset.levels if method == "bi" else min(tagset.levels, 2)
        extras = blank_extras(design, kind_fields, corpus)
    chosen = representatives(words, *alike)
    matrix = np.zeros((lefts.shape[1], rights.shape[1]), np.int16)
    return Model(words, chosen, matrix, classes, extras, settings, tagset, design, COST_FACTOR)


def _context_ids(view: np.ndarray, edge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's id, and how each id looks. Id 0 is the edge of a sentence."""
    ids = Numbering(mix(*view))
    require(
        len(ids) < _MAX_IDS,
        f"the tags make over {_MAX_IDS:,} context ids; name the fields that are tags "
        "with pos-levels and lemma-field in the dicrc, or merge them in rewrite.def",
    )
    return ids.numbers + 1, np.hstack([edge, view[:, ids.firsts]])
