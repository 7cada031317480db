"""What the tokenizers that keep a text's spacing have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from tadoru.core.vocabulary import MARKERS
from tadoru.lm.tokenizers.base import SPACE_MARK, Tokenizer

_MARKER = "|".join(MARKERS).encode()
_FIND_MARKER, _SPLIT = re.compile(_MARKER).search, re.compile(rb"(%s|\n)" % _MARKER).split


class MarksSpaces(Tokenizer, ABC):
    """A token that followed a space starts with ▁, so that joining restores the spacing."""

    splits_words = True
    sequel = ""  # is put after a prompt, so that its last word is not read as a sentence's last

    @abstractmethod
    def analyse(self, lines: bytes) -> bytes:
        """As `separate`, with no regard for markers."""

    def separate(self, lines: bytes) -> bytes:
        if not _FIND_MARKER(lines):
            return self.analyse(lines)
        # Analysis would take markers apart, so it gets the text between them.
        pieces = _SPLIT(lines)
        for i, before in enumerate(pieces[1::2], 1):
            if before == b"<s>":
                pieces[2 * i] = pieces[2 * i].lstrip(b" \t")
        pieces[::2] = self.analyse(b"\n".join([*pieces[::2], b""])).split(b"\n")[:-1]
        return b" ".join(pieces).removesuffix(b" ")

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).replace(SPACE_MARK, " ")

    def split_prompt(self, text: str) -> tuple[list[str], str]:
        tokens = self.split(text)
        if tokens and self.sequel:
            going_on = self.split(text.rstrip(" \t") + self.sequel)[:-1]
            tokens = going_on if "".join(going_on) == "".join(tokens) else tokens
        return tokens, SPACE_MARK * (bool(tokens) and text[-1] in " \t")

    def spellings(self, word: str) -> list[str]:
        word = self.compose(word)
        return (
            [word] if word.startswith(SPACE_MARK) or word in MARKERS else [word, SPACE_MARK + word]
        )
