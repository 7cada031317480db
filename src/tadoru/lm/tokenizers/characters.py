"""One token for each character."""

from collections.abc import Sequence

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import IS_SPACE, PADDING, padded
from tadoru.core.machine import i64, load64, store64, u
from tadoru.core.vocabulary import MARKERS
from tadoru.lm.tokenizers.base import SPACE_MARK, Tokenizer

_UNK, _BOS, _EOS, _SPACE = (
    int.from_bytes(token.encode(), "little") for token in (*MARKERS, SPACE_MARK + " ")
)


class Characters(Tokenizer):
    """A run of white space inside a line is one token. Markers stay whole."""

    name = "char"
    splits_words = True

    def separate(self, lines: bytes) -> bytes:
        out = np.empty(4 * len(lines) + PADDING, np.uint8)
        return out[: _space_out(padded(lines), out)].tobytes()

    def join(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).replace(SPACE_MARK, " ")

    def split_prompt(self, text: str) -> tuple[list[str], str]:
        tokens = self.split(text)
        return tokens + [SPACE_MARK] * (bool(tokens) and text[-1] in " \t"), ""


@inline
def _token_size(ahead: int) -> tuple[int, bool]:
    """The bytes in the token that starts these eight, and whether it is <s> or </s>."""
    if ahead & 0xFF == ord("<"):
        if ahead & 0xFFFFFF == _BOS:
            return 3, True
        if ahead & 0xFFFFFFFF == _EOS:
            return 4, True
        if ahead & 0xFFFFFFFFFF == _UNK:
            return 5, False
    lead = ahead & 0xFF
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0), False


@kernel
def _space_out(text: np.ndarray, out: np.ndarray) -> int:
    at = size = 0
    started = gap = False
    while at < len(text) - PADDING:
        if text[u(at)] == ord("\n"):
            out[u(size)] = ord("\n")
            at, size, started, gap = at + 1, size + 1, False, False
        elif IS_SPACE[text[u(at)]]:
            at, gap = at + 1, started
        else:
            length, boundary = _token_size(i64(load64(text, at)))
            store64(out, size, u(_SPACE))
            size += 4 * (gap and not boundary)
            store64(out, size, load64(text, at))
            out[u(size + length)] = ord(" ")
            at, size, started, gap = at + length, size + length + 1, not boundary, False
    return size
