"""Raw English: punctuation comes off the ends of words, and goes back on.

Whatever is inside a word stays there, so don't, well-known, 3.14 and addresses are one token each.
A quotation mark becomes an opening or a closing one by its place, however it was typed.
"""

import re
from collections.abc import Sequence

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import IS_SPACE, PADDING, padded
from tadoru.core.machine import copy_bytes, i64, load64, store64, u
from tadoru.lm.tokenizers.base import Tokenizer

_OPENERS = "([{$£€\"'"
_CLOSERS = ".,;:!?%)]}\"'"
_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof Rev St Mt Jr Sr Gen Col Capt Lt Sgt Gov Sen Rep Messrs Inc Ltd Co Corp "
    "Jan Feb Aug Sept Oct Nov Dec Fig vs etc al cf pp"
)
_NO_SPACE_AFTER = {*_OPENERS, "“", "‘", "—"} - {'"', "'"}
_NO_SPACE_BEFORE = {*_CLOSERS, "”", "’", "—", "..."} - {'"', "'"}
_ENDS_OPEN = re.compile(r"(^|\s)[(\[{]*[\"'“‘]+\Z").search
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")


def _packed(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


_OPENS = np.isin(np.arange(256), [ord(c) for c in _OPENERS if c.isascii()])
_CLOSES = np.isin(np.arange(256), [ord(c) for c in _CLOSERS])
_IS_LETTER = np.array([bytes([byte]).isalpha() for byte in range(256)])
_SHORT_FORMS = np.array([_packed(word) for word in _ABBREVIATIONS.split()])
_POUND, _EURO, _DOTS = _packed("£"), _packed("€"), _packed("...")
_OPEN_DOUBLE, _CLOSE_DOUBLE, _OPEN_SINGLE, _CLOSE_SINGLE = map(_packed, "“”‘’")
_DASH, _ELLIPSIS, _NO_BREAK = map(_packed, "—…\u00a0")
_SPACED_DASH, _SPACED_DOTS = _packed(" — "), _packed("... ")


class English(Tokenizer):
    name = "en"

    def separate(self, lines: bytes) -> bytes:
        plain = np.empty(3 * len(lines) + PADDING, np.uint8)
        size = _simplify(padded(lines), plain)
        out = np.empty(4 * size + PADDING, np.uint8)
        return out[: _split_words(plain, size, out)].tobytes()

    def split_prompt(self, text: str) -> tuple[list[str], str]:
        # A quotation mark opens only if a word follows it.
        return self.split(text + "x")[:-1] if _ENDS_OPEN(text[-8:]) else self.split(text), ""

    def split_unfinished(self, text: str) -> list[str]:
        if not (text[-2:-1].isalpha() and text[-1] in "'’"):
            return self.split(text)
        *tokens, last = self.split(text + "x")  # an apostrophe stays only inside a word
        return [*tokens, last[:-1]]

    def spellings(self, word: str) -> list[str]:
        tokens = self.split(word)
        return tokens if len(tokens) == 1 and any(map(str.isalpha, word)) else [self.compose(word)]

    def join(self, tokens: Sequence[str]) -> str:
        pieces = []
        for previous, token in zip([None, *tokens], tokens, strict=False):
            glued = previous is None or previous in _NO_SPACE_AFTER or token in _NO_SPACE_BEFORE
            pieces.append(token if glued else " " + token)
        return "".join(pieces).translate(_STRAIGHT)


@inline
def _bytes_at(text: np.ndarray, at: int, count: int) -> int:
    return i64(load64(text, at)) & ((1 << 8 * count) - 1)


@kernel
def _simplify(text: np.ndarray, out: np.ndarray) -> int:
    """Straighten quotation marks, and part the words around a dash or an ellipsis."""
    at = size = 0
    while at < len(text) - PADDING:
        byte = i64(text[u(at)])
        value, read, written = byte, 1, 1
        if byte >= 0xC2 or byte == ord("-"):
            three = _bytes_at(text, at, 3)
            if three in (_OPEN_DOUBLE, _CLOSE_DOUBLE):
                value, read = ord('"'), 3
            elif three in (_OPEN_SINGLE, _CLOSE_SINGLE):
                value, read = ord("'"), 3
            elif three == _DASH:
                value, read, written = _SPACED_DASH, 3, 5
            elif three == _ELLIPSIS:
                value, read, written = _SPACED_DOTS, 3, 4
            elif three & 0xFFFF == _NO_BREAK:
                value, read = ord(" "), 2
            # Two hyphens after a letter are a dash; after a space they start an --option.
            elif three & 0xFFFF == 0x2D2D and at and _IS_LETTER[text[u(at - 1)]]:
                value, read, written = _SPACED_DASH, 2, 5
        store64(out, size, u(value))
        at, size = at + read, size + written
    return size


@inline
def _opener_size(text: np.ndarray, at: int) -> int:
    if text[u(at)] < 0x80:
        return i64(_OPENS[text[u(at)]])
    return 2 * (_bytes_at(text, at, 2) == _POUND) + 3 * (_bytes_at(text, at, 3) == _EURO)


@inline
def _keeps_stop(text: np.ndarray, start: int, end: int) -> bool:
    """Whether the full stop after text[start:end] belongs to it: Mr., J., U.S., e.g."""
    if end - start == 1:
        return ord("A") <= text[start] <= ord("Z") and text[start] != ord("I")
    if end - start > 2 and text[end - 2] == ord("."):
        return _IS_LETTER[text[end - 1]] and _IS_LETTER[text[end - 3]] and end - start < 8
    found = False
    for form in _SHORT_FORMS:
        found |= form == _bytes_at(text, start, min(end - start, 7))
    return found


@inline
def _word_end(text: np.ndarray, start: int, end: int) -> int:
    """Where text[start:end] stops being a word and becomes closing punctuation."""
    core = end
    while core > start and _CLOSES[text[u(core - 1)]]:
        core -= 1
    if start < core < end:
        if text[core] == ord(".") and text[core + 1] != ord("."):
            return core + _keeps_stop(text, start, core)
        depth = 0  # f(x) keeps the bracket that it opened
        for at in range(start, core):
            depth += (text[at] == ord("(") or text[at] == ord("[")) * 1
            depth -= (text[at] == ord(")") or text[at] == ord("]")) * 1
        while depth > 0 and (text[core] == ord(")") or text[core] == ord("]")):
            core, depth = core + 1, depth - 1
    return core


@inline
def _put_mark(out: np.ndarray, size: int, mark: int, length: int, double: int, single: int) -> int:
    if mark == ord('"') or mark == ord("'"):
        mark, length = double if mark == ord('"') else single, 3
    store64(out, size, u(mark | ord(" ") << 8 * length))
    return size + length + 1


@kernel
def _split_words(text: np.ndarray, text_size: int, out: np.ndarray) -> int:
    start = size = 0
    while start < text_size:
        end = start
        while not IS_SPACE[text[u(end)]]:
            end += 1
        core = _word_end(text, start, end)
        while start < core and _opener_size(text, start):
            length = _opener_size(text, start)
            mark = _bytes_at(text, start, length)
            size = _put_mark(out, size, mark, length, _OPEN_DOUBLE, _OPEN_SINGLE)
            start += length
            if not _opener_size(text, start):
                core = _word_end(text, start, end)
        copy_bytes(out, size, text, start, core - start)
        size += core - start
        out[u(size)] = ord(" ")
        size += core > start
        while core < end:
            length = 3 if _bytes_at(text, core, 3) == _DOTS else 1
            mark = _bytes_at(text, core, length)
            size = _put_mark(out, size, mark, length, _CLOSE_DOUBLE, _CLOSE_SINGLE)
            core += length
        out[u(size)] = ord("\n")
        size += text[u(end)] == ord("\n")
        start = end + 1
    return size
