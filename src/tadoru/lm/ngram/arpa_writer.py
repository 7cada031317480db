"""Write a backoff table in the ARPA format."""

import functools

import numpy as np

from tadoru.core import progress
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import Lexicon, write_words
from tadoru.core.machine import u
from tadoru.core.modelfile import release
from tadoru.core.numerals import MAX_WIDTH, write_decimal
from tadoru.core.output import FilePath, replacing_text
from tadoru.core.threads import pipe, spans
from tadoru.core.vocabulary import Vocabulary
from tadoru.lm.ngram.trie import Trie, grams_of

NOTE = "# tadoru "  # KenLM allows comments before the data

_ROWS = 1 << 15
_PLACES = 7


def write_arpa(
    path: FilePath, vocabulary: Vocabulary, trie: Trie, notes: dict[str, str], threads: int | None
) -> None:
    sizes = trie.sizes + [0] * (trie.order == 1)  # KenLM loads nothing below order 2

    def format_rows(level: int, span: tuple[int, int]) -> memoryview:
        grams = grams_of(trie, level, np.arange(*span))
        # KenLM refuses a probability above one.
        log10 = np.minimum(_finite(trie.log10(level)[slice(*span)]), 0)
        if level + 1 < trie.order:
            backoffs = _finite(trie.backoffs(level)[slice(*span)])
        else:
            backoffs = np.zeros(len(grams) * (level + 1 < len(sizes)), np.float32)
        out = np.empty(vocabulary.room_for(grams) + 2 * MAX_WIDTH * len(grams), np.uint8)
        release(trie.cells)  # the model may be larger than memory
        advance(len(grams))
        return out[: _format(vocabulary.lexicon, grams, log10, backoffs, out)].data

    with replacing_text(path) as file, progress.task(f"Writing {path}", sum(trie.sizes)) as advance:
        file.writelines(f"{NOTE}{key}: {note}\n".encode() for key, note in notes.items() if note)
        header = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
        file.write(f"\\data\\\n{header}".encode())
        for level, size in enumerate(sizes):
            file.write(f"\n\\{level + 1}-grams:\n".encode())
            pipe(functools.partial(format_rows, level), spans(size, _ROWS), file.write, threads)
        file.write(b"\n\\end\\\n")


def _finite(log10: np.ndarray) -> np.ndarray:
    """By convention -99 stands for log 0."""
    return np.where(np.abs(log10) < 1e9, log10, np.float32(-99))


@kernel
def _format(
    lexicon: Lexicon, grams: np.ndarray, log10: np.ndarray, backoffs: np.ndarray, out: np.ndarray
) -> int:
    at = 0
    for i in range(len(grams)):
        at = write_decimal(out, at, log10[u(i)], _PLACES)
        out[u(at)] = ord("\t")
        at = write_words(out, at + 1, lexicon, grams[u(i)])
        if len(backoffs):
            out[u(at)] = ord("\t")
            at = write_decimal(out, at + 1, backoffs[u(i)], _PLACES)
        out[u(at)] = ord("\n")
        at += 1
    return at
