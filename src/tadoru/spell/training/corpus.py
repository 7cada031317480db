"""From a user's text to a corrector."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from string import punctuation

from tadoru import lm
from tadoru.core.errors import require, require_choice
from tadoru.core.text import Paths
from tadoru.lm.source import Source
from tadoru.lm.tokenizers.lower import Lower
from tadoru.spell import hangul
from tadoru.spell.alignment import changes
from tadoru.spell.alphabet import fold
from tadoru.spell.candidates import LISTED, SUGGESTED
from tadoru.spell.corrector import Corrector
from tadoru.spell.loading import Words, read_words
from tadoru.spell.pairs import Pairs, read_pairs
from tadoru.spell.training.assembly import (
    Entry,
    alphabet_of,
    alphabetic_parts,
    is_word,
    korean_parts,
)
from tadoru.spell.training.rules import Pair

SCRIPTS = ("alphabetic", "korean")

_LARGE_TEXT = 100_000  # words; in more than this, one seen only once is as likely a typo as not
_UNSEEN = 0.3  # the count of a listed word that the text lacks


def train(
    paths: Paths | None = None,
    *,
    sentences: Iterable[str] | None = None,
    typos: Pairs | None = None,
    words: Words | None = None,
    script: str | None = None,
    order: int = 3,
    min_count: int | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Corrector:
    """Train on well-spelled text files, or on `sentences`.

    `typos` are (typed, meant) words or sentences; without them the channel has only its priors.
    `words` are correct whether or not the text has them. `script` is by default that of the text.
    """
    if script is not None:
        require_choice("script", script, SCRIPTS)
    require(min_count is None or min_count >= 1, f"--min-count must be at least 1, not {min_count}")
    pairs = [] if typos is None else list(_word_pairs(read_pairs(typos, encoding)))
    listed = set(map(fold, read_words(() if words is None else words, encoding)))
    lines: list[str] = []
    counts: Counter[str] = Counter()
    for block in Source(paths, sentences, encoding).blocks("Reading"):
        lines += block.lines()
        counts.update(Lower().split_block(block).decode().split())
    if min_count is None:
        min_count = 2 if counts.total() > _LARGE_TEXT else 1
    korean = Counter({word: n for word, n in counts.items() if hangul.WORD.fullmatch(word)})
    if script == "korean" or (script is None and 3 * korean.total() > counts.total()):
        model = lm.train(
            sentences=lines, order=order, tokenizer="ko", min_count=min_count, threads=threads
        )
        return Corrector(korean_parts(model, [*korean.elements(), *sorted(listed)], pairs))
    letters = alphabet_of(counts + Counter(listed))
    kept = {word for word, count in counts.items() if count >= min_count or word in listed}
    require(kept, "no word is that common; lower --min-count")
    model = lm.train(sentences=lines, order=order, tokenizer="lower", vocab=kept, threads=threads)
    for compound in [word for word in counts if "-" in word]:
        counts.update(dict.fromkeys(compound.split("-"), counts[compound]))
    allowed, total = set(letters), counts.total()
    entries = {
        word: Entry(math.log10((counts[word] or _UNSEEN) / total), LISTED | SUGGESTED)
        for word in {*counts, *listed}
        if is_word(word, allowed) and (counts[word] >= min_count or word in listed)
    }
    require(entries, "no word is that common; lower --min-count")
    return Corrector(alphabetic_parts(model, letters, entries, pairs))


def _word_pairs(pairs: list[tuple[str, str]]) -> Iterator[Pair]:
    for pair in pairs:
        typed, meant = (fold(text).split() for text in pair)
        for start, end, word in changes(typed, meant):
            if end == start + 1:
                yield typed[start].strip(punctuation), word.strip(punctuation), 1.0
