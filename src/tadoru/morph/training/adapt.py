"""Improve a compiled dictionary from corrected sentences, with its own costs as the prior."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import Paths
from tadoru.morph import compiled
from tadoru.morph.dictionary import load_dictionary
from tadoru.morph.lexicon import Lexicon, Row, join_fields, make_lexicon, split_fields
from tadoru.morph.tagset import Tagset
from tadoru.morph.training import features, korean
from tadoru.morph.training.fitting import Iteration, make_schedule
from tadoru.morph.training.problem import Model, blank_extras, build_lattices
from tadoru.morph.training.report import Report
from tadoru.morph.training.seed import check_fit, read_seed
from tadoru.morph.training.steps import learn, make_corpus, read_inputs
from tadoru.morph.training.widening import widened
from tadoru.morph.training.words import UNKNOWN, Words, collect_words
from tadoru.morph.user_words import Word
from tadoru.morph.word_classes import WordClasses


def adapt(
    paths: Paths,
    output: FilePath,
    dictionary: FilePath = "ja",
    *,
    c: float | None = None,
    heldout: Paths | None = None,
    portable: bool = False,
    iterations: int | None = None,
    checkpoint: FilePath | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    on_iteration: Callable[[Iteration], object] | None = None,
) -> Report:
    """Write to `output` a copy of `dictionary` that agrees better with the corpus.

    It gains the corpus's words. A smaller `c` keeps its costs nearer to what they were.
    """
    started = time.perf_counter()
    schedule = make_schedule("l2", c, iterations, checkpoint, on_iteration)
    sentences, held = read_inputs(paths, heldout or (), output, checkpoint, encoding, threads)
    base = load_dictionary(dictionary)
    seed = read_seed(base.settings["dicdir"], None, output, compiled_only=True)
    extras, tagset = seed.parts.extras, seed.tagset
    require(
        not (extras and (extras.local_scale or len(extras.insides))),
        f"{dictionary} was trained as a baseline, which cannot be adapted; train with --method crf",
    )
    require(not (extras and portable), f"{dictionary} is not portable itself; drop --portable")
    check_fit(sentences, seed)
    data, classes = make_corpus(sentences, held, seed), WordClasses(base, tagset)

    def complete(new: Lexicon) -> Lexicon:
        rows = enumerate(new.surfaces)
        return make_lexicon(
            _placed(surface, new.feature(k), classes, tagset) for k, surface in rows
        )

    words = collect_words(seed, data, complete, threads, adapting=True)
    design = _design(words, tagset, seed.parts.matrix.shape)
    if not (extras or portable):
        extras = blank_extras(design, min(tagset.levels, 2), data)
    model = Model(
        words,
        np.arange(len(words.origin)),
        seed.parts.matrix,
        widened(seed.parts.classes, data.gold, data.tokens, words.rare, portable),
        extras,
        seed.settings,
        tagset,
        design,
        base.cost_factor,
    )
    lattices = build_lattices(model, data, local=False, margin=0.0, threads=threads)
    model, report = learn(model, data, lattices, schedule, threads)
    compiled.write_dictionary(Path(output), model.parts(model.chosen), model.settings)
    return report._replace(seconds=time.perf_counter() - started)


def _placed(surface: str, feature: str, classes: WordClasses, tagset: Tagset) -> Row:
    """A new row, with the ids and the usual cost of the rows that are most like it."""

    def like(tags: list[str]) -> Row:
        try:
            return classes.complete(Word(surface, tags)).row
        except TadoruError:  # a tag that the dictionary lacks connects as a noun does
            return classes.complete(Word(surface)).row

    fields = split_fields(feature)
    if not tagset.korean:
        tags = fields[: tagset.grammar]
        while tags and tags[-1] == "*":
            tags.pop()
        row = like(tags)
        return row._replace(surface=surface, feature=feature if tags else row.feature)
    if fields[0] == "*":
        return like([])._replace(surface=surface)
    tags = [korean.own_tag(tag) for tag in fields[0].split("+")]
    first, last = like(tags[:1]), like(tags[-1:])
    feature = join_fields(["+".join(tags), *fields[1:]])
    return first._replace(surface=surface, right=last.right, feature=feature)


def _design(words: Words, tagset: Tagset, shape: tuple[int, ...]) -> features.Design:
    """The default features. Each context id looks like its first row, as a word of its own."""
    views, sides = features.default_views(words, tagset), []
    listed = np.argsort(words.origin, kind="stable")
    for side, view, size in zip(("left", "right"), views[1:], shape, strict=True):
        ids, firsts = np.unique(words.lexicon.rows[side][listed], return_index=True)
        looks = np.zeros((len(view), size), np.uint64)
        looks[:, ids] = view[:, listed[firsts]]
        looks[:, :1] = features.edge_views(views).left
        looks[-3], looks[-2:] = UNKNOWN + np.arange(size), 0
        sides.append(looks)
    return features.Design(*features.default_templates(tagset), views.own, *sides)
