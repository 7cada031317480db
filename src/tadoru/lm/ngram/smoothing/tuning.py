"""What held-out text says about a smoother's free parameters."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.columns import Column
from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.trie import grams_of
from tadoru.lm.sentences import predicted

SAMPLE = 200_000  # tokens: ample for a few dozen parameters
SAMPLE_BYTES = 75  # of memory while tuning, for each token and order

_STRETCHES = 4
_ROUNDS = 50


class Evidence(NamedTuple):
    """For one level and each held-out token: the counts of training text that bear on it."""

    seen: np.ndarray  # the count of the n-gram
    total: np.ndarray  # of its context; 0 if that is unseen or reaches before the sentence
    types: np.ndarray  # the context's different successors
    unlisted: np.ndarray  # the part of its total that went to successors which were cut off


class Settings(NamedTuple):
    """The parameters that the user fixed, and the text for tuning the others."""

    k: float | None = None
    discount: float | None = None
    weights: Sequence[float] | None = None
    held_out: np.ndarray | None = None  # a stream of ids
    counted: bool = False  # whether that stream is part of the counts, and must be taken out

    def evidence(self, counts: Counts) -> list[Evidence]:
        if self.held_out is None:
            require(
                not counts.cut_off,
                "these counts lack their rare n-grams, so this smoother cannot be tuned on them "
                "alone; give --heldout text, or the parameter (--k, --discount or --weights)",
            )
            ids, tokens = _sample_ngrams(counts)
        else:
            ids = self.held_out[: 2 * SAMPLE]
            tokens = np.flatnonzero(predicted(ids) & (counts.markers | (ids != EOS)))
        levels, rows, contexts = [], ids, np.zeros_like(ids)
        for level in range(counts.order):
            if level:
                contexts = np.where(predicted(ids), np.roll(rows, 1), NOTHING)
                rows = counts.find(level, contexts, np.where(ids == NOTHING, 0, ids))
            evidence = _look_up(counts, level, rows[tokens], contexts[tokens])
            if self.held_out is None:
                evidence = _leave_one_out(evidence)
            elif self.counted:
                evidence = _take_out(evidence, rows[tokens], contexts[tokens])
            levels.append(evidence)
        return levels


def split_off(ids: Column) -> tuple[np.ndarray, list[slice]]:
    """About a tenth of a corpus, at most SAMPLE tokens, and where it came from.

    Long stretches, because a sentence's neighbours predict it better than new text could.
    """
    size = min(len(ids) // 10, SAMPLE) // _STRETCHES
    stretches, pieces = [], [ids[:0]]
    for end in np.linspace(0, len(ids), _STRETCHES + 1).astype(int)[1:] if size else []:
        window = ids[end - size : end]
        starts = np.flatnonzero(np.append(window == BOS, end == len(ids)))
        if len(starts) > 1 and 2 * (starts[-1] - starts[0]) >= size:
            first, last = starts[[0, -1]]
        else:  # lines are too long to take whole, so take the longest run of words
            edges = np.flatnonzero(np.r_[True, (window == BOS) | (window == EOS), True])
            longest = np.diff(edges).argmax()
            first, last = edges[longest], edges[longest + 1] - 1
            pieces.append(np.full(int(first < last), NOTHING, np.uint32))
        stretches.append(slice(end - size + first, end - size + last))
        pieces.append(window[first:last])
    return np.concatenate(pieces), stretches


def _sample_ngrams(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Where there is no text: a stream of the longest n-grams, by count, and where each ends."""
    level = max(k for k, size in enumerate(counts.trie.sizes) if size)
    running = np.cumsum(counts.raw[level], dtype=np.int64)
    picks = np.linspace(0, running[-1], min(running[-1], SAMPLE // 2), endpoint=False)
    grams = grams_of(counts.trie, level, np.searchsorted(running, picks.astype(int), "right"))
    ids = np.insert(grams[grams[:, -1] != BOS], 0, NOTHING, axis=1).ravel()
    return ids, np.arange(level + 1, len(ids), level + 2)


def _look_up(counts: Counts, level: int, rows: np.ndarray, contexts: np.ndarray) -> Evidence:
    count, total, types, unlisted = np.zeros((4, len(rows)))
    count[rows != NOTHING] = counts.raw[level][rows[rows != NOTHING]]
    if level:
        seen, bounds = contexts != NOTHING, counts.trie.bounds(level - 1)
        total[seen] = counts.raw[level - 1][contexts[seen]]
        types[seen] = bounds[contexts[seen] + 1] - bounds[contexts[seen]]
        if counts.cut_off:
            unlisted[seen] = counts.unlisted(level, 0, len(bounds) - 1)[contexts[seen]]
    else:
        unigrams = np.delete(counts.raw[0], BOS)
        total[:], types[:] = unigrams.sum(), np.count_nonzero(unigrams)
    return Evidence(count, total, types, unlisted)


def _leave_one_out(evidence: Evidence) -> Evidence:
    """For each token, the evidence as it would be had that token alone not been counted."""
    seen, total, types, unlisted = evidence
    return Evidence(seen - 1, total - 1, types - (seen == 1), unlisted)


def _take_out(evidence: Evidence, rows: np.ndarray, contexts: np.ndarray) -> Evidence:
    """The evidence as it would be had these tokens not been counted."""
    row, context = (np.unique(keys, return_inverse=True)[1] for keys in (rows, contexts))
    times = np.bincount(row)[row]
    gone = np.bincount(context, (evidence.seen == times) / times)[context].round()
    left = evidence.seen - times, evidence.total - np.bincount(context)[context]
    return Evidence(*np.maximum([*left, evidence.types - gone, evidence.unlisted], 0))


class Blend(NamedTuple):
    """One level of  p = fixed + (1 - x) own + (x share + unlisted) p_lower,  with x by group."""

    fixed: np.ndarray
    own: np.ndarray
    share: np.ndarray
    unlisted: np.ndarray
    group: np.ndarray


def fit(
    levels: list[Evidence], blend_of: Callable[[int, Evidence], Blend], outcomes: int, start: float
) -> np.ndarray:
    """The parameters, by level and group, that make the held-out text likeliest: by EM."""
    places = [np.flatnonzero(level.total > 0) for level in levels]  # elsewhere p = p_lower
    blends = [blend_of(k, Evidence(*(a[at] for a in levels[k]))) for k, at in enumerate(places)]
    groups = 1 + max(int(blend.group.max(initial=0)) for blend in blends)
    x = np.full((len(levels), groups), start)
    for _ in range(_ROUNDS):
        p, parts = np.full(len(levels[0].seen), 1 / outcomes), []
        for level, (at, blend) in enumerate(zip(places, blends, strict=True)):
            chosen = x[level].take(blend.group)
            own, passed = (1 - chosen) * blend.own, chosen * blend.share * p[at]
            lower = passed + blend.unlisted * p[at]
            p[at] = here = blend.fixed + own + lower
            parts.append((own / here, passed / here, lower / here))
        reached, previous = np.ones_like(p), x.copy()
        for level in reversed(range(len(levels))):
            at = places[level]
            own, passed, reached[at] = [part * reached[at] for part in parts[level]]
            stay, go = (np.bincount(blends[level].group, part, groups) for part in (own, passed))
            # One imagined token keeps a group with little evidence near its level's average.
            average = (go.sum() + start) / (go.sum() + stay.sum() + 1)
            x[level] = (go + average) / (go + stay + 1)
        if np.abs(x - previous).max() < 2e-3:
            break
    return x
