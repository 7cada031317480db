"""What every KenLM binary has: a header, then a vocabulary of hashes, tables, and the words."""

import struct
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.lexicon import NOTHING
from tadoru.core.modelfile import damaged
from tadoru.core.output import FilePath
from tadoru.core.vocabulary import Vocabulary
from tadoru.lm.ngram.trie import MAX_ORDER

PROBING, REST_PROBING, TRIE, QUANTISED_TRIE, ARRAY_TRIE, QUANTISED_ARRAY_TRIE = range(6)

_NAME = b"mmap lm http://kheafield.com/code "
_VERSION = b"format version 5\n"
# Known numbers, by which a file shows the byte order and padding of the machine that wrote it.
_SAMPLES = struct.pack("<fffIIIQ", 0, 1, -0.5, 1, 0xFFFFFFFF, 0, 1)
_SAMPLES_AT, _FIELDS_AT = 56, 88
_FIELDS = struct.Struct("<B3xfI?3xI")
_REBUILD = "build it again from the ARPA file, or load that"


class Header(NamedTuple):
    kind: int
    multiplier: float  # buckets for each entry of a probing table
    counts: list[int]
    size: int


def read_header(path: FilePath, data: np.ndarray) -> Header:
    head = data[: _FIELDS_AT + _FIELDS.size + 8 * 256].tobytes()
    if head.startswith(_NAME + b"incomplete"):
        raise TadoruError(f"{path} is a KenLM binary whose build did not finish; {_REBUILD}")
    if len(head) < _FIELDS_AT + _FIELDS.size or not head.startswith(_NAME + _VERSION[:-2]):
        raise damaged(path, "its header cannot be read")
    order, multiplier, kind, has_words, version = _FIELDS.unpack_from(head, _FIELDS_AT)
    for readable, variant in [
        (head.startswith(_NAME + _VERSION), "in a format version other than 5"),
        (head[_SAMPLES_AT:_FIELDS_AT] == _SAMPLES, "from a big-endian or old 32-bit machine"),
        (kind <= QUANTISED_ARRAY_TRIE, f"of model type {kind}"),
        (version == (kind >= TRIE), f"with search version {version}"),
        (has_words, "without vocabulary strings (build_binary -v)"),
    ]:
        require_variant(readable, path, variant)
    end = _FIELDS_AT + _FIELDS.size + 8 * order
    if not (2 <= order <= MAX_ORDER and end <= len(head) and 1 <= multiplier < 1e6):
        raise damaged(path, "its header cannot be read")
    counts = struct.unpack_from(f"<{order}Q", head, _FIELDS_AT + _FIELDS.size)
    if not counts[0]:  # a trie's rows would take no bits, so its size would not bound their number
        raise damaged(path, "it has no words")
    require_variant(max(counts) < NOTHING, path, "with over 4 billion n-grams of one order")
    return Header(kind, multiplier, list(counts), (end + 7) // 8 * 8)


def require_variant(readable: bool, path: FilePath, variant: str) -> None:
    require(readable, f"{path} is a KenLM binary {variant}, which tadoru does not read; {_REBUILD}")


def read_words(data: np.ndarray, count: int) -> tuple[Vocabulary, np.ndarray]:
    """From the file's last part: its vocabulary, and our id for each of KenLM's numbers."""
    lines = data.tobytes().replace(b"\0", b"\n")
    words = lines.decode(errors="surrogateescape").split("\n")
    require(words[0] == "<unk>" and words[count:] == [""], "its list of words is not whole")
    vocabulary = Vocabulary.from_words(words)
    ids = vocabulary.ids(lines)
    require(len(ids) == count and NOTHING not in ids, "its list of words is not whole")
    return vocabulary, ids
