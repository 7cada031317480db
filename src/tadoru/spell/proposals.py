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


class Weights(NamedTuple):
    """Factors, and log10 odds for an edit. One setting serves every kind of text."""

    channel: float = 1.0
    doubtful_channel: float = 1.0
    capital_channel: float = 1.0
    typed_frequency: float = 0.0
    in_name: float = 0.0
    similar_sound: float = 0.85  # the share of the channel's cost that is left
    same_sound: float = 0.5
    letters: float = 0.7  # of the log10 probability of an unknown word's spelling
    common: float = -1.5  # for changing a listed word that the language model knows
    unlisted: float = 0.5  # one that only the language model knows
    rare: float = -1.5  # one that is only listed
    unknown: float = 1.0  # one that is neither
    frequency: float = 0.0  # of how much commoner a candidate is than a common typed word
    doubtful_frequency: float = 0.0
    split: float = -2.5
    join: float = -2.0
    first_capital: float = -1.0
    capital: float = -2.0
    all_capitals: float = -2.0
    short_capitals: float = -1.5
    attached: float = -1.0
    to_name: float = -1.0  # from a word without a capital
    noise: float = 1.0  # of the log10 ratio of a line's rate of non-words to the usual one
    doubtful_noise: float = 0.5
    context: float = 2.0  # the most that context is expected to favour a common word's neighbour
    sharpness: float = 0.8
    trust: float = 0.97  # the confidence of an edit that the model is sure of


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
MOST_EDITS = GUESSES + 3  # at one token

_SEARCH_MARGIN = 4.0
_GUESS_MARGIN = 4.0
_USUAL_RATE, _RATE_WORDS = 0.01, 20.0  # a line counts as if it had this many usual words more
_TYPICAL_PRIOR = -4.0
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
            token.attached, token.joinable = True, False
            token.shape = token.shape if words[u(t)] == NOTHING else FIXED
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
    return weights.doubtful_channel if shape == SMALL else weights.capital_channel


@inline
def _shape_odds(weights: Weights, tokens: Tokens, t: int) -> float:
    token = tokens.items[u(t)]
    odds = weights.attached * token.attached
    if token.shape == SMALL:
        return odds
    if token.shape == ALL_CAPITALS:
        return odds + weights.all_capitals + weights.short_capitals * (token.end - token.start < 5)
    before, after = tokens.items[u(t - 1)].shape, tokens.items[u(min(t + 1, len(tokens.ids) - 1))]
    in_name = FIRST_CAPITAL <= before <= CAPITAL or (token.joinable and after.shape == CAPITAL)
    odds += weights.in_name * in_name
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
        if tokens.ids[u(t)] != UNK:
            odds = weights.unlisted
        elif word != NOTHING and tables.known.words[u(word)].flags & LISTED:
            odds = weights.rare + unigram - tables.known.words[u(word)].prior
        else:  # the model's <unk> stands for every unknown word, and this is only one of them
            odds = weights.unknown + unigram - weights.letters * wordlike
        doubt.odds = odds + _shape_odds(weights, tokens, t)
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


@kernel
def _write_edit(
    tables: Tables,
    weights: Weights,
    token: np.record,
    place: tuple[int, int, int],
    change: tuple[int, int, float],
    out: Output,
    e: int,
) -> int:
    """Write edit e, of tokens first to last, which end at `end`, into one or two words."""
    edit, shape = out.edits[u(e)], i64(token.shape)
    edit.first, edit.last, edit.end = place
    edit.word, edit.second, odds = change
    edit.start, edit.new, edit.size = token.start, 2 * e, 1 + (edit.second != 0)
    for k in range(edit.size):
        word = i64(edit.second if k else edit.word)
        known = tables.known.words[u(word)]
        out.new_ids[u(2 * e + k)] = new = _model_id(tables, word, shape)
        if new == UNK:
            odds += known.prior - tables.unigrams[UNK]
        if known.flags & NAME:
            odds += weights.to_name * (shape == SMALL)
        shape = SMALL
    edit.prior = odds
    return e + 1


@inline
def _is_suggested(tables: Tables, word: int) -> bool:
    return word != NOTHING and tables.known.words[u(word)].flags & SUGGESTED != 0


