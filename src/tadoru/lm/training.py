"""From text or counts to a model."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor

from tadoru.core.errors import require, require_choice
from tadoru.core.output import FilePath
from tadoru.core.store import DiskStore
from tadoru.core.text import Paths, as_paths, check_inputs
from tadoru.lm.counting import (
    DEFAULT_ORDER,
    Material,
    SavedCounts,
    as_counts,
    check_order,
    vocabulary_rule,
)
from tadoru.lm.model import Model, check_model_output
from tadoru.lm.neural.options import CELLS, Options
from tadoru.lm.ngram.budget import Budget, count_within, delivered, tokens_in_memory
from tadoru.lm.ngram.recipe import Recipe
from tadoru.lm.ngram.smoothing.tuning import Settings, split_off
from tadoru.lm.source import Source
lazy from tadoru.lm.classes.training import train_classes
lazy from tadoru.lm.neural.training import train_neural

KINDS = ("ngram", "class", *CELLS)

_READING_MEMORY = 10**9  # for a network's text


def train(
    paths: Paths | None = None,
    *,
    sentences: Iterable[str] | None = None,
    counts: SavedCounts | None = None,
    kind: str = "ngram",
    order: int | None = None,
    smoothing: str = "kneser-ney",
    heldout: Paths | None = None,
    heldout_sentences: Iterable[str] | None = None,
    k: float | None = None,
    discount: float | None = None,
    weights: Sequence[float] | None = None,
    cutoffs: Sequence[int] | None = None,
    classes: int | FilePath | dict[str, str] | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    hidden: int | None = None,
    dropout: float | None = None,
    seed: int | None = None,
    device: str | None = None,
    checkpoint: FilePath | None = None,
    markers: bool = True,
    tokenizer: str | None = None,
    vocab: FilePath | Iterable[str] | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    output: FilePath | None = None,
    memory: int | str | None = None,
    scratch: FilePath | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
) -> Model:
    """Train on text files with one sentence on each line, on `sentences`, or on `counts`.

    The order is 5 for text, and otherwise the highest that the counts have. The options are those
    of `tadoru lm train`; `executor` takes any standard executor in place of a `scheduler`.
    Held-out text is either files, as `heldout`, or `heldout_sentences`.
    The model is saved to `output`, if given. One that does not fit in `memory` is mapped from disk.
    """
    require_choice("kind", kind, KINDS)
    require(classes is None or kind == "class", "--classes is for --kind class")
    neural = Options(minutes, epochs, hidden, dropout, seed, device, checkpoint).plain()
    neural.check(kind, order)
    if kind in CELLS:
        plain = smoothing == "kneser-ney" and markers
        require(
            plain and all(option is None for option in (counts, k, discount, weights, cutoffs)),
            f"--kind {kind} learns from whole sentences of text; leave out --counts, --no-markers "
            "and the smoothing options",
        )
    budget = Budget(memory, scratch, scheduler, executor)
    require(
        budget == Budget(scratch=scratch if kind in CELLS else None)
        or (kind == "ngram" and counts is None),
        "--memory, --scratch and --scheduler are for n-gram models of text; leave them out with "
        + ("--counts, which are added up in memory" if kind == "ngram" else f"--kind {kind}"),
    )
    check_order(order, 0)
    if order == 0 or smoothing == "uniform":
        order, smoothing = 1, "uniform"
    tuning_text = _tuning_text(heldout, heldout_sentences, encoding)
    k, discount = (None if number is None else float(number) for number in (k, discount))
    cutoffs = None if cutoffs is None else list(cutoffs)
    recipe = Recipe(smoothing, Settings(k, discount, weights), cutoffs, markers, tuning_text)
    recipe.check()
    paths = None if paths is None else as_paths(paths)
    counts = None if counts is None else as_counts(counts)
    if output is not None:
        named = [*(paths or []), *(counts or []), *(tuning_text.files() if tuning_text else [])]
        files = [path for path in [*named, vocab, classes] if isinstance(path, str | os.PathLike)]
        check_model_output(output, files, kind == "ngram")
        apart = checkpoint is None or os.path.realpath(checkpoint) != os.path.realpath(output)
        require(apart, "--checkpoint needs a file of its own; name another")
    rule = vocabulary_rule(vocab, min_count, max_vocab, encoding, tokenizer)
    material = Material(Source(paths, sentences, encoding), counts, tokenizer, rule, threads)
    if kind in CELLS:
        with budget._replace(memory=_READING_MEMORY).store(threads, output) as store:
            order = order and int(order)
            model: Model = train_neural(material, kind, order, tuning_text, neural, store)
    elif kind == "class":
        model = train_classes(material, classes, order or DEFAULT_ORDER, recipe)
    elif counts is not None:
        model = recipe.apply(material.summed_counts(order), None)
    else:
        with budget.store(threads, output) as store:
            model = _from_text(material, order or DEFAULT_ORDER, recipe, store)
            return delivered(model, output, store.threads)
    return delivered(model, output, threads)


def _tuning_text(
    paths: Paths | None, sentences: Iterable[str] | None, encoding: str
) -> Source | None:
    if sentences is None:
        return None if paths is None else Source(check_inputs(paths), None, encoding)
    require(paths is None, "give either heldout= or heldout_sentences=, not both")
    require(not isinstance(sentences, str), "heldout_sentences takes several; put it in a list")
    return Source(None, sentences)


def _from_text(material: Material, order: int, recipe: Recipe, store: DiskStore) -> Model:
    corpus = material.read(store, tokens_in_memory(store, order, recipe.drops_rows))
    split = split_off(corpus.ids)[0]
    counts = count_within(
        corpus, order, store, recipe.drops_rows, recipe.tuning_bytes(order, split)
    )
    del corpus
    return recipe.apply(counts, split)
