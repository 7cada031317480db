"""The edits worth weighing in a text, for a language that is written in letters and spaces.

A common word has stored neighbours, which are tried only where it fits its context badly. Any
other word is doubtful: candidates are searched for, and keeping it is priced by its letters.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import NOTHING, look_up
from tadoru.core.machine import i64, load64, select, stack_array, u
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.spell.candidates import (
    GUESS_SHIFT,
    GUESSES,
    LISTED,
    NAME,
    SAME_SOUND,
    SIMILAR_SOUND,
    SUGGESTED,
    TRUSTED,
    Index,
    guess,
    insert,
)
from tadoru.spell.channel import LONGEST_WORD, SCALE, Channel
from tadoru.spell.decoder import starts_sentence
from tadoru.spell.scanning import (
    ALL_CAPITALS,
    CAPITAL,
    FIRST_CAPITAL,
    FIXED,
    LINE_START,
    SMALL,
    Tokens,
)
from tadoru.spell.weights import Weights


class Tables(NamedTuple):
    known: Index
    channel: Channel
    near_starts: np.ndarray  # word w has the guesses near[near_starts[w] : near_starts[w + 1]]
    near: np.ndarray
    model_ids: np.ndarray  # [whether it has a capital, word]: the language model's id
    unigrams: np.ndarray  # by the language model's id
    letter_ids: np.ndarray  # by letter code: the letter model's id
    possessive: int  # the codes of 's, the first in the low byte


# The doubtful words of a text. `odds` are for changing one; `plain` says that it is clearly wrong.
DOUBT = np.dtype([("token", "i4"), ("count", "i4"), ("odds", "f4"), ("plain", "?")], align=True)
_SPLITS = 2
MOST_EDITS = GUESSES + _SPLITS + 1  # at one token

_SEARCH_MARGIN = 3.0
_GUESS_MARGIN = 4.0
_USUAL_RATE, _RATE_WORDS = 0.01, 20.0  # a line counts as if it had this many usual words more
_TYPICAL = -4.0  # the prior of a typical word
_SMALL_WORD = -3.2  # the prior of words such as "in" and "the", which get run into others
_FOREIGN = 0.25  # a line with more strange words than this share is in another language
_CUTS = 2 * LONGEST_WORD


@inline
def _span(tokens: Tokens, t: int) -> slice:
    """Where a word's letters are, less any 's that `identify` took off."""
    start = i64(tokens.bounds[u(t)])
    return slice(start, start + tokens.items[u(t)].end - tokens.items[u(t)].start)


@inline
def _model_id(tables: Tables, word: int, shape: int) -> int:
    return i64(tables.model_ids[u(shape != SMALL), u(word)])


@inline
def _is_possessive(tables: Tables, tokens: Tokens, t: int) -> bool:
    start, end = tokens.bounds[u(t)], tokens.bounds[u(t + 1)]
    return end - start > 3 and i64(load64(tokens.letters, end - 2)) & 0xFFFF == tables.possessive


@kernel
def identify(
    tables: Tables, tokens: Tokens, words: np.ndarray, doubts: np.ndarray, spelled: np.ndarray
) -> tuple[int, int]:
    """Give words their ids. List the doubtful ones, and spell them out for the letter model.

    `words` has each token's number in the lexicon. Returns the sizes of the two lists.
    """
    before, after = stack_array(np.int32, 1), stack_array(np.int32, 1)
    count = size = 0
    for t in range(len(words)):
        token = tokens.items[u(t)]
        if token.shape > FIXED:
            continue
        end = tokens.bounds[u(t + 1)]
        if words[u(t)] == NOTHING and _is_possessive(tables, tokens, t):
            before[0], after[0], token.end = tokens.bounds[u(t)] - 1, end - 2, token.end - 2
            look_up(tables.known.lexicon, tokens.letters, before, after, words[t : t + 1])
            token.joinable = False
            if words[u(t)] != NOTHING and tables.known.words[u(words[u(t)])].flags & LISTED:
                token.shape = FIXED
        word, common = i64(words[u(t)]), False
        if word != NOTHING:
            flags = tables.known.words[u(word)].flags
            tokens.ids[u(t)] = _model_id(tables, word, token.shape)
            common = flags & LISTED and tokens.ids[u(t)] != UNK
            token.shape = FIXED if flags & TRUSTED else token.shape
        if not common and token.shape != FIXED:
            doubts[u(count)].token, spelled[u(size)] = t, BOS
            for letter in tokens.letters[_span(tokens, t)]:
                size += 1
                spelled[u(size)] = tables.letter_ids[u(letter)]
            spelled[u(size + 1)] = EOS
            count, size = count + 1, size + 2
    return count, size


@inline
def _channel_odds(weights: Weights, factor: float, packed: int) -> float:
    sound = packed >> 8 & 3
    share = select(sound == SIMILAR_SOUND, weights.similar_sound, 1.0)
    share = select(sound == SAME_SOUND, weights.same_sound, share)
    return -factor * share * (packed & 0xFF) / SCALE


@inline
def _doubtful_factor(weights: Weights, shape: int) -> float:
    return weights.channel if shape == SMALL else weights.capital_channel


@inline
def _shape_odds(weights: Weights, tokens: Tokens, t: int, flags: int) -> float:
    token = tokens.items[u(t)]
    odds = weights.attached * token.attached
    if token.shape == SMALL:
        return odds
    if token.shape == ALL_CAPITALS:
        return odds + weights.all_capitals + weights.short_capitals * (token.end - token.start < 5)
    before, after = tokens.items[u(t - 1)].shape, tokens.items[u(min(t + 1, len(tokens.ids) - 1))]
    in_name = FIRST_CAPITAL <= before <= CAPITAL or (token.joinable and after.shape == CAPITAL)
    if token.shape == FIRST_CAPITAL and flags & (LISTED | NAME) == LISTED and not in_name:
        return odds  # an ordinary word, at the start of a sentence
    odds += weights.in_name * in_name + weights.known_name * (flags & NAME != 0)
    return odds + (weights.capital if token.shape == CAPITAL else weights.first_capital)


@kernel
def search(
    tables: Tables,
    weights: Weights,
    tokens: Tokens,
    words: np.ndarray,
    letter_log10: np.ndarray,
    doubts: np.ndarray,
    guesses: np.ndarray,
) -> None:
    """Find each doubtful word's guesses, and the odds for changing it."""
    at = 0
    for d in range(len(doubts)):
        doubt = doubts[u(d)]
        t = i64(doubt.token)
        letters, word, token = (
            tokens.letters[_span(tokens, t)],
            i64(words[u(t)]),
            tokens.items[u(t)],
        )
        wordlike = 0.0
        for _ in range(len(letters) + 2):
            wordlike, at = wordlike + letter_log10[u(at)], at + 1
        unigram = tables.unigrams[u(tokens.ids[u(t)])]
        flags = i64(tables.known.words[u(word)].flags) if word != NOTHING else 0
        if tokens.ids[u(t)] != UNK:
            odds, flags = weights.unlisted, flags | NAME
        elif flags & LISTED:
            odds = weights.rare + unigram - tables.known.words[u(word)].prior
        else:  # the model's <unk> stands for every unknown word, and this is only one of them
            odds = weights.unknown + unigram - weights.letters * wordlike
        doubt.odds = odds + _shape_odds(weights, tokens, t, flags)
        doubt.count = guess(tables.known, tables.channel, letters, _SEARCH_MARGIN, guesses[u(d)])
        doubt.plain = False
        if doubt.count:
            best = i64(guesses[u(d), 0])
            prior = tables.known.words[u(best >> GUESS_SHIFT)].prior
            factor = _doubtful_factor(weights, token.shape)
            doubt.plain = prior + _channel_odds(weights, factor, best) + doubt.odds > unigram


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


