"""Subwords from a SentencePiece model, which travels inside the language model's file."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from tadoru.core.errors import MissingExtra, require
from tadoru.core.hangul import KEY_OF_INITIAL, is_hangul
from tadoru.lm.tokenizers.marked import MarksSpaces

_BYTE_PIECE = re.compile(rb"<0x([0-9A-F]{2})>")


class SentencePiece(MarksSpaces):
    """Its name has a hash of the model, so that equal names split text alike."""

    family = "sentencepiece"

    def __init__(self, proto: bytes, name: str | None = None) -> None:
        """`proto` is the content of a .model file, and is empty if only the `name` is known."""
        self._proto = proto
        self.name = name or f"{self.family}-{xxh3_64_hexdigest(proto)}"

    @functools.cached_property
    def processor(self) -> Any:
        try:
            from sentencepiece import SentencePieceProcessor
        except ImportError:
            raise MissingExtra.of("this tokenizer needs SentencePiece", "sentencepiece") from None
        require(
            self._proto,
            "this model's file does not hold its SentencePiece model; "
            f"name that with --tokenizer {self.family}:FILE",
        )
        return SentencePieceProcessor(model_proto=self._proto)

    def analyse(self, lines: bytes) -> bytes:
        encode = self.processor.encode_as_pieces  # its releases disagree on how to get bytes
        pieces = (" ".join(encode(line)) for line in lines.decode().split("\n")[:-1])
        return "\n".join([*pieces, ""]).encode()

    def join(self, tokens: Sequence[str]) -> str:
        text = super().join(tokens).encode(errors="surrogateescape")
        whole = _BYTE_PIECE.sub(lambda match: bytes([int(match[1], 16)]), text)
        return whole.decode(errors="replace")

    def is_byte(self, token: str) -> bool:
        return bool(_BYTE_PIECE.fullmatch(token.encode(errors="surrogateescape")))

    def split_unfinished(self, text: str) -> list[str]:
        tokens = self.split(text)
        last = self.join(tokens[-3:])  # Hangul has three bytes, and the next key may change it
        if (
            len(last) == 1
            and self.is_byte(tokens[-1])
            and (is_hangul(last) or last in KEY_OF_INITIAL)
        ):
            return [*tokens[:-3], last]
        return tokens

    def arrays(self) -> dict[str, np.ndarray]:
        return {"tokenizer": np.frombuffer(self._proto, np.uint8)} if self._proto else {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._proto, self.name)


class _Simplified(dict[int, str]):
    """What CCNet makes of each character of decomposed text, worked out on first sight."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        self[code] = {"Mn": "", "Cc": "", "Nd": "0"}.get(category, chr(code))
        return self[code]


_PLAINER = "，, 、, 。. ´' ’' ∶: ：: ？? ！! （( ）) ；; –- ━- ►- ～~ \u3008< \u3009> 【[ 】] ％%"
_SIMPLIFIED = _Simplified(
    {ord(mark): '"' for mark in "„“”«»「」《》"}
    | {ord(pair[0]): pair[1] for pair in _PLAINER.split()}
    | {ord("—"): " - ", ord("．"): ". ", ord("…"): "..."}
)


class CCNet(SentencePiece):
    """First drops case, accents and control characters, and simplifies digits and punctuation.

    Line breaks are among the control characters, so a whole document is one sentence.
    """

    family = "ccnet"
    composes = False
    line_break = "\r"

    def separate(self, lines: bytes) -> bytes:
        plain = (
            unicodedata.normalize("NFD", line.strip().lower()).translate(_SIMPLIFIED)
            for line in lines.decode().split("\n")
        )
        return self.analyse("\n".join(plain).encode())
