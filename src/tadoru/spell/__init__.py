"""Spelling correction that reads the context: `Corrector("en").fix(text)`."""

from typing import TYPE_CHECKING

from tadoru.core.lazy import on_first_use
from tadoru.spell.corrector import Correction, Corrector
from tadoru.spell.evaluation import Evaluation

if TYPE_CHECKING:
    from tadoru.spell.explanation import Explanation
    from tadoru.spell.training.corpus import train

__all__ = ["Correction", "Corrector", "Evaluation", "Explanation", "train"]

_LATER = {"explanation": ("Explanation",), "training.corpus": ("train",)}
__getattr__ = on_first_use(__name__, _LATER)


def __dir__() -> list[str]:
    return __all__
