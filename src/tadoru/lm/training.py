"""From text or counts to a model."""

from collections.abc import Iterable, Sequence

from tadoru.core.errors import require, require_choice
from tadoru.core.output import FilePath
from tadoru.core.text import Paths, check_inputs
from tadoru.lm.counting import DEFAULT_ORDER, Material, SavedCounts, check_order, vocabulary_rule
from tadoru.lm.model import Model
from tadoru.lm.neural.options import CELLS, Options
from tadoru.lm.ngram.counts import count_corpus
from tadoru.lm.ngram.recipe import Recipe
from tadoru.lm.ngram.smoothing.tuning import Settings, split_off
from tadoru.lm.source import Source

KINDS = ("ngram", "class", *CELLS)


def train(
    paths: Paths | None = None,
    *,
    sentences: Iterable[str] | None = None,
    counts: SavedCounts | None = None,
    kind: str = "ngram",
    order: int | None = None,
    smoothing: str = "kneser-ney",
    heldout: Paths | None = None,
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
) -> Model:
    """Train on text files with one sentence on each line, on `sentences`, or on `counts`.

    The order is 5 for text, and otherwise the highest that the counts have. The options are those
    of `tadoru lm train`.
    """
    require_choice("kind", kind, KINDS)
    require(classes is None or kind == "class", "--classes is for --kind class")
    neural = Options(minutes, epochs, hidden, dropout, seed, device, checkpoint)
    neural.check(kind, order)
    if kind in CELLS:
        plain = smoothing == "kneser-ney" and markers
        require(
            plain and all(option is None for option in (counts, k, discount, weights, cutoffs)),
            f"--kind {kind} learns from whole sentences of text; leave out --counts, --no-markers "
            "and the smoothing options",
        )
    check_order(order, 0)
    if order == 0 or smoothing == "uniform":
        order, smoothing = 1, "uniform"
    tuning_text = None if heldout is None else Source(check_inputs(heldout), None, encoding)
    k, discount = (None if number is None else float(number) for number in (k, discount))
    cutoffs = None if cutoffs is None else list(cutoffs)
    recipe = Recipe(smoothing, Settings(k, discount, weights), cutoffs, markers, tuning_text)
    recipe.check()
    rule = vocabulary_rule(vocab, min_count, max_vocab, encoding, tokenizer)
    material = Material(Source(paths, sentences, encoding), counts, tokenizer, rule, threads)
    if kind in CELLS:
        from tadoru.lm.neural.training import train_neural

        return train_neural(material, kind, order, tuning_text, neural)
    if kind == "class":
        from tadoru.lm.classes.training import train_classes

        return train_classes(material, classes, order or DEFAULT_ORDER, recipe)
    if counts is not None:
        return recipe.apply(material.summed_counts(order), None)
    corpus = material.corpus()
    split = split_off(corpus.ids)[0]
    counted = count_corpus(corpus, order or DEFAULT_ORDER, threads)
    del corpus
    return recipe.apply(counted, split)
