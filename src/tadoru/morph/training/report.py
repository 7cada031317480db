"""What a run of training or adapting tells its caller."""

from typing import NamedTuple

import numpy as np

from tadoru.core.pictures.chart import Chart, Panel, Series
from tadoru.morph.training.answers import Corpus
from tadoru.morph.training.fitting import History
from tadoru.morph.training.problem import Lattices, Model
from tadoru.morph.training.words import LEARNED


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
