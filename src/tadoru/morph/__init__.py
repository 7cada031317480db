"""Japanese and Korean morphological analysis, on MeCab's dictionaries."""

from tadoru.morph.lattice import Lattice
from tadoru.morph.source import build
from tadoru.morph.tagger import Tagger
from tadoru.morph.tokens import Token
lazy from tadoru.morph.explanation import Candidate, Explanation, Link
lazy from tadoru.morph.training.adapt import adapt
lazy from tadoru.morph.training.evaluate import Confusion, Evaluation, Score, evaluate
lazy from tadoru.morph.training.export import export
lazy from tadoru.morph.training.fitting import History, Iteration
lazy from tadoru.morph.training.report import Report
lazy from tadoru.morph.training.train import train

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
