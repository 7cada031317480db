"""Try several smoothers and orders on one set of counts."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core import progress
from tadoru.core.errors import require
from tadoru.core.output import FilePath
from tadoru.core.pictures.chart import Chart, Panel, Series
from tadoru.core.pictures.picture import Picture
from tadoru.core.text import Paths, check_inputs
from tadoru.lm.corpus import Corpus
from tadoru.lm.counting import Material, check_order, vocabulary_rule
from tadoru.lm.evaluation import evaluate
from tadoru.lm.model import Model
from tadoru.lm.ngram.counts import count_corpus
from tadoru.lm.ngram.recipe import Recipe
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tadoru.lm.ngram.smoothing.tuning import split_off
from tadoru.lm.sentences import encode_block, predicted
from tadoru.lm.source import Source

_PIECE = 1 << 18


class Trial(NamedTuple):
    smoothing: str
    order: int
    perplexity: float  # on the held-out text
    training_perplexity: float
    ngrams: int
    bytes: int


class Comparison(list[Trial], Picture):
    """A list of trials that is also a chart of them."""

    def svg(self) -> str:
        require(self, "there are no trials to draw")
        heldout: list[Series] = []
        training, ceiling = [], 1.0
        ranked = sorted(self, key=lambda trial: trial.perplexity)
        for name in dict.fromkeys(trial.smoothing for trial in ranked):
            own = sorted(trial for trial in self if trial.smoothing == name)
            least, order = min((trial.perplexity, trial.order) for trial in own)
            # Room for each smoother's best and all of the winner; add-k's worst would flatten them.
            wanted = [least] if heldout else [trial.perplexity for trial in own]
            ceiling = max([ceiling, *(1.3 * value for value in wanted if value < math.inf)])
            remark = f"{least:,.1f} at order {order}" if least < math.inf else "infinite"
            heldout.append(Series(name, [(t.order, t.perplexity) for t in own], remark))
            training.append(Series(name, [(t.order, t.training_perplexity) for t in own]))
        summary = "Lower is better. The key gives each smoother's best on the held-out text."
        panels = [
            Panel("Held-out perplexity", heldout, ceiling),
            Panel("Training perplexity", training),
        ]
        return Chart("Smoothers and orders", summary, "order", panels).svg()


def compare(
    paths: Paths | None = None,
    *,
    sentences: Iterable[str] | None = None,
    heldout: Paths | None = None,
    orders: Sequence[int] = (1, 2, 3, 4, 5),
    smoothing: Sequence[str] | None = None,
    tokenizer: str | None = None,
    vocab: FilePath | Iterable[str] | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Comparison:
    """Count once, then measure each smoother at each order.

    Without `heldout`, part of the text is set aside for it. Free parameters are always tuned on
    the training text, so that the held-out text favours no smoother.
    """
    names = [smoothing] if isinstance(smoothing, str) else smoothing
    names = names or [name for name in SMOOTHERS if name not in ("stupid-backoff", "uniform")]
    require("stupid-backoff" not in names, "stupid-backoff has no perplexity to compare; omit it")
    require(orders, "give at least one order to compare")
    for name in names:
        Recipe(name).check()
    for order in orders:
        check_order(order, 0)
    source = None if heldout is None else Source(check_inputs(heldout), None, encoding)
    rule = vocabulary_rule(vocab, min_count, max_vocab, encoding, tokenizer)
    corpus = Material(Source(paths, sentences, encoding), None, tokenizer, rule, threads).read()
    corpus, held_out = _held_out(corpus, source)
    split, counts = split_off(corpus.ids)[0], count_corpus(corpus, max(*orders, 1), threads)

    def perplexity(model: Model, ids: np.ndarray) -> float:
        starts = np.flatnonzero(~predicted(ids))
        cuts = starts[np.unique(starts // _PIECE, return_index=True)[1]]
        with warnings.catch_warnings():  # the table shows that well enough
            warnings.filterwarnings("ignore", "perplexity is infinite")
            return evaluate(model, np.split(ids, cuts[1:]), lambda part: part, threads).perplexity

    trials = Comparison()
    with progress.task("Comparing", len(orders) * len(names)) as advance:
        for order in sorted(set(orders)):
            cut = counts if order == counts.order else counts.up_to(max(order, 1))
            for name in names if order else ["uniform"]:
                model = Recipe(name).apply(cut, split)
                measured = perplexity(model, held_out), perplexity(model, corpus.ids)
                trials.append(
                    Trial(name, order, *measured, sum(model.trie.sizes), model.info()["bytes"])
                )
                advance(1)
    return trials


def _held_out(corpus: Corpus, source: Source | None) -> tuple[Corpus, np.ndarray]:
    """The text to train on, and the text to judge by."""
    if source:
        blocks = source.blocks("Reading")
        return corpus, np.concatenate([encode_block(*corpus[:2], block) for block in blocks])
    held_out, stretches = split_off(corpus.ids)
    require(len(held_out), "the text is too short to set any aside; give --heldout")
    return corpus._replace(ids=np.delete(corpus.ids, np.r_[*stretches])), held_out