@inline
def _prior(tables: Tables, word: int) -> float:
    return tables.known.words[u(word)].prior


@inline
def _is_suggested(tables: Tables, word: int) -> bool:
    return word != NOTHING and tables.known.words[u(word)].flags & SUGGESTED != 0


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
        out.new_ids[u(2 * e + k)] = new = _model_id(tables, word, shape)
        if new == UNK:
            odds += _prior(tables, word) - tables.unigrams[UNK]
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
    parts, place = stack_array(np.uint32, _CUTS), _span(tokens, t)
    cuts = place.stop - place.start - 1
    for k in range(cuts):
        before[2 * k], after[2 * k] = place.start - 1, place.start + k + 1
        before[2 * k + 1], after[2 * k + 1] = place.start + k, place.stop
    look_up(tables.known.lexicon, tokens.letters, before, after, parts[: 2 * cuts])
    best, priors, count = stack_array(np.int64, _SPLITS), stack_array(np.float64, _SPLITS), 0
    for k in range(cuts):
        left, right = i64(parts[2 * k]), i64(parts[2 * k + 1])
        if _is_suggested(tables, left) and _is_suggested(tables, right):
            count = insert(best, priors, count, k, _prior(tables, left) + _prior(tables, right))
    for k in best[:count]:
        left, right = i64(parts[2 * k]), i64(parts[2 * k + 1])
        compound = max(_prior(tables, left), _prior(tables, right)) < _SMALL_WORD
        total = odds + weights.split + weights.compound * compound
        e = _write_edit(site, e, i64(1), left, right, total)
    return e


@inline
def _can_join(tokens: Tokens, t: int) -> bool:
    """Whether a joinable token and the next are whole words, written alike."""
    token, after = tokens.items[u(t)], tokens.items[u(t + 1)]
    alike = after.shape == (ALL_CAPITALS if token.shape == ALL_CAPITALS else SMALL)
    whole = _span(tokens, t + 1).stop == tokens.bounds[u(t + 2)]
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
            odds, near = float(doubts[u(d - 1)].odds), guesses[u(d - 1), : doubts[u(d - 1)].count]
            factor, slope = _doubtful_factor(weights, token.shape), weights.doubtful_frequency
            e, floor = _propose_splits(site, e, odds), -np.inf
        else:
            odds = _shape_odds(weights, tokens, t, i64(tables.known.words[u(word)].flags)) + noise
            odds += weights.common + weights.typed_frequency * (_prior(tables, word) - _TYPICAL)
            near = tables.near[tables.near_starts[u(word)] : tables.near_starts[u(word + 1)]]
            factor, slope = weights.channel, weights.frequency
            floor = _fit(tables, tokens, log10, t) - odds - weights.context
        for packed in near:
            other = i64(packed) >> GUESS_SHIFT
            prior = _prior(tables, other)
            channel = _channel_odds(weights, factor, i64(packed)) + slope * (prior - _TYPICAL)
            if prior + channel > floor:
                e = _write_edit(site, e, i64(1), other, i64(0), odds + channel)
                floor = max(floor, prior + channel - _GUESS_MARGIN)
        if token.joinable and _is_suggested(tables, i64(joined[u(t)])) and _can_join(tokens, t):
            odds = weights.join + noise + (odds if doubtful else 0.0)
            if d < len(doubts) and doubts[u(d)].token == t + 1:
                odds += doubts[u(d)].odds
            e = _write_edit(site, e, i64(2), i64(joined[u(t)]), i64(0), odds)
    return e
