"""Follow CommonMark's quotes, lists and blocks, as far as it takes to tell code from prose."""

import re
from collections.abc import Iterator
from enum import Enum

from tadoru.spell.markup.mask import Mask

_QUOTE = 0  # as a container; a list item is the number of columns that it indents by
_DEEPEST = 64
_CODE_INDENT = 4

_INDENT = re.compile(" *")
_ITEM = re.compile(r"(?:[-*+]|(?P<number>[0-9]{1,9})[.)])(?P<gap> +|$)")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}+")
_HEADING = re.compile(r"#{1,6}(?: |$)")
_RULE = re.compile(r"([-*_])(?: *+\1){2,}$")
_UNDERLINE = re.compile(r"(?:=++|-++)$")
_TABLE_RULE = re.compile(r"(?=.*\|)[|: ]*+-[-|: ]*+$")
_DEFINITION = re.compile(r"""\[[^\[\]]++\]: *+\S++(?: ++["'(].*["')])?$""")
_NEXT_SPECIAL_LINE = re.compile(r"\n(?![^\s\d>`~<#*+=_|:\ufeff-]|\d++[^.)])")
_SIGNS = (*"`<[]\\\t", "~~~", "    ")  # text without these has no code, tags or links
_TO_LAST_PARAGRAPH = re.compile(r".*\n ?\n(?=[^\W\d])", re.DOTALL)

TAG = r"""</?[A-Za-z][A-Za-z0-9-]*+
    (?:\s++[A-Za-z_:][\w.:-]*+(?:\s*+=\s*+(?:[^\s"'=<>`]++|'[^']*+'|"[^"]*+"))?)*\s*+/?>"""
_LONE_TAG = re.compile(TAG + "$", re.VERBOSE)
_BLOCK_TAG = re.compile(
    r"""</?(?:address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd
    |details|dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head
    |header|hr|html|iframe|legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|param
    |search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul)(?:[ >]|/>|$)""",
    re.VERBOSE | re.IGNORECASE,
)
# The HTML blocks that a blank line does not end: how each starts and ends.
_RAW_BLOCKS = [
    (re.compile(start, re.IGNORECASE), re.compile(end, re.IGNORECASE))
    for start, end in [
        ("<(?:pre|script|style|textarea)(?:[ >]|$)", "</(?:pre|script|style|textarea)>"),
        ("<!--", "-->"),
        (r"<\?", r"\?>"),
        (r"<!\[CDATA\[", r"\]\]>"),
        ("<![a-z]", ">"),
    ]
]

_Leaf = Enum("_Leaf", "NONE PARAGRAPH DEFINITION TABLE HTML FENCE")
# A line is CODE, or prose that STARTS a paragraph or CONTINUES one.
_Line = Enum("_Line", "CODE STARTS CONTINUES")


