"""Put a language model, a word list and typo pairs together as the parts of a speller."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase
from typing import NamedTuple
from unicodedata import category

import numpy as np

from tadoru import lm
from tadoru.core.errors import require
from tadoru.core.hangul import keystrokes
from tadoru.core.vocabulary import MARKERS
from tadoru.spell import hangul
from tadoru.spell.alphabet import CHARACTERS, MAX_LETTERS, Alphabet
from tadoru.spell.alphabetic import index_words
from tadoru.spell.candidates import (
    GUESS_SHIFT,
    GUESSES,
    LISTED,
    SAME_SOUND,
    TRUSTED,
    Index,
    guess,
    span,
)
from tadoru.spell.channel import LONGEST_WORD, NEVER, SCALE, Channel, make_channel, typing_cost
from tadoru.spell.speller import Parts
from tadoru.spell.training.priors import alphabetic_priors, korean_priors
from tadoru.spell.training.rules import Pair, learn_rules

_LETTER_ORDER = 5
_SYLLABLE_ORDER = 4
_SAMPLE = 5000
_NEIGHBOUR_MARGIN = 6.0
_HOPELESS = 6.0  # a neighbour this much less likely than the word itself could never win
_PLURAL_COST = SCALE // 2
_RARE_LETTER = 1e-5  # of all letters; rarer ones belong to names and other languages


class Entry(NamedTuple):
    prior: float  # log10 P(word)
    flags: int


def alphabet_of(counts: Mapping[str, float]) -> str:
    """The letters of a language, from how often its words occur."""
    letters: Counter[str] = Counter()
    for word, count in counts.items():
        spelled = all(c == "'" or category(c)[0] in "LM" for c in word)  # vowel signs are marks
        for letter in word if spelled else "":
            letters[letter] += count  # type: ignore[assignment]
    floor = _RARE_LETTER * letters.total()
    common = [
        c for c, n in letters.most_common() if n >= floor and c != "'" and ord(c) < CHARACTERS - 1
    ]
    kept = common[: MAX_LETTERS - 1]
    require(kept, "the text has no words; give ordinary text in the language")
    require(
        sum(letters[c] for c in [*kept, "'"]) >= 0.98 * letters.total(),
        f"the text has more than {MAX_LETTERS} letters; only alphabets and Korean can be corrected",
    )
    # On a Latin keyboard a slip can type any letter, even one that the text never uses.
    latin = ascii_lowercase if kept[0] in ascii_lowercase else ""
    return "'" + "".join(sorted([*dict.fromkeys([*latin, *kept])][: MAX_LETTERS - 1]))


def is_word(text: str, letters: set[str]) -> bool:
    return 0 < len(text) <= LONGEST_WORD and letters.issuperset(text) and text.strip("'") == text


def letter_model(words: Iterable[str], order: int) -> lm.Model:
    with warnings.catch_warnings():  # no letter is rare, so low orders always have the fallback
        warnings.filterwarnings("ignore", ".*fallback discounts")
        return lm.train(sentences=words, order=order, tokenizer="char")


def alphabetic_parts(
    model: lm.Model,
    letters: str,
    entries: Mapping[str, Entry],
    pairs: Iterable[Pair],
    homophones: Mapping[str, Sequence[str]] | None = None,
    letter_size: int | None = None,
) -> Parts:
    """Every word of `entries` is made of `letters`. `letter_size` bounds the letter model."""
    alphabet, allowed = Alphabet(letters), set(letters)
    words = sorted(entries, key=lambda word: (-entries[word].prior, word))
    usable = [pair for pair in pairs if is_word(pair[0], allowed) and is_word(pair[1], allowed)]
    priors, flags = np.array([entries[word] for word in words]).T
    arrays = {
        "words": np.frombuffer("".join(f"{word}\n" for word in words).encode(), np.uint8),
        "costs": (-SCALE * priors).round().clip(0, 255).astype(np.uint8),
        "flags": flags.astype(np.uint8),
        "rules": learn_rules(alphabet, alphabetic_priors(letters), usable, words[:_SAMPLE]),
    }
    index, _ = index_words(alphabet, arrays)
    channel = make_channel(arrays["rules"], alphabet.all_codes)
    numbers = {word: number for number, word in enumerate(words, len(MARKERS))}
    near: list[list[int]] = []
    for word, number in numbers.items():
        alike = [numbers[other] for other in (homophones or {}).get(word, ()) if other in numbers]
        common = entries[word].flags & (LISTED | TRUSTED) == LISTED and word in model.vocabulary
        found = _neighbours(index, channel, number, alike) if common else []
        # Context says little about number, so a plural is seldom the slip that it seems to be.
        plurals = numbers.get(word + "s"), numbers.get(word.removesuffix("s"))
        near.append(
            [p + _PLURAL_COST * (p >> GUESS_SHIFT in plurals and p & 0xFF < 200) for p in found]
        )
    arrays["near"] = np.array([packed for some in near for packed in some], np.uint32)
    arrays["near_counts"] = np.array(list(map(len, near)), np.uint8)
    spellings = letter_model(words, _LETTER_ORDER)
    if letter_size:
        spellings = spellings.pruned(
            max_size=letter_size, compact=model.info().get("compact", False)
        )
    return Parts(model, spellings, {"script": "alphabetic", "alphabet": letters}, arrays)


def _neighbours(index: Index, channel: Channel, word: int, homophones: list[int]) -> list[int]:
    """The guesses for a word that is itself a word."""
    typed, out = index.lexicon.text[span(index, word)], np.empty(GUESSES, np.uint32)
    found = out[: guess(index, channel, typed, _NEIGHBOUR_MARGIN, out)].tolist()
    guesses = {packed >> GUESS_SHIFT: packed for packed in found}
    for other in homophones:
        cost = min(typing_cost(channel, typed, index.lexicon.text[span(index, other)]), NEVER)
        guesses[other] = other << GUESS_SHIFT | SAME_SOUND << 8 | cost
    priors = index.words["prior"]
    scores = {
        packed: priors[other] - (packed & 0xFF) / SCALE / (1 + (other in homophones))
        for other, packed in guesses.items()
    }
    hopeful = [packed for packed in scores if scores[packed] > priors[word] - _HOPELESS]
    return sorted(hopeful, key=lambda packed: -scores[packed])[:GUESSES]


def korean_parts(
    model: lm.Model, words: Sequence[str], pairs: Iterable[Pair], letter_size: int | None = None
) -> Parts:
    """`words` are the Hangul words of running text, repeats included."""
    require(words, "the text has no Korean words; leave out --script korean")
    usable = [
        (keystrokes(typed), keystrokes(meant), weight)
        for typed, meant, weight in pairs
        if hangul.WORD.fullmatch(typed) and hangul.WORD.fullmatch(meant)
    ]
    rules = learn_rules(
        hangul.alphabet(), korean_priors(), usable, map(keystrokes, words[:_SAMPLE])
    )
    syllables = letter_model(words, _SYLLABLE_ORDER)
    if letter_size:
        syllables = syllables.pruned(max_size=letter_size, compact=True)
    return Parts(model, syllables, {"script": "korean"}, {"rules": rules})
