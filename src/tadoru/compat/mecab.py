"""mecab-python3's interface: `from tadoru.compat import mecab as MeCab`."""

import threading
from collections.abc import Iterator
from typing import Any, ClassVar

from tadoru.compat import mecab_lattice, mecab_options
from tadoru.compat.mecab_engine import DictionaryInfo, Engine, n_best, open_engine
from tadoru.compat.mecab_lattice import Lattice, Requests, successive_paths
from tadoru.compat.mecab_nodes import Node, link
from tadoru.compat.mecab_paths import LatticePath
from tadoru.morph.sheet import Analysis

VERSION = "0.996"  # of the MeCab whose answers these are; it goes into sacreBLEU's signatures

MECAB_NOR_NODE, MECAB_UNK_NODE, MECAB_BOS_NODE, MECAB_EOS_NODE, MECAB_EON_NODE = range(5)
MECAB_SYS_DIC, MECAB_USR_DIC, MECAB_UNK_DIC = range(3)
MECAB_ANY_BOUNDARY = mecab_lattice.ANY_BOUNDARY
MECAB_TOKEN_BOUNDARY = mecab_lattice.TOKEN_BOUNDARY
MECAB_INSIDE_TOKEN = mecab_lattice.INSIDE_TOKEN
MECAB_ONE_BEST = mecab_options.ONE_BEST
MECAB_NBEST = mecab_options.NBEST
MECAB_PARTIAL = mecab_options.PARTIAL
MECAB_MARGINAL_PROB = mecab_options.MARGINAL_PROB
MECAB_ALTERNATIVE = mecab_options.ALTERNATIVE
MECAB_ALL_MORPHS = mecab_options.ALL_MORPHS
MECAB_ALLOCATE_SENTENCE = mecab_options.ALLOCATE_SENTENCE

__all__ = ["VERSION", "DictionaryInfo", "Lattice", "Model", "Node", "Tagger"]
__all__ += [name for name in dir() if name.startswith("MECAB_")]

_LEVELS = (MECAB_ONE_BEST, MECAB_NBEST, MECAB_MARGINAL_PROB)


class _Pending(threading.local):
    """The paths that this thread has still to read."""

    paths: Iterator[Analysis] = iter(())

    def __reduce__(self) -> tuple[Any, ...]:
        return _Pending, ()


class Tagger(Requests):
    """`rawargs` are mecab's flags. Without -d it finds UniDic's package, or else uses ipadic."""

    _version: ClassVar[str] = VERSION
    _packages: ClassVar[tuple[str, ...]] = mecab_options.UNIDIC
    _otherwise: ClassVar[str] = "ja"

    def __init__(self, rawargs: str = "") -> None:
        self._start(open_engine(rawargs, self._packages, self._otherwise))

    def _start(self, engine: Engine) -> None:
        self._engine, self._pending = engine, _Pending()
        self._request_type, self._theta = engine.options.request_type, engine.options.theta

    def parse(self, text: str | Lattice) -> Any:
        """What `mecab` prints for a text. A lattice is analysed in place, which gives True."""
        if isinstance(text, Lattice):
            text.parse_with(self._engine)
            return True
        return self._engine.parse(text, self._request_type, self._theta)

    def parseToString(self, text: str) -> str:
        return self._engine.parse(text, self._request_type, self._theta)

    def parseToNode(self, text: str) -> Node:
        """The node that starts the sentence; `next` leads through its words to its end."""
        return link(self._engine.path(text, self._request_type, self._theta))

    def parseNBest(self, n: int, text: str) -> str:
        analysis = n_best(self._engine.analyse(text, self._request_type, self._theta), n)
        return self._engine.print(analysis, several=True)

    def parseNBestInit(self, text: str) -> bool:
        """Start on a sentence whose paths `next` and `nextNode` then give, best first."""
        analysis = self._engine.analyse(text, self._request_type, self._theta)
        self._pending.paths = successive_paths(analysis)
        return True

    def next(self) -> str | None:
        analysis = next(self._pending.paths, None)
        return None if analysis is None else self._engine.print(analysis)

    def nextNode(self) -> Node | None:
        analysis = next(self._pending.paths, None)
        return None if analysis is None else link(LatticePath(self._engine, analysis))

    def dictionary_info(self) -> DictionaryInfo:
        return self._engine.info

    @classmethod
    def version(cls) -> str:
        return cls._version

    def partial(self) -> bool:
        return self.has_request_type(MECAB_PARTIAL)

    def set_partial(self, partial: bool) -> None:
        (self.add_request_type if partial else self.remove_request_type)(MECAB_PARTIAL)

    def all_morphs(self) -> bool:
        return self.has_request_type(MECAB_ALL_MORPHS)

    def set_all_morphs(self, all_morphs: bool) -> None:
        (self.add_request_type if all_morphs else self.remove_request_type)(MECAB_ALL_MORPHS)

    def lattice_level(self) -> int:
        return max((k for k, bit in enumerate(_LEVELS) if self.has_request_type(bit)), default=0)

    def set_lattice_level(self, level: int) -> None:
        if 0 <= level < len(_LEVELS):
            self.add_request_type(_LEVELS[level])


class Model:
    """A dictionary and its flags, from which taggers and lattices are made."""

    _tagger: ClassVar[type[Tagger]] = Tagger

    def __init__(self, rawargs: str = "", error_check: bool = False) -> None:
        self._engine = self._tagger(rawargs)._engine

    def createTagger(self) -> Tagger:
        tagger = object.__new__(self._tagger)
        tagger._start(self._engine)
        return tagger

    def createLattice(self) -> Lattice:
        lattice = Lattice()
        lattice._plain = False
        return lattice

    def dictionary_info(self) -> DictionaryInfo:
        return self._engine.info

    @classmethod
    def version(cls) -> str:
        return cls._tagger.version()
