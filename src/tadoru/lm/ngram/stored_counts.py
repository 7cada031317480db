"""Count a text that is on disk, a range of n-grams at a time.

A sequence is the `order` tokens from one position, or fewer at the end of a sentence. Some are
drawn as fences, and every sequence is sent to the range between two fences. Equal sequences are
ranked by position, so ranges come out even however much the text repeats itself. Each range is
then built as a trie in memory, and its levels are runs of the whole trie's.

A range ends with a fence, and is also given the one before it. The rows for that one's prefixes
belong to earlier ranges, and are the only ones that two ranges can have in common.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.columns import Column, DiskColumn, discard
from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import i64, u
from tadoru.core.shuffle import Inbox, Shuffle, group
from tadoru.core.store import DiskStore
from tadoru.core.threads import spans
from tadoru.core.vocabulary import EOS
from tadoru.lm.corpus import Corpus
from tadoru.lm.ngram.building import count_sequences
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.links import RoutedLinks
from tadoru.lm.ngram.stored import Index, Part, StoredTrie, parts_of

_DRAWS = 256  # for each range; their sizes then vary by about 6%


@dataclass(eq=False, repr=False)
class StoredCounts(Counts):
    """Counts on disk, but for the unigrams'. They can be smoothed, once."""

    trie: Any
    _links: dict[int, RoutedLinks] = field(default_factory=dict, init=False)

    @property
    def store(self) -> DiskStore:
        return self.trie.store

    def links(self, level: int) -> Any:
        if level not in self._links:
            shorter = self.links(level - 1) if level > 1 else None
            self._links[level] = RoutedLinks(self.trie, level, shorter)
        return self._links[level]

    def each_level(self, work: Callable[[int], Any]) -> list[Any]:
        return [work(level) for level in range(self.order)]  # each takes the whole budget

    def find(self, level: int, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
        rows = np.full(len(words), NOTHING, np.uint32)
        parts = parts_of(self.trie, level, self.store)
        order = np.argsort(contexts)
        cuts = contexts[order].searchsorted([part.contexts.stop for part in parts])
        asked = [(p, at) for p, at in zip(parts, np.split(order, cuts), strict=False) if len(at)]
        tasks = [(part, contexts[at], words[at]) for part, at in asked]
        found = self.store.map(functools.partial(_find, self.trie.index(level)), tasks)
        for (_, at), own in zip(asked, found, strict=True):
            rows[at] = own
        return rows


def _find(index: Index, task: tuple[Part, np.ndarray, np.ndarray]) -> np.ndarray:
    part, contexts, words = task
    rows = index.finder(part)(contexts - np.uint32(part.contexts.start), words)
    return np.where(rows == NOTHING, rows, rows + np.uint32(part.rows.start))


class _Fences(NamedTuple):
    sequences: np.ndarray  # in order, one to a line, with zeros after </s>
    positions: np.ndarray


class _Range(NamedTuple):
    """The size and the edges of one range's trie, without the rows of earlier ranges."""

    first_word: int
    counts: np.ndarray  # for each word from the first
    successors: np.ndarray  # likewise
    sizes: list[int]  # for each level; 0 for the unigrams
    # A row's count is not known until later ranges have added to it, if it is the last of a level.
    carried: list[int]  # for each level, what to add to the row before the range
    last_counts: list[int]


def count_stored(corpus: Corpus, order: int, store: DiskStore) -> StoredCounts:
    """This uses the corpus up."""
    ids, words = corpus.ids, len(corpus.vocabulary)
    size = store.task_size(len(ids), 30 * order + 30)
    fences = _draw_fences(ids, order, -(-len(ids) // size))
    sequences = store.column(len(ids) * order, np.uint32)
    send = functools.partial(_send, ids, words, fences, sequences)
    batch = store.task_size(len(ids), 4 * order + 32)
    sizes = store.map(send, spans(len(ids), batch), "Sorting n-grams")
    discard(ids)

    inboxes = Shuffle(sizes, len(fences.positions) + 1).inboxes()
    before = [fences.sequences[:0], *fences.sequences[:, None]]
    # Until all are counted, no range knows where its rows go.
    drafts = [store.column(3 * order * len(ids), np.uint32) for _ in inboxes]
    tasks = list(zip(inboxes, before, drafts, strict=True))
    ranges = store.map(functools.partial(_count, sequences, words), tasks, "Counting n-grams")
    discard(sequences)
    trie, raw = _joined(ranges, drafts, words, store)
    return StoredCounts(corpus.vocabulary, corpus.tokenizer, trie, raw, store.threads)


def _draw_fences(ids: DiskColumn, order: int, ranges: int) -> _Fences:
    edges = np.linspace(0, len(ids), min(ranges * _DRAWS, len(ids)) + 1).astype(np.int64)
    positions = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    places = np.minimum(positions[:, None] + np.arange(order), len(ids) - 1)
    sequences = ids[places.ravel()].reshape(-1, order)
    sequences[:, 1:][np.logical_or.accumulate(sequences[:, :-1] == EOS, axis=1)] = 0
    ranked = np.lexsort(sequences.T[::-1])
    chosen = ranked[np.arange(1, ranges) * len(ranked) // ranges]
    return _Fences(sequences[chosen], positions[chosen])


def _send(
    ids: DiskColumn, words: int, fences: _Fences, sequences: DiskColumn, span: tuple[int, int]
) -> np.ndarray:
    (start, stop), order = span, fences.sequences.shape[1]
    tokens, routes = ids[start : stop + order - 1], np.empty(stop - start, np.uint32)
    lesser = np.zeros(words + 1, np.uint32)  # how many fences start with a lower word
    np.add.at(lesser, fences.sequences[:, 0] + 1, 1)
    _route(tokens, start, fences, np.cumsum(lesser, out=lesser), routes)
    places, sizes = group(routes, len(fences.positions) + 1)
    out = np.zeros((len(routes), order), np.uint32)
    _write_sequences(tokens, places, out)
    sequences[start * order : stop * order] = out.reshape(-1)
    return sizes


@inline
def _is_past(tokens: np.ndarray, at: int, position: int, fences: _Fences, fence: int) -> bool:
    for k in range(fences.sequences.shape[1]):
        word, other = tokens[u(at + k)], fences.sequences[u(fence), u(k)]
        if word != other:
            return word > other
        if word == EOS:
            break
    return position > fences.positions[u(fence)]


@kernel
def _route(
    tokens: np.ndarray, start: int, fences: _Fences, lesser: np.ndarray, routes: np.ndarray
) -> None:
    for i in range(len(routes)):
        low, high = i64(lesser[tokens[u(i)]]), i64(lesser[u(i64(tokens[u(i)]) + 1)])
        while low < high:
            middle = (low + high) >> 1
            if _is_past(tokens, i, start + i, fences, middle):
                low = middle + 1
            else:
                high = middle
        routes[u(i)] = low


@kernel
def _write_sequences(tokens: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(places)):
        for k in range(out.shape[1]):
            word = out[u(places[u(i)]), u(k)] = tokens[u(i + k)]
            if word == EOS:
                break


def _count(sequences: DiskColumn, words: int, task: tuple[Inbox, np.ndarray, DiskColumn]) -> _Range:
    inbox, fence, draft = task
    order = fence.shape[1]
    tokens = np.concatenate([fence.ravel(), inbox.items(sequences, order)])
    trie, raw = count_sequences(tokens, order, words)
    # 1 for each level where the fence has a row, which is then the first.
    shared = [int(len(fence) and EOS not in fence[0, :level]) for level in range(order)]
    sizes = [0, *(trie.sizes[level] - shared[level] for level in range(1, order))]
    for level in range(1, order):
        skip, (for_words, for_counts, for_bounds) = shared[level], _layout(sizes, level)
        draft[for_words], draft[for_counts] = trie.words(level)[skip:], raw[level][skip:-1]
        if level + 1 < order:
            draft[for_bounds] = trie.bounds(level)[skip:-1] - np.uint32(shared[level + 1])
    carried = [0, *(int(raw[k][0]) - 1 if shared[k] else 0 for k in range(1, order))]
    first, last = np.flatnonzero(raw[0])[[0, -1]].tolist()
    counts = raw[0][first : last + 1].copy()
    successors = np.diff(trie.bounds(0)[first : last + 2]) if order > 1 else np.zeros_like(counts)
    counts[0] -= shared[0]
    successors[0] -= sum(shared[1:2])
    return _Range(first, counts, successors, sizes, carried, [int(r[-1:].sum()) for r in raw])


def _layout(sizes: list[int], level: int) -> list[slice]:
    """Where a range's draft has the words of a level, all counts but the last, and the bounds."""
    at, size = 3 * sum(sizes[:level]), sizes[level]
    starts, lengths = (at, at + size, at + 2 * size), (size, max(size - 1, 0), size)
    return [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]


def _joined(
    ranges: list[_Range], drafts: list[DiskColumn], words: int, store: DiskStore
) -> tuple[StoredTrie, list[Column]]:
    starts = np.cumsum(
        [[0] * len(ranges[0].sizes), *(own.sizes for own in ranges)], axis=0
    ).tolist()
    trie = StoredTrie([words, *starts[-1][1:]], store)
    unigrams, successors = np.zeros((2, words), np.uint32)
    for own in ranges:
        span = slice(own.first_word, own.first_word + len(own.counts))
        unigrams[span] += own.counts
        successors[span] += own.successors
    if trie.order > 1:
        trie.bounds(0)[:-1] = np.cumsum(successors, dtype=np.uint32) - successors
    raw: list[Column] = [unigrams, *(store.column(size, np.uint32) for size in trie.sizes[1:])]
    for level in range(1, trie.order):
        carried = 0
        for i, own in reversed(list(enumerate(ranges))):
            if own.sizes[level]:
                start, stop = starts[i][level], starts[i + 1][level]
                for_words, for_counts, for_bounds = _layout(own.sizes, level)
                trie.words(level).adopt(drafts[i], for_words, start)
                raw[level].adopt(drafts[i], for_counts, start)
                raw[level][stop - 1 : stop], carried = own.last_counts[level] + carried, 0
                if level + 1 < trie.order:
                    trie.bounds(level).adopt(drafts[i], for_bounds, start, starts[i][level + 1])
            carried += own.carried[level]
    discard(*drafts)
    return trie, raw
