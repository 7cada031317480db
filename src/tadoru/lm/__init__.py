"""Language models: `train` or `load` one, then score, complete and generate with it."""

from tadoru.lm.evaluation import Evaluation
from tadoru.lm.loading import load
from tadoru.lm.model import Completion, Model, TokenScore
lazy from tadoru.lm.comparison import Comparison, Trial, compare
lazy from tadoru.lm.counting import count
lazy from tadoru.lm.explanation import Explanation, Surprise
lazy from tadoru.lm.filtering.records import BadRecord
lazy from tadoru.lm.filtering.run import Filtered, filter
lazy from tadoru.lm.mixing import mix
lazy from tadoru.lm.neural.vectors import Neighbour
lazy from tadoru.lm.ngram.counts import Counts
lazy from tadoru.lm.reranking import Ranked, Tuning, rerank, tune_rerank
lazy from tadoru.lm.training import train

__all__ = [
    "BadRecord",
    "Comparison",
    "Completion",
    "Counts",
    "Evaluation",
    "Explanation",
    "Filtered",
    "Model",
    "Neighbour",
    "Ranked",
    "Surprise",
    "TokenScore",
    "Trial",
    "Tuning",
    "compare",
    "count",
    "filter",
    "load",
    "mix",
    "rerank",
    "train",
    "tune_rerank",
]
