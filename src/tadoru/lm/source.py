"""Text from files or from an iterable of sentences, in blocks."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import (
    BLOCK_SIZE,
    Block,
    Paths,
    as_paths,
    check_inputs,
    display_name,
    read_blocks,
)

_BATCH = 4096


class Source(NamedTuple):
    paths: Paths | None = None
    sentences: Iterable[str] | None = None
    encoding: str = "utf-8"

    def blocks(self, activity: str, size: int = BLOCK_SIZE) -> Iterator[Block]:
        """Each block of text. A file without any is an error, once it has been read."""
        if not (paths := self.files()):
            blocks = _sentence_blocks(cast(Iterable[str], self.sentences))
            yield from _not_empty(blocks, "sentences")
        for path in paths:
            blocks = read_blocks(path, self.encoding, activity=activity, size=size)
            yield from _not_empty(blocks, display_name(path))

    def files(self) -> list[FilePath]:
        """The files, which are known to exist; none for sentences."""
        given = (self.paths is not None) + (self.sentences is not None)
        require(given == 1, "give either the paths of text files, or sentences=")
        if self.paths is None:
            return []
        paths = as_paths(self.paths)
        if paths and " " in str(paths[0]) and not os.path.exists(str(paths[0])):
            raise TadoruError(
                f"{paths[0]!s:.200}: no such file; check it (in Python, text goes in sentences=)"
            )
        require(paths, "the list of files is empty; name at least one")
        return check_inputs(paths)

    def stream(self, ids_of: Callable[[Block], np.ndarray], limit: int) -> np.ndarray:
        """The ids of the text's first blocks, until there are `limit` of them or it ends."""
        pieces: list[np.ndarray] = []
        for block in self.blocks("Reading"):
            pieces.append(ids_of(block))
            if sum(map(len, pieces)) >= limit:
                break
        return np.concatenate(pieces)


def batches(texts: Iterable[str], size: int = _BATCH) -> Iterator[list[str]]:
    require(not isinstance(texts, str), "expected several texts but got one; put it in a list")
    remaining = iter(texts)
    while batch := list(islice(remaining, size)):
        yield batch


def _sentence_blocks(sentences: Iterable[str]) -> Iterator[Block]:
    for number, batch in enumerate(batches(sentences)):
        require(all(isinstance(text, str) for text in batch), "each sentence must be one str")
        lines = [text.removeprefix("\ufeff").replace("\n", " ") for text in batch]
        yield Block("\n".join([*lines, ""]).encode(), "sentences", 1 + number * _BATCH)


def _not_empty(blocks: Iterable[Block], name: str) -> Iterator[Block]:
    empty = True
    for block in blocks:
        empty = empty and block.data.isspace()
        yield block
    require_text(not empty, name)


def require_text(found: bool, name: str) -> None:
    require(found, f"{name} has no text; give text with one sentence on each line")
