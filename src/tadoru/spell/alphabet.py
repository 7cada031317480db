"""One byte for each letter of a language, and what every other character is to a sentence."""

import unicodedata

import numpy as np

from tadoru.core.errors import require
from tadoru.core.kernel import frozen

# What a character is. FOREIGN ones, such as digits and slashes, mark their word as not prose.
FOREIGN, SPACE, NEWLINE, LOWER, UPPER, APOSTROPHE, HYPHEN, OPENING, PAUSE, STOP, SYMBOL = range(11)
CHARACTERS = 1 << 17  # any later character counts as the last of these

FIRST_CODE = 0x80  # clear of separators, and of the ASCII of a vocabulary's markers
MAX_LETTERS = 127

_KINDS = {
    SPACE: " \t\v\f\0\x85\xa0\u2028\u2029\u202f\u3000\ufeff"
    + "".join(map(chr, range(0x2000, 0x200B))),
    NEWLINE: "\n\r",
    APOSTROPHE: "'’",
    HYPHEN: "-‐‑",
    OPENING: "([",
    PAUSE: ",;:",
    STOP: ".!?",
    SYMBOL: ')]"`*“”‘„«»¿¡–—…•\ufe0f',
}
_PICTURES = (slice(0x2600, 0x27C0), slice(0x1F300, 0x1FB00))

# How a letter sounds: a consonant's class, or nothing. A pair overrides it before another letter.
_SOUNDS = dict(zip("bcdfgjklmnpqrstvxz", "PKTFKJKLMNPKRSTFKS", strict=True))
_SOUND_PAIRS = (
    "ce:S ci:S cy:S ch:J sh:J th:H ph:F ge:J gi:J gy:J gh: gn: kn: dg: tc: mn: ps: "
    "wa:W we:W wi:W wo:W wh:W wu:W"
)


class Alphabet:
    """`letters` are lower case, and the apostrophe is one of them."""

    def __init__(self, letters: str) -> None:
        require(
            len(set(letters)) == len(letters) <= MAX_LETTERS and max(letters) < chr(CHARACTERS - 1),
            f"an alphabet has at most {MAX_LETTERS} letters",
        )
        self.letters = letters
        self.all_codes = np.arange(FIRST_CODE, FIRST_CODE + len(letters))
        kinds, codes = np.zeros((2, CHARACTERS), np.uint8)
        for code, letter in enumerate(letters, FIRST_CODE):
            if len(capital := letter.upper()) == 1:
                kinds[ord(capital)], codes[ord(capital)] = UPPER, code
            kinds[ord(letter)], codes[ord(letter)] = LOWER, code
        for pictures in _PICTURES:
            kinds[pictures] = SYMBOL
        for kind, characters in _KINDS.items():
            kinds[code_points(characters)] = kind
        codes[ord("’")], codes[ord("\n")] = codes[ord("'")], ord("\n")
        self.kinds, self.codes = frozen(kinds), frozen(codes)

    def encode(self, text: str) -> np.ndarray:
        """Each letter's code. LF stays, and any other character becomes 0."""
        return self.codes.take(code_points(text), mode="clip")

    def sounds(self) -> np.ndarray:
        """[letter, next letter]: the sound of the first, or 0 for a vowel or a silent letter."""
        table = np.zeros((256, 256), np.uint8)
        for code, letter in enumerate(self.letters, FIRST_CODE):
            plain = unicodedata.normalize("NFD", letter)[0]
            table[code] = ord(_SOUNDS.get(plain, "\0")) if plain.isascii() else code
        for pair, sound in (rule.split(":") for rule in _SOUND_PAIRS.split()):
            if set(pair) <= set(self.letters):
                table[tuple(self.encode(pair))] = ord(sound or "\0")
        return frozen(table)


def fold(text: str) -> str:
    """Text as a word list has it: in lower case, with straight apostrophes."""
    return text.lower().replace("’", "'")


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
