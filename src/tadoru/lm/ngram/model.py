"""The n-gram model: a backoff table behind the model protocol."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.errors import TadoruError, require
from tadoru.core.modelfile import Contents, checking, file_size
from tadoru.core.output import FilePath
from tadoru.core.sizes import parse_size
from tadoru.core.vocabulary import BOS, EOS, MARKERS, Vocabulary
from tadoru.lm.model import Model
from tadoru.lm.ngram import query
from tadoru.lm.ngram.layouts import Table
from tadoru.lm.ngram.packed import PackedTrie, plan_packed, restore_packed
from tadoru.lm.ngram.trie import LOG10, Trie, plain_bytes, restore_trie
from tadoru.lm.protocol import Scores, State
from tadoru.lm.tokenizers.base import Tokenizer
lazy from tadoru.lm.ngram.arpa_writer import write_arpa
lazy from tadoru.lm.ngram.building import checked_suffixes
lazy from tadoru.lm.ngram.packing import column, pack, unpack
lazy from tadoru.lm.ngram.pruning import prune

_FOREIGN_STATE = "this state comes from another model; use model.state()"


class Facts(NamedTuple):
    """How a table was made."""

    smoothing: str | None = None  # None if it was imported or merged
    markers: bool = True
    parameters: dict[str, Any] | None = None


def _packed(word: int) -> bytes:
    return word.to_bytes(4, "little")


class NgramModel(Model):
    """A state is the ids of the longest history that has a row, packed as uint32."""

    kind = "ngram"

    def __init__(
        self, vocabulary: Vocabulary, tokenizer: Tokenizer, trie: Table, facts: Facts
    ) -> None:
        self.vocabulary, self.tokenizer, self.trie = vocabulary, tokenizer, trie.frozen()
        self.facts, self.order, self.markers = facts, trie.order, facts.markers
        self.normalised = facts.smoothing != "stupid-backoff"
        self.is_compact = isinstance(trie, PackedTrie)
        self.exact = self.normalised and not self.is_compact
        self._lexicon = vocabulary.lexicon
        self._score_line, self._score_last = Direct(query.score_line), Direct(query.score_last)
        self._words: dict[str, bytes] = {}
        # By the length that matched, the part of an n-gram that is kept.
        kept = (min(length, self.order - 1) for length in range(self.order + 1))
        self._next_state = [slice(-4 * words, None) if words else slice(0) for words in kept]
        self._takes_ascii = tokenizer.name in ("space", "verbatim")

    def score(self, text: str, bos: bool = True, eos: bool = True) -> float:
        if self._takes_ascii and text.isascii():
            tokens = text.encode()
        else:
            tokens = self.tokenizer.split_text(text)
        if len(tokens) > query.SHORT_LINE or not self.markers:
            return super().score(text, bos, eos)
        return self._score_line.call(self._lexicon, self.trie, tokens, bool(bos), bool(eos))

    def score_ids(self, ids: np.ndarray) -> Scores:
        scores = Scores(np.empty(len(ids), np.float32), np.empty(len(ids), np.uint8))
        query.score_ids(self.trie, ids, *scores)
        return scores

    def advance(self, state: Any, token: str) -> tuple[float, State]:
        """A decoder calls this for every word, so one that came before takes no other call."""
        if word := self._words.get(token):
            log10, length = self._score_last.call(self.trie, gram := state + word)
            if length:
                return log10, gram[self._next_state[length]]
        elif token in self.vocabulary and token not in MARKERS[BOS:]:
            self._words[token] = _packed(self.vocabulary.id(self.tokenizer.compose(token)))
        return super().advance(state, token)

    def start(self, bos: bool = True) -> bytes:
        return _packed(BOS) * (bos and self.markers and self.order > 1)

    def step(self, state: bytes, word: int) -> tuple[float, bytes]:
        log10, _, state = self.extend(state, word)
        return log10, self.start() if word == EOS else state

    def extend(self, state: bytes, word: int) -> tuple[float, int, bytes]:
        """The score, matched order and next state, with the markers taken as words like others."""
        gram = state + _packed(word)
        log10, length = self._score_last.call(self.trie, gram)
        if not length:
            raise TadoruError(_FOREIGN_STATE)
        return log10, length, gram[self._next_state[length]]

    def next_log10(self, state: bytes) -> np.ndarray:
        context = np.frombuffer(state, np.uint32).copy()
        known = len(context) < self.order and context.max(initial=0) < len(self.vocabulary)
        require(known, _FOREIGN_STATE)
        log10 = np.empty_like(self._unigrams)
        query.all_next(self.trie, context, self._unigrams, log10)
        log10[BOS] = -np.inf
        return log10

    @functools.cached_property
    def _unigrams(self) -> np.ndarray:
        if not isinstance(self.trie, PackedTrie):
            return self.plain_trie().log10(0).copy()
        return column(self.trie, 0, LOG10).astype(np.float32)

    def plain_trie(self, threads: int | None = None) -> Trie:
        """The table in the layout that can be edited and listed."""
        if isinstance(self.trie, Trie):
            return self.trie
        if not isinstance(self.trie, PackedTrie):
            raise TadoruError(
                "a KenLM probing file holds only hashes of its n-grams, so they cannot be listed "
                "to write ARPA, prune, merge or compact; use the ARPA file or a trie binary"
            )
        return unpack(self.trie, threads).frozen()

    def merged(self, threads: int | None = None) -> NgramModel:
        return self

    def compact(self, threads: int | None = None) -> NgramModel:
        return self if self.is_compact else self._with(pack(self.plain_trie(), threads))

    def pruned(
        self,
        threshold: float | None = None,
        *,
        max_size: int | str | None = None,
        compact: bool = False,
        threads: int | None = None,
    ) -> NgramModel:
        require((threshold, max_size) != (None, None), "give a threshold or max_size to prune to")
        require(0 <= (threshold or 0) < math.inf, "--prune must be 0 or more, such as 1e-7")
        self.require_normalised("be pruned by entropy")
        compact = compact or self.is_compact
        fits = None if max_size is None else self._size_test(parse_size(max_size), compact)
        trie = self.plain_trie(threads)
        with checking("the model"):
            suffixes = checked_suffixes(trie, threads)
        model = self._with(prune(trie, suffixes, threshold, fits, threads))
        del trie, suffixes
        return model.compact(threads) if compact else model

    def _size_test(self, limit: int, compact: bool) -> Callable[[list[int]], bool]:
        """Whether a .tdr file with this many n-grams of each order is within the limit."""
        rest = file_size(self.contents()) - sum(array.nbytes for array in self.trie[:-1])
        room = limit - rest - 512  # for the header to list other arrays

        def fits(sizes: list[int]) -> bool:
            size = np.dot(plan_packed(sizes)[1], [1, 4, 4]) if compact else plain_bytes(sizes)
            return int(size) <= room

        return fits

    def _with(self, trie: Table) -> NgramModel:
        return NgramModel(self.vocabulary, self.tokenizer, trie, self.facts)

    def write_arpa(self, path: FilePath, threads: int | None) -> None:
        # Only what changes the scores is worth a note that other toolkits have to skip.
        notes = {
            "tokenizer": "" if self._takes_ascii else self.tokenizer.name,
            "smoothing": "" if self.normalised else str(self.facts.smoothing),
            "markers": "" if self.markers else "none",
        }
        write_arpa(path, self.vocabulary, self.plain_trie(threads), notes, threads)

    def details(self) -> dict[str, Any]:
        return {
            "order": 0 if self.facts.smoothing == "uniform" else self.order,
            "smoothing": self.facts.smoothing,
            **(self.facts.parameters or {}),
            "ngrams": self.trie.sizes,
            "compact": self.is_compact,
        }

    def parts(self) -> Contents:
        if isinstance(self.trie, tuple):
            arrays = self.trie._asdict()
            del arrays["levels"]
        else:  # still in the scratch files of its training
            arrays = self.trie.arrays()
        return Contents({**self.facts._asdict(), "sizes": self.trie.sizes}, arrays)

    @classmethod
    def from_parts(cls, vocabulary: Vocabulary, tokenizer: Tokenizer, parts: Contents) -> Self:
        settings, arrays = parts
        restore = restore_packed if "bits" in arrays else restore_trie
        facts = Facts(
            settings["smoothing"], settings["markers"], {**(settings["parameters"] or {})}
        )
        typed = isinstance(facts.smoothing, str | None) and facts.markers in (True, False)
        require(typed, "its settings are malformed")
        table = restore(arrays, list(map(operator.index, settings["sizes"])), len(vocabulary))
        return cls(vocabulary, tokenizer, table, facts._replace(markers=bool(facts.markers)))

    def verify(self) -> None:
        self.trie.verify()
