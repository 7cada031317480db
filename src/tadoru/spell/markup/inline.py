"""Hide the code spans, tags, link targets and link labels of one Markdown paragraph."""

import re

from tadoru.spell.markup.blocks import TAG
from tadoru.spell.markup.mask import FILLER, Mask

REACH = 2000  # characters: so much prose at most is lost to two stray marks

_MARK = re.compile(r"\\[\\`<\[\]${]|``*+|<|\[|\]")
_TICKS = re.compile("``*+")
_ANGLED = re.compile(rf"{TAG} | <[\w.+-]++[:@][^\s<>]*+>", re.VERBOSE)
_UNFINISHED_TAG = re.compile(r"</?[A-Za-z]|<!--")
_TITLE = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\((?:[^()\\]|\\.)*\))"""
_ADDRESS = r"(?:<[^<>\n]*+>|(?:[^\s()\\]++|\\\S|\((?:[^\s()]++|\([^\s()]*+\))*\))*)"
_TARGET = re.compile(rf"\(\s*+{_ADDRESS}(?:\s++{_TITLE})?\s*+\)", re.DOTALL)
_LABEL = re.compile(r"\[(?!\s*+\]|\^)(?:[^\[\]\\`]|\\.){1,999}\]", re.DOTALL)
_LINE_MARKS = re.compile(r"[-+*\d.) \t\ufeff]*+")
_DEFINITION = re.compile(
    rf""":\s*+(?:\S++\s++{_TITLE}(?=[ \t]*+$))?[^\n]*+""",
    re.DOTALL | re.MULTILINE,
)
_WORD_GOES_ON = re.compile(r"[^\w\s]{0,8}+\w")


def hide_inline(text: str, offset: int, unfinished: bool, mask: Mask) -> None:
    """The paragraph is at `offset` in the document. If it is `unfinished`, it may go on."""
    if _MARK.search(text):
        _Paragraph(text, offset, unfinished, mask).hide()


class _Paragraph:
    def __init__(self, text: str, offset: int, unfinished: bool, mask: Mask) -> None:
        self._text, self._offset, self._unfinished, self._mask = text, offset, unfinished, mask
        self._brackets: list[int] = []

    def hide(self) -> None:
        at = 0
        while mark := _MARK.search(self._text, at):
            start, at = mark.span()
            if mark[0] == "[":
                self._brackets.append(start)
            elif mark[0] == "]":
                at = self._close_bracket(start)
            elif mark[0] == "<":
                at = self._tag(start)
            elif mark[0][0] == "`":
                at = self._code(start, at)
            elif mark[0] != "\\\\":  # an escaped mark must open nothing for `Embedded` either
                self._hide(start, at)
        if self._brackets:
            self._left_open(self._brackets[-1])

    def _hide(self, start: int, end: int, filler: str = FILLER) -> None:
        self._mask.hide(self._offset + start, self._offset + end, filler)

    def _left_open(self, start: int) -> None:
        self._mask.undecided |= self._unfinished and len(self._text) - start < REACH

    def _code(self, start: int, end: int) -> int:
        for ticks in _TICKS.finditer(self._text, end, start + REACH):
            if len(ticks[0]) == end - start:
                self._hide(start, ticks.end())
                return ticks.end()
        self._left_open(start)
        return end

    def _tag(self, start: int) -> int:
        """The "<" stays, and so do comments: `Embedded` looks for them next."""
        text = self._text
        if tag := _ANGLED.match(text, start):
            self._hide(start + 1, tag.end())
            return tag.end()
        if text.startswith("<!--", start) and (end := text.find("-->", start, start + REACH)) > 0:
            return end
        if _UNFINISHED_TAG.match(text, start):
            self._left_open(start)
        return start + 1

    def _close_bracket(self, at: int) -> int:
        text, end = self._text, at + 1
        start = self._brackets.pop() if self._brackets else at
        is_note = text.startswith("[^", start)
        label = None if is_note else _LABEL.match(text, end)
        end = label.end() if label else end
        if target := _TARGET.match(text, end):
            end = target.end()
        elif text.startswith(("(", "["), end):
            self._left_open(end)
        if end > at + 1 and not is_note:  # blanks, unlike the filler, leave the last word a word
            self._hide(at + 1, end, FILLER if _WORD_GOES_ON.match(text, end) else " ")
        elif 0 < at - start < REACH:  # perhaps a label, which may be defined anywhere
            self._hide(start, end)
            if not is_note and (rest := self._definition(start, end)):
                self._hide(*rest.span())
                self._left_open(end)
        return end

    def _definition(self, start: int, end: int) -> re.Match[str] | None:
        text = self._text
        if not text.startswith(":", end):
            return None
        first = _LINE_MARKS.fullmatch(text, text.rfind("\n", 0, start) + 1, start)
        return _DEFINITION.match(text, end) if first else None
