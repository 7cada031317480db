"""Tokenizers, by the name that a user gives or that a model stores."""

import os
import re

from tadoru.core.errors import TadoruError, require, require_choice
from tadoru.core.modelfile import Contents
from tadoru.core.output import FilePath
from tadoru.core.text import check_inputs
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim
from tadoru.lm.tokenizers.characters import Characters
from tadoru.lm.tokenizers.english import English
from tadoru.lm.tokenizers.lower import Lower
from tadoru.lm.tokenizers.morphemes import Japanese, Korean, Mecab
from tadoru.lm.tokenizers.pieces import CCNet, SentencePiece

_PLAIN = {
    kind.name: kind for kind in (Tokenizer, English, Lower, Japanese, Korean, Characters, Verbatim)
}
_FAMILIES = {kind.family: kind for kind in (SentencePiece, CCNet)}
_CHOICES = [*_PLAIN, "mecab:DICTIONARY", *(f"{family}:FILE" for family in _FAMILIES)]
_HASHED = re.compile(rf"({'|'.join(_FAMILIES)})-[0-9a-f]{{16}}").fullmatch
_MAX_PROTO = 1 << 28


def get_tokenizer(given: FilePath | Tokenizer) -> Tokenizer:
    """The tokenizer for a name. FILE.model is short for sentencepiece:FILE.model."""
    if isinstance(given, Tokenizer):
        return given
    require(
        isinstance(given, str | os.PathLike),
        f"a tokenizer is given by name, such as en or mecab:FOLDER, not as {type(given).__name__}",
    )
    name = os.fspath(given)
    family, _, argument = name.partition(":")
    if family == "mecab" and argument:
        return Mecab(argument)
    if family in _FAMILIES and argument:
        return _read_pieces(_FAMILIES[family], os.path.expanduser(argument))
    if name.endswith(".model"):
        return _read_pieces(SentencePiece, name)
    if stored := _HASHED(name):
        return _FAMILIES[stored[1]](b"", name)
    require_choice("tokenizer", name, _CHOICES)
    return _PLAIN[name]()


def restore_tokenizer(contents: Contents) -> Tokenizer:
    """From the "tokenizer" setting of a file, and from the tokenizer's `arrays`."""
    name = contents.settings["tokenizer"]
    if "tokenizer" in contents.arrays:
        return _FAMILIES[name.partition("-")[0]](contents.arrays["tokenizer"].tobytes())
    return get_tokenizer(name)


def _read_pieces(kind: type[SentencePiece], path: str) -> SentencePiece:
    check_inputs(path)
    with open(path, "rb") as file:
        proto = file.read(_MAX_PROTO)
    problem = f"{path} is not a SentencePiece model; give the .model file that spm_train wrote"
    require(proto, problem)
    tokenizer = kind(proto)
    try:
        require(len(tokenizer.processor), problem)
    except RuntimeError:
        raise TadoruError(problem) from None
    return tokenizer
