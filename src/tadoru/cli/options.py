"""Options that mean the same in every command."""

import json
from typing import Annotated

import typer

from tadoru.core import progress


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


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def _set_quiet(quiet: bool) -> bool:
    progress.quiet = quiet
    return quiet


Files = Annotated[
    list[str] | None,
    typer.Argument(metavar="[FILE]...", help="Text files, compressed or not; - or none is stdin."),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="Threads to use. [default: all cores]")
]
Encoding = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="Encoding of the text files.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Quiet = Annotated[
    bool, typer.Option("--quiet", "-q", callback=_set_quiet, help="No progress or notices.")
]
