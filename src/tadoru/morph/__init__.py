"""Japanese and Korean morphological analysis, on MeCab's dictionaries."""

from typing import TYPE_CHECKING

from tadoru.core.lazy import on_first_use
from tadoru.morph.lattice import Lattice
from tadoru.morph.source import build
from tadoru.morph.tagger import Tagger
from tadoru.morph.tokens import Token

if TYPE_CHECKING:
    from tadoru.morph.explanation import Candidate, Explanation, Link
    from tadoru.morph.training.adapt import adapt
    from tadoru.morph.training.evaluate import Confusion, Evaluation, Score, evaluate
    from tadoru.morph.training.export import export
    from tadoru.morph.training.fitting import History, Iteration
    from tadoru.morph.training.report import Report
    from tadoru.morph.training.train import train

__all__ = [
    "Candidate",
    "Confusion",
    "Evaluation",
    "Explanation",
    "History",
    "Iteration",
    "Lattice",
    "Link",
    "Report",
    "Score",
    "Tagger",
    "Token",
    "adapt",
    "build",
    "evaluate",
    "export",
    "train",
]

_LATER = {
    "explanation": ("Candidate", "Explanation", "Link"),
    "training.adapt": ("adapt",),
    "training.evaluate": ("Confusion", "Evaluation", "Score", "evaluate"),
    "training.export": ("export",),
    "training.fitting": ("History", "Iteration"),
    "training.report": ("Report",),
    "training.train": ("train",),
}
__getattr__ = on_first_use(__name__, _LATER)


def __dir__() -> list[str]:
    return __all__
