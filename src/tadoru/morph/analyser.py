"""The quick ways from text to surfaces and tokens, for one dictionary that does not change."""

import functools
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from tadoru.core.kernel import specialised
from tadoru.morph.candidates import FULL, make_window
from tadoru.morph.copying import SLACK
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import Lattice
from tadoru.morph.layout import END_ROW
from tadoru.morph.tagset import Entry, Tagset
from tadoru.morph.tokens import Entries, Token, join_surfaces, locate_words, make_tokens
from tadoru.morph.viterbi import (
    STEP,
    TERMINATOR,
    WINDOW_SIZE,
    best_steps,
    encode_sentences,
    search,
)

_SHORT = 1 << 14  # bytes of text that fit the scratch


class _Scratch:
    """Arrays that one call at a time reuses: allocating them costs more than a sentence does."""

    def __init__(self) -> None:
        self.window, self.steps = make_window(WINDOW_SIZE), np.empty(_SHORT, STEP)
        self.out, self.places = (
            np.empty(2 * _SHORT + SLACK, np.uint8),
            np.empty(3 * _SHORT, np.int32),
        )
        self.out_view, self.places_view = self.out.data, self.places.data


class Analyser:
    def __init__(self, dictionary: Dictionary, tagset: Tagset) -> None:
        self.dictionary, self.entries = dictionary, Entries(dictionary, tagset)
        self._idle: list[_Scratch] = []  # taking and returning one is atomic, so it needs no lock

    @functools.cached_property
    def _kernels(self) -> tuple[Callable[..., int], Callable[..., int], Callable[..., None]]:
        s = _Scratch()
        return (
            specialised(search, self.dictionary.tables, b"", s.window, s.steps),
            specialised(join_surfaces, b"", s.steps, 0, 0, 0, False, s.out),
            specialised(locate_words, b"", s.steps, 0, s.places),
        )

    def analyse(self, text: str, tokens: bool) -> list:
        """The tokens of one sentence, or only their surfaces."""
        data = text.encode("utf-8", "surrogatepass") + TERMINATOR
        if len(data) <= _SHORT and "\0" not in text:
            search, join, locate = self._kernels
            try:
                s = self._idle.pop()
            except IndexError:
                s = _Scratch()
            try:
                count = search(self.dictionary.tables, data, s.window, s.steps)
                if count == 1:
                    return []
                if count != FULL:
                    size = join(data, s.steps, count, 0, 0, False, s.out)
                    surfaces = str(s.out_view[: size - 1], "utf-8", "surrogatepass").split("\0")
                    if not tokens:
                        return surfaces
                    locate(data, s.steps, count, s.places)
                    view, entry = s.places_view, self.entries.__getitem__
                    return make_tokens(surfaces, view[count:], view[2 * count :], map(entry, view))
            finally:
                self._idle.append(s)
        found = self.tokens(*self.search_many([text]))[0]
        return found if tokens else [token.surface for token in found]

    def search_many(self, texts: list[str]) -> tuple[list[str], bytes, np.ndarray]:
        """The part of a batch that runs without the GIL: the arguments of `tokens`."""
        data = encode_sentences(texts)
        return texts, data, best_steps(self.dictionary.tables, data)

    def tokens(self, texts: list[str], data: bytes, steps: np.ndarray) -> list[list[Token]]:
        places = np.empty(3 * len(steps), np.int32)
        locate_words(data, steps, len(steps), places)
        last = steps["row"] == END_ROW
        rows, starts, ends = places.reshape(3, -1)[:, ~last].tolist()
        bounds = list(pairwise([0, *np.cumsum(~last)[last].tolist()]))
        if b"\0" in data:
            surfaces = [
                text[starts[k] : ends[k]]
                for text, (first, stop) in zip(texts, bounds, strict=True)
                for k in range(first, stop)
            ]
        else:
            words = joined(data, steps[~last], b"\0", b"\0")
            surfaces = words.decode("utf-8", "surrogatepass").split("\0")
        tokens = make_tokens(surfaces, starts, ends, map(self.entries.__getitem__, rows))
        return [tokens[first:stop] for first, stop in bounds]

    def node_tokens(self, lattice: Lattice, numbers: np.ndarray) -> list[Token]:
        """The tokens for some nodes of a lattice."""
        text, nodes = lattice.text[:-1], lattice.nodes[numbers]
        positions = np.r_[0, np.cumsum(np.frombuffer(text, np.uint8) & 0xC0 != 0x80)]
        starts, ends = positions[nodes["begin"]].tolist(), positions[nodes["end"]].tolist()
        sentence = text.decode("utf-8", "surrogatepass")
        entries = [
            self.entries[row]
            if row >= 0
            else Entry(lattice.patterns[~row], False, self.entries.tagset)
            for row in nodes["row"].tolist()
        ]
        return make_tokens(
            map(sentence.__getitem__, map(slice, starts, ends)), starts, ends, entries
        )


def joined(
    text: bytes, steps: np.ndarray, between: bytes, after: bytes, mark: bool = False
) -> bytes:
    out = np.empty(len(text) + 4 * len(steps) + SLACK, np.uint8)
    return out[: join_surfaces(text, steps, len(steps), between[0], after[0], mark, out)].tobytes()
