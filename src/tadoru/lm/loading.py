"""Open a model file of any kind."""

import pkgutil
from pathlib import Path

from tadoru.core.errors import require
from tadoru.core.modelfile import Contents, checking, first_bytes, is_model_file, read_model
from tadoru.core.output import FilePath
from tadoru.core.text import EncodingError, check_inputs
from tadoru.lm.model import Model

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


def locate(path: FilePath) -> FilePath:
    """The file of a bundled model, given its name. Any other path stands for itself."""
    return Path(__file__).parents[1] / "models" / f"{path}.tdr" if path in BUNDLED else path


def load(
    path: FilePath, *, lazy: bool = False, encoding: str = "utf-8", threads: int | None = None
) -> Model:
    """Open a .tdr file, the bundled "en" or "ko", a KenLM binary, or ARPA, compressed or not.

    A .tdr file is mapped into memory. `lazy` skips the checks that read all of it: use it only
    on a file that is known to be whole.
    """
    check_inputs(path := locate(path))
    if first_bytes(path).startswith(b"mmap lm "):
        from tadoru.lm.kenlm_files.reader import read_kenlm

        return read_kenlm(path, threads)
    if not is_model_file(path) and not str(path).lower().endswith(".tdr"):
        from tadoru.lm.ngram.arpa_reader import read_arpa

        try:
            return read_arpa(path, encoding, threads)
        except EncodingError as error:  # for most commands, --encoding is about their text
            raise EncodingError(f"{error}, in `tadoru lm convert {path} -o MODEL.tdr`") from None
    contents = read_model(path, lazy)
    kind = str(contents.settings.get("kind"))
    require(kind != "counts", f"{path} holds counts; make a model with `lm train --counts`")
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
