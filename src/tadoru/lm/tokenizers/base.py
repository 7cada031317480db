"""What a tokenizer does, and the one that splits at white space."""

import functools
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from tadoru.core.text import Block

SPACE_MARK = "▁"  # stands for a space, where spaces are not what separates tokens

_composed = functools.partial(normalize, "NFC")


def as_tokens(separated: bytes) -> list[str]:
    """What lies between ASCII white space or NULs."""
    return [token.decode() for token in separated.replace(b"\0", b" ").split()]


class Tokenizer:
    """Text to tokens and back. This one takes text whose tokens are separated by spaces."""

    name = "space"
    composes = True  # whether decomposed characters are read as composed ones
    splits_words = False  # whether tokens run together, with SPACE_MARK for a space
    line_break = "\n"  # what stands for one inside a document; any other makes it one sentence

    def separate(self, lines: bytes) -> bytes:
        """Put spaces between the tokens of UTF-8 lines, each of which ends in LF."""
        return lines

    def join(self, tokens: Sequence[str]) -> str:
        """Write tokens the way that the language does."""
        return " ".join(tokens)

    def split_prompt(self, text: str) -> tuple[list[str], str]:
        """The tokens of a sentence's beginning, and how the next token must start."""
        return self.split(text), ""

    def split_unfinished(self, text: str) -> list[str]:
        """The tokens of a sentence's beginning whose last word is half typed."""
        return self.split(text)

    def is_byte(self, token: str) -> bool:
        """Whether the token stands for one byte of a character that has no token of its own."""
        return False

    def spellings(self, word: str) -> list[str]:
        """The tokens that stand for a word in a user's list."""
        return [self.compose(word)]

    def arrays(self) -> dict[str, np.ndarray]:
        """What a model file needs, beside the name, to make this tokenizer again."""
        return {}

    def compose(self, text: str) -> str:
        return _composed(text) if self.composes else text

    def split_text(self, text: str) -> bytes:
        """One line of tokens."""
        return self.separate((self.compose(text).replace("\n", " ") + "\n").encode())

    def split_texts(self, texts: Sequence[str]) -> bytes:
        """One line of tokens for each text."""
        if self.composes:
            texts = list(map(_composed, texts))
        if "\n" in "".join(texts):
            texts = [text.replace("\n", " ") for text in texts]
        return self.separate("\n".join([*texts, ""]).encode())

    def split_block(self, block: Block) -> bytes:
        return self.separate(self.compose_block(block))

    def compose_block(self, block: Block) -> bytes:
        if block.data.isascii():
            return block.data
        lines = block.text().split("\n")
        # By line, so that one combining mark does not slow the whole block.
        composed = list(map(_composed, lines)) if self.composes else lines
        return block.data if composed == lines else "\n".join(composed).encode()

    def split(self, text: str) -> list[str]:
        return as_tokens(self.split_text(text))


class Verbatim(Tokenizer):
    """For imported models, whose words may be in any Unicode form."""

    name = "verbatim"
    composes = False
