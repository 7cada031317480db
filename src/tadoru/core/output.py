"""Write files so that a failure part-way leaves the previous one intact."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from tadoru.core.errors import TadoruError, require

FilePath = str | os.PathLike[str]

_COMPRESSION = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
_EMPTY_ZSTD_FRAME = bytes.fromhex("28b52ffd2000010000")


def plain_suffix(path: FilePath) -> str:
    """The lower-case suffix under any compression: ".arpa" for "model.arpa.gz"."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSION else name).suffix


def is_special(path: FilePath) -> bool:
    """True for "-", /dev/null, a pipe and all else that is there and is not an ordinary file."""
    return os.fspath(path) == "-" or (os.path.exists(path) and not os.path.isfile(path))


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before any work starts, a path that cannot be written or that holds an input."""
    if os.fspath(path) == "-":
        return
    target = Path(os.path.realpath(path))
    require(not os.path.isdir(target), f"cannot write {path}: it is a folder; name a file")
    if is_special(path):
        return
    if os.path.exists(target):
        require(os.access(target, os.W_OK), f"cannot write {path}: it is read-only")
        for source in inputs:
            with contextlib.suppress(OSError):  # a missing input is reported when it is read
                found = os.stat(sys.stdin.fileno() if os.fspath(source) == "-" else source)
                clash = os.path.samestat(found, target.stat())
                require(not clash, f"{path} is also an input; choose another output name")
    with _explained(path):
        probe = _temporary_name(target)
        probe.touch(exist_ok=False)
        probe.unlink()


@contextlib.contextmanager
def replacing(path: FilePath, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` when the block ends without error."""
    if os.fspath(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with _explained(path):
        if is_special(path):  # it must be written, and not replaced
            with open(path, "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        temporary = _temporary_name(target)
        try:
            with open(temporary, "xb") as file:
                if target.exists():
                    _inherit(target, temporary)
                yield file
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            os.replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing_text(path: FilePath) -> Iterator[BinaryIO]:
    """As `replacing`, compressed if the suffix is .gz, .bz2, .xz or .zst."""
    compression = _COMPRESSION.get(Path(path).suffix.lower())
    with replacing(path) as file:
        if compression is None:
            yield file
        else:
            with xopen(file, "wb", format=compression, threads=0) as packed:
                yield cast(BinaryIO, packed)
                empty = compression == "zst" and not packed.tell()
            if empty:  # Python writes no bytes at all, which zstd takes for a truncated file
                file.write(_EMPTY_ZSTD_FRAME)


def _inherit(old: Path, new: Path) -> None:
    """Pass on the owner, group, permissions and extended attributes, as far as is allowed."""
    status = old.stat()
    if sys.platform != "win32":
        for ids in (-1, status.st_gid), (status.st_uid, -1):  # a user may be allowed only the first
            with contextlib.suppress(OSError):
                os.chown(new, *ids)
    with contextlib.suppress(OSError):  # some attributes are the system's to set
        shutil.copystat(old, new)
        os.utime(new)
    shutil.copymode(old, new)


def _temporary_name(target: Path) -> Path:
    return target.with_name(f".{target.name[:48]}.{os.urandom(4).hex()}.part")


@contextlib.contextmanager
def _explained(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError:
        raise TadoruError(f"cannot write {path}: its folder does not exist") from None
    except OSError as error:
        raise TadoruError(f"cannot write {path}: {error.strerror or error}") from error
