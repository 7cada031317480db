"""Word vectors: nearest neighbours, and word2vec's text format."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.output import FilePath, check_output, replacing_text
from tadoru.lm.prediction import likeliest


class Neighbour(NamedTuple):
    word: str
    similarity: float


class WordVectors:
    """Row i of `table` is the vector of words[i]."""

    def __init__(self, words: list[str], table: np.ndarray) -> None:
        self.words, self.table = words, table
        self._rows = {word: row for row, word in enumerate(words)}

    @functools.cached_property
    def _directions(self) -> np.ndarray:
        return self.table / np.linalg.norm(self.table, axis=1, keepdims=True).clip(1e-20)

    def neighbours(self, spellings: Sequence[str], k: int) -> list[Neighbour]:
        """The nearest words to the first of these spellings that has a vector."""
        require(k >= 1, f"-k must be at least 1, not {k}")
        rows = [self._rows[word] for word in spellings if word in self._rows]
        require(
            rows,
            f"{spellings[0]!r} has no vector of its own, because it is rare or absent in the "
            "training text; try a commoner word",
        )
        cosines = self._directions @ self._directions[rows[0]]
        cosines[rows[0]] = -np.inf
        return [Neighbour(self.words[i], float(cosines[i])) for i in likeliest(cosines, k)]

    def save(self, path: FilePath) -> None:
        """A line of the two sizes, then a line for each word: itself and its numbers."""
        check_output(path)
        count, width = self.table.shape
        line = "%s" + " %.6f" * width + "\n"
        with replacing_text(path) as file:
            file.write(f"{count} {width}\n".encode())
            for word, vector in zip(self.words, self.table, strict=True):
                file.write((line % (word, *vector.tolist())).encode())
