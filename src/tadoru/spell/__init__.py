"""Spelling correction that reads the context: `Corrector("en").fix(text)`."""

from typing import TYPE_CHECKING, Any

from tadoru.spell.corrector import Correction, Corrector
from tadoru.spell.evaluation import Evaluation

if TYPE_CHECKING:
    from tadoru.spell.training.corpus import train

__all__ = ["Correction", "Corrector", "Evaluation", "train"]


def __getattr__(name: str) -> Any:
    if name == "train":  # imported on use, so that correcting starts sooner
        from tadoru.spell.training.corpus import train

        return train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
