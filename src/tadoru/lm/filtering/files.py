"""Where documents come from, how they are written there, and where they go."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath, check_output, plain_suffix
from tadoru.core.shards import can_shard
from tadoru.core.text import Block, display_name, read_blocks
from tadoru.lm.filtering.records import Layout
from tadoru.lm.filtering.sieve import BLOCK_SIZE, changed
from tadoru.lm.origin import stamp

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TEXT_FORMATS = (*_JSON_SUFFIXES, ".csv", ".tsv", ".xml", ".html", ".yaml", ".yml", ".arpa")
_BINARY_FORMATS = frozenset(
    {".parquet", ".pq", ".arrow", ".feather", ".orc", ".avro", ".xls", ".xlsx", ".tdr"}
    | {".pkl", ".pickle", ".npy", ".npz", ".h5", ".hdf5", ".db", ".sqlite"}
    | {".zip", ".tar", ".tgz", ".7z", ".lz4", ".br", ".zstd", ".gzip"}
)
_OPENS_OBJECT = re.compile(rb'\s*\{\s*"').match


class Input:
    """A file, which can be read again, or a pipe, which cannot."""

    def __init__(self, path: FilePath, encoding: str) -> None:
        self.path, self.encoding, self.name = path, encoding, display_name(path)
        self.stamp = stamp(path) if can_shard(path) else None
        self._unread: Iterator[Block] | None = None

    def blocks(self, activity: str | None) -> Iterator[Block]:
        if self._unread:
            return self._unread
        return read_blocks(self.path, self.encoding, activity=activity, size=BLOCK_SIZE)

    def is_json(self) -> bool | None:
        """By its name, or else by how it starts. None if it is blank."""
        if plain_suffix(self.path) in _JSON_SUFFIXES:
            return True
        blocks, seen = self.blocks(None), []
        for block in blocks:
            seen.append(block)
            if not block.data.isspace():
                break
        if not self.stamp:
            self._unread = itertools.chain(seen, blocks)
        return bool(_OPENS_OBJECT(seen[-1].data)) if seen and not seen[-1].data.isspace() else None

    def require_unchanged(self) -> None:
        require(not self.stamp or stamp(self.path) == self.stamp, changed(self.name))


class Target(NamedTuple):
    path: FilePath
    inputs: Sequence[Input]


def are_json(inputs: Iterable[Input], output: FilePath) -> bool:
    """Blank inputs could be either, so then the output's name decides."""
    names = {found: source.name for source in inputs if (found := source.is_json()) is not None}
    if len(names) > 1:
        raise TadoruError(
            f"{names[True]} looks like JSON Lines but {names[False]} like plain text; "
            "filter them separately, or give --format"
        )
    return True in names if names else plain_suffix(output) in _JSON_SUFFIXES


def check_name(output: FilePath, layout: Layout) -> None:
    """Refuse a suffix that promises a format which the output will not have."""
    kept: Sequence[str]
    if layout.field is not None:
        written, usual, kept = "JSON Lines", ".jsonl", _JSON_SUFFIXES
    elif layout.annotate:
        written, usual, kept = "lines of perplexity TAB text", ".tsv", [".tsv"]
    else:  # the lines are copied, in whatever format they have
        written, usual, kept = "lines of text", ".txt", _TEXT_FORMATS
    suffix = "" if is_folder(output) else plain_suffix(output)
    require(
        suffix in kept or suffix not in (*_TEXT_FORMATS, *_BINARY_FORMATS),
        f"{output} would hold {written}, not {suffix[1:]}; end its name in {usual}, "
        "and then in .gz, .bz2, .xz or .zst to compress it",
    )


def is_folder(output: FilePath) -> bool:
    name = os.fspath(output)
    return name != "-" and (name.endswith(("/", os.sep)) or os.path.isdir(name))


def targets(output: FilePath, inputs: Sequence[Input], spared: Sequence[FilePath]) -> list[Target]:
    """One file for all the inputs or, in a folder, one for each with the same name.

    Nothing is made yet, so that a run that cannot start leaves nothing behind.
    """
    paths = [*(source.path for source in inputs), *spared]
    if not is_folder(output):
        check_output(output, paths)
        return [Target(output, inputs)]
    named: dict[str, Target] = {}
    for source in inputs:
        name = os.path.basename(source.path)
        require(source.stamp, f"{source.name} has no name to take in {output}; give -o a file")
        require(name not in named, f"two inputs are named {name}; rename one, or give -o a file")
        named[name] = Target(os.path.join(output, name), [source])
    if missing := [p for p in (Path(output), *Path(output).parents) if not os.path.exists(p)]:
        check_output(missing[-1])
        return list(named.values())
    # Only an input that is the same file can clash, and there may be very many.
    by_inode = {file.inode: file.path for file in map(stamp, paths) if file}
    for target in named.values():
        old = stamp(target.path)
        check_output(target.path, [by_inode[old.inode]] if old and old.inode in by_inode else [])
    return list(named.values())


def make_folder(path: FilePath) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise TadoruError(f"cannot make the folder {path}: {error.strerror}") from error
