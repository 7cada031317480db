"""Options that mean the same in every command."""

import json
from collections.abc import Callable
from typing import Annotated, Any

import typer

from tadoru.core import progress
from tadoru.core.errors import TadoruError, require


def command_group(description: str) -> typer.Typer:
    # Plain help: drawing it with Rich takes longer than all the rest of `--help`.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def option(flags: str, metavar: str | None, description: str) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=description)


def to_json(value: object) -> str:
    """One line of JSON, which has no infinity: that becomes null."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return to_json(json.loads(json.dumps(value), parse_constant=lambda _: None))


def print_json(value: object) -> None:
    print(to_json(value))


def check_json(output: str | None, as_json: bool) -> None:
    require(not (as_json and output == "-"), "--json and -o - both write to stdout; give one")


def print_fields(fields: dict[str, object], as_json: bool) -> None:
    if as_json:
        return print_json(fields)
    width = max(map(len, fields))
    for name, value in fields.items():
        items = value if isinstance(value, list) else [value]
        if value is not None:
            print(name.ljust(width + 1), *map(_shown, items))


def _shown(item: object) -> object:
    if not isinstance(item, float):
        return item
    return f"{item:.3g}" if 0 < abs(item) < 0.001 else f"{item:.4f}"


def print_table(rows: list[dict[str, object]], as_json: bool) -> None:
    if as_json:
        return print_json(rows)
    cells = [list(rows[0])]
    cells += [[f"{v:.2f}" if isinstance(v, float) else str(v) for v in r.values()] for r in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *rest in cells:
        print(name.ljust(first), *map(str.rjust, rest, widths, strict=True), sep="  ")


def parse_list[Item](
    option: str, text: str | None, kind: Callable[[str], Item]
) -> list[Item] | None:
    """The values of an option that takes several, with commas or spaces between."""
    try:
        return None if text is None else [kind(item) for item in text.replace(",", " ").split()]
    except ValueError:
        raise TadoruError(f"{option} takes numbers with commas between, not {text!r}") from None


def _set_quiet(quiet: bool) -> bool:
    progress.quiet = quiet
    return quiet


Files = Annotated[
    list[str] | None,
    typer.Argument(metavar="FILE", help="Text files, compressed or not; - or none is stdin."),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="Threads to use. [default: all cores]")
]
Encoding = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="Encoding of the text files.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask scheduler's workers."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Quiet = Annotated[
    bool, typer.Option("--quiet", "-q", callback=_set_quiet, help="No progress or notices.")
]
