"""What a corrector needs from a language, and the parts of a spelling model's file.

The file is a language model's file with more arrays, so `lm.load` opens it too.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.modelfile import Contents
from tadoru.lm.model import Model
from tadoru.spell.decoder import Draft

_PREFIX = "spell."


class Parts(NamedTuple):
    model: Model
    letters: Model  # a model of spellings, with a token for each character
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def contents(self) -> Contents:
        model, letters = self.model.contents(), self.letters.contents()
        arrays = self.arrays | {f"letters.{name}": a for name, a in letters.arrays.items()}
        return Contents(
            model.settings | {"spell": self.settings | {"letters": letters.settings}},
            {**model.arrays, **{_PREFIX + name: array for name, array in arrays.items()}},
        )


def split_contents(contents: Contents) -> tuple[Contents, dict[str, Any], dict[str, np.ndarray]]:
    """The letter model's contents, then the speller's own settings and arrays."""
    settings = dict(contents.settings["spell"])
    letters = Contents(settings.pop("letters"), _under(contents, f"{_PREFIX}letters."))
    return letters, settings, {k: a for k, a in _under(contents, _PREFIX).items() if "." not in k}


def _under(contents: Contents, prefix: str) -> dict[str, np.ndarray]:
    return {k.removeprefix(prefix): a for k, a in contents.arrays.items() if k.startswith(prefix)}


# From the typed text and an edit's `word` and `second` to the text that replaces it.
Speak = Callable[[str, int, int], str]


class Speller(ABC):
    weights: Any  # a named tuple, with `sharpness` and `trust` among its fields

    @staticmethod  # noqa: B027
    def check_installed() -> None:
        """Raise TadoruError if something that the language needs is missing."""

    @abstractmethod
    def __init__(self, parts: Parts, words: Sequence[str]) -> None:
        """`words` are the user's own: never changed, and offered as corrections."""

    @abstractmethod
    def draft(self, text: str) -> tuple[Draft, Speak]:
        """The edits worth weighing in composed text, each line of which stands alone."""

    @abstractmethod
    def channel_odds(self, typed: str, meant: str) -> float:
        """The part of an edit's prior that is the slip itself: log10 P(typed | meant), weighted."""
