"""Read training text into a vocabulary and one stream of ids."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import histogram
from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.output import FilePath
from tadoru.core.text import Block
from tadoru.core.threads import parallel_map, pipe
from tadoru.core.vocabulary import MARKERS, UNK, GrowingVocabulary, Vocabulary
from tadoru.lm.sentences import encode
from tadoru.lm.source import Source
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim

MAX_TOKENS = NOTHING - 1

_KANA_OR_HAN = re.compile("[\u3001-\u30ff\u3400-\u9fff，！？]")


class Corpus(NamedTuple):
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    ids: np.ndarray


class VocabularyRule(NamedTuple):
    """Which words a model knows. The rest are <unk>."""

    words: list[str] | None = None  # if given, these and no others, even those never seen
    min_count: int = 1
    max_size: int | None = None  # not counting the markers

    def choose(self, seen: list[str], counts: np.ndarray) -> Vocabulary:
        count = defaultdict(int, zip(seen, counts.tolist(), strict=True))
        words = set(seen if self.words is None else self.words).difference(MARKERS)
        kept = sorted(word for word in words if max(count[word], 1) >= self.min_count)
        require(kept, "no word is left in the vocabulary; lower --min-count or check --vocab")
        return Vocabulary.from_words(sorted(kept, key=lambda word: -count[word])[: self.max_size])


def read_corpus(
    source: Source,
    tokenizer: Tokenizer,
    rule: VocabularyRule,
    threads: int | None,
    check_spaces: bool = False,
    keep_blank: bool = False,
) -> Corpus:
    """`check_spaces` refuses Japanese or Chinese that has not been split into words.

    With `keep_blank` a blank line is a sentence of no words.
    """
    # Each thread numbers words as it meets them; `final` maps those numbers to the real ids.
    tables: dict[int, GrowingVocabulary] = defaultdict(GrowingVocabulary)
    pieces: list[tuple[int, np.ndarray]] = []
    bounds = [0]

    def read(block: Block) -> tuple[int, np.ndarray]:
        thread = threading.get_ident()
        tokens = tokenizer.split_block(block)
        return thread, encode(tables[thread], tokens, keep_blank=keep_blank).ids.copy()

    def keep(piece: tuple[int, np.ndarray]) -> None:
        pieces.append(piece)
        bounds.append(bounds[-1] + len(piece[1]))
        require(bounds[-1] <= MAX_TOKENS, "the text is over the limit of 4 billion tokens")

    blocks = source.blocks("Reading")
    pipe(read, _segmented(blocks) if check_spaces else blocks, keep, threads)
    require(bounds[-1], "the text has no words; give text with one sentence on each line")

    merged = GrowingVocabulary()
    renumber = {key: merged.add_lines(table.lines().tobytes()) for key, table in tables.items()}
    ids = np.empty(bounds[-1], np.uint32)

    def write(maps: dict[int, np.ndarray]) -> None:
        def piece(i: int) -> None:
            maps[pieces[i][0]].take(pieces[i][1], out=ids[bounds[i] : bounds[i + 1]], mode="clip")

        parallel_map(piece, range(len(pieces)), threads)

    seen = merged.lines().tobytes()
    words = seen.decode(errors="surrogateescape").split("\n")[:-1]
    if rule == VocabularyRule():
        vocabulary = Vocabulary.from_words(words)
    else:
        write(renumber)  # to count them
        vocabulary = rule.choose(words, histogram(ids, merged.size))
    final = vocabulary.ids(seen)
    final[final == NOTHING] = UNK
    write({key: final[numbers] for key, numbers in renumber.items()})
    return Corpus(vocabulary, tokenizer, ids)


def _segmented(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.first_line == 1 and not block.data.isascii():
            lines = block.lines()
            sample = " ".join(lines[:: len(lines) // 1000 + 1])[:100_000].split()
            found = [n for token in sample if (n := len(_KANA_OR_HAN.findall(token)))]
            # Words of either language average under two characters.
            if found and sum(found) >= max(3 * len(found), 0.4 * sum(map(len, sample))):
                raise block.error(
                    0,
                    "this looks like Japanese or Chinese without spaces between words; pass "
                    "--tokenizer ja or --tokenizer char (or --tokenizer space if it is split)",
                )
        yield block


def read_word_list(
    words: FilePath | Iterable[str], encoding: str, tokenizer: Tokenizer
) -> list[str]:
    """The tokens for the words of a file or an iterable, which white space separates."""
    source = (
        Source(words, None, encoding)
        if isinstance(words, str | os.PathLike)
        else Source(None, words)
    )
    listed = (word for block in source.blocks("Reading") for word in Verbatim().split(block.text()))
    return [token for word in listed for token in tokenizer.spellings(word)]
