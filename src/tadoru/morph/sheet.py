"""The nodes that a block of sentences prints, and the values of MeCab's macros for them."""

import functools
from typing import NamedTuple

import numpy as np

from tadoru.morph import templates
from tadoru.morph.dictionary import Dictionary, Features
from tadoru.morph.lattice import LATTICE_NODE, Lattice, Marginals
from tadoru.morph.layout import END_ROW, FIRST_CLASS
from tadoru.morph.lexicon import DEFAULT_SHIFT, Row, make_lexicon
from tadoru.morph.render import LAST_PATH_ROW, START_ROW, Page
from tadoru.morph.viterbi import STEP

_NEED_A_LATTICE = ("t", "pi", "pE")


class Analysis(NamedTuple):
    """One sentence, and the lists of its nodes to print: paths, or all of them."""

    lattice: Lattice
    listings: list[np.ndarray]
    marginals: Marginals | None = None
    theta: float = 0.0


def needs_lattice(macros: list[str]) -> bool:
    return any(macro in _NEED_A_LATTICE or macro.startswith("pp") for macro in macros)


class Sheet:
    """Best paths. `steps` may begin each sentence with a START_ROW."""

    def __init__(self, dictionary: Dictionary, text: bytes, steps: np.ndarray) -> None:
        self.dictionary, self.features = dictionary, dictionary.features
        self.text, self.steps = text, steps
        self._lists = bytearray()  # printed as if it followed the text

    def page(self, macros: list[str]) -> Page:
        columns = np.empty((len(macros), len(self.steps)), np.int64)
        for k, macro in enumerate(macros):
            if f"{macro} end" in macros:
                columns[k], columns[macros.index(f"{macro} end")] = self._slices(macro)
            elif not macro.endswith(" end"):
                columns[k] = self._column(macro)
        known = self.dictionary.first_known, len(self.dictionary.features.rows)
        return Page(self.text + bytes(self._lists), self.steps, columns, *known)

    def _column(self, macro: str) -> np.ndarray | int:
        steps, is_word = self.steps, self.steps["row"] > END_ROW
        match macro:
            case "h" | "c" | "pw" | "phl" | "phr":
                return self._rows[{"h": "pos_id", "phl": "left", "phr": "right"}.get(macro, "cost")]
            case "s":
                known = steps["row"] >= self.dictionary.first_known
                known &= steps["row"] < len(self.dictionary.features.rows)
                special = [steps["row"] == row for row in (START_ROW, END_ROW, LAST_PATH_ROW)]
                statuses = [templates.BOS, templates.EOS, templates.EON, templates.KNOWN]
                return np.select([*special, known], statuses, templates.UNKNOWN)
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
        return self.features.rows[np.maximum(self.steps["row"], END_ROW)]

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
    """Listings of whole lattices. With `several`, each sentence closes with a LAST_PATH_ROW."""

    def __init__(self, dictionary: Dictionary, analyses: list[Analysis], several: bool) -> None:
        self._analyses, self._several = analyses, several
        self._numbers = [
            np.concatenate([*a.listings, a.listings[-1][-1:]] if several else a.listings)
            for a in analyses
        ]
        nodes = [a.lattice.nodes.take(n) for a, n in zip(analyses, self._numbers, strict=True)]
        self._nodes = np.frombuffer(b"".join([part.tobytes() for part in nodes]), LATTICE_NODE)
        counts, texts = list(map(len, nodes)), [a.lattice.text for a in analyses]
        steps = np.empty(len(self._nodes), STEP)
        shifts = np.repeat(np.cumsum([0, *map(len, texts[:-1])]), counts)
        for field in ("start", "begin", "end"):
            steps[field] = self._nodes[field] + shifts
        # The rows that partial parsing made up are numbered on from the dictionary's own.
        made_up = np.repeat(
            np.cumsum([0, *(len(a.lattice.patterns) for a in analyses[:-1])]), counts
        )
        rows = self._nodes["row"]
        steps["row"] = np.where(rows < 0, len(dictionary.features.rows) + made_up + ~rows, rows)
        steps["row"][self._nodes["end"] == 0] = START_ROW
        if several:
            steps["row"][np.cumsum(counts) - 1] = LAST_PATH_ROW
        super().__init__(dictionary, b"".join(texts), steps)
        if patterns := [pattern for a in analyses for pattern in a.lattice.patterns]:
            lexicon = make_lexicon(Row("", 0, 0, 0, pattern, 0) for pattern in patterns)
            self.features: Features = dictionary.features.extended(lexicon)

    @functools.cached_property
    def _totals(self) -> np.ndarray:
        return self._nodes["total"]

    def _column(self, macro: str) -> np.ndarray | int:
        if macro == "t":
            return self._nodes["category"]
        if macro not in ("pi", "pI", "P", "pP", "pA", "pB"):
            return super()._column(macro)
        pairs = zip(self._analyses, self._numbers, strict=True)
        return np.concatenate([self._of_nodes(macro, a)[numbers] for a, numbers in pairs])

    def _of_nodes(self, macro: str, analysis: Analysis) -> np.ndarray:
        lattice, _, marginals, _ = analysis
        values = np.zeros(len(lattice.nodes), np.int64)
        if macro == "pi":
            return self._ids(lattice)
        if macro == "pI":
            values[lattice.best_path()] = 1
        elif marginals and macro in ("pA", "pB"):
            exact = marginals.alpha if macro == "pA" else marginals.beta
            values[:] = np.rint(np.clip(exact, -9e12, 9e12) * 1e6)
        elif marginals:
            values[1:] = np.rint(marginals.probability[1:] * 1e6)  # MeCab leaves BOS at zero
        return values

    def _ids(self, lattice: Lattice) -> np.ndarray:
        """MeCab numbers nodes as it makes them, which at each position is the listing reversed."""
        nodes, tables = lattice.nodes, self.dictionary.all_tables
        ids = np.empty(len(nodes), np.int64)
        ids[np.lexsort((-nodes["listed"], nodes["high"]))] = np.arange(len(nodes))
        if nodes[-1]["start"] != nodes[-1]["begin"]:  # it also makes unused nodes of trailing space
            space = int(tables.characters[ord(" ")]) >> DEFAULT_SHIFT & 0xFF
            ids[-1] += tables.surfaces[FIRST_CLASS + space]["count"]
        return ids

    def _slices(self, macro: str) -> tuple[np.ndarray, np.ndarray]:
        if macro == "S":
            return self._sentences
        bounds = [len(self._lists)]
        for analysis, numbers in zip(self._analyses, self._numbers, strict=True):
            ids = self._ids(analysis.lattice)
            for node in numbers.tolist():
                # A dump lists edges only where MeCab keeps them.
                if macro != "pE" or self._several or analysis.marginals:
                    self._lists += _edges(macro, analysis, ids, node).encode(errors="replace")
                bounds.append(len(self._lists))
        offsets = len(self.text) + np.array(bounds)
        return offsets[:-1], offsets[1:]


def _edges(macro: str, analysis: Analysis, ids: np.ndarray, node: int) -> str:
    """The edges that lead to a node, last first."""
    lattice, _, marginals, theta = analysis
    lefts = slice(lattice.nodes["low"].item(node), lattice.nodes["high"].item(node))
    costs = lattice.edge_costs(node)
    shares = np.zeros(len(costs))
    if marginals:
        logs = marginals.alpha[lefts] - theta * costs + marginals.beta[node] - marginals.log_z
        shares = np.exp(np.minimum(logs, 0))
    edges = list(zip(ids[lefts].tolist(), costs.tolist(), shares.tolist(), strict=True))[::-1]
    if macro == "pE":
        return "".join([" {}:{}:{:f}".format(*edge) for edge in edges])
    pattern = {"i": "{0}", "c": "{1}", "P": "{2:f}"}[macro[2]]
    return templates.unescaped(macro[3:]).join([pattern.format(*edge) for edge in edges])
