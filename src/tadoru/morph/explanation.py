"""Why a sentence was split as it was: its best path, and the paths that came nearest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.pictures.picture import Picture
from tadoru.core.pictures.text import percent, shortened, table
from tadoru.morph.lattice import Lattice
from tadoru.morph.tagger import Tagger
from tadoru.morph.tokens import Token
lazy from tadoru.morph.drawing import draw

MAX_CHARACTERS = 500
MAX_RIVALS = 1000
START, END = -1, -2  # stand for the ends of the sentence in a Link
_NOTABLE = 0.05  # a word this likely is shown even if it differs from a better one only in its tags


class Link(NamedTuple):
    word: int  # a place in `words`, START or END
    cost: int


class Candidate(NamedTuple):
    """A word of the lattice. `before` and `after` are its neighbours on its own best path."""

    token: Token
    tag: str  # enough of its features to tell it from its rivals
    cost: int
    before: Link
    after: Link
    behind: int  # how much more that path costs than the best of all
    probability: float  # the share of all paths that go through it
    chosen: bool


@dataclass(frozen=True, repr=False)
class Explanation(Picture):
    text: str
    cost: int  # of the best path
    words: list[Candidate]  # by where they start, and then best first
    candidates: int  # in the whole lattice

    def svg(self) -> str:
        return draw(self)

    def __repr__(self) -> str:
        rows = [["", "start", "word", "tag", "in", "cost", "out", "behind", "probability"]]
        rows += [
            [
                "*" * word.chosen,
                str(word.token.start),
                shortened(word.token.surface),
                shortened(word.tag) + "?" * word.token.unknown,
                *map(str, (word.before.cost, word.cost, word.after.cost, word.behind)),
                percent(word.probability),
            ]
            for word in self.words
        ]
        return f"{table(rows, '<><<>>>>>')}\n{self.summary}"

    @property
    def summary(self) -> str:
        shown = f"{len(self.words):,} of {self.candidates:,} candidate words"
        return f"The best path costs {self.cost}. Showing {shown}."


def explain(tagger: Tagger, text: str, rivals: int | None) -> Explanation:
    require(isinstance(text, str), f"explain takes one str, not {type(text).__name__}")
    require(
        len(text) <= MAX_CHARACTERS,
        f"explain takes up to {MAX_CHARACTERS} characters, not {len(text):,}; give one sentence",
    )
    require(
        rivals is None or 0 <= rivals <= MAX_RIVALS,
        f"--rivals must be 0 to {MAX_RIVALS:,}, not {rivals}",
    )
    lattice = tagger.lattice(text)
    nodes, best = lattice.nodes, lattice.best_path()
    probability = lattice.marginals(1 / tagger.dictionary.cost_factor).probability()
    rest, following = _costs_to_the_end(lattice)
    following[best[:-1]] = best[1:]  # where costs tie, the path that was chosen
    behind = nodes["total"] + rest - nodes["total"][-1]

    notable, others = _by_interest(nodes, behind, probability)
    count, queue = (
        (max(len(best) - 2, 4), notable) if rivals is None else (rivals, notable + others)
    )
    chosen = set(best.tolist())
    shown = set(chosen)
    for rival in queue:
        if count and rival not in shown:
            count, waiting = count - 1, [rival]
            while waiting:  # each word comes with its own best path
                if (node := waiting.pop()) not in shown:
                    shown.add(node)
                    waiting += nodes["previous"].item(node), following.item(node)

    last = len(nodes) - 1
    numbers = sorted(
        shown - {0, last}, key=lambda n: (nodes["begin"][n], n not in chosen, behind[n])
    )
    places = {0: START, last: END} | {node: place for place, node in enumerate(numbers)}

    def connection(left: int, right: int) -> int:
        return lattice.matrix.item(nodes["left"][right], nodes["right"][left])

    def candidate(node: int, token: Token, tag: str) -> Candidate:
        before, after = nodes["previous"].item(node), following.item(node)
        return Candidate(
            token,
            tag,
            nodes["cost"].item(node),
            Link(places[before], connection(before, node)),
            # The end of a sentence has no box to show a cost of its own in.
            Link(places[after], connection(node, after) + nodes["cost"].item(-1) * (after == last)),
            int(behind[node]),
            probability.item(node),
            node in chosen,
        )

    tokens = tagger.analyser.node_tokens(lattice, np.array(numbers, np.int64))
    words = list(map(candidate, numbers, tokens, _tags(tokens), strict=True))
    return Explanation(text, nodes["total"].item(-1), words, len(nodes) - 2)


def _tags(tokens: list[Token]) -> list[str]:
    """Two levels of each part of speech, and where that leaves two alike, a field that differs."""
    alike: dict[object, list[tuple[str, ...]]] = {}
    groups = [alike.setdefault((token.start, token.end, token.pos[:2]), []) for token in tokens]
    for token, group in zip(tokens, groups, strict=True):
        group.append(token.features)
    tags = []
    for token, group in zip(tokens, groups, strict=True):
        columns = zip(token.features, *group, strict=False)
        telling = [own for own, *others in columns if own != "*" and set(others) != {own}]
        tags.append(" ".join(["-".join(token.pos[:2]), *telling[:1]]))
    return tags


def _costs_to_the_end(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi backwards: for each node, the least cost after it, and the next node on that path."""
    nodes = lattice.nodes
    rest, following = np.full(len(nodes), np.inf), np.zeros(len(nodes), np.int64)
    rest[-1] = 0
    for node in range(len(nodes) - 1, 0, -1):
        before = slice(nodes["low"][node], nodes["high"][node])
        costs = lattice.edge_costs(node) + rest[node]
        following[before][costs < rest[before]] = node
        np.minimum(rest[before], costs, out=rest[before])
    return rest, following


def _by_interest(
    nodes: np.ndarray, behind: np.ndarray, probability: np.ndarray
) -> tuple[list[int], list[int]]:
    """The nodes that lie on some path, best first; apart, those that are only an unlikely tag."""
    order = np.argsort(behind, kind="stable")[: np.count_nonzero(behind < np.inf)]
    notable = probability[order] >= _NOTABLE
    notable[np.unique(nodes[["begin", "end"]][order], return_index=True)[1]] = True
    return order[notable].tolist(), order[~notable].tolist()
