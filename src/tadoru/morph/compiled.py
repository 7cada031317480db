"""Read and write MeCab's compiled files: sys.dic, unk.dic, user dictionaries, matrix.bin, char.bin.

Everything is checked as it is read, since the kernels that use it check nothing.
"""

import codecs
import contextlib
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.kernel import kernel
from tadoru.core.modelfile import Contents, checking, damaged, read_model, write_model
from tadoru.core.output import replacing
from tadoru.morph.double_array import Keys, build_trie
from tadoru.morph.lexicon import (
    KINDS,
    MAX_SURFACE,
    ROW,
    Classes,
    Extras,
    Lexicon,
    Parts,
    class_number,
    group_homographs,
    starts_of,
)

FILES = ("sys.dic", "unk.dic", "matrix.bin", "char.bin")
SYSTEM, USER, UNKNOWN = 0, 1, 2
CLASSED_CHARACTERS = 0xFFFF

_MAGIC, _VERSION = 0xEF718F77, 102
# A dictionary with Extras has a version that MeCab refuses, since it would misjudge every path.
_EXTENDED, _EXTRAS_FILE = 10102, "extras.tdr"
_HEADER = struct.Struct("<10I32s")
_MAX_SCALE = 1 << 16  # a MEMM's node pays up to 700 times this, which must fit in 32 bits
_PLAIN_ASCII = b"a\0+\x1b$B"  # with what shifts the state of UTF-7 and of ISO-2022


class Header(NamedTuple):
    magic: int
    version: int
    kind: int
    entries: int
    right_ids: int
    left_ids: int
    trie_bytes: int
    row_bytes: int
    feature_bytes: int
    unused: int
    charset: bytes

    @property
    def charset_name(self) -> str:
        return self.charset.split(b"\0")[0].decode("ascii", "replace")


