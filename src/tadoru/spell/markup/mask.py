"""The spans of a text that are to be overwritten."""

import re

FILLER = "_"  # makes its word opaque

_VISIBLE = re.compile(r"\S[^\r\n]*")


class Mask:
    def __init__(self) -> None:
        self._spans: list[tuple[int, int, str]] = []
        self.undecided = False  # the lines after the text may change what is hidden in it

    def hide(self, start: int, end: int, filler: str = FILLER) -> None:
        """Spans come in any order and may overlap. Line ends and indentation stay."""
        self._spans.append((start, end, filler))

    def apply(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, filler in sorted(self._spans):
            if end > done:
                start = max(start, done)
                pieces += text[done:start], _filled(text[start:end], filler)
                done = end
        return "".join([*pieces, text[done:]])


def _filled(text: str, filler: str) -> str:
    return _VISIBLE.sub(lambda line: filler * len(line[0]), text)
