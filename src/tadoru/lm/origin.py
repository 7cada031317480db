"""Which file a model came from, and whether that file is still the same."""

import functools
import os
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from tadoru.core.errors import TadoruError
from tadoru.core.modelfile import first_bytes, is_model_file, mapped
from tadoru.core.output import FilePath


class Stamp(NamedTuple):
    """A file at one moment. Take it before the file is read."""

    path: str  # absolute, and with no links
    inode: tuple[int, int]
    size: int
    written: int
    seal: str | None  # a .tdr file starts with a checksum of all the rest

    def digest(self) -> str | None:
        """A hash of what the file held then, or None if it may not hold that now."""
        now = stamp(self.path)
        if now and self.seal:
            return self.seal if (now.seal, now.size) == (self.seal, self.size) else None
        return _hash_file(self) if now == self else None

    def require_unharmed(self) -> None:
        """For a file that has changed. A memory map survives a rename, but not a rewrite."""
        now = stamp(self.path)
        if now and now.inode == self.inode:
            raise TadoruError(
                f"{self.path} was overwritten while its model was in use; load it again"
            )


def stamp(path: FilePath) -> Stamp | None:
    """None for a pipe or a missing file."""
    real = os.path.realpath(path)
    if os.fspath(path) == "-" or not os.path.isfile(real):
        return None
    status = os.stat(real)
    seal = xxh3_128_hexdigest(first_bytes(real)) if is_model_file(real) else None
    return Stamp(real, (status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns, seal)


def require_digest(path: FilePath, found: Stamp | None, digest: str) -> Stamp:
    """Refuse a file other than the one that a pickle refers to."""
    if found is None:
        raise TadoruError(
            f"{path}: no such file; a pickled model refers to its file, "
            "so every worker needs it at that path"
        )
    if found.digest() != digest:
        raise TadoruError(
            f"{path} has changed since its model was pickled; restore it, or load the model again"
        )
    return found


@functools.lru_cache(64)
def _hash_file(file: Stamp) -> str:
    with mapped(file.path) as memory:
        return xxh3_128_hexdigest(memory)
