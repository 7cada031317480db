"""Japanese and Korean, split into morphemes by the analyser."""

import functools
import os
from typing import TYPE_CHECKING

from tadoru.lm.tokenizers.base import Tokenizer
from tadoru.lm.tokenizers.marked import MarksSpaces

if TYPE_CHECKING:
    from tadoru.morph import Tagger


@functools.cache
def _tagger(name: str) -> "Tagger":
    from tadoru.morph import Tagger

    return Tagger(name)


class Japanese(MarksSpaces):
    name = "ja"

    def analyse(self, lines: bytes) -> bytes:
        return _tagger(self.name).wakati(lines, mark_spaces=True)


class Korean(Japanese):
    """The first word of a line gets ▁ too, so that it is the same token there as elsewhere."""

    name = "ko"

    def analyse(self, lines: bytes) -> bytes:
        return super().analyse((b" " + lines.replace(b"\n", b"\n "))[:-1])


class Mecab(Tokenizer):
    """What `mecab -Owakati` gives, which other toolkits' models are trained on. It has no ▁."""

    def __init__(self, dictionary: str) -> None:
        if os.path.isdir(dictionary):  # the name must mean the same from any working directory
            from tadoru.morph.locate import find_dictionary

            dictionary = str(find_dictionary(dictionary))
        self.name, self._dictionary = f"mecab:{dictionary}", dictionary

    def separate(self, lines: bytes) -> bytes:
        return _tagger(self._dictionary).wakati(lines)
