"""Row access for kernels that take a trie in either layout. The choice is made when compiling."""

from collections.abc import Callable
from typing import Any

from tadoru.core.kernel import by_type
from tadoru.lm.ngram import packed, trie

Table = trie.Trie | packed.PackedTrie


def _either(name: str) -> Callable[..., Any]:
    return by_type({trie.Trie: getattr(trie, name), packed.PackedTrie: getattr(packed, name)})


find_batch = _either("find_batch")
fetch_row = _either("fetch_row")
word_at = _either("word_at")
log10_at = _either("log10_at")
backoff_at = _either("backoff_at")
first_child = _either("first_child")
