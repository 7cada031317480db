"""Spelling correction that reads the context: `Corrector("en").fix(text)`."""

from typing import TYPE_CHECKING, Any

from tadoru.spell.corrector import Correction, Corrector
from tadoru.spell.evaluation import Evaluation

if TYPE_CHECKING:
    from tadoru.spell.explanation import Explanation
    from tadoru.spell.training.corpus import train

__all__ = ["Correction", "Corrector", "Evaluation", "Explanation", "train"]


def __getattr__(name: str) -> Any:
    """These are imported on use, so that correcting starts sooner."""
    if name == "Explanation":
        from tadoru.spell.explanation import Explanation

        return Explanation
    if name == "train":
        from tadoru.spell.training.corpus import train

        return train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
