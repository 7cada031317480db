"""Language models: `train` or `load` one, then score, complete and generate with it."""

import importlib
from typing import TYPE_CHECKING, Any

from tadoru.lm.evaluation import Evaluation
from tadoru.lm.loading import load
from tadoru.lm.model import Completion, Model, TokenScore

if TYPE_CHECKING:
    from tadoru.lm.comparison import compare
    from tadoru.lm.counting import count
    from tadoru.lm.filtering.run import filter as filter
    from tadoru.lm.mixing import mix
    from tadoru.lm.reranking import rerank, tune_rerank
    from tadoru.lm.training import train

__all__ = [
    "Completion",
    "Evaluation",
    "Model",
    "TokenScore",
    "compare",
    "count",
    "load",
    "mix",
    "rerank",
    "train",
    "tune_rerank",
]

# Imported on first use, so that a program that only queries a model starts sooner.
_BUILDERS = {"compare": "comparison", "count": "counting", "mix": "mixing", "train": "training"}
_BUILDERS |= {"rerank": "reranking", "tune_rerank": "reranking", "filter": "filtering.run"}


def __getattr__(name: str) -> Any:
    if name not in _BUILDERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_BUILDERS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "filter"]  # which `import *` must not put in the place of Python's own
