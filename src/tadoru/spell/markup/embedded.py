"""Hide other languages in a document: front matter, scripts, comments, templates and maths.

They pay no heed to Markdown's paragraphs, so they are looked for in the text as a whole.
"""

import re

from tadoru.spell.markup.inline import REACH
from tadoru.spell.markup.mask import Mask

_LONG_REACH = 10 * REACH

# Prose after a blank line shows that the dashes are a rule.
_FRONT_MATTER = re.compile(
    r"\ufeff?(?:(?P<toml>\+\+\+)|---)[ \t]*+\n(?![ \t]*+\n\s*+(?![\w\"'-]++[ ]*+[:=]|\#|\Z))"
)
_TOML_END = re.compile(r"^\+\+\+[ \t]*+$", re.MULTILINE)
_YAML_END = re.compile(r"^(?:---|\.\.\.)[ \t]*+$", re.MULTILINE)

# Each branch starts with a plain character, which lets `re` skip quickly to the next one.
_OPENING = re.compile(
    r"""<(?P<element>(?i:script|style|textarea|pre|code|kbd|samp|tt))(?=[\s>])
    | <!-- | <\?(?=[a-z=]|\s) | <!\[CDATA\[ | <!(?=[A-Z]) | \{\{ | \$\$*+
    | \{%(?:[ ]highlight)?
    | <(?P<attributes>/?[A-Za-z][^<>\n@=]*+[@=][^<>\n]*+>)    # such as JSX, which is not HTML
    | -(?<=[^\W\d]-)[ ]?\n[ \t]*+(?P<broken>\w++|\Z)          # the rest of a hyphenated word
    | :(?<![^\s\ufeff]:)::++[ ]*+(?P<directive>\w++)
    | !(?<![^\n\ufeff]!)!![ ](?P<admonition>\w++)""",
    re.VERBOSE,
)
_CLOSINGS = {
    "<!--": "-->",
    "<?": r"\?>",
    "<![CDATA[": r"\]\]>",
    "<!": ">",
    "{{": r"\}\}",
    "{%": r"%\}",
    "{% highlight": r"endhighlight\s*+-?%\}",
    "$$": r"\$\$",
}
_HTML_LINE = re.compile(r"[-+*\d.)> \t\ufeff]*+<")
_BLANK_LINE = re.compile(r"\n[ \t>]*+\n")
# No blank just inside either dollar and no digit after the last, or "$5 and $6" would be maths.
_FORMULA = r"(?:[^$`\\\n]++|\\.|\n(?![ \t>]*+\n))*"
_MATHS = re.compile(
    rf"""(?<![A-Za-z0-9])\$(?:
        (?=\d)[^$`\n]++(?<!\s)\$(?!\d)
        | (?![\s\d]){_FORMULA}(?:(?<!\s)\$(?!\d)|(?P<unfinished>\Z))
        | [ ](?=[^$\n]*?[\\=^])[^$`\n]++(?<=[ ])\$(?!\d)
    )""",
    re.VERBOSE | re.DOTALL,
)


def front_matter(text: str, mask: Mask) -> int:
    """Hide the YAML or TOML that a document starts with. Returns where it ends."""
    if opening := _FRONT_MATTER.match(text):
        if closing := (_TOML_END if opening["toml"] else _YAML_END).search(text, opening.end()):
            mask.hide(int(text[0] == "\ufeff"), closing.end())
            return closing.end()
        mask.undecided = True
    return 0


class Embedded:
    def __init__(self) -> None:
        self._awaited = ""  # a pattern for the end of the HTML that earlier lines left open

    @property
    def is_open(self) -> bool:
        return bool(self._awaited)

    def hide(self, text: str, mask: Mask) -> None:
        """What `mask` already hides opens nothing."""
        visible, closings = mask.apply(text), _Closings(text)
        at = self._hide_html(0, 0, self._awaited, closings, mask) if self._awaited else 0
        while opening := _OPENING.search(text, at):
            start, at = opening.span()
            if visible[start] != text[start]:
                at = start + 1
            elif opening.lastgroup not in (None, "element"):
                mask.hide(*opening.span(opening.lastgroup or 0))
                mask.undecided |= opening["broken"] == ""
                at = start + 1
            elif opening[0] == "$":
                at = _hide_maths(text, start, mask)
            elif opening["element"] or opening[0] in _CLOSINGS:
                at = self._hide_pair(opening, closings, mask)

    def _hide_pair(self, opening: re.Match[str], closings: _Closings, mask: Mask) -> int:
        text, (start, at), name = opening.string, opening.span(), opening["element"]
        pattern = rf"(?i)</{name.lower()}\s*+>" if name else _CLOSINGS[opening[0]]
        line = text.rfind("\n", 0, start) + 1
        if text[start] == "<" and _HTML_LINE.match(text, line):
            return self._hide_html(start, at, pattern, closings, mask)
        closing = closings.after(pattern, at)
        end = closing.end() if closing else len(text)
        if end - start > _LONG_REACH:
            return at
        # Dollars in the middle of a line may be just dollars.
        amid = opening[0] == "$$" and text[max(line, start - REACH) : start].strip("> \t")
        if amid and _BLANK_LINE.search(text, at, end):
            return at
        if not closing:
            mask.undecided = True
            return at
        mask.hide(start, end)
        return end

    def _hide_html(self, start: int, at: int, pattern: str, closings: _Closings, mask: Mask) -> int:
        """On a line of HTML, what is opened lasts until it is closed, however far off that is."""
        closing = closings.after(pattern, at)
        self._awaited, end = ("", closing.end()) if closing else (pattern, len(closings.text))
        mask.hide(start, end)
        return end


class _Closings:
    """Searches that are remembered, so that many openings without an end cost only one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, re.Match[str] | None] = {}

    def after(self, pattern: str, at: int) -> re.Match[str] | None:
        found = self._found.get(pattern)
        if pattern not in self._found or (found and found.start() < at):
            found = self._found[pattern] = re.compile(pattern).search(self.text, at)
        return found


def _hide_maths(text: str, start: int, mask: Mask) -> int:
    maths = _MATHS.match(text, start, start + REACH)
    if maths and maths["unfinished"] is None:
        mask.hide(*maths.span())
        return maths.end()
    mask.undecided |= maths is not None and len(text) - start < REACH
    return start + 1
