"""Japanese and Korean, split into morphemes by the analyser."""

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tadoru.core.vocabulary import MARKERS
from tadoru.lm.tokenizers.base import SPACE_MARK, Tokenizer

if TYPE_CHECKING:
    from tadoru.morph import Tagger

_MARKER = "|".join(MARKERS).encode()
_FIND_MARKER, _SPLIT = re.compile(_MARKER).search, re.compile(rb"(%s|\n)" % _MARKER).split


@functools.cache
def _tagger(name: str) -> "Tagger":
    from tadoru.morph import Tagger

    return Tagger(name)


class Japanese(Tokenizer):
    """A token that followed a space starts with ▁, so that joining restores the spacing."""

    name = "ja"

    def separate(self, lines: bytes) -> bytes:
        if not _FIND_MARKER(lines):
            return self._analyse(lines)
        # The analyser would take markers apart, so it gets the text between them.
        pieces = _SPLIT(lines)
        for i, before in enumerate(pieces[1::2], 1):
            if before == b"<s>":
                pieces[2 * i] = pieces[2 * i].lstrip(b" \t")
        pieces[::2] = self._analyse(b"\n".join([*pieces[::2], b""])).split(b"\n")[:-1]
        return b" ".join(pieces).removesuffix(b" ")

    def _analyse(self, lines: bytes) -> bytes:
        return _tagger(self.name).wakati(lines, mark_spaces=True)

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).replace(SPACE_MARK, " ")

    def split_prompt(self, text: str) -> tuple[list[str], str]:
        tokens = self.split(text)
        return tokens, SPACE_MARK * (bool(tokens) and text[-1] in " \t")

    def spellings(self, word: str) -> list[str]:
        word = self.compose(word)
        return (
            [word] if word.startswith(SPACE_MARK) or word in MARKERS else [word, SPACE_MARK + word]
        )


class Korean(Japanese):
    """The first word of a line gets ▁ too, so that it is the same token there as elsewhere."""

    name = "ko"

    def _analyse(self, lines: bytes) -> bytes:
        return super()._analyse((b" " + lines.replace(b"\n", b"\n "))[:-1])
