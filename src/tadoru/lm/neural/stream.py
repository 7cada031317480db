"""Training text as one run of word ids in a file, and the batches that are cut from it."""

import functools
from itertools import pairwise
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from tadoru.core.columns import Column
from tadoru.core.scratch import writing_scratch
from tadoru.core.threads import spans
from tadoru.core.vocabulary import BOS, EOS

MAX_HELD_OUT = 100_000  # tokens

_PIECE = 1 << 22
_STRETCHES = 4
_LEAST_HELD_OUT = 40  # fewer tokens would choose among the weights at random
_ANYWHERE = 3  # one segment in this many
_SEARCH = 256  # how far a segment may move forward, to start with a sentence


class Stream:
    """The ids of a corpus less every <s>, and less the held-out part if that is asked for."""

    def __init__(self, ids: Column, words: int, path: Path, hold_out: bool) -> None:
        self._path, self.size = path, 0
        self.counts = np.zeros(words, np.int64)
        # Long stretches, because a sentence's neighbours predict it better than new text could.
        wanted = max(min(len(ids) // 50, 40_000), min(len(ids) // 10, 2000))
        stretch = wanted // _STRETCHES if hold_out and wanted >= _LEAST_HELD_OUT else 0
        edges = np.linspace(0, len(ids), _STRETCHES + 1).astype(int).tolist()
        digest, held = xxh3_128(), []
        with writing_scratch(path.parent.parent), open(path, "wb") as file:
            for first, last in pairwise(edges):
                held.append(_words(ids[last - stretch : last]))
                for start, stop in spans(last - stretch - first, _PIECE):
                    piece = _words(ids[first + start : first + stop])
                    file.write(piece.data)
                    digest.update(piece.data)
                    self.counts += np.bincount(piece, minlength=words)
                    self.size += len(piece)
        self.held_out, self.digest = np.concatenate(held), digest.hexdigest()

    def read(self, start: int, count: int) -> np.ndarray:
        """After its end, the stream starts again."""
        start %= self.size
        found = np.fromfile(self._path, np.uint32, count, offset=4 * start)
        if len(found) == count:
            return found
        head = np.fromfile(self._path, np.uint32, count - len(found))
        return np.concatenate([found, np.resize(head, count - len(found))])

    def segments(self, first: int, lanes: int, length: int, seed: int) -> np.ndarray:
        """Ids [length + 1, lane] for the segments from number `first` on.

        Each epoch cuts the stream anew and shuffles the segments, so that no batch is all from
        one place. Most start, where they can, with the </s> before a sentence. The others start
        anywhere, as text without <s> does, and have <s> for the word that is not known.
        """
        columns = []
        for number in range(first, first + lanes):
            epoch, place = divmod(number, -(-self.size // length))
            ids = self.read(_starts(self.size, length, seed, epoch)[place], length + 1 + _SEARCH)
            if number % _ANYWHERE == 0:
                ids[0], skip = BOS, 0
            else:
                skip = int((ids[:_SEARCH] == EOS).argmax())
            columns.append(ids[skip : skip + length + 1])
        return np.stack(columns, axis=1)


def _words(ids: np.ndarray) -> np.ndarray:
    return ids[ids != BOS]


@functools.lru_cache(1)
def _starts(size: int, length: int, seed: int, epoch: int) -> np.ndarray:
    random = np.random.default_rng([seed, epoch])
    return random.permutation(np.arange(0, size, length)) + random.integers(size)
