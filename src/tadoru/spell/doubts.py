"""Find the doubtful words of a text: those that the word list or the language model lacks.

Candidates are searched for, and keeping such a word is priced by its letters.
"""

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import NOTHING, look_up
from tadoru.core.machine import i64, load64, stack_array, u
from tadoru.core.vocabulary import BOS, EOS, UNK
from tadoru.spell.candidates import GUESS_SHIFT, LISTED, NAME, TRUSTED, guess
from tadoru.spell.scanning import FIXED, Tokens, letter_span
from tadoru.spell.tables import Tables, has_flag, model_id, prior_of
from tadoru.spell.weights import Weights, channel_odds, doubtful_factor, shape_odds

# The doubtful words of a text. `odds` are for changing one; `plain` says that it is clearly wrong.
DOUBT = np.dtype([("token", "i4"), ("count", "i4"), ("odds", "f4"), ("plain", "?")], align=True)
_SEARCH_MARGIN = 3.0
_SHORT = 5


@inline
def _is_possessive(tables: Tables, tokens: Tokens, t: int) -> bool:
    start, end = tokens.bounds[u(t)], tokens.bounds[u(t + 1)]
    return end - start > 3 and i64(load64(tokens.letters, end - 2)) & 0xFFFF == tables.possessive


@inline
def _stem(tables: Tables, tokens: Tokens, t: int, ending: int) -> int:
    """The word that token t spells without its last `ending` letters, or NOTHING."""
    before, after = stack_array(np.int32, 1), stack_array(np.int32, 1)
    found = stack_array(np.uint32, 1)
    before[0], after[0] = tokens.bounds[u(t)] - 1, tokens.bounds[u(t + 1)] - ending
    look_up(tables.known.lexicon, tokens.letters, before, after, found)
    return i64(found[0])


@inline
def _is_plural(tables: Tables, tokens: Tokens, t: int) -> bool:
    last = tokens.letters[u(tokens.bounds[u(t + 1)] - 1)]
    return last == tables.possessive >> 8 and has_flag(tables, _stem(tables, tokens, t, 1), LISTED)


@kernel
def identify(
    tables: Tables, tokens: Tokens, words: np.ndarray, doubts: np.ndarray, spelled: np.ndarray
) -> tuple[int, int]:
    """Give words their ids. List the doubtful ones, and spell them out for the letter model.

    `words` has each token's number in the lexicon. Returns the sizes of the two lists.
    """
    count = size = 0
    for t in range(len(words)):
        token = tokens.items[u(t)]
        if token.shape > FIXED:
            continue
        if words[u(t)] == NOTHING and _is_possessive(tables, tokens, t):
            words[u(t)] = stem = _stem(tables, tokens, t, 2)
            token.end, token.joinable = token.end - 2, False
            if has_flag(tables, stem, LISTED):
                token.shape = FIXED
        word, common = i64(words[u(t)]), False
        if word != NOTHING:
            flags = tables.known.words[u(word)].flags
            tokens.ids[u(t)] = model_id(tables, word, token.shape)
            common = flags & LISTED and tokens.ids[u(t)] != UNK
            token.shape = FIXED if flags & TRUSTED else token.shape
        if not common and token.shape != FIXED:
            doubts[u(count)].token, spelled[u(size)] = t, BOS
            for letter in tokens.letters[letter_span(tokens, t)]:
                size += 1
                spelled[u(size)] = tables.letter_ids[u(letter)]
            spelled[u(size + 1)] = EOS
            count, size = count + 1, size + 2
    return count, size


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
        token, word = tokens.items[u(t)], i64(words[u(t)])
        letters = tokens.letters[letter_span(tokens, t)]
        wordlike = 0.0
        for _ in range(len(letters) + 2):
            wordlike, at = wordlike + letter_log10[u(at)], at + 1
        unigram = tables.unigrams[u(tokens.ids[u(t)])]
        flags = i64(tables.known.words[u(word)].flags) if word != NOTHING else 0
        if tokens.ids[u(t)] != UNK:
            odds, flags = weights.unlisted, flags | NAME
        elif flags & LISTED:
            odds = weights.rare + unigram - prior_of(tables, word)
        else:  # the model's <unk> stands for every unknown word, and this is only one of them
            odds = weights.unknown + unigram - weights.letters * wordlike
        odds += weights.short * max(_SHORT - len(letters), 0)
        if not flags & LISTED and _is_plural(tables, tokens, t):
            odds += weights.plural
        doubt.odds = odds + shape_odds(weights, tokens, t, flags)
        doubt.count = guess(tables.known, tables.channel, letters, _SEARCH_MARGIN, guesses[u(d)])
        doubt.plain = False
        if doubt.count:
            best = i64(guesses[u(d), 0])
            prior = prior_of(tables, best >> GUESS_SHIFT)
            factor = doubtful_factor(weights, token.shape)
            doubt.plain = prior + channel_odds(weights, factor, best) + doubt.odds > unigram