def read_file(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise TadoruError(f"cannot read {path}: {error.strerror}") from error


def read_header(path: Path) -> Header:
    data = read_file(path, _HEADER.size)
    if len(data) < _HEADER.size:
        raise damaged(path, "it is shorter than a header")
    header = Header(*_HEADER.unpack(data))
    size = _HEADER.size + header.trie_bytes + header.row_bytes + header.feature_bytes
    if not header.magic ^ _MAGIC == size == path.stat().st_size:
        raise damaged(path, "its size is not what its header says")
    require(
        header.version in (_VERSION, _EXTENDED),
        f"{path} has format version {header.version}, and tadoru reads {_VERSION}; "
        "compile its source with `tadoru morph build`",
    )
    return header


def read_parts(folder: Path) -> Parts:
    matrix = _read_matrix(folder / "matrix.bin")
    known = read_lexicon(folder / "sys.dic", SYSTEM, matrix.shape)
    unknown = read_lexicon(folder / "unk.dic", UNKNOWN, matrix.shape)
    classes = _read_classes(folder / "char.bin")
    if missing := set(classes.names) - set(unknown.surfaces):
        raise damaged(folder / "unk.dic", f"it has no row for {min(missing)!r} of char.bin")
    extended = read_header(folder / "sys.dic").version == _EXTENDED
    extras = _read_extras(folder / _EXTRAS_FILE, matrix.shape) if extended else None
    return Parts(known, unknown, matrix, classes, extras)


def _read_extras(path: Path, shape: tuple[int, ...]) -> Extras:
    require(path.is_file(), f"{path.parent} has no {path.name}; copy the whole folder again")
    settings, arrays = read_model(path)
    with checking(path):
        costs, kinds, insides = (arrays[name].ravel() for name in Extras._fields[:3])
        scale = int(settings["local_scale"])
        sized = KINDS < len(costs) < 1 << 31 and len(kinds) == sum(shape)
        require(sized and len(insides) in (0, shape[0]), "it does not fit matrix.bin")
        require(0 <= scale <= _MAX_SCALE, "its cost factor is impossible")
        require(not insides[:1].any(), "it makes the end of a sentence a part of a word")
        return Extras(costs.astype("i2"), kinds.astype("u1"), insides.astype("u1"), scale)


def read_lexicon(path: Path, kind: int, shape: tuple[int, ...]) -> Lexicon:
    """The rows of a .dic file, in UTF-8. `shape` is that of the matrix that they must fit."""
    header = read_header(path)
    expected = ("a system", "a user", "an unknown-word")[kind]
    require(header.kind == kind, f"{path} is not {expected} dictionary; check the path")
    require(
        (header.left_ids, header.right_ids) == shape,
        f"{path} was compiled for another dictionary's matrix.bin; compile it again for this one",
    )
    if header.trie_bytes < 8 or header.trie_bytes % 8 or header.row_bytes < 16 * header.entries:
        raise damaged(path, "its parts have impossible sizes")
    codec = codec_of(path)
    data = read_file(path)
    units = np.frombuffer(data, "<i4", header.trie_bytes // 4, _HEADER.size).reshape(-1, 2)
    rows = np.frombuffer(data, ROW, header.entries, _HEADER.size + header.trie_bytes).copy()
    features = data[len(data) - header.feature_bytes :] + b"\0"
    if np.any(rows["left"] >= shape[0]) or np.any(rows["right"] >= shape[1]):
        raise damaged(path, "a context id is outside the matrix")
    if np.any(rows["feature"] >= len(features)):
        raise damaged(path, "a feature is outside the file")
    ends = np.flatnonzero(np.frombuffer(features, np.uint8) == 0)
    which = np.searchsorted(ends, rows["feature"])
    if codec != "utf-8":
        features = b"\0".join(f.decode(codec, "replace").encode() for f in features.split(b"\0"))
        ends = np.flatnonzero(np.frombuffer(features, np.uint8) == 0)
        rows["feature"] = np.r_[0, ends + 1][which]
    rows["size"] = ends[which] - rows["feature"]
    return Lexicon(_surfaces(path, units, header.entries, codec), rows, features)


def codec_of(path: Path) -> str:
    """Python's name for the encoding of a .dic file."""
    charset = read_header(path).charset_name
    with contextlib.suppress(LookupError, ValueError):
        name = {"euc": "euc-jp"}.get(charset.lower(), charset)
        if _PLAIN_ASCII.decode(name, "replace") == _PLAIN_ASCII.decode():
            found = codecs.lookup(name).name
            return "cp932" if found == "shift_jis" else found  # as MeCab on Windows means it
    raise TadoruError(
        f"{path} is in the character set {charset!r}, which tadoru cannot read; "
        "compile its source with `tadoru morph build`"
    )


def _surfaces(path: Path, units: np.ndarray, entries: int, codec: str) -> list[str]:
    """The surface of each row, read back from the Darts trie."""
    base, check = units.T.astype(np.int64)
    leaves = np.flatnonzero((check == np.arange(len(check))) & (base < 0))
    leaves = leaves[np.argsort(-base[leaves])]
    # A leaf holds first row * 256 + count. Reading them in order recovers counts above 255 too.
    counts, first = [], 0
    for value in (-base[leaves] - 1).tolist():
        counts.append(value - (first << 8))
        first += counts[-1]
        if counts[-1] <= 0:
            break
    if first != entries or min(counts, default=1) <= 0:
        raise damaged(path, "its index does not match its rows")
    inner = np.flatnonzero((base > 0) & (base < len(base)))
    owner = np.full(len(base), -1)
    owner[base[inner]] = inner
    size = 2 * len(base)
    while (used := _spell_keys(leaves, owner, check, text := np.empty(size, np.uint8))) > size:
        size *= 4
        if size > 1 << 32:
            break
    if not 0 <= used <= len(text):
        raise damaged(path, "its index is not a tree of words")
    keys = [
        key.decode(codec, "surrogateescape") for key in text[:used][::-1].tobytes().split(b"\0")
    ]
    if max(map(len, keys)) > MAX_SURFACE or "" in keys[1:]:
        raise damaged(path, f"a word is empty or longer than {MAX_SURFACE} characters")
    return list(np.repeat(np.array(keys[:0:-1], object), counts))


@kernel
def _spell_keys(leaves: np.ndarray, owner: np.ndarray, check: np.ndarray, text: np.ndarray) -> int:
    """Write each key backwards, then a NUL. Returns the size, past `text` if it is full, or -1."""
    size = 0
    for leaf in leaves:
        unit, start = owner[leaf], size
        while True:
            if size == len(text):
                return size + 1
            if unit == 0:
                break
            if unit < 0 or size - start > 4 * MAX_SURFACE:
                return -1
            if check[unit] <= 0 or not 2 <= unit - check[unit] <= 256:
                return -1
            text[size] = unit - check[unit] - 1
            size += 1
            unit = owner[check[unit]]
        text[size] = 0
        size += 1
    return size


def _read_matrix(path: Path) -> np.ndarray:
    data = read_file(path)
    rights, lefts = int.from_bytes(data[:2], "little"), int.from_bytes(data[2:4], "little")
    if rights * lefts == 0 or len(data) != 4 + 2 * rights * lefts:
        raise damaged(path, "its size is not what its header says")
    return np.frombuffer(data, "<i2", offset=4).reshape(lefts, rights)


def _read_classes(path: Path) -> Classes:
    data = read_file(path)
    count = int.from_bytes(data[:4], "little")
    if len(data) != 4 + 32 * count + 4 * CLASSED_CHARACTERS:
        raise damaged(path, "its size is not what its header says")
    names = [data[4 + 32 * i : 36 + 32 * i].split(b"\0")[0] for i in range(count)]
    table = np.frombuffer(data, "<u4", offset=4 + 32 * count)
    if np.any(class_number(table) >= count):
        raise damaged(path, "a character is in a class that does not exist")
    return Classes([name.decode(errors="replace") for name in names], table)


def write_dictionary(folder: Path, parts: Parts, settings: Mapping[str, str] | None) -> None:
    """Write a UTF-8 dictionary, for MeCab too if it has no extras. `settings` become its dicrc."""
    lefts, rights = parts.matrix.shape
    version = _EXTENDED if parts.extras else _VERSION
    names = b"".join(name.encode().ljust(32, b"\0") for name in parts.classes.names)
    files = {
        "sys.dic": _compile_lexicon(parts.known, SYSTEM, parts.matrix.shape, version),
        "unk.dic": _compile_lexicon(parts.unknown, UNKNOWN, parts.matrix.shape, _VERSION),
        "matrix.bin": [struct.pack("<2H", rights, lefts), parts.matrix.astype("<i2").tobytes()],
        "char.bin": [struct.pack("<I", len(names) // 32), names, parts.classes.table.tobytes()],
    }
    if settings is not None:
        settings = {"bos-feature": "BOS/EOS", **settings, "config-charset": "UTF-8"}
        files["dicrc"] = [f"{key} = {value}\n".encode() for key, value in settings.items()]
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:  # no file is replaced until all are written
        for name, pieces in files.items():
            file = stack.enter_context(replacing(folder / name))
            file.writelines(pieces)
            file.flush()
        if parts.extras:
            arrays = parts.extras._asdict()
            scale = {"local_scale": arrays.pop("local_scale")}
            write_model(folder / _EXTRAS_FILE, Contents(scale, arrays))


def _compile_lexicon(
    lexicon: Lexicon, kind: int, shape: tuple[int, ...], version: int
) -> list[bytes]:
    surfaces, order, starts = group_homographs(lexicon.surfaces)
    keys = [surface.encode() for surface in surfaces]
    symbols = np.frombuffer(b"\0".join([*keys, b""]), np.uint8).astype(np.int32)
    symbols += symbols > 0  # symbol 0 ends a key
    units, _ = build_trie(Keys(symbols, starts_of(keys, gap=1)), 257)
    darts = np.column_stack([units["base"], np.maximum(units["check"], 0)]).astype("<i4")
    leaves = np.flatnonzero((darts[:, 0] == 0) & (darts[:, 1] > 0))
    darts[leaves, 0] = -((starts[:-1] << 8) + np.diff(starts))[units["key"][leaves]] - 1
    rows = lexicon.rows[order]
    rows["size"] = 0
    body = [darts.tobytes(), rows.tobytes(), lexicon.features]
    sizes = list(map(len, body))
    magic = (_HEADER.size + sum(sizes)) ^ _MAGIC
    header = _HEADER.pack(magic, version, kind, len(rows), *shape[::-1], *sizes, 0, b"UTF-8")
    return [header, *body]
