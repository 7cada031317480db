"""Read the trigram model and the pronouncing dictionary of Debian's pocketsphinx-en-us."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np

FOLDER = Path("/usr/share/pocketsphinx/model/en-us")

_MAGIC = b"Trie Language Model\x03"
_LOG10_BASE = math.log10(1.0001)
_CODE_BITS = 16
_UNIGRAM = np.dtype([("log", "<f4"), ("backoff", "<f4"), ("children", "<u4")])


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, len(_MAGIC)

    def take(self, dtype: np.dtype | str, count: int) -> np.ndarray:
        array = np.frombuffer(self.data, dtype, count, self.at)
        self.at += array.nbytes
        return array

    def rows(self, count: int, widths: list[int]) -> list[np.ndarray]:
        """The columns of `count` bit-packed rows and of the spare row after them."""
        size = (count + 1) * sum(widths)
        bits = np.unpackbits(self.take("u1", (size + 7) // 8 + 8), bitorder="little")[:size]
        fields = np.split(bits.reshape(count + 1, -1), np.cumsum(widths)[:-1], axis=1)
        return [field.dot(1 << np.arange(field.shape[1], dtype=np.uint32)) for field in fields]


def write_arpa(target: Path) -> list[str]:
    """Write the model as ARPA, and return its words.

    It has no punctuation, so its end of sentence becomes a full stop, which </s> always follows.
    """
    reader = _Reader((FOLDER / "en-us.lm.bin").read_bytes())
    if not reader.data.startswith(_MAGIC):
        raise SystemExit(f"{FOLDER} does not hold a Sphinx trigram trie")
    size, bigram_room, trigram_room, _ = reader.take("<u4", 4).tolist()
    logs2, backoffs2, logs3 = reader.take("<f4", 3 << _CODE_BITS).reshape(3, -1) * _LOG10_BASE
    unigrams, id_bits = reader.take(_UNIGRAM, size + 1), size.bit_length()
    widths = [id_bits, _CODE_BITS, _CODE_BITS, trigram_room.bit_length()]
    word2, backoff2, log2, children = reader.rows(bigram_room, widths)
    word3, log3 = reader.rows(trigram_room, [id_bits, _CODE_BITS])
    words = reader.data[reader.at + 4 :].decode().replace("</s>", ".").split("\0")[:size]

    # The trie is keyed by the last word first.
    last = np.repeat(np.arange(size), np.diff(unigrams["children"].astype(np.int64)))
    bigram = np.repeat(np.arange(len(last)), np.diff(children[: len(last) + 1].astype(np.int64)))
    names = np.array(words, object)
    pairs = names[word2[: len(last)]] + " " + names[last]
    backoffs1 = np.where(names == ".", -9, unigrams["backoff"][:-1] * _LOG10_BASE)
    orders = [
        ([*unigrams["log"][:-1] * _LOG10_BASE, -9], [*names, "</s>"], [*backoffs1, 0]),
        (
            [*logs2[log2[: len(last)]], 0],
            [*pairs, ". </s>"],
            [*backoffs2[backoff2[: len(last)]], 0],
        ),
        (logs3[log3[: len(bigram)]], names[word3[: len(bigram)]] + " " + pairs[bigram], 0 * bigram),
    ]
    with target.open("w", encoding="utf-8") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={len(rows[0])}\n" for n, rows in enumerate(orders, 1))
        for n, rows in enumerate(orders, 1):
            file.write(f"\n\\{n}-grams:\n")
            file.writelines(f"{p:.4f}\t{gram}\t{b:.4f}\n" for p, gram, b in zip(*rows, strict=True))
        file.write("\n\\end\\\n")
    return words


def homophones() -> dict[str, list[str]]:
    """For each word, the others that can be said the same way."""
    by_sound = defaultdict(set)
    for line in (FOLDER / "cmudict-en-us.dict").read_text(encoding="utf-8").splitlines():
        word, sound = line.split(" ", 1)
        by_sound[sound].add(word.partition("(")[0])
    alike = defaultdict(set)
    for words in by_sound.values():
        for word in words:
            alike[word] |= words - {word}
    return {word: sorted(others) for word, others in alike.items() if others}
