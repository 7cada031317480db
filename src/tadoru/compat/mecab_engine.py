"""What the adapters for MeCab's bindings share: one sentence in, its text or its nodes out."""

import contextlib
import functools
import os
import pathlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from tadoru import morph
from tadoru.compat.mecab_options import ALL_MORPHS, MARGINAL_PROB, PARTIAL, Options, read_options
from tadoru.compat.mecab_paths import LatticePath, Path
from tadoru.core.errors import TadoruError, require
from tadoru.morph import compiled, user_words
from tadoru.morph.dictionary import file_stamp
from tadoru.morph.partial import Piece, read_pieces
from tadoru.morph.sheet import Analysis
from tadoru.morph.stream import Printer, Request, analyse
from tadoru.morph.viterbi import TERMINATOR

_NEEDS_LATTICE = PARTIAL | MARGINAL_PROB | ALL_MORPHS
_KEPT_FEATURES = 1 << 17


class DictionaryInfo(NamedTuple):
    """A file of words. `next` leads from the system dictionary through the user's."""

    filename: str
    charset: str
    size: int
    type: int
    lsize: int
    rsize: int
    version: int
    next: DictionaryInfo | None


def _raises_runtime_error[Function: Callable[..., Any]](function: Function) -> Function:
    """The bindings' callers catch RuntimeError."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except TadoruError as error:
            raise RuntimeError(str(error)) from None

    return cast(Function, call)


@_raises_runtime_error
def open_engine(arguments: str, packages: Sequence[str] = (), otherwise: str = "ja") -> Engine:
    """The engine for a string of mecab's flags."""
    return _engine_for(read_options(arguments, packages, otherwise))


def _engine_for(options: Options) -> Engine:
    """Programs often make a tagger for each text, so an engine is kept until its files change."""
    files = [os.path.join(options.folder, name) for name in (*compiled.FILES, "dicrc")]
    stamps = []
    for file in (*files, *options.user):
        with contextlib.suppress(OSError):  # loading reports it
            stamps.append(file_stamp(file))
    return _kept_engine(options, tuple(stamps))


@functools.lru_cache(maxsize=8)
def _kept_engine(options: Options, stamps: object) -> Engine:
    return Engine(options)


class Engine:
    """A tagger and its output format. Nothing in it changes, so any thread may use it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.tagger = morph.Tagger(options.folder, options.user, settings=dict(options.settings))
        self.analyser, self.dictionary = self.tagger.analyser, self.tagger.dictionary
        require(
            self.dictionary.settings.get("output-format-type", "").strip()
            not in ("json", "conllu"),
            "JSON and CoNLL-U are formats of `tadoru morph tag` only; choose another for -O",
        )
        self.printer = Printer(self.tagger, Request())
        self.plain_printer = Printer(self.tagger, Request(), settings={})
        self.feature = functools.lru_cache(_KEPT_FEATURES)(self.dictionary.feature)
        self.info = _describe(options.folder / "sys.dic", options.user)

    def __reduce__(self) -> tuple[Any, ...]:
        return _engine_for, (self.options,)

    @_raises_runtime_error
    def parse(self, text: str, request_type: int, theta: float) -> str:
        """What `mecab` prints for one sentence."""
        if request_type & _NEEDS_LATTICE or self.printer.whole_lattices:
            return self.print(self.analyse(text, request_type, theta))
        data = _encoded(text)
        return _decoded(self.printer, self.printer.print_steps(data, self.analyser.steps(data)))

    def path(self, text: str, request_type: int, theta: float) -> Path:
        """The best path of one sentence."""
        if request_type & _NEEDS_LATTICE:
            return LatticePath(self, self.analyse(text, request_type, theta))
        data = _encoded(text)
        steps = self.analyser.steps(data)
        return Path(self, data, steps, self.analyser.analyse(text, False, data, steps))

    @_raises_runtime_error
    def analyse(
        self, text: str, request_type: int, theta: float, pieces: Sequence[Piece] = ()
    ) -> Analysis:
        """The whole lattice of a sentence. `pieces` is the text again, cut up with constraints."""
        if not isinstance(text, str):
            raise _not_text(text)
        sentence: str | Sequence[Piece] = pieces or text
        if request_type & PARTIAL and not pieces:
            sentence = next(read_pieces(text.split("\n")))
        marginal, every = bool(request_type & MARGINAL_PROB), bool(request_type & ALL_MORPHS)
        request = Request(marginal=marginal, every=every, theta=theta)
        return analyse(self.tagger.lattice(sentence), request)

    @_raises_runtime_error
    def print(self, analysis: Analysis, several: bool = False, plain: bool = False) -> str:
        """With `several`, as the n best. `plain` is MeCab's default format."""
        printer = self.plain_printer if plain else self.printer
        return _decoded(printer, printer.print_analysis(analysis, several))


@_raises_runtime_error
def n_best(analysis: Analysis, n: int) -> Analysis:
    """The n best paths. As in MeCab, the first can differ from `parse`'s where paths tie."""
    lattice, _, marginals, theta = analysis
    return Analysis(lattice, lattice.best_paths(n), marginals, theta)


def _encoded(text: str) -> bytes:
    if not isinstance(text, str):
        raise _not_text(text)
    return text.encode("utf-8", "surrogatepass") + TERMINATOR


def _not_text(value: object) -> TypeError:
    return TypeError(f"the text must be a str, not {type(value).__name__}; decode or skip it")


def _decoded(printer: Printer, pieces: list[np.ndarray | bytes]) -> str:
    data = b"".join(pieces)
    for piece in pieces:
        printer.recycle(piece)
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:  # some dictionaries have rows that are cut inside a character
        return data.decode("utf-8", "replace")


def _describe(system: pathlib.Path, user: Sequence[str]) -> DictionaryInfo:
    header = compiled.read_header(system)
    shape = header.right_ids, header.left_ids, header.version
    info = None
    for path in reversed(user):
        if user_words.is_compiled(path):
            own = compiled.read_header(pathlib.Path(path))
            charset, size = own.charset_name, own.entries
        else:
            charset, size = "utf-8", len(list(user_words.read_csv(path, "utf-8")))
        info = DictionaryInfo(path, charset, size, compiled.USER, *shape, info)
    return DictionaryInfo(
        str(system), header.charset_name, header.entries, compiled.SYSTEM, *shape, info
    )
