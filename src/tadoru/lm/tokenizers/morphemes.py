"""Japanese and Korean, split into morphemes by the analyser."""

import functools
import os
import re
from pathlib import Path

from xxhash import xxh32

from tadoru.core.errors import TadoruError, require
from tadoru.lm.tokenizers.base import Tokenizer
from tadoru.lm.tokenizers.marked import MarksSpaces
lazy from tadoru.morph import Tagger
lazy from tadoru.morph.compiled import FILES
lazy from tadoru.morph.locate import find_dictionary, installed_dictionary

_STAMPED = re.compile(r"(.*)#([0-9a-f]{8})", re.DOTALL).fullmatch
_SAMPLE = 1 << 20  # bytes of each file; training again changes nearly every cost


@functools.cache
def _installed(language: str) -> Tagger:
    return Tagger(installed_dictionary(language))


@functools.cache
def _tagger(dictionary: str, stamp: str) -> Tagger:
    if stamp:
        cure = "put it back, or name the one to use with --tokenizer mecab:FOLDER"
        require(os.path.isdir(dictionary), f"the model's dictionary {dictionary} is gone; {cure}")
    tagger = Tagger(dictionary)
    if stamp and stamp != _stamp(dictionary):
        raise TadoruError(f"{dictionary} has changed since the model was given it; {cure}")
    return tagger


def _stamp(folder: str) -> str:
    """The same for any copy of a compiled dictionary."""
    digest = xxh32()
    for path in filter(Path.is_file, (Path(folder, name) for name in FILES)):
        with path.open("rb") as file:
            digest.update(b"%d %b" % (path.stat().st_size, file.read(_SAMPLE)))
    return digest.hexdigest()


class Japanese(MarksSpaces):
    name = "ja"
    sequel = "、"

    def analyse(self, lines: bytes) -> bytes:
        return _installed(self.name).wakati(lines, mark_spaces=True)


class Korean(Japanese):
    """The first word of a line gets ▁ too, so that it is the same token there as elsewhere."""

    name = "ko"
    sequel = " 사람"

    def analyse(self, lines: bytes) -> bytes:
        return super().analyse((b" " + lines.replace(b"\n", b"\n "))[:-1])


class Mecab(Tokenizer):
    """What `mecab -Owakati` gives, which other toolkits' models are trained on. It has no ▁."""

    def __init__(self, dictionary: str) -> None:
        """A folder's name is made to mean the same from any working directory, and later."""
        if os.path.isdir(dictionary):
            folder = str(find_dictionary(dictionary))
            dictionary = f"{folder}#{_stamp(folder)}"
        stamped = _STAMPED(dictionary)
        self.name = f"mecab:{dictionary}"
        self._dictionary = stamped.groups() if stamped else (dictionary, "")

    def separate(self, lines: bytes) -> bytes:
        return _tagger(*self._dictionary).wakati(lines)
