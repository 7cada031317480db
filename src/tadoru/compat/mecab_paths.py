"""A path through one sentence, from which its nodes read their attributes when they are asked."""

import numpy as np

from tadoru.morph import templates
from tadoru.morph.characters import as_looked_up
from tadoru.morph.layout import END_ROW
from tadoru.morph.lexicon import class_number
from tadoru.morph.sheet import Analysis, LatticeSheet, Sheet, with_starts
from tadoru.morph.tokens import step_surfaces
lazy from tadoru.compat.mecab_engine import Engine

START = -1  # the place of the node before the first word


class Path:
    """The best path. Its words are at places 0, 1 and so on, and the end follows them."""

    __slots__ = ("_columns", "cells", "data", "engine", "steps", "surfaces")
    _columns: dict[str, list[int]]

    def __init__(self, engine: Engine, data: bytes, steps: np.ndarray, surfaces: list[str]):
        self.engine, self.data, self.steps, self.surfaces = engine, data, steps, surfaces
        # Each step's row, start, begin and end: read several times faster than from the array.
        self.cells = memoryview(steps.tobytes()).cast("i")

    def feature(self, place: int) -> str:
        return self.engine.feature(self.cells[4 * place])

    def features(self) -> list[str]:
        """Of the words and the end."""
        return list(map(self.engine.feature, self.cells[::4]))

    def status(self, place: int) -> int:
        row = self.cells[4 * place]
        if row == END_ROW:
            return templates.BOS if place == START else templates.EOS
        return templates.KNOWN if row >= self.engine.dictionary.first_known else templates.UNKNOWN

    def row(self, place: int) -> tuple[int, ...]:
        """The left id, right id, part-of-speech id and cost of a word."""
        return self.engine.dictionary.features.rows.item(max(self.cells[4 * place], END_ROW))

    def space(self, place: int) -> str:
        """The white space before a word."""
        start, begin = self.cells[4 * place + 1], self.cells[4 * place + 2]
        return "" if start == begin else self.data[start:begin].decode("utf-8", "surrogatepass")

    def size(self, place: int, with_space: bool) -> int:
        cells, at = self.cells, 4 * place
        return 0 if cells[at] == END_ROW else cells[at + 3] - cells[at + (1 if with_space else 2)]

    def category(self, place: int) -> int:
        """The class of a word's first character."""
        if not 0 <= place < len(self.surfaces):
            return 0
        first = ord(as_looked_up(self.surfaces[place])[0])
        return class_number(self.engine.dictionary.tables.characters.item(first))

    def macro(self, name: str, place: int) -> int:
        """The value of one of the output formats' macros."""
        if not hasattr(self, "_columns"):
            self._columns = {}
        if name not in self._columns:
            self._columns[name] = self._column(name).tolist()
        return self._columns[name][place - START]

    def _column(self, name: str) -> np.ndarray:
        dictionary = self.engine.dictionary
        if name != "pi":
            return Sheet(dictionary, self.data, with_starts(self.steps)).page([name]).columns[0]
        # An id counts the candidates that lost, so it takes the whole lattice.
        lattice = self.engine.tagger.lattice(self.data[:-1].decode("utf-8", "surrogatepass"))
        best = lattice.best_path()
        best = best[lattice.nodes["end"][best].searchsorted(np.r_[0, self.steps["end"]])]
        return LatticeSheet(dictionary, Analysis(lattice, best)).page([name]).columns[0]

    def marginals(self, place: int) -> tuple[float, float, float]:
        """A node's alpha, beta and probability: zero unless they were asked for."""
        return 0.0, 0.0, 0.0


class LatticePath(Path):
    """The listing of an analysis: any path of one sentence, or any choice of its nodes."""

    __slots__ = ("_analysis",)

    def __init__(self, engine: Engine, analysis: Analysis) -> None:
        lattice, listing, _, _ = self._analysis = analysis
        steps = lattice.steps(listing[1:])
        super().__init__(engine, lattice.text, steps, step_surfaces(lattice.text, steps[:-1]))

    def feature(self, place: int) -> str:
        row = self.cells[4 * place]
        return self.engine.feature(row) if row >= 0 else self._analysis.lattice.patterns[~row]

    def features(self) -> list[str]:
        return list(map(self.feature, range(len(self.steps))))

    def category(self, place: int) -> int:
        return self.macro("t", place)

    def _column(self, name: str) -> np.ndarray:
        return LatticeSheet(self.engine.dictionary, self._analysis).page([name]).columns[0]

    def marginals(self, place: int) -> tuple[float, float, float]:
        _, listing, marginals, _ = self._analysis
        if marginals is None:
            return super().marginals(place)
        node = listing.item(place - START)
        # MeCab leaves the start's probability at zero.
        probability = 0.0 if place == START else float(marginals.probability(node))
        return marginals.alpha.item(node), marginals.beta.item(node), probability
