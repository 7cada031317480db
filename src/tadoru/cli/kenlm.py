"""`tadoru lmplz` and `tadoru query`, which take KenLM's flags."""

import sys
from typing import Annotated, Any
lazy import argparse

from typer import Context, Option

from tadoru.cli.lm_options import ModelPath
from tadoru.cli.options import Quiet, Threads
from tadoru.core import progress
from tadoru.core.errors import require, require_choice
lazy from tadoru.compat.literal import load_table
lazy from tadoru.compat.lmplz import Options
lazy from tadoru.compat.lmplz import lmplz as run_lmplz
lazy from tadoru.compat.query import query as run_query

# lmplz's options take several values and can be abbreviated, which argparse knows how to read.
OWN_PARSER: dict[str, Any] = {
    "add_help_option": False,
    "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True},
}

_TRUTH = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
    ["0", "false", "no", "off"], False
)
_TUNING = ["--vocab_estimate", "--minimum_block", "--sort_block", "--block_count"]
_EVERYTHING = ["word", "sentence", "summary"]
_LEVELS = {"2": _EVERYTHING, "1": _EVERYTHING[1:], "0": _EVERYTHING[2:]} | {
    x: [x] for x in _EVERYTHING
}


def lmplz(context: Context) -> None:
    """Estimate a Kneser-Ney model as KenLM's lmplz does."""
    parser = argparse.ArgumentParser("tadoru lmplz", description=lmplz.__doc__)
    add = parser.add_argument
    add("-o", "--order", type=int, required=True)
    add("--text", default="-", help="the text to read [default: stdin]")
    add("--arpa", default="-", help="the file to write [default: stdout]")
    add("--prune", type=int, nargs="+", action="extend", help="by order: drop counts up to these")
    add("--limit_vocab_file", default="", help="drop n-grams with words that are not in this file")
    truth: dict[str, Any] = {"type": str.lower, "choices": _TRUTH, "metavar": "0|1"}
    add("--interpolate_unigrams", nargs="?", const="1", default="1", **truth)
    add("--vocab_pad", type=int, default=0, help="smooth as if there were this many words")
    add("--discount_fallback", type=float, nargs="*", default=[], help="[default: 0.5 1 1.5]")
    add("--skip_symbols", action="store_true", help="read <s>, </s> and <unk> as white space")
    add("-S", "--memory", default="", help="such as 2G or 50%% [default: most that is free]")
    add("-T", "--temp_prefix", default="", help="where to put what does not fit in memory")
    add("--threads", type=int, help="[default: all cores]")
    add("--quiet", action="store_true", help="no progress or notices")
    for name in _TUNING:
        add(name, metavar="X", help="has no effect")
    for name in "--verbose_header", "--renumber":
        add(name, action="store_true", help="has no effect")
    add("--intermediate", help=argparse.SUPPRESS)
    add("--collapse_values", action="store_true", help=argparse.SUPPRESS)
    args, others = parser.parse_known_args(_separated(context.args))
    if any(others):  # scripts pass an empty argument where they have no flag to give
        parser.error(f"unrecognized arguments: {' '.join(others)}; name a text file with --text")
    for name in "intermediate", "collapse_values":
        require(not getattr(args, name), f"--{name} is not supported; leave it out to get ARPA")
    args.prune = args.prune or [0]
    args.interpolate_unigrams, progress.quiet = _TRUTH[args.interpolate_unigrams], args.quiet

    run_lmplz(Options._make(getattr(args, name) for name in Options._fields))


def _separated(args: list[str]) -> list[str]:
    """lmplz lets more values follow `--prune=0`, and argparse only `--prune 0`."""
    several = "--p", "--d"  # --prune and --discount_fallback, however they are abbreviated
    return [part for arg in args for part in arg.split("=", arg.startswith(several))]


def query(
    model: ModelPath,
    levels: Annotated[
        list[str] | None,
        Option("-v", metavar="word|sentence|summary", help="What to print. [default: all]"),
    ] = None,
    no_markers: Annotated[bool, Option("-n", help="Do not add <s> and </s>.")] = False,
    unbuffered: Annotated[bool, Option("-b", help="Has no effect: output is never held.")] = False,
    method: Annotated[
        str, Option("-l", metavar="METHOD", help="lazy skips the checks that read the whole file.")
    ] = "populate",
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Score standard input as KenLM's query does."""
    require_choice("loading method", method, ["lazy", "populate", "read", "parallel"])
    for level in levels or []:
        require_choice("-v level", level, _LEVELS)

    def write(data: bytes | memoryview) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    shown = {name for level in levels or ["2"] for name in _LEVELS[level]}
    run_query(load_table(model, method == "lazy"), not no_markers, shown, write, threads)
