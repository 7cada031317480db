"""The speller for English and other languages that are written in letters and spaces."""

from collections.abc import Sequence

import numpy as np

from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING, look_up
from tadoru.core.vocabulary import MARKERS, UNK, GrowingVocabulary, Vocabulary
from tadoru.lm.model import Model
from tadoru.spell.alphabet import Alphabet, fold
from tadoru.spell.candidates import (
    GUESS_SHIFT,
    GUESSES,
    LISTED,
    MAX_WORDS,
    SUGGESTED,
    TRUSTED,
    WORD,
    Index,
    build_index,
)
from tadoru.spell.channel import LONGEST_WORD, NEVER, SCALE, make_channel, typing_cost
from tadoru.spell.decoder import EDIT, Draft
from tadoru.spell.doubts import DOUBT, identify, search
from tadoru.spell.proposals import MOST_EDITS, Output, propose
from tadoru.spell.scanning import scan
from tadoru.spell.speller import Parts, Speak, Speller
from tadoru.spell.tables import Tables
from tadoru.spell.weights import Weights

_MARKS = ".,;:!?()"
_PERSONAL_PRIOR = -5.5  # someone who lists a word uses it
_OPENING = "".join(f"{marker}\n" for marker in MARKERS)


class AlphabeticSpeller(Speller):
    def __init__(self, parts: Parts, words: Sequence[str]) -> None:
        self.model, self.letters, settings, arrays = parts
        self.alphabet = Alphabet(settings["alphabet"])
        self.weights = Weights()
        index, lines = index_words(self.alphabet, arrays, words)
        self._lines, self._cuts = lines, index.lexicon.cuts.data
        # Only a capital inside a word is surely meant: lists are often in capitals or title case.
        self._cased = {fold(w): w for w in words if w[1:] != w[1:].lower() and not w.isupper()}
        near_starts = np.zeros(len(index.words) + 1, np.uint32)
        require(arrays["near_counts"].dtype == np.uint8, "its guesses are malformed")
        near_starts[len(MARKERS) + 1 :][: len(arrays["near_counts"])] = arrays["near_counts"]
        np.cumsum(near_starts, out=near_starts)
        near = arrays["near"].astype(np.uint32)
        sound = near.shape == (near_starts[-1],) and arrays["near_counts"].max() <= GUESSES
        lowest, highest = near.min(initial=NOTHING), near.max(initial=0)
        within = lowest >> GUESS_SHIFT >= len(MARKERS) and highest >> GUESS_SHIFT < len(index.words)
        require(sound and within, "a guess is no word")
        letter_ids = np.zeros(256, np.uint32)
        letter_ids[self.alphabet.all_codes] = _ids(self.letters.vocabulary, self.alphabet.letters)
        self._marks = np.zeros(128, np.uint32)
        self._marks[list(_MARKS.encode())] = _ids(self.model.vocabulary, _MARKS)
        self.tables = Tables(
            index,
            make_channel(arrays["rules"], self.alphabet.all_codes),
            near_starts,
            near,
            _model_ids(self.model, lines),
            self.model.next_log10(self.model.start(bos=False)).clip(-99),
            letter_ids,
            int.from_bytes(self.alphabet.encode("'s").tobytes(), "little"),
        )

    def draft(self, text: str) -> tuple[Draft, Speak]:
        tables, weights = self.tables, self.weights
        tokens = scan(self.alphabet, self._marks, text)
        size, before = len(tokens.ids), tokens.bounds - 1
        words, joined = np.empty(size, np.uint32), np.full(size, NOTHING, np.uint32)
        look_up(tables.known.lexicon, tokens.letters, before, tokens.bounds[1:], words)
        look_up(tables.known.lexicon, tokens.letters, before, tokens.bounds[2:], joined[:-1])
        doubts, spelled = np.empty(size, DOUBT), np.empty(len(text) + 2 * size, np.uint32)
        count, used = identify(tables, tokens, words, doubts, spelled)
        doubts, guesses = doubts[:count], np.empty((count, GUESSES), np.uint32)
        if count:
            wordlike = self.letters.score_ids(spelled[:used]).log10
            search(tables, weights, tokens, words, wordlike, doubts, guesses)
        log10 = self.model.score_ids(tokens.ids).log10
        out = Output(np.empty(MOST_EDITS * size, EDIT), np.empty(2 * MOST_EDITS * size, np.uint32))
        count = propose(tables, weights, tokens, (words, joined), log10, doubts, guesses, out)
        return Draft(tokens.ids, log10, out.edits[:count], out.new_ids), self._speak

    def channel_odds(self, typed: str, meant: str) -> float:
        if " " in typed + meant:
            return self.weights.join if " " in typed else self.weights.split
        codes = (self.alphabet.encode(word)[:LONGEST_WORD] for word in (typed, meant))
        return -self.weights.channel * min(typing_cost(self.tables.channel, *codes), NEVER) / SCALE

    def _speak(self, typed: str, word: int, second: int) -> str:
        cuts = self._cuts
        text = self._lines[cuts[word] + 1 : cuts[word + 1]]
        if second:
            text += " " + self._lines[cuts[second] + 1 : cuts[second + 1]]
        if typed[0].isupper() and typed.isupper():
            return text.upper()
        return self._cased.get(text) or (text.capitalize() if typed[0].isupper() else text)


