"""Language models: `train` or `load` one, then score, complete and generate with it."""

from tadoru.lm.evaluation import Evaluation
from tadoru.lm.loading import load
from tadoru.lm.model import Completion, Model, TokenScore
from tadoru.lm.training import train

__all__ = ["Completion", "Evaluation", "Model", "TokenScore", "load", "train"]
