"""The rows of the dictionary to be: the lexicon's, the corpus's, and those for unknown words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tadoru.morph.cells import mix
from tadoru.morph.lexicon import Lexicon, Row, join_lexicons, make_lexicon
from tadoru.morph.training.answers import Corpus, Usage, count_usage, identity_width, missing_words
from tadoru.morph.training.columns import ABSENT, Columns, describe, prefix_keys
from tadoru.morph.training.generalising import conversions, guessed_anyway, unknown_rows
from tadoru.morph.training.keys import Numbering
from tadoru.morph.training.seed import Seed

LISTED, CONVERTED, LEARNED, UNKNOWN = 2, 3, 4, 5  # origins of rows; as hashes, 0 and 1 are taken


class Words(NamedTuple):
    """Rows for unknown words come first. Every array has an item for each row."""

    lexicon: Lexicon
    first_known: int
    columns: Columns
    origin: np.ndarray
    tokens: np.ndarray  # in the corpus
    # A corpus word that is in one fold only is hidden from that fold, which then meets it as a new
    # text would: as an unknown word. This is that fold, or -1.
    hidden_in: np.ndarray
    rare: np.ndarray  # but for each distinct word of the gold: whether it is such a word


def collect_words(
    seed: Seed,
    corpus: Corpus,
    complete: Callable[[Lexicon], Lexicon],
    threads: int | None,
    *,
    adapting: bool,
) -> Words:
    """`complete` fills in the ids of new rows. A dictionary that is adapted gains fewer of them."""
    base, tagset, answers, usage = seed.parts, seed.tagset, corpus.answers, count_usage(corpus)
    listed = describe(base.known, tagset.width, base.classes, threads)
    new, new_usage = missing_words(base.known, listed, answers, usage, tagset)
    converted = make_lexicon([])
    if not (adapting or tagset.korean):
        converted = complete(conversions(base.known, listed, answers, new, tagset))
    derived = describe(converted, tagset.width, base.classes, 1)
    needed = np.isin(new, missing_words(converted, derived, answers, usage, tagset)[0])
    if adapting:
        needed &= ~guessed_anyway(base, answers.columns.take(new), tagset)
    new, new_usage = new[needed], Usage(*(array[needed] for array in new_usage))
    hidden_in = np.where(new_usage.first_fold == new_usage.last_fold, new_usage.first_fold, -1)
    rare = new[hidden_in >= 0]
    examples = rare if len(rare) or base.unknown.surfaces else np.flatnonzero(usage.tokens)
    guessed = unknown_rows(base, answers, examples, tagset)
    unknown = join_lexicons([base.unknown, complete(guessed)])
    learned = complete(
        make_lexicon(
            Row(answers.lexicon.surfaces[k], 0, 0, 0, answers.lexicon.feature(k))
            for k in new.tolist()
        )
    )
    guesses = describe(unknown, tagset.width, base.classes, 1)
    guesses.spelling[:], guesses.notes[:] = ABSENT, ABSENT
    names = [*base.classes.names, *unknown.surfaces]
    guesses.spelling[-1] = [2 + names.index(name) for name in unknown.surfaces]
    described = zip(
        guesses, listed, derived, describe(learned, tagset.width, base.classes, 1), strict=True
    )
    columns = Columns(*(np.concatenate(arrays, axis=1) for arrays in described))
    del described, listed
    sizes = [len(part.rows) for part in (unknown, base.known, converted, learned)]
    # The reading is counted too, so that of rows that are otherwise alike the usual one can win.
    depth = max(identity_width(tagset), tagset.reading + 1)
    seen = Numbering(prefix_keys(answers.columns, depth))
    count = seen.look_up(np.bincount(seen.numbers, usage.tokens), prefix_keys(columns, depth))
    count[len(count) - len(new) :] = new_usage.tokens
    return Words(
        join_lexicons([unknown, base.known, converted, learned]),
        sizes[0],
        columns,
        np.repeat(np.array([UNKNOWN, LISTED, CONVERTED, LEARNED], np.uint8), sizes),
        count,
        np.r_[np.full(sum(sizes[:-1]), -1), hidden_in].astype(np.int8),
        np.isin(np.arange(len(usage.tokens)), rare),
    )


def representatives(words: Words, *alike: np.ndarray) -> np.ndarray:
    """For each row, the commonest, or else the first, of its surface that is alike in these."""
    order = np.argsort(-words.tokens.astype(np.int32), kind="stable")
    keys = mix(words.columns.spelling[0], words.columns.spelling[-1], *alike)
    same, chosen = Numbering(keys[order]), np.empty(len(order), np.int64)
    chosen[order] = order[same.firsts][same.numbers]
    return chosen
