"""The `tadoru` command. Commands import what they need lazily, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from tadoru import TadoruError, __version__
from tadoru.cli import kenlm, lm, morph, spell
from tadoru.cli.options import command_group
from tadoru.core import progress

app = command_group("Language models, Japanese and Korean analysis, and spelling correction.")
app.add_typer(lm.app, name="lm")
app.add_typer(morph.app, name="morph")
app.add_typer(spell.app, name="spell")
app.command(**kenlm.OWN_PARSER)(kenlm.lmplz)
app.command()(kenlm.query)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tadoru {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    if not progress.quiet:
        print(f"tadoru: note: {message}", file=sys.stderr)


def _fail(message: object) -> NoReturn:
    print(f"tadoru: error: {message}", file=sys.stderr)
    sys.exit(1)


def main() -> None:
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_DFL:  # as Ctrl-C, so partial files are removed
            signal.signal(number, signal.default_int_handler)
    if sys.stdout is None:
        _fail("standard output is closed; send it to a file or to /dev/null")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    warnings.showwarning = _show_warning
    progress.announce_anywhere = True
    try:
        try:
            app(prog_name="tadoru")
        finally:
            progress.clear()
            sys.stdout.flush()
            gc.freeze()  # spares a last collection at exit
    except TadoruError as error:
        _fail(error)
    except UnicodeEncodeError:
        _fail("an argument is not valid text; set the terminal and the locale to UTF-8")
    except MemoryError:
        _fail("out of memory; use a smaller input or a machine with more memory")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python reports it again at exit
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(error)
