"""The edits worth weighing in a text, for a language that is written in letters and spaces.

A common word has stored neighbours, which are tried only where it fits its context badly. A
doubtful word brings its guesses with it, and may also be split. Either may be joined to the next.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import look_up
from tadoru.core.machine import i64, stack_array, u
from tadoru.core.vocabulary import BOS, UNK
from tadoru.spell.candidates import GUESS_SHIFT, GUESSES, NAME, SUGGESTED, insert
from tadoru.spell.channel import LONGEST_WORD
from tadoru.spell.decoder import starts_sentence
from tadoru.spell.scanning import ALL_CAPITALS, FIXED, LINE_START, SMALL, Tokens, letter_span
from tadoru.spell.tables import Tables, has_flag, model_id, prior_of
from tadoru.spell.weights import Weights, channel_odds, doubtful_factor, shape_odds

_SPLITS = 2
MOST_EDITS = GUESSES + _SPLITS + 1  # at one token

_GUESS_MARGIN = 4.0
_USUAL_RATE, _RATE_WORDS = 0.01, 20.0  # a line counts as if it had this many usual words more
_TYPICAL = -4.0  # the prior of a typical word
_SMALL_WORD = -3.2  # the prior of words such as "in" and "the", which get run into others
_FOREIGN = 0.25  # a line with more strange words than this share is in another language
_ECHO_REACH = 40  # tokens on each side
_ECHO_PRIOR, _MOST_ECHO = -2.5, 2.0  # a word as frequent as this is in most lines anyway
_CUTS = 2 * LONGEST_WORD


class Output(NamedTuple):
    edits: np.ndarray
    new_ids: np.ndarray  # two for each edit


class _Site(NamedTuple):
    """All that writing an edit at one token needs."""

    tables: Tables
    weights: Weights
    tokens: Tokens
    out: Output
    t: int


@kernel
def _write_edit(site: _Site, e: int, count: int, first: int, second: int, odds: float) -> int:
    """Write edit e, which turns `count` tokens into one word, or into two if `second` is not 0."""
    tables, weights, tokens, out, t = site
    edit, shape = out.edits[u(e)], i64(tokens.items[u(t)].shape)
    edit.first, edit.last, edit.word, edit.second = t, t + count, first, second
    edit.start, edit.end = tokens.items[u(t)].start, tokens.items[u(t + count - 1)].end
    edit.new, edit.size = 2 * e, 1 + (second != 0)
    for k in range(edit.size):
        word = second if k else first
        out.new_ids[u(2 * e + k)] = new = model_id(tables, word, shape)
        if new == UNK:
            odds += prior_of(tables, word) - tables.unigrams[UNK]
        if tables.known.words[u(word)].flags & NAME:
            odds += weights.to_name * (shape == SMALL)
        shape = SMALL
    edit.prior = odds
    return e + 1


@kernel
def _propose_splits(site: _Site, e: int, odds: float) -> int:
    """The likeliest pairs of words that spell the token."""
    tables, weights, tokens, _, t = site
    before, after = stack_array(np.int32, _CUTS), stack_array(np.int32, _CUTS)
    parts, place = stack_array(np.uint32, _CUTS), letter_span(tokens, t)
    cuts = place.stop - place.start - 1
    for k in range(cuts):
        before[2 * k], after[2 * k] = place.start - 1, place.start + k + 1
        before[2 * k + 1], after[2 * k + 1] = place.start + k, place.stop
    look_up(tables.known.lexicon, tokens.letters, before, after, parts[: 2 * cuts])
    best, priors, count = stack_array(np.int64, _SPLITS), stack_array(np.float64, _SPLITS), 0
    for k in range(cuts):
        left, right = i64(parts[2 * k]), i64(parts[2 * k + 1])
        if has_flag(tables, left, SUGGESTED) and has_flag(tables, right, SUGGESTED):
            count = insert(best, priors, count, k, prior_of(tables, left) + prior_of(tables, right))
    for k in best[:count]:
        left, right = i64(parts[2 * k]), i64(parts[2 * k + 1])
        compound = max(prior_of(tables, left), prior_of(tables, right)) < _SMALL_WORD
        total = odds + weights.split + weights.compound * compound
        e = _write_edit(site, e, i64(1), left, right, total)
    return e


@inline
def _can_join(tokens: Tokens, t: int) -> bool:
    """Whether a joinable token and the next are whole words, written alike."""
    token, after = tokens.items[u(t)], tokens.items[u(t + 1)]
    alike = after.shape == (ALL_CAPITALS if token.shape == ALL_CAPITALS else SMALL)
    whole = letter_span(tokens, t + 1).stop == tokens.bounds[u(t + 2)]
    return alike and whole and not (token.attached or after.attached)


@inline
def _count_line(tokens: Tokens, t: int, doubts: np.ndarray, d: int) -> tuple[int, int, int]:
    """For the line that starts at token t: its words, strange ones and plain errors."""
    stop, size, strange, plain = t + 1, 0, 0, 0
    while stop < len(tokens.items) and tokens.items[u(stop)].shape != LINE_START:
        stop, size = stop + 1, size + (tokens.items[u(stop)].shape <= FIXED)
    while d < len(doubts) and doubts[u(d)].token < stop:
        strange += tokens.items[u(doubts[u(d)].token)].shape == SMALL and not doubts[u(d)].plain
        d, plain = d + 1, plain + doubts[u(d)].plain
    return size, strange, plain


@inline
def _noise(size: int, errors: int) -> float:
    """A writer who makes many non-words makes many other slips too."""
    return np.log10((errors / _USUAL_RATE + _RATE_WORDS) / (size + _RATE_WORDS))


@inline
def _echo(tables: Tables, tokens: Tokens, words: np.ndarray, t: int, word: int) -> float:
    """How rare a word is, if the line has it near token t, or else 0. Writers repeat themselves."""
    rarity = min(_ECHO_PRIOR - prior_of(tables, word), _MOST_ECHO)
    for step in (-1, 1):
        at = t + step
        while rarity > 0 and abs(at - t) <= _ECHO_REACH and at < len(words):
            if tokens.items[u(at)].shape == LINE_START:
                break
            if words[u(at)] == word:
                return rarity
            at += step
    return 0.0


@inline
def _fit(tables: Tables, tokens: Tokens, log10: np.ndarray, t: int) -> float:
    """About log10 P(token t | the words on both sides)."""
    after = i64(tokens.ids[u(t + 1)]) if t + 1 < len(log10) else BOS
    if starts_sentence(after):
        return log10[u(t)]
    return log10[u(t)] + log10[u(t + 1)] - tables.unigrams[u(after)]


@kernel
def propose(
    tables: Tables,
    weights: Weights,
    tokens: Tokens,
    lookups: tuple[np.ndarray, np.ndarray],
    log10: np.ndarray,
    doubts: np.ndarray,
    guesses: np.ndarray,
    out: Output,
) -> int:
    """Write the edits, and return how many.

    `lookups` are the lexicon's numbers for each token, and for it joined to the next.
    """
    words, joined = lookups
    e = d = i64(0)
    size = plain = 0
    noise, foreign = 0.0, False
    for t in range(len(words)):
        token, word = tokens.items[u(t)], i64(words[u(t)])
        if token.shape == LINE_START:
            size, strange, plain = _count_line(tokens, t, doubts, d)
            noise = weights.noise * _noise(size, plain)
            foreign = strange > max(2, _FOREIGN * size)
        doubtful = d < len(doubts) and doubts[u(d)].token == t
        d += doubtful
        if token.shape >= FIXED or foreign:
            continue
        site = _Site(tables, weights, tokens, out, t)
        if doubtful:
            doubt = doubts[u(d - 1)]
            odds = doubt.odds + weights.doubtful_noise * _noise(size, plain - doubt.plain)
            near = guesses[u(d - 1), : doubt.count]
            factor, slope = doubtful_factor(weights, token.shape), weights.doubtful_frequency
            e, floor = _propose_splits(site, e, odds), -np.inf
        else:
            odds = shape_odds(weights, tokens, t, i64(tables.known.words[u(word)].flags)) + noise
            odds += weights.common + weights.typed_frequency * (prior_of(tables, word) - _TYPICAL)
            near = tables.near[tables.near_starts[u(word)] : tables.near_starts[u(word + 1)]]
            factor, slope = weights.channel, weights.frequency
            floor = _fit(tables, tokens, log10, t) - odds - weights.context
        for packed in near:
            other = i64(packed) >> GUESS_SHIFT
            prior = prior_of(tables, other)
            channel = channel_odds(weights, factor, i64(packed)) + slope * (prior - _TYPICAL)
            if prior + channel > floor:
                echo = weights.echo * _echo(tables, tokens, words, t, other) if doubtful else 0.0
                e = _write_edit(site, e, i64(1), other, i64(0), odds + channel + echo)
                floor = max(floor, prior + channel - _GUESS_MARGIN)
        whole = i64(joined[u(t)])
        if token.joinable and has_flag(tables, whole, SUGGESTED) and _can_join(tokens, t):
            odds = weights.join + noise + (doubts[u(d - 1)].odds if doubtful else 0.0)
            if d < len(doubts) and doubts[u(d)].token == t + 1:
                odds += doubts[u(d)].odds
            e = _write_edit(site, e, i64(2), whole, i64(0), odds)
    return e
