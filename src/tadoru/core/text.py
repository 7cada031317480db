"""Read text files, however they were saved, as blocks of whole UTF-8 lines."""

import codecs
import contextlib
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from xopen import xopen

from tadoru.core import progress
from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath

Paths = FilePath | Iterable[FilePath]

BLOCK_SIZE = 1 << 20
# UTF-16 with no byte order mark can be valid UTF-8, with a NUL for every other byte.
_WIDE_TEXT = re.compile(rb"\0?(?:[^\0]\0){4}")


class EncodingError(TadoruError):
    """A file is not in the encoding that it was read with."""


class Block(NamedTuple):
    """Whole lines, each ending in LF. `text()` is what checks that the bytes are UTF-8."""

    data: bytes
    name: str
    first_line: int

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.first_line + self.data.count(b"\n", 0, error.start)
            raise _undecodable(self.name, line, "UTF-8") from None

    def lines(self) -> list[str]:
        return self.text().split("\n")[:-1]

    def error(self, offset: int, message: str) -> TadoruError:
        """An error that names the file, and the line that holds byte `offset`."""
        line = self.first_line + self.data.count(b"\n", 0, offset)
        return TadoruError(f"{self.name}, line {line}: {message}")


def as_paths(paths: Paths) -> list[FilePath]:
    several = isinstance(paths, Iterable) and not isinstance(paths, str | bytes | os.PathLike)
    return list(paths) if several else [paths]  # type: ignore[arg-type, list-item]


def display_name(path: FilePath) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def check_inputs(paths: Paths) -> list[FilePath]:
    """Refuse a missing file or a folder now, rather than after the files before it are read."""
    found = as_paths(paths)
    for path in found:
        require(isinstance(path, str | os.PathLike), f"expected a file's path, not {path!r:.60}")
        if os.fspath(path) != "-":
            require(os.path.exists(path), f"{path}: no such file; check the path")
            require(not os.path.isdir(path), f"{path} is a folder; name the files in it")
    return found


def read_blocks(
    paths: Paths,
    encoding: str = "utf-8",
    *,
    activity: str | None = None,
    size: int = BLOCK_SIZE,
    errors: str = "strict",
    verbatim: bool = False,
) -> Iterator[Block]:
    """The lines of files, compressed or not; "-" is stdin. `activity` labels a progress bar.

    Byte order marks are dropped. CRLF becomes LF, and so does CR in a file without any LF.
    From a pipe or a terminal a line is yielded as soon as it arrives.
    `errors` is the codec's, for an encoding other than UTF-8.
    With `verbatim`, marks and line ends stay as they are, and the last line may have no end.
    """
    codec = codec_name(encoding)
    for path in check_inputs(paths):
        name = display_name(path)
        chunks = _read_chunks(path, size, activity)
        if codec != "utf-8":
            chunks = _transcoded(chunks, codec, name, errors)
        yield from blocks_of(chunks, name, encoding, verbatim)


def blocks_of(
    chunks: Iterable[bytes], name: str, encoding: str, verbatim: bool, line: int = 1
) -> Iterator[Block]:
    """Regroup UTF-8 that starts where `line` of a file does. `encoding` is the file's own."""
    for data in _whole_lines(chunks, verbatim):
        if line == 1 and _WIDE_TEXT.match(data):
            raise _undecodable(name, 1, encoding)
        if b"\xef" in data and not verbatim:  # files joined by cat keep their marks
            data = data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        yield Block(data, name, line)
        line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def read_lines(path: FilePath, encoding: str = "utf-8") -> Iterator[str]:
    """Each line of a file, without its line end."""
    for block in read_blocks(path, encoding):
        yield from block.lines()


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as hex
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError, TypeError:
        raise TadoruError(
            f"unknown encoding {encoding!r}; try utf-8, utf-16, cp949, shift_jis or euc-jp"
        ) from None


def _undecodable(name: str, line: int, encoding: str) -> EncodingError:
    return EncodingError(
        f"{name}, line {line}: not valid {encoding} text; give the file's encoding with "
        "--encoding (such as cp949, shift_jis, cp932, euc-jp, cp1252 or utf-16)"
    )


def _read_chunks(path: FilePath, size: int, activity: str | None) -> Iterator[bytes]:
    name = display_name(path)
    try:
        with contextlib.ExitStack() as stack:
            stdin = os.fspath(path) == "-"
            raw: Any = sys.stdin.buffer if stdin else stack.enter_context(open(path, "rb"))
            # Looking ahead for compression would swallow a Ctrl-D.
            stream: Any = raw if raw.isatty() else xopen(raw, "rb", threads=0)
            status = os.fstat(raw.fileno())
            on_disk = stat.S_ISREG(status.st_mode)
            advance = None
            if activity and not raw.isatty():
                total = status.st_size if on_disk else None
                advance = stack.enter_context(progress.task(f"{activity} {name}", total))
            read = stream.read1 if stream is raw and not on_disk else stream.read
            done = 0
            while chunk := read(size):
                if advance:
                    before, done = done, raw.tell() if on_disk else done + len(chunk)
                    advance(done - before)
                yield chunk
    except Exception as error:  # each decompressor has an error class of its own
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise TadoruError(f"cannot read {name}: {reason}") from error


def _transcoded(chunks: Iterable[bytes], codec: str, name: str, errors: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(codec)(errors)
    line = 1
    try:
        for chunk in chunks:
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(codec, "replace").count("\n")
        raise _undecodable(name, line, codec) from None


def _whole_lines(chunks: Iterable[bytes], verbatim: bool) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    has_lf = False
    for chunk in chunks:
        if cut := chunk.rfind(b"\n") + 1:
            lines = b"".join([*held, memoryview(chunk)[:cut]])
            yield lines if verbatim or b"\r" not in lines else _without_final_crs(lines)
            held, has_lf = [], True
        held.append(chunk[cut:])
    rest = b"".join(held)
    del held
    if rest and verbatim:
        yield rest
    elif rest not in (b"", codecs.BOM_UTF8):
        # Elsewhere a stray CR must not add a line, or filters would lose step with their input.
        rest = rest.rstrip(b"\r") if has_lf else rest.removesuffix(b"\r").replace(b"\r", b"\n")
        yield rest + b"\n"


def _without_final_crs(lines: bytes) -> bytes:
    return b"\n".join([line.rstrip(b"\r") for line in lines.split(b"\n")])
