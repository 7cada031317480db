"""Open a spelling model, and a personal word list."""

import contextlib
import os
import pkgutil
import re
import unicodedata
from collections.abc import Iterable, Sequence

from tadoru.core.errors import TadoruError, require
from tadoru.core.modelfile import checking, read_model
from tadoru.core.output import FilePath
from tadoru.core.text import check_inputs, read_lines
from tadoru.lm.loading import load, locate, restore
from tadoru.lm.model import Model
from tadoru.spell.speller import Parts, Speller, split_contents

Words = FilePath | Iterable[FilePath]  # in a list, a str is words and a Path is a file

_PATH_SIGN = re.compile(r"[./\\_\d]")  # no word that could be corrected has one
# By name, so that English imports nothing for Korean.
_SPELLERS = {
    "alphabetic": "tadoru.spell.alphabetic:AlphabeticSpeller",
    "korean": "tadoru.spell.korean:KoreanSpeller",
}


def open_speller(
    model: FilePath | Parts, lm: FilePath | Model | None, words: Sequence[str]
) -> tuple[Parts, Speller]:
    parts = model if isinstance(model, Parts) else _read_parts(model)
    if lm is not None:
        parts = parts._replace(model=lm if isinstance(lm, Model) else load(lm))
    require(parts.model.markers, "spelling needs a language model trained without --no-markers")
    require(
        parts.settings["script"] == "korean" or parts.model.tokenizer.name != "char",
        "spelling needs a language model of words; train it with --tokenizer lower",
    )
    require(
        parts.model.tokenizer.name not in ("ja", "ko")
        or (parts.model.tokenizer.name, parts.settings["script"]) == ("ko", "korean"),
        "the language model is of another language than the spelling model; for Korean, use -m ko",
    )
    kind: type[Speller] = pkgutil.resolve_name(_SPELLERS[parts.settings["script"]])
    kind.check_installed()
    with contextlib.nullcontext() if isinstance(model, Parts) else checking(model):
        return parts, kind(parts, words)


def _read_parts(name: FilePath) -> Parts:
    path = locate(name)
    require(
        os.path.exists(path), f"{name}: no such file; give en, ko or a model from `spell train`"
    )
    contents = read_model(check_inputs(path)[0])
    require(
        "spell" in contents.settings,
        f"{name} is not a spelling model; make one with `spell train`, or give a language model "
        "with --lm",
    )
    with checking(name):
        letters, settings, arrays = split_contents(contents)
        require(settings["script"] in _SPELLERS, "its script is unknown")
        parts = Parts(restore(contents), restore(letters), settings, arrays)
        parts.model.verify()
        parts.letters.verify()
    return parts


def read_words(words: Words, encoding: str = "utf-8") -> list[str]:
    """The words of a file, or of a list. White space, commas and semicolons part them."""
    if isinstance(words, str | os.PathLike):
        lines: Iterable[str] = read_lines(words, encoding)
    else:
        lines = (line for item in words for line in _item_lines(item, encoding))
    text = unicodedata.normalize("NFC", "\n".join(line for line in lines if line[:1] != "#"))
    return text.translate(str.maketrans(',;"', "   ")).split()


def _item_lines(item: FilePath, encoding: str) -> Iterable[str]:
    if isinstance(item, os.PathLike):
        return read_lines(item, encoding)
    if not isinstance(item, str):
        raise TadoruError(f"expected a word or a Path among the words, not {item!r:.60}")
    if _PATH_SIGN.search(item) and os.path.isfile(item):
        raise TadoruError(f"{item} is a file, not a word; to read it, give Path({item!r})")
    return [item]
