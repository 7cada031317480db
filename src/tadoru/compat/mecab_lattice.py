"""MeCab's Lattice: a sentence, what is asked about it, and then its analysis."""

import itertools
from collections.abc import Iterator

from tadoru.compat.mecab_engine import Engine, n_best
from tadoru.compat.mecab_nodes import Node, link
from tadoru.compat.mecab_options import ONE_BEST
from tadoru.compat.mecab_paths import LatticePath
from tadoru.morph.nbest import MAX_PATHS
from tadoru.morph.partial import Piece
from tadoru.morph.sheet import Analysis
from tadoru.morph.stream import MECAB_THETA

ANY_BOUNDARY, TOKEN_BOUNDARY, INSIDE_TOKEN = range(3)


class Requests:
    """What a tagger or a lattice asks for, as bits such as MECAB_PARTIAL."""

    _request_type: int
    _theta: float

    def request_type(self) -> int:
        return self._request_type

    def set_request_type(self, request_type: int) -> None:
        self._request_type = request_type

    def has_request_type(self, request_type: int) -> bool:
        return bool(self._request_type & request_type)

    def add_request_type(self, request_type: int) -> None:
        self._request_type |= request_type

    def remove_request_type(self, request_type: int) -> None:
        self._request_type &= ~request_type

    def theta(self) -> float:
        return self._theta

    def set_theta(self, theta: float) -> None:
        self._theta = theta

    def what(self) -> str:
        """Errors are raised, so none is ever waiting here."""
        return ""


def successive_paths(analysis: Analysis) -> Iterator[Analysis]:
    """The paths of an analysis's lattice, best first, found in ever larger batches."""
    done = 0
    while done < MAX_PATHS:
        wanted = min(8 * max(done, 1), MAX_PATHS)
        paths = analysis.lattice.split(analysis.lattice.best_paths(wanted))
        yield from (analysis._replace(listing=path) for path in paths[done:])
        done = wanted if len(paths) == wanted else MAX_PATHS


class Lattice(Requests):
    """For one thread at a time, as in MeCab. Positions count bytes of UTF-8."""

    def __init__(self) -> None:
        self._request_type, self._theta = ONE_BEST, MECAB_THETA
        self._plain = True  # only a Model's lattices have its output format
        self.clear()

    def clear(self) -> None:
        self._sentence: str | None = None
        self._boundaries: dict[int, int] = {}
        self._patterns: dict[int, str] = {}
        self._parsed: tuple[Engine, Analysis] | None = None
        self._paths: Iterator[Analysis] = iter(())

    def set_sentence(self, sentence: str) -> None:
        if not isinstance(sentence, str):
            raise TypeError(f"the sentence must be a str, not {type(sentence).__name__}")
        self.clear()
        self._sentence = sentence

    def sentence(self) -> str | None:
        return self._sentence

    def size(self) -> int:
        return len(self._bytes())

    def is_available(self) -> bool:
        return self._sentence is not None

    def set_boundary_constraint(self, position: int, kind: int) -> None:
        data = self._bytes()
        if not 0 <= position <= len(data):
            raise RuntimeError(f"position {position} is outside the sentence; set that first")
        if kind == TOKEN_BOUNDARY and b"\x80" <= data[position : position + 1] < b"\xc0":
            raise RuntimeError(f"position {position} is inside a character; count UTF-8 bytes")
        self._boundaries[position] = kind

    def set_feature_constraint(self, begin: int, end: int, feature: str) -> None:
        """Make these bytes one token, whose first fields match `feature`."""
        end = min(end, self.size())
        if begin < end:
            self.set_boundary_constraint(begin, TOKEN_BOUNDARY)
            self.set_boundary_constraint(end, TOKEN_BOUNDARY)
            self._boundaries |= dict.fromkeys(range(begin + 1, end), INSIDE_TOKEN)
            self._patterns[begin] = feature

    def boundary_constraint(self, position: int) -> int:
        return self._boundaries.get(position, ANY_BOUNDARY)

    def feature_constraint(self, position: int) -> str | None:
        return self._patterns.get(position)

    def has_constraint(self) -> bool:
        return bool(self._boundaries)

    def next(self) -> bool:
        """Move to the next best path; the first call gives the best."""
        engine, _ = self._result()
        if analysis := next(self._paths, None):
            self._parsed = engine, analysis
        return analysis is not None

    def bos_node(self) -> Node:
        return link(LatticePath(*self._result()))

    def eos_node(self) -> Node:
        node = self.bos_node()
        while node.next:
            node = node.next
        return node

    def Z(self) -> float:
        marginals = self._result()[1].marginals
        return marginals.log_z if marginals else 0.0

    def toString(self) -> str:
        engine, analysis = self._result()
        return engine.print(analysis, plain=self._plain)

    def enumNBestAsString(self, n: int) -> str:
        engine, analysis = self._result()
        return engine.print(n_best(analysis, n), several=True, plain=self._plain)

    def parse_with(self, engine: Engine) -> None:
        """What `Tagger.parse(lattice)` does."""
        if self._sentence is None:
            raise RuntimeError("the lattice has no sentence; call set_sentence first")
        analysis = engine.analyse(self._sentence, self._request_type, self._theta, self._pieces())
        self._parsed, self._paths = (engine, analysis), successive_paths(analysis)

    def _result(self) -> tuple[Engine, Analysis]:
        if self._parsed is None:
            raise RuntimeError("the lattice is not analysed; call tagger.parse(lattice) first")
        return self._parsed

    def _bytes(self) -> bytes:
        return (self._sentence or "").encode("utf-8", "surrogatepass")

    def _pieces(self) -> list[Piece]:
        if not self._boundaries:
            return []
        data, pieces = self._bytes(), list[Piece]()
        cuts = {at for at, kind in self._boundaries.items() if kind == TOKEN_BOUNDARY}
        for begin, end in itertools.pairwise(sorted({0, len(data), *cuts})):
            gaps = [at for at in range(begin + 1, end) if data[at] & 0xC0 != 0x80]
            joined = [self._boundaries.get(at) == INSIDE_TOKEN for at in gaps]
            if any(joined) and not all(joined):
                raise RuntimeError(
                    f"bytes {begin} to {end} are only partly MECAB_INSIDE_TOKEN; "
                    "put a MECAB_TOKEN_BOUNDARY at each end of the token"
                )
            pattern = self._patterns.get(begin, "*" if any(joined) else None)
            pieces.append((data[begin:end].decode("utf-8", "surrogatepass"), pattern))
        return pieces
