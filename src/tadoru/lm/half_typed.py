"""Read a half-typed last word: every way in which it may go on.

Where words are made of several tokens, a fragment is often split otherwise than the finished word
will be. So each cut of it is tried, after the model's likeliest tokens up to that cut.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np

from tadoru.core import hangul
from tadoru.core.lexicon import NOTHING
from tadoru.core.vocabulary import MARKERS, UNK
from tadoru.lm.prediction import Opening, Phrase
from tadoru.lm.protocol import Predictor, State
from tadoru.lm.tokenizers.base import SPACE_MARK, Tokenizer

_REACH = 16  # characters that may be split again

_Fit = tuple[str, np.ndarray]  # whole tokens, run together, and the words that may follow them


def read_half_typed(
    model: Predictor, text: str, state_after: Callable[[list[str]], State]
) -> tuple[str, list[Opening]]:
    """The end of `text` that a completion replaces, and how that may start. "" if there is none."""
    tokenizer = model.tokenizer
    tokens = tokenizer.split_unfinished(text)
    tail = _last_word(tokenizer, tokens)
    if not tail or text[-1].isspace():
        return "", []
    spelled = "".join(tail)
    fits = list(_fits(model, spelled, tokenizer.splits_words and len(spelled) <= _REACH))
    # With no space to go back to, replace only the tokens that some word runs on from.
    settled = min((len(lead) for lead, _ in fits), default=len(spelled))
    while len(tail) > 1 and len(tail[0]) <= settled and not spelled.startswith(SPACE_MARK):
        size, tail = len(tail[0]), tail[1:]
        settled, fits = settled - size, [(lead[size:], words) for lead, words in fits]
    paths = _Paths(model, state_after(tokens[: -len(tail)]), tail)
    openings = [Opening(*path, words) for lead, words in fits if (path := paths.best(lead))]
    return _as_typed(tokenizer, text, tail), openings


def _last_word(tokenizer: Tokenizer, tokens: list[str]) -> list[str]:
    tail: list[str] = []
    for token in reversed(tokens):
        too_long = tail and len(token + "".join(tail)) > _REACH
        if too_long or token in MARKERS or tokenizer.is_byte(token):
            break
        tail.insert(0, token)
        if token.startswith(SPACE_MARK) or not tokenizer.splits_words:
            break
    return tail


def _fits(model: Predictor, spelled: str, may_cut: bool) -> Iterator[_Fit]:
    """For each cut, the words that take in all that was typed after it."""
    vocabulary, is_byte, last = model.vocabulary, model.tokenizer.is_byte, spelled[-1]
    endings = hangul.outcomes(last) if hangul.is_hangul(last) else [("", last)]
    if key := hangul.KEY_OF_INITIAL.get(last):
        endings = endings + hangul.outcomes(key)
    for settled, letters in endings:
        stem = spelled[:-1] + settled
        for cut in range(len(stem) * may_cut + 1):
            words = vocabulary.starting_with(stem[cut:], letters)
            if (stem[cut:] + letters).startswith("<"):  # <0x41> is written A, so it does not fit
                words = words[[not is_byte(vocabulary[word]) for word in words.tolist()]]
            if len(words):
                yield stem[:cut], words
    if may_cut:
        spaced = vocabulary.starting_with(SPACE_MARK)
        yield spelled, np.delete(np.arange(len(vocabulary)), spaced)[len(MARKERS) :]


class _Paths:
    """The likeliest tokens that spell a beginning of the word. Only the tail's may be unknown."""

    def __init__(self, model: Predictor, state: State, tail: list[str]) -> None:
        self._model = model
        self._own = set(zip(accumulate(tail, initial=""), tail, strict=False))
        self._found: dict[str, tuple[Phrase, State] | None] = {"": (Phrase(), state)}

    def best(self, lead: str) -> tuple[Phrase, State] | None:
        if lead not in self._found:
            self._found[lead] = max(self._ways(lead), key=lambda way: way[0].log10, default=None)
        return self._found[lead]

    def _ways(self, lead: str) -> Iterator[tuple[Phrase, State]]:
        lasts = "".join(f"{lead[cut:]}\n" for cut in range(len(lead)))
        for cut, word in enumerate(self._model.vocabulary.ids(lasts.encode()).tolist()):
            listed = word != NOTHING
            if (listed or (lead[:cut], lead[cut:]) in self._own) and (way := self.best(lead[:cut])):
                log10, state = self._model.step(way[1], word if listed else UNK)
                yield Phrase(way[0].log10 + log10, lead), state


def _as_typed(tokenizer: Tokenizer, text: str, tail: list[str]) -> str:
    """The end of the text that these tokens stand for, in its own case and form, or ""."""

    def written(part: str) -> str:
        return tokenizer.join(tokenizer.split_unfinished(part)).replace(" ", "")

    plain = tokenizer.join(tail).replace(" ", "")
    if text.endswith(plain):
        return plain
    word = text.rsplit(maxsplit=1)[-1][-4 * len(plain) - 4 :]
    whole = written(word)
    sizes = range(1, len(word) + 1)
    return next((word[-size:] for size in sizes if written(word[:-size]) + plain == whole), "")
