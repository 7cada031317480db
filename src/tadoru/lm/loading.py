"""Open a model file of any kind."""

import pkgutil
from pathlib import Path
from typing import Any, NamedTuple

from tadoru.core.errors import require
from tadoru.core.modelfile import Contents, checking, first_bytes, is_model_file, read_model
from tadoru.core.output import FilePath
from tadoru.core.text import EncodingError, check_inputs
from tadoru.lm.model import Model
from tadoru.lm.origin import Stamp, require_digest, stamp
from tadoru.lm.tokenizers import get_tokenizer
from tadoru.lm.tokenizers.base import Tokenizer
lazy from tadoru.lm.kenlm_files.reader import read_kenlm
lazy from tadoru.lm.ngram.arpa_reader import read_arpa

# By name, so that a kind's code is imported only when one is opened.
_KINDS = {
    "ngram": "tadoru.lm.ngram.model:NgramModel",
    "probing": "tadoru.lm.kenlm_files.probing_model:ProbingModel",
    "class": "tadoru.lm.classes.model:ClassModel",
    "mixture": "tadoru.lm.mixture:Mixture",
    "cache": "tadoru.lm.cache:CachedModel",
    "neural": "tadoru.lm.neural.model:NeuralModel",
}
BUNDLED = ("en", "ko")

_verified: set[Stamp] = set()  # so that a worker checks a file once, and not for every task


class Origin(NamedTuple):
    """The file that a model is mapped from, and how the model was when loaded."""

    name: str  # a bundled model's name, or else the absolute path
    file: Stamp
    lazy: bool
    tokenizer: str
    settings: str

    def reference(self, model: Model) -> tuple[Any, ...] | None:
        """How to pickle the model without its arrays, unless it or its file has changed."""
        digest = self.file.digest()
        if digest is None:
            self.file.require_unharmed()
        if digest is None or repr(model.parts().settings) != self.settings:
            return None
        tokenizer = None if model.tokenizer.name == self.tokenizer else model.tokenizer
        return _reopen, (self.name, digest, self.lazy, tokenizer)


def _reopen(name: str, digest: str, lazy: bool, tokenizer: Tokenizer | None) -> Model:
    file = require_digest(name, stamp(locate(name)), digest)
    model = load(name, tokenizer=tokenizer, lazy=lazy or file in _verified)
    require_digest(name, stamp(locate(name)), digest)  # it may have been replaced just now
    model.origin = model.origin and model.origin._replace(lazy=lazy)
    if not lazy:
        _verified.add(file)
    return model


def locate(path: FilePath) -> FilePath:
    """The file of a bundled model, given its name. Any other path stands for itself."""
    return Path(__file__).parents[1] / "models" / f"{path}.tdr" if path in BUNDLED else path


def load(
    path: FilePath,
    *,
    tokenizer: FilePath | Tokenizer | None = None,
    lazy: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Model:
    """Open a .tdr file, the bundled "en" or "ko", a KenLM binary, or ARPA, compressed or not.

    A .tdr or probing file is mapped into memory. `lazy` skips the checks that read all of it: use
    it only on a file that is known to be whole. `tokenizer` takes the place of the model's own.
    """
    splitter = None if tokenizer is None else get_tokenizer(tokenizer)
    file = stamp(found := check_inputs([locate(path)])[0])
    model = _read(found, lazy, encoding, threads)
    # ARPA and KenLM's tries are unpacked, so their models no longer depend on the file.
    if file and (file.seal or model.kind == "probing"):
        name = str(path) if path in BUNDLED else file.path
        model.origin = Origin(name, file, lazy, model.tokenizer.name, repr(model.parts().settings))
    return model if splitter is None else model.with_tokenizer(splitter)


def _read(path: FilePath, lazy: bool, encoding: str, threads: int | None) -> Model:
    if first_bytes(path).startswith(b"mmap lm "):
        return read_kenlm(path, lazy, threads)
    if not is_model_file(path) and not str(path).lower().endswith(".tdr"):
        try:
            return read_arpa(path, encoding, threads)
        except EncodingError as error:  # for most commands, --encoding is about their text
            raise EncodingError(f"{error}, in `tadoru lm convert {path} -o MODEL.tdr`") from None
    contents = read_model(path, lazy)
    kind = str(contents.settings.get("kind"))
    require(kind != "counts", f"{path} holds counts; make a model with `lm train --counts`")
    require(
        kind != "checkpoint",
        f"{path} holds unfinished training; repeat the `lm train` command to finish it",
    )
    require(kind in _KINDS, f"{path} holds {kind!r}, not a language model that this tadoru knows")
    with checking(path):
        model = restore(contents)
        if not lazy:
            model.verify()
    return model


def restore(contents: Contents) -> Model:
    """The inverse of `Model.contents`."""
    kind: type[Model] = pkgutil.resolve_name(_KINDS[contents.settings["kind"]])
    return kind.restore(contents)
