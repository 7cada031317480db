"""Spelling correction that reads the context: `Corrector("en").fix(text)`."""

from tadoru.spell.corrector import Correction, Corrector
from tadoru.spell.evaluation import Evaluation
lazy from tadoru.spell.explanation import Explanation
lazy from tadoru.spell.training.corpus import train

__all__ = ["Correction", "Corrector", "Evaluation", "Explanation", "train"]
