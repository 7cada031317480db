"""The linked nodes of MeCab's own Python binding, and what fugashi's have in common with them."""

from tadoru.compat.mecab_paths import START, Path


class BaseNode:
    # There is no __init__: a node's maker fills these in less time than a call to one would take.
    __slots__ = ("_path", "_place", "surface")
    surface: str
    _path: Path
    _place: int

    @property
    def stat(self) -> int:
        return self._path.status(self._place)

    @property
    def posid(self) -> int:
        return self._path.row(self._place)[2]

    @property
    def length(self) -> int:
        return self._path.size(self._place, False)

    @property
    def rlength(self) -> int:
        return self._path.size(self._place, True)

    @property
    def char_type(self) -> int:
        return self._path.category(self._place)


class Node(BaseNode):
    """A word, or the start or end of a sentence. It stays valid after its tagger's next call."""

    __slots__ = ("feature", "next")
    feature: str
    next: Node | None

    @property
    def prev(self) -> Node | None:
        # Made when it is asked for, since links both ways would wait for the garbage collector.
        if self._place == START:
            return None
        node, place = Node(), self._place - 1
        node.surface = "" if place == START else self._path.surfaces[place]
        node.feature, node.next = self._path.feature(place), self
        node._path, node._place = self._path, place
        return node

    @property
    def lcAttr(self) -> int:
        return self._path.row(self._place)[0]

    @property
    def rcAttr(self) -> int:
        return self._path.row(self._place)[1]

    @property
    def wcost(self) -> int:
        return self._path.row(self._place)[3]

    @property
    def cost(self) -> int:
        return self._path.macro("pc", self._place)

    @property
    def id(self) -> int:
        return self._path.macro("pi", self._place)

    @property
    def isbest(self) -> int:
        return self._path.macro("pI", self._place)

    @property
    def alpha(self) -> float:
        return self._path.marginals(self._place)[0]

    @property
    def beta(self) -> float:
        return self._path.marginals(self._place)[1]

    @property
    def prob(self) -> float:
        return self._path.marginals(self._place)[2]

    def __repr__(self) -> str:
        return f"Node({self.surface!r}, {self.feature!r})"


def link(path: Path) -> Node:
    """The node that starts the sentence."""
    surfaces, features = ["", *path.surfaces, ""], path.features()
    features.insert(0, features[-1])
    following = None
    for k in range(len(surfaces) - 1, -1, -1):
        node = Node()
        node.surface = surfaces[k]
        node.feature = features[k]
        node.next = following
        node._path = path
        node._place = k - 1
        following = node
    return node
