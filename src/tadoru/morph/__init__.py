"""Japanese and Korean morphological analysis, on MeCab's dictionaries."""

import importlib
from typing import TYPE_CHECKING, Any

from tadoru.morph.source import build
from tadoru.morph.tagger import Tagger
from tadoru.morph.tokens import Token

if TYPE_CHECKING:
    from tadoru.morph.training.adapt import adapt
    from tadoru.morph.training.evaluate import evaluate
    from tadoru.morph.training.export import export
    from tadoru.morph.training.train import train

__all__ = ["Tagger", "Token", "adapt", "build", "evaluate", "export", "train"]


def __getattr__(name: str) -> Any:
    """Training is imported on first use, so that analysis starts quickly."""
    if name in ("adapt", "evaluate", "export", "train"):
        return getattr(importlib.import_module(f"tadoru.morph.training.{name}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
