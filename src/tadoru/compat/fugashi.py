"""fugashi's interface: `from tadoru.compat import fugashi`."""

import functools
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from tadoru.compat.mecab_engine import DictionaryInfo, Engine, n_best, open_engine
from tadoru.compat.mecab_nodes import BaseNode
from tadoru.compat.mecab_options import UNIDIC
from tadoru.compat.mecab_paths import LatticePath, Path
from tadoru.morph.lexicon import split_fields
from tadoru.morph.sheet import Analysis
from tadoru.morph.templates import UNKNOWN

__all__ = [
    "GenericTagger",
    "Node",
    "Tagger",
    "UnidicFeatures17",
    "UnidicFeatures26",
    "UnidicFeatures29",
    "UnidicNode",
    "create_feature_wrapper",
    "make_tuple",
]

Wrapper = Callable[..., Any]


def create_feature_wrapper(name: str, fields: str | Sequence[str], default: object = None) -> Any:
    """A named tuple for a dictionary's fields. Those that a word lacks are `default`."""
    names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    return namedtuple(name, names, defaults=[default] * len(names))


def make_tuple(*fields: str) -> tuple[str, ...]:
    return fields


# The names of the fields are UniDic's own, and differ between its releases.
_FIRST_17 = (
    "pos1 pos2 pos3 pos4 cType cForm lForm lemma orth pron orthBase pronBase goshu "
    "iType iForm fType fForm "
)
UnidicFeatures17 = create_feature_wrapper("UnidicFeatures17", _FIRST_17)
UnidicFeatures26 = create_feature_wrapper(
    "UnidicFeatures26",
    _FIRST_17 + "kana kanaBase form formBase iConType fConType aType aConType aModeType",
)
UnidicFeatures29 = create_feature_wrapper(
    "UnidicFeatures29",
    _FIRST_17 + "iConType fConType type kana kanaBase form formBase aType aConType aModType "
    "lid lemma_id",
)
_UNIDIC_WRAPPERS = {17: UnidicFeatures17, 26: UnidicFeatures26, 29: UnidicFeatures29}


@functools.lru_cache(maxsize=8)
def _shared_features(wrapper: Wrapper) -> Callable[[str], Any]:
    """Tuples cannot change, so all the words of one row can have the same one."""
    return functools.lru_cache(1 << 16)(lambda feature: wrapper(*split_fields(feature)))


class Node(BaseNode):
    """A word. It stays valid after its tagger's next call."""

    __slots__ = ("_feature", "_wrap")
    _feature: Any
    _wrap: Callable[[str], Any]

    @property
    def feature(self) -> Any:
        if self._feature is None:
            self._feature = self._wrap(self._path.feature(self._place))
        return self._feature

    @property
    def feature_raw(self) -> str:
        return self._path.feature(self._place)

    @property
    def white_space(self) -> str:
        return self._path.space(self._place)

    @property
    def is_unk(self) -> bool:
        return self._path.status(self._place) == UNKNOWN

    def __repr__(self) -> str:
        return self.surface


class UnidicNode(Node):
    __slots__ = ()

    @property
    def pos(self) -> str:
        return ",".join(self.feature[:4])


class GenericTagger:
    """A tagger for any dictionary. `args` are mecab's flags; `wrapper` is given a word's fields."""

    _node: ClassVar[type[Node]] = Node

    def __init__(self, args: str = "", wrapper: Wrapper = make_tuple, quiet: bool = False) -> None:
        self._start(open_engine(args), wrapper)

    def _start(self, engine: Engine, wrapper: Wrapper) -> None:
        self._engine, self._wrapper = engine, wrapper
        self._request_type, self._theta = engine.options.request_type, engine.options.theta
        if wrapper is make_tuple or (isinstance(wrapper, type) and issubclass(wrapper, tuple)):
            self._wrap = _shared_features(wrapper)
        else:
            self._wrap = lambda feature: wrapper(*split_fields(feature))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_wrap"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start(self._engine, self._wrapper)

    def __call__(self, text: str) -> list[Any]:
        return self.parseToNodeList(text)

    def parseToNodeList(self, text: str) -> list[Any]:
        return self._nodes(self._engine.path(text, self._request_type, self._theta))

    def parse(self, text: str) -> str:
        """What `mecab` prints, without the white space at its end."""
        return self._engine.parse(text, self._request_type, self._theta).rstrip()

    def nbest(self, text: str, num: int = 10) -> str:
        analysis = n_best(self._engine.analyse(text, self._request_type, self._theta), num)
        return self._engine.print(analysis, several=True).rstrip()

    def nbestToNodeList(self, text: str, num: int = 10) -> list[list[Any]]:
        analysis = n_best(self._engine.analyse(text, self._request_type, self._theta), num)
        lattice, listing, _, _ = analysis

        def nodes(numbers: np.ndarray) -> list[Any]:
            return [None, *self._nodes(LatticePath(self._engine, Analysis(lattice, numbers))), None]

        return lattice.map_words(nodes, listing)

    @property
    def dictionary_info(self) -> list[dict[str, Any]]:
        found = []
        info: DictionaryInfo | None = self._engine.info
        while info:
            found.append({k: getattr(info, k) for k in ("filename", "charset", "size", "version")})
            info = info.next
        return found

    def _nodes(self, path: Path) -> list[Any]:
        nodes, make, wrap = [], self._node, self._wrap
        for place, surface in enumerate(path.surfaces):
            node = make()
            node.surface = surface
            node._path = path
            node._place = place
            node._wrap = wrap
            node._feature = None
            nodes.append(node)
        return nodes


class Tagger(GenericTagger):
    """A tagger for UniDic, whose fields have names. It finds the unidic or unidic-lite package."""

    _node = UnidicNode

    def __init__(self, arg: str = "") -> None:
        engine = open_engine(arg, UNIDIC, "unidic-lite")
        if (width := engine.tagger.tagset.width) not in _UNIDIC_WRAPPERS:
            raise RuntimeError(
                f"{engine.options.folder} has {width} fields, so it is not UniDic; "
                "use a GenericTagger"
            )
        self._start(engine, _UNIDIC_WRAPPERS[width])
