"""Read the string of mecab's flags that each of its Python bindings takes."""

import getopt
import importlib.util
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tadoru.core.errors import TadoruError, require
from tadoru.morph.flags import flag_settings
from tadoru.morph.locate import find_dictionary, split_paths
from tadoru.morph.stream import MECAB_THETA

UNIDIC = ("unidic", "unidic_lite")

# "=" marks a flag that takes a value. The last four have no effect on a tagger, in MeCab either.
_FLAGS = {
    "r": "rcfile=",
    "d": "dicdir=",
    "u": "userdic=",
    "O": "output-format-type=",
    "F": "node-format=",
    "U": "unk-format=",
    "B": "bos-format=",
    "E": "eos-format=",
    "S": "eon-format=",
    "x": "unk-feature=",
    "M": "max-grouping-size=",
    "N": "nbest=",
    "l": "lattice-level=",
    "t": "theta=",
    "a": "all-morphs",
    "p": "partial",
    "m": "marginal",
    "b": "input-buffer-size=",
    "c": "cost-factor=",
    "o": "output=",
    "C": "allocate-sentence",
}
_SHORT = "".join(letter + ":" * name.endswith("=") for letter, name in _FLAGS.items())

# The bits of MeCab's request type.
ONE_BEST, NBEST, PARTIAL, MARGINAL_PROB, ALTERNATIVE, ALL_MORPHS, ALLOCATE_SENTENCE = (
    1 << bit for bit in range(7)
)
_REQUESTS = {"partial": PARTIAL, "marginal": MARGINAL_PROB, "all-morphs": ALL_MORPHS}


class Options(NamedTuple):
    folder: Path
    user: tuple[str, ...]
    settings: tuple[tuple[str, str], ...]
    request_type: int
    theta: float


def read_options(arguments: str, packages: Sequence[str], otherwise: str) -> Options:
    """Without -d, the dictionary is the first of `packages` that is installed, or else the one
    in the mecabrc, or else `otherwise`."""
    flags = _read_flags(arguments)
    package = next(filter(importlib.util.find_spec, packages), None)
    settings = flag_settings(flags, flags.get("rcfile") or (None if package else _usual_rcfile()))
    folder = find_dictionary(flags.get("dicdir") or package or settings.get("dicdir") or otherwise)
    user = split_paths([flags.get("userdic") or settings.get("userdic", "")])

    level = _number(flags, "lattice-level", 0)
    request_type = ONE_BEST | ALLOCATE_SENTENCE | MARGINAL_PROB * (level >= 2)
    request_type |= NBEST * (level >= 1 or _number(flags, "nbest", 1) > 1)
    request_type |= sum(bit for name, bit in _REQUESTS.items() if name in flags)
    theta = _number(flags, "theta", MECAB_THETA)
    user_paths = tuple(map(os.path.abspath, user))
    return Options(folder, user_paths, tuple(settings.items()), request_type, theta)


def _read_flags(arguments: str) -> dict[str, str]:
    """The last value of each flag, by its long name. Other words are ignored, as MeCab does."""
    if not isinstance(arguments, str):
        raise TypeError(f"give mecab's flags as one str, not {type(arguments).__name__}")
    try:
        pairs, _ = getopt.gnu_getopt(shlex.split(arguments), _SHORT, list(_FLAGS.values()))
    except (getopt.GetoptError, ValueError) as error:
        raise TadoruError(f"{error} in {arguments!r}; write flags as for `mecab`") from None
    names = {f"-{letter}": name.rstrip("=") for letter, name in _FLAGS.items()}
    return {names.get(flag, flag[2:]): value for flag, value in pairs}


def _number(flags: dict[str, str], name: str, default: float) -> float:
    try:
        value = float(flags.get(name, default))
    except ValueError:
        value = -1
    require(0 <= value <= 1e6, f"--{name} must be from 0 to 1,000,000, not {flags.get(name)!r}")
    return value


def _usual_rcfile() -> str | None:
    """Where MeCab looks when no -r is given."""
    places = "~/.mecabrc", os.environ.get("MECABRC", ""), "/usr/local/etc/mecabrc"
    return next(filter(os.path.isfile, map(os.path.expanduser, places)), None)
