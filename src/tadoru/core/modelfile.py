"""The .tdr file: named arrays and JSON settings in the safetensors layout, with a checksum."""

import contextlib
import json
import mmap
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64

from tadoru.core import progress
from tadoru.core.errors import MissingExtra, TadoruError, require
from tadoru.core.output import FilePath, replacing
from tadoru.core.threads import spans

FORMAT_VERSION = 1

_OPENING = b'{"__metadata__":{"format":"tadoru","checksum":"'
_SEALED_FROM = 8 + len(_OPENING) + 16  # the checksum covers every byte after itself
_ALIGNMENT = 64
_PIECE = 1 << 24
_DTYPES = {
    f"{kind}{8 * size}": np.dtype(f"<{kind.lower()}{size}")
    for kind in "UIF"
    for size in (1, 2, 4, 8)
    if (kind, size) != ("F", 1)
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class Contents(NamedTuple):
    settings: dict[str, Any]
    arrays: Mapping[str, np.ndarray]


class Streamed(NamedTuple):
    """Stands for an array that is too large to hold: `produce(write)` writes it piece by piece."""

    dtype: np.dtype
    size: int
    produce: Callable[[Callable[[np.ndarray], object]], None]

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize


def nested(
    settings: dict[str, Any], arrays: Mapping[str, np.ndarray], inner: Mapping[str, Contents]
) -> Contents:
    """Contents that also hold other contents, by name."""
    named = {f"{name}/{key}": a for name, part in inner.items() for key, a in part.arrays.items()}
    held = {name: part.settings for name, part in inner.items()}
    return Contents({**settings, "inner": held}, {**arrays, **named})


def unnested(contents: Contents, name: str) -> Contents:
    prefix = f"{name}/"
    arrays = {k.removeprefix(prefix): a for k, a in contents.arrays.items() if k.startswith(prefix)}
    return Contents(contents.settings["inner"][name], arrays)


def write_model(path: FilePath, contents: Contents) -> None:
    """A file with a `Streamed` array must be one that can seek."""
    header, *arrays = _layout(contents)
    checksum = xxh3_64(header[_SEALED_FROM:].data)

    def through(sink: Callable[[memoryview], object]) -> None:
        def take(array: np.ndarray) -> None:
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            for start, stop in spans(len(data), _PIECE):
                sink(data[start:stop].data)

        for array in arrays:
            array.produce(take) if isinstance(array, Streamed) else take(array)

    def write(data: memoryview) -> None:
        checksum.update(data)
        advance(file.write(data))

    with replacing(path) as file, progress.task(f"Saving {path}", file_size(contents)) as advance:
        if seekable := file.seekable():
            file.write(header.data)
        through(write if seekable else checksum.update)
        header[_SEALED_FROM - 16 : _SEALED_FROM] = list(checksum.hexdigest().encode())
        if seekable:
            file.seek(0)
        file.write(header.data)
        if not seekable:
            through(file.write)


def file_size(contents: Contents) -> int:
    """The size in bytes of the file that `write_model` would write."""
    return sum(piece.nbytes for piece in _layout(contents))


def is_model_file(path: FilePath) -> bool:
    return first_bytes(path)[8:].startswith(_OPENING)


def first_bytes(path: FilePath) -> bytes:
    """Enough of a file to tell its format. Nothing from a pipe, since looking would consume it."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(256)
    except OSError as error:
        raise TadoruError(f"cannot read {path}: {error.strerror}") from error


def mapped(path: FilePath) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def release(array: np.ndarray) -> None:
    """If an array is mapped from a model file, let the pages that were read leave this process."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    mapping = getattr(owner, "obj", None)
    if isinstance(mapping, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def read_model(path: FilePath, lazy: bool = False) -> Contents:
    """Map a file into memory, read-only. `lazy` skips the checksum, which reads all of it."""
    if not is_model_file(path):
        raise damaged(path, "it does not start as a .tdr file does")
    memory = mapped(path)
    data = np.frombuffer(memory, np.uint8)
    start = 8 + int.from_bytes(memory[:8], "little")
    try:
        header = json.loads(memory[8 : min(start, 1 << 26)])
        metadata = header.pop("__metadata__")
        version, settings = int(metadata["version"]), dict(json.loads(metadata["settings"]))
    except ValueError, KeyError, TypeError, OverflowError, RecursionError:
        raise damaged(path, "its header cannot be read") from None
    require(
        version <= FORMAT_VERSION,
        f"{path} has format version {version}, and this tadoru reads up to {FORMAT_VERSION}; "
        "upgrade tadoru",
    )
    if start % _ALIGNMENT:  # the checksum does not cover the header's length
        raise damaged(path, "its header has the wrong length")
    try:
        arrays = {name: _array(data[start:], **entry) for name, entry in header.items()}
    except ValueError, KeyError, TypeError:
        raise damaged(path, "it is shorter than its header says") from None
    if not lazy and xxh3_64(data[_SEALED_FROM:].data).hexdigest() != metadata["checksum"]:
        raise damaged(path, "its checksum does not match")
    return Contents(settings, {name: a for name, a in arrays.items() if name[:1] != "_"})


@contextlib.contextmanager
def checking(path: FilePath) -> Iterator[None]:
    """Report any misfit among a file's settings and arrays as damage to that file."""
    try:
        yield
    except MissingExtra:
        raise
    except TadoruError as error:
        raise damaged(path, str(error)) from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise damaged(path, f"its contents do not fit together: {error}") from None


def damaged(path: FilePath, reason: str) -> TadoruError:
    return TadoruError(f"{path} is damaged or truncated ({reason}); copy or build it again")


def _array(data: np.ndarray, dtype: str, shape: list[int], data_offsets: list[int]) -> np.ndarray:
    begin, end = data_offsets
    return data[begin:end].view(_DTYPES[dtype]).reshape(shape)


def _layout(contents: Contents) -> list[Any]:
    """The file as arrays, header first, with the checksum left blank."""
    settings = json.dumps(contents.settings, sort_keys=True)
    metadata = {"format": "tadoru", "checksum": "0" * 16, "version": str(FORMAT_VERSION)}
    header: dict[str, Any] = {"__metadata__": metadata | {"settings": settings}}
    pieces, offset = [], 0
    for name, array in contents.arrays.items():
        # Safetensors allows no gaps, so padding is an array too.
        padding = np.zeros(-offset % _ALIGNMENT, np.uint8)
        for key, value in [(f"_before.{name}", padding)] * bool(padding.size) + [(name, array)]:
            span = [offset, offset := offset + value.nbytes]
            dtype = _DTYPE_NAMES[value.dtype]
            header[key] = {"dtype": dtype, "shape": value.shape, "data_offsets": span}
            pieces.append(value)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % _ALIGNMENT)
    return [np.frombuffer(bytearray(len(text).to_bytes(8, "little") + text), np.uint8), *pieces]
