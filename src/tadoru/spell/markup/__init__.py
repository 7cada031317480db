"""Hide the parts of a document that are not prose, keeping every offset as it is."""

import copy
import re
from collections.abc import Iterable, Iterator

from tadoru.spell.markup.blocks import Blocks
from tadoru.spell.markup.embedded import Embedded, front_matter
from tadoru.spell.markup.inline import hide_inline
from tadoru.spell.markup.mask import Mask

_SIGN = re.compile(r"[`<~\[\]${\t\r\n]")
_SIGNS = (*"`<[]${\t", "~~~", "-\n", "-\r", "- \n", ":::", "!!!")
_FIRST_SIGNS = ("---", "+++", "\ufeff", ":::", "!!!")
_MOST_HELD = 1 << 21  # characters


def _has_markup(text: str) -> bool:
    """False for most plain text, and much quicker to find out than by reading it."""
    if "    " in text or text.startswith(_FIRST_SIGNS):
        return True
    return bool(_SIGN.search(text)) and any(sign in text for sign in _SIGNS)


def hide_markup(text: str) -> str:
    """The text with Markdown code, link targets, HTML tags, maths and the like overwritten."""
    return _Reader().read(text).apply(text) if _has_markup(text) else text


def hide_blocks(blocks: Iterable[str]) -> Iterator[tuple[str, str]]:
    """(text, what `hide_markup` makes of it) for a document that arrives in blocks of whole lines.

    A block that ends in what may be the first half of some markup is joined to the next one.
    """
    reader, text = _Reader(), ""
    for block in blocks:
        text += block
        ahead = copy.copy(reader)
        mask = ahead.read(text)
        if not mask.undecided or len(text) > _MOST_HELD:
            yield text, mask.apply(text)
            reader, text = ahead, ""
    if text:
        yield text, reader.read(text).apply(text)


class _Reader:
    """All that the lines so far mean for those to come."""

    def __init__(self) -> None:
        self._at_top, self._blocks, self._embedded = True, Blocks(), Embedded()

    def __copy__(self) -> _Reader:
        other = _Reader()
        other._at_top = self._at_top
        other._blocks, other._embedded = copy.copy(self._blocks), copy.copy(self._embedded)
        return other

    def read(self, given: str) -> Mask:
        text = given.replace("\r\n", " \n").replace("\r", "\n") if "\r" in given else given
        mask = Mask()
        start = front_matter(text, mask) if self._at_top else 0
        self._at_top = False
        marked = _has_markup(given) or self._embedded.is_open
        for offset, paragraph, unfinished in self._blocks.paragraphs(text, start, mask):
            if marked:
                hide_inline(paragraph, offset, unfinished, mask)
        if marked:
            self._embedded.hide(text, mask)
        return mask
