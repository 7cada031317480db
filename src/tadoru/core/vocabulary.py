"""Words and their ids."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import (
    NOTHING,
    PADDING,
    Lexicon,
    add_missing,
    cut,
    find_prefixed,
    hash_words,
    look_up,
    padded,
    write_words,
)

MARKERS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)

_ANY_BYTES = "surrogateescape"  # KenLM's words need not be valid UTF-8


class GrowingVocabulary:
    """Gives each new word the next id, after the markers. Not for sharing between threads."""

    def __init__(self) -> None:
        self.size = 0
        self._make_room(0, 0)
        self.add_lines("".join(f"{marker}\n" for marker in MARKERS).encode())

    def add(self, text: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """The id of each piece of the text, and NOTHING for empty pieces."""
        ids = np.empty(len(cuts) - 1, np.uint32)
        if missing := look_up(self.lexicon, text, cuts[:-1], cuts[1:], ids):
            words, size = self.size + missing, len(self.lines()) + len(text)
            if words >= len(self.lexicon.cuts) or size + PADDING > len(self.lexicon.text):
                known = self.lines().tobytes()
                self._make_room(words, 2 * size)
                self._insert(known)
            self.size = add_missing(self.lexicon, self.size, text, cuts, ids)
        return ids

    def add_lines(self, data: bytes) -> np.ndarray:
        text = padded(data)
        return self.add(text, cut(text, listed=True))

    def lines(self) -> np.ndarray:
        """The bytes of every word in order, each followed by LF."""
        return self.lexicon.text[: self.lexicon.cuts[self.size] + 1]

    def lines_of(self, ids: np.ndarray) -> bytes:
        """The bytes of these words, each followed by LF."""
        size = int(np.diff(self.lexicon.cuts[: self.size + 1]).take(ids).sum())
        out = np.empty(size + PADDING, np.uint8)
        _list_words(self.lexicon, np.array(ids, np.uint32), out)
        return out[:size].tobytes()

    def hash_order(self) -> np.ndarray:
        """The markers, then the other ids in the order of their words' hashes."""
        hashes = np.empty(self.size, np.uint64)
        hash_words(self.lexicon, hashes)
        hashes[: len(MARKERS)] = 0
        return np.argsort(hashes, kind="stable")

    def _make_room(self, words: int, size: int) -> None:
        capacity = 1 << max(words, 1024).bit_length()  # the slots stay at most half full
        cuts = np.empty(capacity, np.int64)
        cuts[0] = -1
        text = np.zeros(size + (1 << 16), np.uint8)
        self.lexicon = Lexicon(np.zeros(4 * capacity, np.uint64), text, cuts)

    def _insert(self, data: bytes) -> None:
        text = padded(data)
        cuts = cut(text, listed=True)
        self.size = add_missing(self.lexicon, 0, text, cuts, np.full(len(cuts) - 1, NOTHING, "u4"))


@kernel
def _list_words(lexicon: Lexicon, ids: np.ndarray, out: np.ndarray) -> None:
    at = 0
    for i in range(len(ids)):
        at = write_words(out, at, lexicon, ids[i : i + 1]) + 1
        out[at - 1] = ord("\n")


class Vocabulary(Sequence[str]):
    """A fixed list of words that starts with <unk>, <s> and </s>."""

    def __init__(self, lines: bytes) -> None:
        """`lines` holds each word in order of id, followed by LF."""
        table = GrowingVocabulary()
        ids = table.add_lines(lines)
        valid = lines.count(b"\n") == table.size and np.array_equal(ids, np.arange(table.size))
        require(valid, "a vocabulary must list the markers, then each word once, without spaces")
        self.lines = lines
        self.lexicon = table.lexicon
        self._size = table.size

    @classmethod
    def from_words(cls, words: Iterable[str]) -> Self:
        """The markers and these words, numbered in the order of their hashes.

        So ids do not depend on where or by which thread a word was first read, and any set of
        words is spread evenly over them, which n-gram look-ups rely on for speed.
        """
        table = GrowingVocabulary()
        table.add_lines("\n".join([*words, ""]).encode(errors=_ANY_BYTES))
        return cls(table.lines_of(table.hash_order()))

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        return cls(array.tobytes())

    def as_array(self) -> np.ndarray:
        """The form that a model file stores."""
        return np.frombuffer(self.lines, np.uint8)

    def room_for(self, ids: np.ndarray) -> int:
        """The bytes that these words take, with a separator after each."""
        return int(self._lengths.take(ids).sum())

    @functools.cached_property
    def _lengths(self) -> np.ndarray:
        return np.diff(self.lexicon.cuts[: self._size + 1]).astype(np.uint32)

    def ids(self, lines: bytes) -> np.ndarray:
        """The id of each word of `lines`, each followed by LF; NOTHING where it is not listed."""
        text = padded(lines)
        cuts = cut(text, listed=True)
        ids = np.empty(len(cuts) - 1, np.uint32)
        look_up(self.lexicon, text, cuts[:-1], cuts[1:], ids)
        return ids

    def starting_with(self, prefix: str, letters: str = "") -> np.ndarray:
        """The ids of the words, not markers, that start with `prefix` and then one of `letters`.

        The letters must be of one length in UTF-8.
        """
        if len(letters) == 1:
            prefix, letters = prefix + letters, ""
        ids, start = np.empty(self._size, np.int64), prefix.encode()
        ids = ids[: find_prefixed(self.lexicon, padded(start), ids)]
        ids = ids[np.searchsorted(ids, len(MARKERS)) :]
        if not letters:
            return ids
        width = len(letters[0].encode())
        text = self.lexicon.text
        fours = np.ndarray(len(text) - 3, "<u4", text, strides=(1,))
        wanted = [int.from_bytes(letter.encode(), "little") for letter in letters]
        following = fours[self.lexicon.cuts[ids] + 1 + len(start)] & (1 << 8 * width) - 1
        return ids[np.isin(following, wanted, kind="sort")]

    def id(self, word: str) -> int:
        """The word's id, or that of <unk>."""
        return self._ids.get(word, UNK)

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self, range(len(self)), strict=True))

    def index(self, word: Any, start: int = 0, stop: int | None = None) -> int:
        if self._ids.get(word, -1) not in range(len(self))[start:stop]:
            raise ValueError(f"{word!r} is not in the vocabulary")
        return self._ids[word]

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines.decode(errors=_ANY_BYTES).split("\n")[:-1])

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(self._size)[index]
        if isinstance(chosen, range):
            return [self[word] for word in chosen]
        cuts = self.lexicon.cuts
        return self.lines[cuts[chosen] + 1 : cuts[chosen + 1]].decode(errors=_ANY_BYTES)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.lines == other.lines

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.lines,)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"
