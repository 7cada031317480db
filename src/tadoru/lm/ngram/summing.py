"""Add up counts from several sources, which may be partial or cut off."""

import numpy as np

from tadoru.core.arrays import group_sums, scatter_sums
from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.vocabulary import BOS, EOS, UNK, Vocabulary
from tadoru.lm.corpus import VocabularyRule
from tadoru.lm.ngram.building import GramLists
from tadoru.lm.ngram.count_files import Listing
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.tokenizers import get_tokenizer
from tadoru.lm.tokenizers.base import Tokenizer


def add_up(
    parts: list[Counts | Listing],
    order: int | None,
    tokenizer: str | None,
    rule: VocabularyRule,
    threads: int | None,
) -> Counts:
    """The result has a trie of its own, whatever the parts are."""
    whole = [part for part in parts if isinstance(part, Counts)]
    names = {part.tokenizer.name for part in whole} | ({tokenizer} if tokenizer else set())
    require(len(names) <= 1, f"these counts need one tokenizer, not {' and '.join(sorted(names))}")
    # Text files often hold one order each, but saved counts are whole up to their own order.
    lengths = [len(part.grams) for part in parts if isinstance(part, Listing)]
    highest = min([part.order for part in whole] + ([max(lengths)] if lengths else []))
    order = order or highest
    require(order <= highest, f"these counts go up to order {highest}; lower --order")
    if len(parts) == len(whole) == 1 and rule == VocabularyRule():
        return whole[0].up_to(order)
    listings = [_listing(part, order) if isinstance(part, Counts) else part for part in parts]
    counts = _summed(listings, get_tokenizer(next(iter(names), "space")), order, threads)
    if rule != VocabularyRule():
        chosen = rule.choose(list(counts.vocabulary), counts.raw[0])
        counts = _summed([_listing(counts, order)], counts.tokenizer, order, threads, chosen)
    return counts


def _listing(counts: Counts, order: int) -> Listing:
    levels = [counts.listed(level) for level in range(order)]
    return Listing(counts.vocabulary, [grams for grams, _ in levels], [raw for _, raw in levels])


def _summed(
    listings: list[Listing],
    tokenizer: Tokenizer,
    order: int,
    threads: int | None,
    vocabulary: Vocabulary | None = None,
) -> Counts:
    vocabulary = vocabulary or Vocabulary.from_words(w for x in listings for w in x.vocabulary)
    listings = [_renumbered(listing, vocabulary) for listing in listings]
    trie, rows = GramLists.of(*(x.grams for x in listings)).build(len(vocabulary), threads)
    raw = []
    for level, size in enumerate(trie.sizes):
        given = np.concatenate([x.counts[level] for x in listings if level < len(x.counts)])
        raw.append(scatter_sums(rows[level], given, size).astype(np.int64))
    del listings, rows
    counts = Counts(vocabulary, tokenizer, trie, raw, threads)
    require(any(level.any() for level in raw), "all the counts are zero; check the files")
    _complete(counts)
    return counts if counts.order == order else counts.up_to(order)


def _renumbered(listing: Listing, vocabulary: Vocabulary) -> Listing:
    """With the ids of `vocabulary`, and without n-grams that run across a sentence's end."""
    ids = vocabulary.ids(listing.vocabulary.lines)
    ids[ids == NOTHING] = UNK
    result = Listing(vocabulary, [], [])
    for grams, counts in zip(listing.grams, listing.counts, strict=True):
        grams = ids[grams]
        across = np.flatnonzero((grams[:, 1:] == BOS) | (grams[:, :-1] == EOS))
        if len(across):
            lines = across // (grams.shape[1] - 1)
            grams, counts = np.delete(grams, lines, axis=0), np.delete(counts, lines)
        result.grams.append(grams)
        result.counts.append(counts)
    return result


def _complete(counts: Counts) -> None:
    """Raise each count to what the longer n-grams imply, and notice if those fall short of it."""
    raw, short = counts.raw, False
    for level in range(counts.order - 2, -1, -1):
        after = group_sums(raw[level + 1], counts.trie.bounds(level))
        before = scatter_sums(counts.suffixes(level + 1), raw[level + 1], len(raw[level]))
        raw[level] = np.maximum(raw[level], np.maximum(after, before).astype(np.int64))
        short |= bool(((raw[level] > after) & (counts.trie.words(level) != EOS)).any())
    # Without </s> the ends of lines fall short too. Then the sign is that many n-grams have no
    # count of one among them, unless that is because the text was repeated.
    top = raw[-1]
    counts.cut_off = short and bool(
        counts.markers or (len(top) >= 100 and top.min() > 1 and np.gcd.reduce(top) == 1)
    )
