"""Correct whole files, a block at a time, leaving every other byte as it is."""

import codecs
import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from xopen import xopen
from xxhash import xxh3_128

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath, check_output, plain_suffix, replacing_text
from tadoru.core.text import codec_name, display_name, read_blocks
from tadoru.core.threads import pipe
from tadoru.spell.corrector import Correction, Corrector, apply
from tadoru.spell.language import LetterCount
from tadoru.spell.markup import hide_blocks

_BLOCK = 1 << 18
_LINE_END = re.compile("\r\n|\r|\n")
_CONTEXT = 3  # lines on each side of a change in a diff


class Job(NamedTuple):
    corrector: Corrector
    encoding: str = "utf-8"
    threads: int | None = None

    def each_block(
        self, path: FilePath, checking: bool, sink: Callable[[str, list[Correction]], object]
    ) -> None:
        """Call sink(text, corrections) for each block of a file, in order."""
        letters = LetterCount(self.corrector._parts.settings)
        blocks = read_blocks(path, self.encoding, activity="Checking", size=_BLOCK, verbatim=True)

        def finish(result: tuple[str, str, list[Correction]]) -> None:
            text, prose, corrections = result
            letters.add(prose)
            sink(text, corrections)

        pipe(
            lambda item: (*item, self.corrector.find(item[1], checking)),
            hide_blocks(block.text() for block in blocks),
            finish,
            self.threads,
        )
        letters.warn_if_foreign(display_name(path))

    def check(self, path: FilePath, report: Callable[[int, int, Correction], object]) -> None:
        """Call report(line, column, correction). Both count from 1, and columns in characters."""
        line = 1

        def locate(text: str, corrections: list[Correction]) -> None:
            nonlocal line
            line_start, done = int(text.startswith("\ufeff")), 0
            for correction in corrections:
                for end in _LINE_END.finditer(text, done, correction.start):
                    line, line_start = line + 1, end.end()
                done = correction.start
                report(line, done - line_start + 1, correction)
            line += len(_LINE_END.findall(text, done))

        self.each_block(path, True, locate)

    def diff(self, path: FilePath, name: str) -> str:
        """What `fix` would change, as a unified diff."""
        blocks: list[tuple[str, str]] = []
        self.each_block(path, False, lambda text, found: blocks.append((text, apply(text, found))))
        old, new = (
            re.findall(r"[^\n]*\n|[^\n]+", "".join(b[side] for b in blocks)) for side in (0, 1)
        )
        hunks = "".join(_hunks(old, new))
        return hunks and f"--- {name}\t\n+++ {name}\t\n{hunks}"

    def fix_in_place(self, path: FilePath) -> int:
        """Replace a file atomically, in its own encoding. Returns the number of corrections."""
        check_in_place(path)
        codec = codec_name(self.encoding)
        old, new = (codecs.getincrementalencoder(codec)() for _ in range(2))
        digest, count = xxh3_128(), 0
        with contextlib.suppress(_Unchanged), replacing_text(path) as file:

            def write(text: str, corrections: list[Correction]) -> None:
                nonlocal count
                require(
                    "\0" not in text, f"{path} is left as it was: it has a NUL, as binary files do"
                )
                digest.update(old.encode(text))
                file.write(new.encode(apply(text, corrections)))
                count += len(corrections)

            try:
                self.each_block(path, False, write)
            except UnicodeEncodeError as error:
                raise TadoruError(
                    f"{path}: {self.encoding} cannot hold the correction "
                    f"{error.object[error.start : error.end]!r}; convert the file to UTF-8"
                ) from None
            if not count:
                raise _Unchanged
            digest.update(old.encode("", final=True))
            file.write(new.encode("", final=True))
            require(
                digest.digest() == _digest(path),
                f"{path} is left as it was: it changed meanwhile, or {self.encoding} would not "
                "write the rest of it back byte for byte; name the exact --encoding (such as "
                "utf-16-be), or leave out --in-place",
            )
        return count


class _Unchanged(Exception):
    """Abandons the new copy of a file that needs no correction, so that its date stays."""


def check_in_place(path: FilePath) -> None:
    require(os.fspath(path) != "-" and os.path.isfile(path), "--in-place needs the names of files")
    check_output(path)


def _digest(path: FilePath) -> bytes:
    digest, packed = xxh3_128(), plain_suffix(path) != Path(path).suffix.lower()
    with xopen(path, "rb", threads=0) if packed else open(path, "rb") as file:
        while data := file.read(_BLOCK):
            digest.update(data)
    return digest.digest()


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Corrections neither add nor remove lines, so there is nothing to align."""
    spans: list[list[int]] = []
    for i in (i for i in range(len(old)) if old[i] != new[i]):
        if not spans or spans[-1][1] < i - _CONTEXT:
            spans.append([max(i - _CONTEXT, 0), 0])
        spans[-1][1] = min(i + _CONTEXT + 1, len(old))
    for first, stop in spans:
        yield f"@@ -{first + 1},{stop - first} +{first + 1},{stop - first} @@\n"
        for before, after in zip(old[first:stop], new[first:stop], strict=True):
            for line in [f" {before}"] if before == after else [f"-{before}", f"+{after}"]:
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
