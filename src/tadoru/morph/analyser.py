"""The quick ways from text to surfaces and tokens, for one dictionary that does not change."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.threads import parallel_map, text_batches
from tadoru.morph.candidates import FULL, make_window
from tadoru.morph.copying import SLACK
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import Lattice
from tadoru.morph.layout import END_ROW
from tadoru.morph.tagset import Entry, Tagset
from tadoru.morph.tokens import (
    Entries,
    Token,
    expanded,
    join_surfaces,
    locate_words,
    make_tokens,
    step_surfaces,
)
from tadoru.morph.viterbi import STEP, TERMINATOR, WINDOW_SIZE, best_steps, encode_sentences, search

_SHORT = 1 << 14  # bytes of text that the usual scratch has room for
_BATCH = 1 << 17  # characters

_search, _join, _locate = Direct(search), Direct(join_surfaces), Direct(locate_words)


class _Scratch:
    """Arrays that one call at a time reuses: allocating them costs more than a sentence does."""

    def __init__(self, size: int = _SHORT) -> None:
        self.window, self.steps = make_window(WINDOW_SIZE), np.empty(_SHORT, STEP)
        self.out, self.places = np.empty(2 * size + SLACK, np.uint8), np.empty(3 * size, np.int32)
        self.out_view, self.places_view = self.out.data, self.places.data


class Analyser:
    def __init__(self, dictionary: Dictionary, tagset: Tagset) -> None:
        self.dictionary, self.entries = dictionary, Entries(dictionary, tagset)
        self._idle: list[_Scratch] = []  # taking and returning one is atomic, so it needs no lock

    def analyse(
        self, text: str, tokens: bool, data: bytes = b"", steps: np.ndarray | None = None
    ) -> list:
        """The tokens of one sentence, or only their surfaces.

        If its path is known, `steps` has it, and `data` the bytes that those refer to.
        """
        if short := 4 * len(text) < _SHORT:
            try:
                s = self._idle.pop()
            except IndexError:
                s = _Scratch()
        else:
            s = _Scratch(4 * len(text) + 1)
        count = FULL
        if steps is None:
            data = text.encode("utf-8", "surrogatepass") + TERMINATOR
            if short:
                count = _search.call(self.dictionary.tables, data, s.window, s.steps)
            steps = s.steps if count > 0 else best_steps(self.dictionary.tables, data)
        if count < 0:
            count = len(steps)
        awkward = count == 1 or "\0" in text  # NUL is what parts the surfaces
        if tokens or awkward:
            _locate.call(data, steps, count, s.places)
            rows, starts = s.places_view[: count - 1], s.places_view[count : 2 * count - 1]
            ends = s.places_view[2 * count :]
        found: list
        if awkward:
            found = [text[start:end] for start, end in zip(starts, ends, strict=False)]
        else:
            size = _join.call(data, steps, count, 0, 0, False, s.out)
            found = str(s.out_view[: size - 1], "utf-8", "surrogatepass").split("\0")
        if tokens:
            found = make_tokens(found, starts, ends, map(self.entries.__getitem__, rows))
        if short:
            self._idle.append(s)
        return found

    def steps(self, data: bytes) -> np.ndarray:
        """The best path of one sentence, given with its terminator, in an array of its own."""
        if len(data) >= _SHORT:
            return best_steps(self.dictionary.tables, data)
        try:
            s = self._idle.pop()
        except IndexError:
            s = _Scratch()
        steps = np.empty(len(data), STEP)
        count = _search.call(self.dictionary.tables, data, s.window, steps)
        self._idle.append(s)
        return steps[:count] if count > 0 else best_steps(self.dictionary.tables, data)

    def node_tokens(self, lattice: Lattice, numbers: np.ndarray) -> list[Token]:
        """The tokens for some nodes of a lattice, of which the first starts where its text does."""
        steps, places = lattice.steps(numbers), np.empty(3 * len(numbers), np.int32)
        _locate.call(lattice.text, steps, len(steps), places)
        rows, starts, ends = places.reshape(3, -1).tolist()
        entries: Iterable[Entry] = map(self.entries.__getitem__, rows)
        if lattice.patterns:
            made_up = [Entry(pattern, True, self.entries.tagset) for pattern in lattice.patterns]
            entries = [self.entries[row] if row >= 0 else made_up[~row] for row in rows]
        return make_tokens(step_surfaces(lattice.text, steps), starts, ends, entries)

    def run_tokens(self, lattice: Lattice, listing: np.ndarray) -> list[list[Token]]:
        """The words of each run of a listing."""
        return lattice.map_words(functools.partial(self.node_tokens, lattice), listing)


class _Batch(NamedTuple):
    texts: list[str]
    data: bytes
    steps: np.ndarray
    starts: np.ndarray  # of each text's steps, and then their end


class Tagged(Sequence[list[Token]]):
    """The tokens of many texts, as a read-only sequence of lists.

    The analysis is done, and held in 16 bytes a word. A text's tokens are made when it is read,
    since millions of live objects would cost several times as much as finding them did.
    """

    def __init__(
        self, analyser: Analyser, texts: Iterable[str], expand: bool, threads: int | None
    ) -> None:
        self._analyser, self._expand = analyser, expand
        self._batches = parallel_map(self._search, text_batches(texts, _BATCH), threads)
        self._firsts = np.cumsum([0, *(len(batch.texts) for batch in self._batches)])

    def _search(self, texts: list[str]) -> _Batch:
        data = encode_sentences(texts)
        found = best_steps(self._analyser.dictionary.tables, data)
        steps = found.view(np.uint8).copy().view(STEP)  # lets go of the unused room
        return _Batch(texts, data, steps, np.r_[0, np.flatnonzero(steps["row"] == END_ROW) + 1])

    def _tokens(self, batch: _Batch, k: int) -> list[Token]:
        steps = batch.steps[batch.starts.item(k) : batch.starts.item(k + 1)]
        tokens = self._analyser.analyse(batch.texts[k], True, batch.data, steps)
        return expanded(tokens) if self._expand else tokens

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def __iter__(self) -> Iterator[list[Token]]:
        return (self._tokens(batch, k) for batch in self._batches for k in range(len(batch.texts)))

    @overload
    def __getitem__(self, index: int) -> list[Token]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Token]]: ...
    def __getitem__(self, index: int | slice) -> list[Token] | list[list[Token]]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[k] for k in chosen]
        which = int(self._firsts.searchsorted(chosen, "right")) - 1
        return self._tokens(self._batches[which], chosen - self._firsts.item(which))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Tagged) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return repr(list(self))
