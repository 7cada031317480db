"""How the evidence for an edit of an alphabetic language is added up.

The language model's log10 probability has weight 1. One setting serves every kind of text.
"""

from typing import NamedTuple

from tadoru.core.kernel import inline
from tadoru.core.machine import select, u
from tadoru.spell.candidates import LISTED, NAME, SAME_SOUND, SIMILAR_SOUND
from tadoru.spell.channel import SCALE
from tadoru.spell.scanning import ALL_CAPITALS, CAPITAL, FIRST_CAPITAL, SMALL, Tokens


class Weights(NamedTuple):
    # Factors of the channel's log10 probability.
    channel: float = 1.2
    capital_channel: float = 1.5  # for an uncommon word with a capital
    similar_sound: float = 0.95  # further factors, by how the two words sound
    same_sound: float = 0.4

    # Log10 odds for changing a word, by what is known of it.
    common: float = -1.1  # it is listed, and the language model knows it
    unlisted: float = 0.55  # only the language model knows it
    rare: float = -1.7  # it is only listed
    unknown: float = 4.4  # neither; then `letters` weighs log10 P(its spelling) against that
    letters: float = 0.5
    short: float = -0.7  # for each letter under five in an uncommon word: it may be an abbreviation
    plural: float = -1.2  # it is not listed, but is without its final s

    # Factors of log10 priors. Frequent words are misspelled less, and typed in error more.
    frequency: float = -0.3  # of a candidate for a common word
    doubtful_frequency: float = -0.1
    typed_frequency: float = 0.3
    noise: float = 1.0  # of the log10 ratio of a line's rate of non-words to the usual one
    doubtful_noise: float = 0.7  # the same for an uncommon word, going by the others
    echo: float = 0.8  # of how rare a candidate for an uncommon word is, if the line has it nearby

    # Log10 odds, by how the word is written.
    first_capital: float = -0.5
    capital: float = -1.5  # inside a sentence
    in_name: float = -1.0  # beside another word with a capital
    known_name: float = -1.5
    all_capitals: float = -2.5
    short_capitals: float = -1.5
    attached: float = -1.0

    # Log10 odds, by the kind of edit.
    split: float = -3.0
    compound: float = -1.5  # a split into two words of which neither is very frequent
    join: float = -2.5
    to_name: float = -1.0  # from a word without a capital

    context: float = 3.0  # the most that context is expected to favour a common word's neighbour
    sharpness: float = 0.6  # a reading weighs 10 ** (sharpness * its score)
    trust: float = 0.94  # the confidence of an edit that has no rival


@inline
def channel_odds(weights: Weights, factor: float, packed: int) -> float:
    """The weighted log10 P(typed | meant) of a guess."""
    sound = packed >> 8 & 3
    share = select(sound == SIMILAR_SOUND, weights.similar_sound, 1.0)
    share = select(sound == SAME_SOUND, weights.same_sound, share)
    return -factor * share * (packed & 0xFF) / SCALE


@inline
def doubtful_factor(weights: Weights, shape: int) -> float:
    return weights.channel if shape == SMALL else weights.capital_channel


@inline
def shape_odds(weights: Weights, tokens: Tokens, t: int, flags: int) -> float:
    """The odds for changing token t, by how it is written."""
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
