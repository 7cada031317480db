"""Open a model file of any kind."""

from tadoru.core.errors import TadoruError, require
from tadoru.core.modelfile import damaged, is_model_file, read_model
from tadoru.core.output import FilePath
from tadoru.core.text import check_inputs
from tadoru.lm.model import Model
from tadoru.lm.ngram.model import NgramModel

_KINDS: dict[str, type[Model]] = {kind.kind: kind for kind in (NgramModel,)}


def load(
    path: FilePath, *, lazy: bool = False, encoding: str = "utf-8", threads: int | None = None
) -> Model:
    """Open a .tdr file, or read an ARPA file, which may be compressed.

    A .tdr file is mapped into memory. `lazy` skips the checks that read all of it: use it only
    on a file that is known to be whole.
    """
    check_inputs(path)
    if not is_model_file(path) and not str(path).lower().endswith(".tdr"):
        from tadoru.lm.ngram.arpa_reader import read_arpa

        return read_arpa(path, encoding, threads)
    contents = read_model(path, lazy)
    kind = str(contents.settings.get("kind"))
    require(kind in _KINDS, f"{path} holds {kind!r}, not a language model that this tadoru knows")
    try:
        model = _KINDS[kind].restore(contents)
        if not lazy:
            model.verify()
    except TadoruError as error:
        raise damaged(path, str(error)) from None
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise damaged(path, f"its contents do not fit together: {error}") from None
    return model
