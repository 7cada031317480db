"""Split text files into runs of whole lines, which workers can read independently."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple

from xopen import xopen

from tadoru.core.cluster import in_order
from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.core.text import (
    BLOCK_SIZE,
    Block,
    Paths,
    blocks_of,
    check_inputs,
    codec_name,
    display_name,
    read_blocks,
)

SHARD_SIZE = 1 << 26


class Shard(NamedTuple):
    path: str  # absolute, since a worker has a working folder of its own
    name: str  # as the user gave it
    encoding: str = "utf-8"
    start: int = 0
    stop: int | None = None  # None for a whole file
    first_line: int = 1

    def blocks(self, size: int = BLOCK_SIZE) -> Iterator[Block]:
        """As `read_blocks`, with the file's own line numbers."""
        if self.stop is not None:
            return blocks_of(self._chunks(size), self.name, "utf-8", False, self.first_line)
        self._check_visible()
        blocks = read_blocks(self.path, self.encoding, size=size)
        return (block._replace(name=self.name) for block in blocks)

    def _check_visible(self) -> None:
        require(
            os.path.isfile(self.path),
            f"a worker cannot find {self.path}; put it on storage that all the workers share",
        )

    def _chunks(self, size: int) -> Iterator[bytes]:
        self._check_visible()
        left = (self.stop or 0) - self.start
        try:
            with open(self.path, "rb") as file:
                file.seek(self.start)
                while left:
                    chunk = file.read(min(size, left))
                    require(chunk, f"{self.name} became shorter while it was being read")
                    left -= len(chunk)
                    yield chunk
        except OSError as error:
            raise TadoruError(f"cannot read {self.name}: {error.strerror}") from error


def can_shard(path: FilePath) -> bool:
    """False for stdin, a pipe and the like, which only this process can read."""
    return os.fspath(path) != "-" and os.path.isfile(os.path.realpath(path))


def split_files(
    paths: Paths, encoding: str = "utf-8", size: int = SHARD_SIZE, executor: Executor | None = None
) -> list[Shard]:
    """Shards of about `size` bytes, in order. A compressed file, or one not in UTF-8, stays whole.

    Numbering the lines takes a pass over the files that are split, on `executor` if there is one.
    """
    pieces = []
    for path in check_inputs(paths):
        name = display_name(path)
        require(can_shard(path), f"workers cannot read {name}; save it as a file that they share")
        whole = Shard(os.path.realpath(path), name, encoding)
        cuts = _cuts(whole, size) if codec_name(encoding) == "utf-8" else []
        pieces += [whole._replace(start=a, stop=b) for a, b in pairwise(cuts)] or [whole]
    counted = in_order(executor, _line_ends, pieces) if executor else map(_line_ends, pieces)
    shards: list[Shard] = []
    line = 1
    for piece, lines in zip(pieces, counted, strict=True):
        line = line if piece.start else 1
        if piece.start and not lines:  # alone, a last line with no end would pass for a CR file
            shards[-1] = shards[-1]._replace(stop=piece.stop)
        else:
            shards.append(piece._replace(first_line=line))
        line += lines
    return shards


def _cuts(whole: Shard, size: int) -> list[int]:
    """Where each shard starts and the last one ends; nothing if the file is not to be split."""
    try:
        with open(whole.path, "rb") as file:
            length, cuts = os.fstat(file.fileno()).st_size, [0]
            if length <= size or xopen(file, "rb", threads=0) is not file:
                return []
            while cuts[-1] < length:
                file.seek(min(cuts[-1] + size, length) - 1)
                while (rest := file.readline(BLOCK_SIZE)) and not rest.endswith(b"\n"):
                    pass
                cuts.append(max(file.tell(), min(cuts[-1] + size, length)))
            return cuts
    except OSError as error:
        raise TadoruError(f"cannot read {whole.name}: {error.strerror}") from error


def _line_ends(shard: Shard) -> int:
    if shard.stop is None:
        return 0
    return sum(chunk.count(b"\n") for chunk in shard._chunks(BLOCK_SIZE))
