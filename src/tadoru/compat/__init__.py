"""The Python interfaces of KenLM and MeCab, for programs that were written against them."""

import importlib
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from tadoru.core.errors import TadoruWarning

__all__ = ["install"]

_ADAPTERS = {
    "kenlm": "tadoru.compat.kenlm",
    "fugashi": "tadoru.compat.fugashi",
    "MeCab": "tadoru.compat.mecab",
    "mecab_ko": "tadoru.compat.mecab_ko",
    "konlpy.tag._mecab": "tadoru.compat.konlpy",  # where KoNLPy's own package finds its Mecab
}


def install() -> None:
    """Make `import kenlm`, `fugashi`, `MeCab`, `mecab_ko` and KoNLPy's `Mecab` give tadoru's.

    It holds for this process, whether or not the originals are installed, and imports nothing.
    """
    if _Adapters in sys.meta_path:
        return
    sys.meta_path.insert(0, _Adapters)
    sys.meta_path.append(_BareKonlpy)
    if early := [name for name in _ADAPTERS if sys.modules.pop(name, None)]:
        warnings.warn(
            f"code that has already imported {', '.join(early)} keeps the original; "
            "call tadoru.compat.install() before those imports",
            TadoruWarning,
            stacklevel=2,
        )
    if taggers := sys.modules.get("konlpy.tag"):
        _add_mecab(taggers)


class _Adapters:
    """The first finder of modules, and the loader of those that it finds."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        return ModuleSpec(name, cls, origin=_ADAPTERS[name])  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """Python's plain module will do."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        # An import gives whatever it finds here afterwards, so both names share one module.
        sys.modules[module.__name__] = importlib.import_module(_ADAPTERS[module.__name__])


class _BareKonlpy(_Adapters):
    """The last finder, so it is asked only where KoNLPy is not installed."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ("konlpy", "konlpy.tag"):
            return None
        return ModuleSpec(name, cls, is_package=True)  # type: ignore[arg-type]

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        if module.__name__ == "konlpy":
            importlib.import_module("konlpy.tag")  # as `import konlpy` does with the original
        else:
            _add_mecab(module)


def _add_mecab(taggers: ModuleType) -> None:
    vars(taggers)["Mecab"] = importlib.import_module("konlpy.tag._mecab").Mecab
