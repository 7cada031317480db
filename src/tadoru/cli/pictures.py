"""What the commands that draw have in common."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument, Option

from tadoru.cli.options import check_json, print_json
from tadoru.core.errors import require
lazy from tadoru.core.pictures.picture import Picture, check_picture_output

Sentence = Annotated[str, Argument(metavar="TEXT", help="One sentence.")]
Drawing = Annotated[
    str | None,
    Option("--output", "-o", metavar="FILE", help="Draw it in a .svg or .html file; - is SVG."),
]
Curve = Annotated[
    str | None, Option(metavar="FILE", help="Draw the learning curve in a .svg or .html file.")
]

_TOKEN = ("surface", "start", "end", "pos", "lemma", "reading", "features", "unknown")


def check_drawing(output: str | None, as_json: bool, inputs: Iterable[str | None] = ()) -> None:
    """Refuse a bad -o before the work starts."""
    check_json(output, as_json)
    if output is not None:
        check_picture_output(output, filter(None, inputs))


def check_curve(curve: str | None, inputs: Iterable[str | None], *outputs: str | None) -> None:
    if curve is not None:
        taken = {os.path.realpath(path) for path in ("-", *outputs) if path}
        require(
            os.path.realpath(curve) not in taken, "--curve needs a file of its own; name another"
        )
        check_drawing(curve, False, inputs)


def present(explanation: Picture, output: str | None, as_json: bool) -> None:
    """Draw it or print its JSON, as asked; and otherwise print its table."""
    if output is not None:
        explanation.save(output)
    if as_json:
        print_json(_plain(explanation))
    elif output is None:
        print(explanation)


def _plain(value: Any) -> object:
    """Records become JSON objects, where `json` would make arrays of them."""
    if dataclasses.is_dataclass(value):
        return {name: _plain(item) for name, item in vars(value).items()}
    if hasattr(value, "_fields"):
        names = _TOKEN if "entry" in value._fields else value._fields
        return {name: _plain(getattr(value, name)) for name in names}
    return list(map(_plain, value)) if isinstance(value, list) else value
