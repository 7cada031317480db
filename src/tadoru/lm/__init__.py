"""Language models: `train` or `load` one, then score, complete and generate with it."""

from typing import TYPE_CHECKING

from tadoru.core.lazy import on_first_use
from tadoru.lm.evaluation import Evaluation
from tadoru.lm.loading import load
from tadoru.lm.model import Completion, Model, TokenScore

if TYPE_CHECKING:
    from tadoru.lm.comparison import Comparison, Trial, compare
    from tadoru.lm.counting import count
    from tadoru.lm.explanation import Explanation, Surprise
    from tadoru.lm.filtering.records import BadRecord
    from tadoru.lm.filtering.run import Filtered, filter
    from tadoru.lm.mixing import mix
    from tadoru.lm.neural.vectors import Neighbour
    from tadoru.lm.ngram.counts import Counts
    from tadoru.lm.reranking import Ranked, Tuning, rerank, tune_rerank
    from tadoru.lm.training import train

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

_LATER = {
    "comparison": ("Comparison", "Trial", "compare"),
    "counting": ("count",),
    "explanation": ("Explanation", "Surprise"),
    "filtering.records": ("BadRecord",),
    "filtering.run": ("Filtered", "filter"),
    "mixing": ("mix",),
    "neural.vectors": ("Neighbour",),
    "ngram.counts": ("Counts",),
    "reranking": ("Ranked", "Tuning", "rerank", "tune_rerank"),
    "training": ("train",),
}
__getattr__ = on_first_use(__name__, _LATER)


def __dir__() -> list[str]:
    return __all__