def index_words(
    alphabet: Alphabet, arrays: dict[str, np.ndarray], personal: Sequence[str] = ()
) -> tuple[Index, str]:
    """The index of a model's words and the user's, and all their spellings, one to a line."""
    lines = arrays["words"].tobytes().decode()
    table = GrowingVocabulary()
    numbers = table.add_lines(alphabet.encode(lines).tobytes())
    first, stored = len(MARKERS), table.size
    sound = len(numbers) == lines.count("\n") == stored - first and lines.endswith("\n")
    require(sound and len(table.lines()) == len(_OPENING + lines), "its word list is malformed")
    found = {(arrays[name].dtype, arrays[name].shape) for name in ("costs", "flags")}
    require(found == {(np.dtype("u1"), numbers.shape)}, "its word list is malformed")
    allowed = set(alphabet.letters)
    forms = dict.fromkeys(fold(" ".join(personal)).replace("-", " ").split())
    own = [word for word in forms if len(word) <= LONGEST_WORD and allowed.issuperset(word)]
    added = table.add_lines(alphabet.encode("".join(f"{word}\n" for word in own)).tobytes())
    lines += "".join(f"{word}\n" for word, at in zip(own, added, strict=True) if at >= stored)
    require(table.size <= MAX_WORDS, f"a word list has at most {MAX_WORDS:,} words")
    longest = np.diff(table.lexicon.cuts[: table.size + 1]).max() - 1
    require(longest <= LONGEST_WORD, "its word list is malformed")
    words = np.zeros(table.size, WORD)
    words["prior"][first:stored] = arrays["costs"] / -SCALE
    words["flags"][first:stored] = arrays["flags"]
    words["prior"][stored:] = _PERSONAL_PRIOR
    words["flags"][added] = LISTED | SUGGESTED | TRUSTED
    return build_index(table.lexicon, words, alphabet.sounds()), _OPENING + lines


def _ids(vocabulary: Vocabulary, words: Sequence[str]) -> np.ndarray:
    return _line_ids(vocabulary, "".join(f"{word}\n" for word in words))


def _line_ids(vocabulary: Vocabulary, lines: str) -> np.ndarray:
    ids = vocabulary.ids(lines.encode())
    ids[ids == NOTHING] = UNK
    return ids


def _model_ids(model: Model, lines: str) -> np.ndarray:
    """Each word's id without and with a capital. One form serves for both if need be."""
    small = _line_ids(model.vocabulary, lines)
    if model.tokenizer.name == "lower":
        return np.stack([small, small])
    capital = _ids(model.vocabulary, list(map(str.capitalize, lines.split("\n")[:-1])))
    return np.where(np.stack([small, capital]) == UNK, [capital, small], [small, capital])
