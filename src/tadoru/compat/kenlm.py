"""The interface of the `kenlm` module."""

import functools
import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tadoru.compat.literal import load_table, score_literally
from tadoru.core.direct import Direct
from tadoru.core.errors import TadoruError
from tadoru.core.vocabulary import BOS, UNK
from tadoru.lm.ngram.model import NgramModel
from tadoru.lm.ngram.query import ROW, SHORT_LINE, score_line, score_line_rows
from tadoru.lm.origin import require_digest, stamp

_SENTENCE_START = BOS.to_bytes(4, "little")
_CLOSING = ord(">")  # looking for one byte is several times quicker than for two


class LoadMethod:
    LAZY, POPULATE_OR_LAZY, POPULATE_OR_READ, READ, PARALLEL_READ = range(5)


class ARPALoadComplain:
    ALL, EXPENSIVE, NONE = range(3)


class Config:
    """Only LoadMethod.LAZY has an effect: it skips the checks that read all of the file."""

    def __init__(self) -> None:
        self.load_method = LoadMethod.POPULATE_OR_READ
        self.show_progress = True
        self.arpa_complain = ARPALoadComplain.ALL


class FullScoreReturn(NamedTuple):
    log_prob: float
    ngram_length: int
    oov: bool


@functools.total_ordering
class State:
    _words = b""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self._words == other._words

    def __lt__(self, other: State) -> bool:
        return self._words < other._words

    def __hash__(self) -> int:
        return hash(self._words)


class Model:
    """An ARPA file, a KenLM binary or an n-gram .tdr file. Tokens are taken as they are."""

    def __init__(self, path: str | bytes | os.PathLike[str], config: Config | None = None) -> None:
        self.path = os.path.abspath(os.fsencode(path))
        lazy = config is not None and config.load_method == LoadMethod.LAZY
        self._file = stamp(os.fsdecode(self.path))
        try:
            self._use(load_table(os.fsdecode(self.path), lazy))
        except TadoruError as error:
            raise OSError(f"Cannot read model '{os.fsdecode(path)}' ({error})") from error

    def _use(self, model: NgramModel) -> None:
        self._model, self.order = model, model.order
        self._id, self._extend = model.vocabulary.id, model.extend
        self._lexicon, self._table = model.vocabulary.lexicon, model.trie
        self._score_line, self._score_rows = Direct(score_line), Direct(score_line_rows)

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        data = sentence.encode() if type(sentence) is str else _as_bytes(sentence)
        if len(data) > SHORT_LINE or (_CLOSING in data and b"s>" in data):  # perhaps a marker
            return math.fsum(log10 for log10, _, _ in self.full_scores(data, bos, eos))
        return self._score_line.call(self._lexicon, self._table, data, bool(bos), bool(eos))

    def perplexity(self, sentence: str | bytes) -> float:
        return 10 ** (-self.score(sentence) / (len(_as_bytes(sentence).split()) + 1))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        data = sentence.encode() if type(sentence) is str else _as_bytes(sentence)
        if len(data) > SHORT_LINE or (_CLOSING in data and b"s>" in data):
            line = data.replace(b"\n", b" ") + b"\n"
            ids, log10, orders = score_literally(self._model, line, bool(bos), bool(eos))[3:]
            return zip(*(x[1:].tolist() for x in (log10, orders, ids == UNK)), strict=True)
        rows = np.empty(len(data) + 1, np.int64)
        size = self._score_rows.call(self._lexicon, self._table, data, bool(bos), bool(eos), rows)
        return ROW.iter_unpack(rows.data[:size])

    def BeginSentenceWrite(self, state: State) -> None:
        state._words = _SENTENCE_START * (self.order > 1)

    def NullContextWrite(self, state: State) -> None:
        state._words = b""

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        log10, _, out_state._words = self._extend(in_state._words, self._id(word))
        return log10

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        log10, length, out_state._words = self._extend(in_state._words, self._id(word))
        return FullScoreReturn(log10, length, word not in self)

    def __contains__(self, word: str | bytes) -> bool:
        text = word.decode(errors="surrogateescape") if isinstance(word, bytes) else word
        return self._id(text) != UNK

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def __getstate__(self) -> tuple[bytes, Any]:
        """As in KenLM, a pickle only names the file, even ARPA, while that is still the same."""
        file = None if self._model.origin else self._file
        digest = file and file.digest()
        return self.path, (file.path, digest) if file and digest else self._model

    def __setstate__(self, state: tuple[bytes, Any]) -> None:
        self.path, source = state
        self._file = None
        if not isinstance(source, NgramModel):
            path, digest = source
            self._file = require_digest(path, stamp(path), digest)
            source = load_table(path)
            require_digest(path, stamp(path), digest)
        self._use(source)


class LanguageModel(Model):
    """The older name."""


def _as_bytes(text: str | bytes) -> bytes:
    if not isinstance(text, str | bytes):
        raise TypeError(f"expected str or bytes, not {type(text).__name__}")
    return text.encode() if isinstance(text, str) else bytes(text)
