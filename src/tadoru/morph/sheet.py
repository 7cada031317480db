"""The nodes that a block of sentences prints, and the values of MeCab's macros for them."""

import functools
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import frozen
from tadoru.morph import templates
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import Lattice, Marginals
from tadoru.morph.layout import END_ROW, FIRST_CLASS
from tadoru.morph.lexicon import ROW, Row, class_number, make_lexicon
from tadoru.morph.render import LAST_PATH_ROW, START_ROW, Page

_NEED_A_LATTICE = ("t", "pi", "pE")
_NO_ROWS = frozen(np.empty(0, ROW))


class Analysis(NamedTuple):
    """A lattice, and the listing of its nodes to print."""

    lattice: Lattice
    listing: np.ndarray
    marginals: Marginals | None = None
    theta: float = 0.0


def needs_lattice(macros: list[str]) -> bool:
    return any(macro in _NEED_A_LATTICE or macro.startswith("pp") for macro in macros)


class Sheet:
    """Best paths. `steps` may begin each sentence with a START_ROW."""

    def __init__(self, dictionary: Dictionary, text: bytes, steps: np.ndarray) -> None:
        self.dictionary, self.features = dictionary, dictionary.features
        self.text, self.steps, self._made_up = text, steps, _NO_ROWS
        self._lists = bytearray()  # printed as if it followed the text

    def page(self, macros: list[str]) -> Page:
        columns = np.empty((len(macros), len(self.steps)), np.int64)
        for k, macro in enumerate(macros):
            if f"{macro} end" in macros:
                columns[k], columns[macros.index(f"{macro} end")] = self._slices(macro)
            elif not macro.endswith(" end"):
                columns[k] = self._column(macro)
        text = self.text + self._lists if self._lists else self.text
        return Page(text, self.steps, columns, self.dictionary.first_known, self._made_up)

    def _column(self, macro: str) -> np.ndarray | int:
        steps, is_word = self.steps, self.steps["row"] > END_ROW
        match macro:
            case "h" | "c" | "pw" | "phl" | "phr":
                return self._rows[{"h": "pos_id", "phl": "left", "phr": "right"}.get(macro, "cost")]
            case "L":
                return self._sentences[1] - self._sentences[0]
            case "ps" | "pe":
                return (
                    np.where(is_word, steps["end" if macro == "pe" else "begin"], steps["begin"])
                    - self._sentences[0]
                )
            case "pl" | "pL":
                return is_word * (steps["end"] - steps["begin" if macro == "pl" else "start"])
            case "pc":
                return self._totals
            case "pn" | "pC":
                opening = np.r_[True, steps["row"][:-1] == END_ROW] | (steps["row"] == START_ROW)
                added = self._totals - np.where(opening, 0, np.roll(self._totals, 1))
                return added - self._rows["cost"] * (macro == "pC")
            case "pb":
                return np.where(self._column("pI"), ord("*"), ord(" "))
        return int(macro == "pI")  # a best path has no marginals, and is all best

    def _slices(self, macro: str) -> tuple[np.ndarray, np.ndarray]:
        return self._sentences

    @functools.cached_property
    def _rows(self) -> np.ndarray:
        """What is not in the dictionary has the ids and cost of END_ROW, which are all 0."""
        rows, numbers = self.features.rows, self.steps["row"]
        return rows[np.where(numbers < len(rows), np.maximum(numbers, END_ROW), END_ROW)]

    @functools.cached_property
    def _sentences(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each step's sentence starts and ends."""
        ends = np.flatnonzero(np.frombuffer(self.text, np.uint8) == self.text[-1])
        which = np.searchsorted(ends, self.steps["begin"])
        return np.r_[0, ends + 1][which], ends[which]

    @functools.cached_property
    def _totals(self) -> np.ndarray:
        real = self.steps["row"] != START_ROW
        costs = np.zeros(len(real), np.int64)
        costs[real] = self.dictionary.connection_costs(self.steps[real]) + self._rows["cost"][real]
        totals, last = np.cumsum(costs), self.steps["row"] == END_ROW
        return totals - np.r_[0, totals[last]][np.cumsum(last) - last]


def with_starts(steps: np.ndarray) -> np.ndarray:
    """Steps with a START_ROW before each sentence."""
    firsts = np.r_[0, np.flatnonzero(steps["row"] == END_ROW)[:-1] + 1]
    starts = steps[firsts]
    starts["row"], starts["begin"], starts["end"] = START_ROW, starts["start"], starts["start"]
    return np.insert(steps, firsts, starts)


class LatticeSheet(Sheet):
    """A listing of a lattice. With `several`, each sentence closes with a LAST_PATH_ROW."""

    def __init__(self, dictionary: Dictionary, analysis: Analysis, several: bool = False) -> None:
        lattice, numbers, _, _ = self._analysis = analysis
        if several:
            # A listing is not sorted, but its sentences are, which is all that this search needs.
            lasts, copies = numbers.searchsorted(lattice.firsts[1:]) - 1, np.ones(len(numbers), int)
            copies[lasts] = 2
            numbers = numbers.repeat(copies)
        self._numbers, self._several = numbers, several
        super().__init__(dictionary, lattice.text, steps := lattice.steps(numbers))
        rows = steps["row"]
        if lattice.patterns:
            rows[rows < 0] = len(self.features.rows) + ~rows[rows < 0]
            lexicon = make_lexicon(Row("", 0, 0, 0, pattern, 0) for pattern in lattice.patterns)
            self.features, self._made_up = self.features.followed_by(lexicon)
        rows[steps["start"] == steps["end"]] = START_ROW
        if several:
            rows[lasts + np.arange(1, len(lasts) + 1)] = LAST_PATH_ROW

    @functools.cached_property
    def _totals(self) -> np.ndarray:
        return self._analysis.lattice.nodes["total"][self._numbers]

    def _column(self, macro: str) -> np.ndarray | int:
        (lattice, _, marginals, _), numbers = self._analysis, self._numbers
        match macro:
            case "t":
                return lattice.nodes["category"][numbers]
            case "pi":
                return self._ids[numbers]
            case "pI":
                best = np.zeros(len(lattice.nodes), np.int64)
                best[lattice.best_path()] = 1
                return best[numbers]
            case "pA" | "pB" if marginals:
                exact = marginals.alpha if macro == "pA" else marginals.beta
                return np.rint(np.clip(exact[numbers], -9e12, 9e12) * 1e6)
            case "P" | "pP" if marginals:
                not_start = self.steps["row"] != START_ROW  # MeCab leaves its probability at zero
                return np.rint(marginals.probability(numbers) * 1e6) * not_start
        return super()._column(macro)

    @functools.cached_property
    def _ids(self) -> np.ndarray:
        """MeCab numbers nodes as it makes them, which at each position is the listing reversed."""
        lattice, tables = self._analysis.lattice, self.dictionary.all_tables
        nodes, firsts = lattice.nodes, lattice.firsts
        ids = np.empty(len(nodes), np.int64)
        ids[np.lexsort((-nodes["listed"], nodes["high"]))] = np.arange(len(nodes))
        ids -= firsts[:-1].repeat(np.diff(firsts))
        # It also makes unused nodes of trailing space.
        lasts, space = firsts[1:] - 1, class_number(tables.characters.item(ord(" ")))
        spaced = lasts[nodes["start"][lasts] != nodes["begin"][lasts]]
        ids[spaced] += tables.surfaces[FIRST_CLASS + space]["count"]
        return ids

    def _slices(self, macro: str) -> tuple[np.ndarray, np.ndarray]:
        if macro == "S":
            return self._sentences
        offsets = np.full(len(self._numbers) + 1, len(self.text) + len(self._lists))
        if macro != "pE" or self._several or self._analysis.marginals:  # where MeCab keeps edges
            for k, node in enumerate(self._numbers.tolist(), 1):
                edges = _edges(macro, self._analysis, self._ids, node)
                self._lists += edges.encode(errors="replace")
                offsets[k] = len(self.text) + len(self._lists)
        return offsets[:-1], offsets[1:]


def _edges(macro: str, analysis: Analysis, ids: np.ndarray, node: int) -> str:
    """The edges that lead to a node, last first."""
    lattice, _, marginals, theta = analysis
    lefts = slice(lattice.nodes["low"].item(node), lattice.nodes["high"].item(node))
    costs = lattice.edge_costs(node)
    shares = np.zeros(len(costs))
    if marginals:
        alpha, beta, whole = marginals
        shares = np.exp(np.minimum(alpha[lefts] - theta * costs + beta[node] - whole[node], 0))
    edges = list(zip(ids[lefts].tolist(), costs.tolist(), shares.tolist(), strict=True))[::-1]
    if macro == "pE":
        return "".join([" {}:{}:{:f}".format(*edge) for edge in edges])
    pattern = {"i": "{0}", "c": "{1}", "P": "{2:f}"}[macro[2]]
    return templates.unescaped(macro[3:]).join([pattern.format(*edge) for edge in edges])
