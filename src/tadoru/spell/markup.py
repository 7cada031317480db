"""Hide the parts of a document that are not prose, keeping every offset as it is."""

import re

_FILLER = "_"  # makes its word opaque
_END = r"(?:\r\n|\r(?!\n)|\n)"
_LINE_START = r"(?<![^\r\n\ufeff])"
_BULLET = r"(?:[-*+]|\d++[.)])"
_ATTRIBUTES = r"(?:[ \t][^<>\r\n]*+)?"
_TOP = rf"\A\ufeff?(?:[ \t]*+{_END})"  # with "?" after it, the blank first line is optional
_HEADING = rf"{_LINE_START}\#{{1,6}}[ ][^\r\n]*+{_END}"
_HIDDEN = re.compile(
    rf"""
    {_LINE_START}(?:[ \t>]|{_BULLET}[ \t])*+
        (?P<fence>`{{3,}}+(?![^\r\n`]*+`)|~{{3,}}+)[^\r\n]*+                        # fenced code
        (?:.*?(?P<closed>[\r\n][ \t>]*+(?P=fence)[`~]*+[ \t]*+(?![^\r\n]))|.*)
    | {_LINE_START}[ \t]*+<(?P<block>pre|code){_ATTRIBUTES}>(?:.*?(?P<ended></(?P=block)>)|.*)
    | (?:{_END}[ \t]*+{_END}|{_TOP}?|(?P<heading>{_HEADING}))
        (?P<indented>(?:(?:[ ]{{4}}|\t)(?![ \t]*+{_BULLET}[ ])[^\r\n]*+
        (?:{_END}(?=[ ]{{4}}|\t))?)++)                                              # indented code
    | (?<!`)(?P<ticks>`{{1,3}}+)(?!`)(?:[^\r\n`]{{1,2000}}+|(?!(?P=ticks))`){{1,9}}+(?P=ticks)
    | <(?P<tag>code|pre|kbd){_ATTRIBUTES}>[^\r\n]{{0,2000}}?</(?P=tag)>
    | (?<=\]\()[^()\s]{{1,2000}}+(?=\))                                      # a link's target
    | </?[A-Za-z][^<>\r\n@=]*+=[^<>\r\n]*+>                                  # a tag's attributes
    | (?<=[^\W\d]-){_END}[ \t]*+\w++                          # the rest of a hyphenated word
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGN = re.compile(r"[`<~\]\r\n]")
_SIGNS = ("`", "~~~", "<", "](", "\n    ", "\n\t", "\r    ", "\r\t", "-\n", "-\r")
_VISIBLE = re.compile(r"\S[^\r\n]*")
_LAST_LINE = re.compile(rf"(?:{_END}[ \t]*{_END}|{_TOP}|{_HEADING}|[^\W\d]-{_END})\Z")


def _has_markup(text: str) -> bool:
    """False for most plain text, and much quicker to find out than by searching it."""
    if text.startswith(("    ", "\t", "\ufeff")):
        return True
    return bool(_SIGN.search(text)) and any(sign in text for sign in _SIGNS)


def hide_markup(text: str) -> str:
    """The text with Markdown code, HTML attributes and the like overwritten."""
    return _HIDDEN.sub(_filled, text) if _has_markup(text) else text


def _filled(match: re.Match[str]) -> str:
    prose = match["heading"] or ""
    code = _VISIBLE.sub(lambda line: _FILLER * len(line[0]), match[0][len(prose) :])
    return hide_markup(prose) + code


class Hider:
    """`hide_markup` for a document that arrives in blocks of whole lines."""

    def __init__(self) -> None:
        self._before = ""  # stands in for all that came before the next block

    def hide(self, block: str) -> str:
        text, skip = self._before + block, len(self._before)
        ending = _LAST_LINE.search(text, max(len(text) - 256, 0))
        self._before = ending[0] if ending else "x\n"
        if not _has_markup(text):
            return block

        def fill(match: re.Match[str]) -> str:
            if match["fence"] and not match["closed"]:
                self._before = match["fence"] + "\n"
            elif match["block"] and not match["ended"]:
                self._before = f"<{match['block']}>\n"
            elif match["indented"] and text[match.end() : match.end() + 3] in ("\n", "\r", "\r\n"):
                self._before = "\n\n"
            return _filled(match)

        return _HIDDEN.sub(fill, text)[skip:]
