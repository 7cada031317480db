"""How a vocabulary is laid out for a network.

    p(word) = p(class) * p(unit | class) * p(word | unit)

A unit is what has a vector: one word, or a bag of rare words that share it by their counts. The
commonest units are classes by themselves, and the others are grouped by use. Each factor sums to
one, so the product does, and a prediction costs a few hundred rows at any vocabulary size.
"""

from typing import NamedTuple

import numpy as np


class Units(NamedTuple):
    unit_of: np.ndarray  # by word
    log_share: np.ndarray  # by word: ln p(word | unit)
    bounds: np.ndarray  # class c is the units bounds[c] : bounds[c + 1], with lone units first

    @property
    def total(self) -> int:
        return int(self.bounds[-1])

    @property
    def lone(self) -> int:
        """How many units are classes by themselves."""
        return int(np.count_nonzero(np.diff(self.bounds) == 1))

    def class_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def own_words(self) -> np.ndarray:
        """The words that are units by themselves, in the order of those units."""
        words = np.flatnonzero(self.log_share == 0)
        return words[np.argsort(self.unit_of[words])]

    def check(self, words: int) -> None:
        """Raise ValueError unless these arrays lay out that many words."""
        sizes = np.diff(self.bounds)
        if not (
            [array.dtype for array in self] == [np.int64, np.float32, np.int64]
            and self.unit_of.shape == self.log_share.shape == (words,)
            and self.bounds.ndim == 1
            and self.bounds[0] == 0
            and (sizes[: self.lone] == 1).all()
            and (sizes > 0).all()
            and self.total <= words
            and np.array_equal(np.unique(self.unit_of), np.arange(self.total))
            and (self.log_share <= 0).all()
        ):
            raise ValueError("its words, units and classes do not match")