class Blocks:
    """The blocks that are open. Attributes are immutable, so a shallow copy is a snapshot."""

    def __init__(self) -> None:
        self._containers: tuple[int, ...] = ()
        self._leaf = _Leaf.NONE
        self._fence = ""
        self._html_end: re.Pattern[str] | None = None
        self._empty_item = False
        # Inside a fence that only other dialects accept, such as an indented one under `!!! note`.
        self._stray_fence = False

    def paragraphs(self, text: str, at: int, mask: Mask) -> Iterator[tuple[int, str, bool]]:
        """Hide code blocks, and yield the rest: (offset, text, whether more lines may follow)."""
        lines: list[str] = []
        first, signs = at, [-1] * len(_SIGNS)
        while at < len(text):
            if self._leaf == _Leaf.NONE and min(signs) < at:
                signs = [_next(text, *sign, at) for sign in zip(_SIGNS, signs, strict=True)]
                if plain := _TO_LAST_PARAGRAPH.match(text, at, min(signs)):
                    if lines:
                        yield first, "".join(lines), False
                    lines, first, at, self._containers = [], plain.end(), plain.end(), ()
            end = text.find("\n", at) + 1 or len(text)
            kind, quotes = self._read(text[at:end].lstrip("\ufeff").rstrip(" \t\n").expandtabs(4))
            if kind != _Line.CONTINUES:
                if lines:
                    yield first, "".join(lines), False
                lines, first, self._stray_fence = [], at, False
            if kind == _Line.CODE or self._stray_fence:
                mask.hide(at, end)
            elif self._leaf == _Leaf.PARAGRAPH:  # most lines can only carry it on
                special = _NEXT_SPECIAL_LINE.search(text, end - 1)
                end = special.end() if special else len(text)
            if kind == _Line.CODE:
                first = end
            else:
                lines.append(text[at:end].replace(">", " ", quotes))
            at = end
        if lines:
            yield first, "".join(lines), self._leaf not in (_Leaf.NONE, _Leaf.TABLE)

    def _read(self, line: str) -> tuple[_Line, int]:
        """What a line is, and how many quote marks it starts with."""
        at, containers = self._continued(line)
        inside = len(containers) == len(self._containers)
        if inside and self._leaf == _Leaf.FENCE:
            kind = self._read_fenced(line[at:])
        elif inside and self._leaf == _Leaf.HTML and (self._html_end or line[at:]):
            kind = self._read_html(line[at:])
        else:
            at, opened = _opened(line, at, inside and self._leaf == _Leaf.PARAGRAPH)
            containers = (containers + opened)[:_DEEPEST]
            self._empty_item = bool(opened) and opened[-1] != _QUOTE and not line[at:]
            if opened or (not inside and self._leaf != _Leaf.PARAGRAPH):
                self._leaf = _Leaf.NONE
            kind = self._read_leaf(line[at:], inside)
            if kind != _Line.CONTINUES:
                self._containers = containers
        return kind, containers.count(_QUOTE)

    def _continued(self, line: str) -> tuple[int, tuple[int, ...]]:
        """Where the marks of the open containers end, and which of them the line stays in."""
        at = 0
        for depth, width in enumerate(self._containers):
            indent = _indent(line, at)
            if width == _QUOTE:
                stays = indent < _CODE_INDENT and line.startswith(">", at + indent)
                width = indent + 1 + line.startswith(" ", at + indent + 1)
            elif at >= len(line):
                stays = not (self._empty_item and depth == len(self._containers) - 1)
            else:
                stays = indent >= width
            if not stays:
                return at, self._containers[:depth]
            at += width
        return at, self._containers

    def _read_fenced(self, line: str) -> _Line:
        text = line.lstrip(" ")
        closes = text.startswith(self._fence) and not text.strip(self._fence[0])
        if closes and len(line) - len(text) < _CODE_INDENT:
            self._leaf = _Leaf.NONE
        return _Line.CODE

    def _read_html(self, line: str) -> _Line:
        if self._html_end is None:
            self._stray_fence ^= bool(_FENCE.match(line.lstrip(" ")))
        elif self._html_end.search(line):
            self._leaf = _Leaf.NONE
        return _Line.CONTINUES

    def _read_leaf(self, line: str, inside: bool) -> _Line:
        before, self._leaf = self._leaf, _Leaf.NONE
        in_paragraph, text = before == _Leaf.PARAGRAPH, line.lstrip(" ")
        if not text:
            return _Line.STARTS
        if len(line) - len(text) >= _CODE_INDENT:
            if not in_paragraph:
                return _Line.CODE
            self._stray_fence ^= bool(_FENCE.match(text))
        elif not text[0].isalpha() and (kind := self._start_block(text, in_paragraph, inside)):
            return kind
        if not in_paragraph and _DEFINITION.match(text):
            self._leaf = _Leaf.DEFINITION
            return _Line.STARTS
        self._leaf = _Leaf.TABLE if before == _Leaf.TABLE else _Leaf.PARAGRAPH
        is_title = before == _Leaf.DEFINITION and text[0] in "\"'("
        return _Line.CONTINUES if in_paragraph or is_title else _Line.STARTS

    def _start_block(self, text: str, in_paragraph: bool, inside: bool) -> _Line | None:
        """None if the line is ordinary text."""
        if fence := _FENCE.match(text):
            self._leaf, self._fence = _Leaf.FENCE, fence[0]
            return _Line.CODE
        if text[0] == "<":
            end = next((end for start, end in _RAW_BLOCKS if start.match(text)), None)
            if not (end or _BLOCK_TAG.match(text) or (not in_paragraph and _LONE_TAG.match(text))):
                return None
            self._leaf, self._html_end = _Leaf.HTML, end
            self._read_html(text)
        elif in_paragraph and inside and _TABLE_RULE.match(text):
            self._leaf = _Leaf.TABLE
        elif not (_HEADING.match(text) or _RULE.match(text)):
            return _Line.STARTS if in_paragraph and inside and _UNDERLINE.match(text) else None
        return _Line.STARTS


def _next(text: str, sign: str, known: int, at: int) -> int:
    """Where a sign next occurs, or the end. What was `known` holds until it is passed."""
    return known if known >= at else text.find(sign, at) % (len(text) + 1)


def _indent(line: str, at: int) -> int:
    spaces = _INDENT.match(line, at)
    return len(spaces[0]) if spaces else 0


def _opened(line: str, at: int, in_paragraph: bool) -> tuple[int, tuple[int, ...]]:
    """Where the marks of new quotes and list items end, and those containers."""
    opened: tuple[int, ...] = ()
    while len(opened) < _DEEPEST and (mark := at + _indent(line, at)) < at + _CODE_INDENT:
        if line.startswith(">", mark):
            at, opened = mark + 1 + line.startswith(" ", mark + 1), (*opened, _QUOTE)
        elif (item := _ITEM.match(line, mark)) and not _RULE.match(line, mark):
            gap = len(item["gap"])
            if in_paragraph and not opened and (not gap or int(item["number"] or 1) != 1):
                break
            content = item.start("gap") + (gap if 0 < gap <= _CODE_INDENT else 1)
            at, opened = content, (*opened, content - at)
        else:
            break
    return at, opened
