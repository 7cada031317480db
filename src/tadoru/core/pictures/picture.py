"""What anything that can be drawn offers: a file, and a place in a notebook."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable

from tadoru.core.errors import require
from tadoru.core.output import FilePath, check_output, replacing

_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>tadoru</title>
{}
"""


class Picture(ABC):
    @abstractmethod
    def svg(self) -> str:
        """The picture, with no scripts and nothing to fetch."""

    def save(self, path: FilePath) -> None:
        """Write .svg, or a page for .html; "-" is SVG. The old file stays on failure."""
        check_picture_output(path)
        text = _PAGE.format(self._repr_html_()) if _is_page(path) else self.svg() + "\n"
        with replacing(path) as file:
            file.write(text.encode())

    def _repr_svg_(self) -> str:
        return str(self.svg())

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading $...$ in the text as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        return f"{opening}{self.svg()}</div>"


def check_picture_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    name = os.fspath(path)
    require(
        name == "-" or name.lower().endswith(".svg") or _is_page(name),
        f"cannot tell the format to write from the name {name}; end it in .svg or .html",
    )
    check_output(path, inputs)


def _is_page(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith((".html", ".htm"))
