"""How likely each slip is before any typo has been seen: from the keyboard, and from sound.

A figure is the chance that one occurrence of a piece is typed another way, in a word that is
misspelled. A rule is keyed by (meant, typed).
"""

from collections.abc import Iterable, Iterator
from itertools import permutations, product
from typing import NamedTuple
from unicodedata import normalize

from tadoru.spell.hangul import CONSONANTS, VOWELS

Rule = tuple[str, str]


class Priors(NamedTuple):
    rates: dict[Rule, float]
    # Slips that make another word, which lists of typos leave out: (start, middle, end).
    floors: dict[Rule, tuple[float, float, float]]


_QWERTY = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_JCUKEN = ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю")
_TWO_SET = ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ")

_LATIN_VOWELS = "aeiouy"
_LATIN_SOUNDS = (
    "c,k,ck,q c,s,ss,z f,ph g,j,dg ee,ea,ie,i oo,u,ou,ew ai,ay,a oa,ow,o sh,ch,ti w,wh m,n"
)
_VOICING = "b,p d,t g,k f,v s,z"
_ENDINGS = "s d ed r e t n y g"

_KOREAN_SOUNDS = (
    "ㄱ,ㄲ,ㅋ ㄷ,ㄸ,ㅌ ㅂ,ㅃ,ㅍ ㅅ,ㅆ ㅈ,ㅉ,ㅊ ㄴ,ㅇ,ㅁ ㅐ,ㅔ ㅒ,ㅖ,ㅔ ㅗㅐ,ㅗㅣ,ㅜㅔ "
    "ㅓ,ㅏ ㅓ,ㅗ ㅕ,ㅓ ㅑ,ㅏ ㅛ,ㅗ ㅠ,ㅜ ㅡ,ㅜ"
)
# Words written as they are said: meant>typed.
_KOREAN_SPEECH = (
    "ㅎㄱ>ㅋ ㅎㄷ>ㅌ ㅎㅈ>ㅊ ㄱㅎ>ㅋ ㅂㅎ>ㅍ ㄷㅎ>ㅊ ㅅㅎ>ㅌ ㅌㅇ>ㅊ ㄷㅇ>ㅈ ㅎㅇ>ㅇ ㅎㅇ> "
    "ㅆㄷ>ㄸ ㅆㄱ>ㄲ ㅆㅈ>ㅉ ㅆㅅ>ㅆ ㅆㄴ>ㄴㄴ ㄱㄱ>ㄲ ㄷㄱ>ㄲ ㅅㄱ>ㄲ ㅈㄱ>ㄲ ㅅㄷ>ㄸ ㅈㄷ>ㄸ "
    "ㅅㅇ>ㅆ ㅂㄴ>ㅁㄴ ㄱㅁ>ㅇㅁ ㄱㄴ>ㅇㄴ ㄴㄹ>ㄹㄹ ㅇㄹ>ㅇㄴ ㄴㅎ>ㄴ ㄹㅎ>ㄹ ㅂㅅ>ㅂ "
    "ㄱㅇ>ㄱ ㄴㅇ>ㄴ ㄷㅇ>ㄷ ㄹㅇ>ㄹ ㅁㅇ>ㅁ ㅂㅇ>ㅂ ㅅㅇ>ㅅ ㅆㅇ>ㅆ ㅈㅇ>ㅈ "
    "ㅊㅇ>ㅊ ㅌㅇ>ㅌ ㅍㅇ>ㅍ ㄲㅇ>ㄲ ㅌㅡ>ㅅ ㅅ>ㅌㅡ ㄱ>ㅋㅡ ㅋㅡ>ㄱ ㅂ>ㅍㅡ ㅍㅡ>ㅂ "
    "ㅡㅣ>ㅣ ㅣ>ㅜㅣ ㅜㅣ>ㅣ ㅆ>ㅅ ㄹㄱ>ㄹㄲ ㅗㅐ>ㅗㅣ ㅛ>ㅕ"
)


def _adjacent_keys(rows: tuple[str, ...]) -> Iterator[Rule]:
    places = {key: (r, c + r / 3) for r, row in enumerate(rows) for c, key in enumerate(row)}
    for a, b in permutations(places, 2):
        if all(abs(p - q) < 1.1 for p, q in zip(places[a], places[b], strict=True)):
            yield a, b


def _alike(groups: str) -> Iterator[Rule]:
    for group in groups.split():
        yield from ((a, b) for a, b in permutations(group.split(","), 2))


def _collect(letters: str, *classes: tuple[float, Iterable[Rule]]) -> dict[Rule, float]:
    rates: dict[Rule, float] = {}
    for rate, rules in classes:
        for meant, typed in rules:
            if meant != typed and set(meant + typed) <= set(letters):
                rates[meant, typed] = max(rate, rates.get((meant, typed), 0))
    return rates


def alphabetic_priors(letters: str) -> Priors:
    bare = {letter: normalize("NFD", letter)[0] for letter in letters}
    vowels = [letter for letter in letters if bare[letter] in _LATIN_VOWELS]
    rates = _collect(
        letters,
        (2e-4, permutations(letters, 2)),
        (5e-4, product([""], letters)),
        (2e-3, product([""], vowels)),
        (3e-3, [*_adjacent_keys(_QWERTY), *_adjacent_keys(_JCUKEN)]),
        (0.01, ((a + b, b + a) for a, b in permutations(letters, 2))),
        (0.01, ((a, a + a) for a in letters)),
        (0.01, [*permutations(vowels, 2), *_alike(_LATIN_SOUNDS)]),
        (0.02, product(letters, [""])),
        (0.02, ((a, b) for a, b in permutations(letters, 2) if bare[a] == bare[b])),
        (0.2, ((a + a, a) for a in letters)),
        (0.2, bare.items()),
    )
    floors = {("'", ""): (0.0, 0.7, 0.0), ("", "'"): (0.0, 0.02, 0.0)}
    floors |= dict.fromkeys(_alike(_VOICING), (0.003, 0.003, 0.01))
    floors |= {(ending, ""): (0.0, 0.0, 0.05) for ending in _ENDINGS.split()}
    return Priors(
        rates, {rule: p for rule, p in floors.items() if set("".join(rule)) <= set(letters)}
    )


def korean_priors() -> Priors:
    """Over keystrokes, in which a syllable's last consonant and the next one's first are alike."""
    letters = CONSONANTS + VOWELS
    rates = _collect(
        letters,
        (1e-3, permutations(CONSONANTS, 2)),
        (5e-4, permutations(VOWELS, 2)),
        (1e-3, product([""], letters)),
        (3e-3, _adjacent_keys(_TWO_SET)),
        (3e-3, ((a, a + a) for a in CONSONANTS)),
        (3e-3, product(VOWELS, [""])),
        (5e-3, ((a + b, b + a) for a, b in permutations(letters, 2))),
        (0.01, product(CONSONANTS, [""])),
        (0.02, _alike(_KOREAN_SOUNDS)),
        (
            0.06,
            ((rule.partition(">")[0], rule.partition(">")[2]) for rule in _KOREAN_SPEECH.split()),
        ),
        (0.06, _alike("ㅐ,ㅔ")),
    )
    return Priors(rates, {})
