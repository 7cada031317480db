"""Row access for kernels that take a table in any layout. The choice is made when compiling."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tadoru.core.kernel import by_type, inline
from tadoru.lm.ngram import packed, probing, trie

Table = trie.Trie | packed.PackedTrie | probing.Probing

_TRIES = {trie.Trie: trie, packed.PackedTrie: packed}
_ALL = {**_TRIES, probing.Probing: probing}


def _each(name: str, layouts: dict[type, Any]) -> Callable[..., Any]:
    return by_type({kind: getattr(module, name) for kind, module in layouts.items()})


fetch_row = _each("fetch_row", _ALL)
fetch_successor = _each("fetch_successor", _ALL)
log10_at = _each("log10_at", _ALL)
backoff_at = _each("backoff_at", _ALL)
# Only a trie can list a context's successors.
_find_batch = _each("find_batch", _TRIES)
word_at = _each("word_at", _TRIES)
first_child = _each("first_child", _TRIES)


@inline
def _from_context(
    table: Table,
    level: int,
    rows: np.ndarray,
    words: np.ndarray,
    ids: np.ndarray,
    places: np.ndarray,
) -> None:
    _find_batch(table, level, rows, words)


# As `find_batch`, for the n-grams that end at ids[places[i]]: a hash needs all of their words.
find_ending_at = by_type(
    dict.fromkeys(_TRIES, _from_context) | {probing.Probing: probing.find_ending_at}
)