@kernel
def _best_splits(tables: Tables, tokens: Tokens, t: int, halves: np.ndarray) -> int:
    """Write the two likeliest pairs of words that spell token t. Returns how many there are."""
    before, after = stack_array(np.int32, _CUTS), stack_array(np.int32, _CUTS)
    parts = stack_array(np.uint32, _CUTS)
    start, size = tokens.bounds[u(t)], tokens.items[u(t)].end - tokens.items[u(t)].start
    for k in range(size - 1):
        before[2 * k], after[2 * k] = start - 1, start + k + 1
        before[2 * k + 1], after[2 * k + 1] = start + k, start + size
    look_up(tables.known.lexicon, tokens.letters, before, after, parts[: 2 * size - 2])
    best = second = -np.inf
    for k in range(size - 1):
        left, right = i64(parts[2 * k]), i64(parts[2 * k + 1])
        if _is_suggested(tables, left) and _is_suggested(tables, right):
            prior = tables.known.words[u(left)].prior + tables.known.words[u(right)].prior
            if prior > best:
                halves[2], halves[3], second = halves[0], halves[1], best
                halves[0], halves[1], best = left, right, prior
            elif prior > second:
                halves[2], halves[3], second = left, right, prior
    return (best > -np.inf) + (second > -np.inf)


@inline
def _count_line(tokens: Tokens, t: int, doubts: np.ndarray, d: int) -> tuple[int, int, int]:
    """For the line that starts at token t: its words, doubtful small words and plain errors."""
    stop, size, doubtful, plain = t + 1, 0, 0, 0
    while stop < len(tokens.items) and tokens.items[u(stop)].shape != LINE_START:
        stop, size = stop + 1, size + (tokens.items[u(stop)].shape <= FIXED)
    while d < len(doubts) and doubts[u(d)].token < stop:
        doubtful += tokens.items[u(doubts[u(d)].token)].shape == SMALL
        d, plain = d + 1, plain + doubts[u(d)].plain
    return size, doubtful, plain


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
    """`lookups` are the lexicon's numbers for each token, and for it joined to the next."""
    words, joined = lookups
    halves = stack_array(np.int64, 4)
    e = d = size = plain = none = i64(0)
    noise, foreign = 0.0, False
    for t in range(len(words)):
        token = tokens.items[u(t)]
        if token.shape == LINE_START:
            size, doubtful, plain = _count_line(tokens, t, doubts, d)
            noise, foreign = _noise(size, plain), size > 5 and doubtful > 0.6 * size
        is_doubtful = d < len(doubts) and doubts[u(d)].token == t
        d += is_doubtful
        if token.shape >= FIXED or foreign:
            continue
        place, word = (t, t + 1, i64(token.end)), i64(words[u(t)])
        if is_doubtful:
            doubt = doubts[u(d - 1)]
            odds = doubt.odds + weights.doubtful_noise * _noise(size, plain - doubt.plain)
            for k in range(_best_splits(tables, tokens, t, halves)):
                change = (halves[2 * k], halves[2 * k + 1], odds + weights.split)
                e = _write_edit(tables, weights, token, place, change, out, e)
            near = guesses[u(d - 1), : doubt.count]
            floor, slope = -np.inf, weights.doubtful_frequency
            factor = _doubtful_factor(weights, token.shape)
        else:
            odds = weights.common + _shape_odds(weights, tokens, t) + weights.noise * noise
            odds += weights.typed_frequency * (tables.known.words[u(word)].prior - _TYPICAL_PRIOR)
            near = tables.near[tables.near_starts[u(word)] : tables.near_starts[u(word + 1)]]
            floor = _fit(tables, tokens, log10, t) - odds - weights.context
            factor, slope = weights.channel, weights.frequency
        for packed in near:
            other, channel = i64(packed) >> GUESS_SHIFT, _channel_odds(weights, factor, i64(packed))
            prior = tables.known.words[u(other)].prior
            channel += slope * (prior - _TYPICAL_PRIOR)
            likelihood = prior + channel
            if likelihood > floor:
                e = _write_edit(
                    tables, weights, token, place, (other, none, odds + channel), out, e
                )
                floor = max(floor, likelihood - _GUESS_MARGIN)
        if token.joinable and _is_suggested(tables, i64(joined[u(t)])):
            after = tokens.items[u(t + 1)]
            whole = after.end - after.start == tokens.bounds[u(t + 2)] - tokens.bounds[u(t + 1)]
            alike = after.shape == (ALL_CAPITALS if token.shape == ALL_CAPITALS else SMALL)
            if whole and alike and not (token.attached or after.attached):
                odds = weights.join + weights.noise * noise
                odds += doubts[u(d - 1)].odds if is_doubtful else 0.0
                if d < len(doubts) and doubts[u(d)].token == t + 1:
                    odds += doubts[u(d)].odds
                place, change = (t, t + 2, i64(after.end)), (i64(joined[u(t)]), none, odds)
                e = _write_edit(tables, weights, token, place, change, out, e)
    return e
