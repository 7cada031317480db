"""Hangul as the keys that type it on the two-set keyboard."""

import functools

CONSONANTS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅛㅜㅠㅡㅣ"
MEDIALS = "ㅏ ㅐ ㅑ ㅒ ㅓ ㅔ ㅕ ㅖ ㅗ ㅗㅏ ㅗㅐ ㅗㅣ ㅛ ㅜ ㅜㅓ ㅜㅔ ㅜㅣ ㅠ ㅡ ㅡㅣ ㅣ"
FINALS = " ㄱ ㄲ ㄱㅅ ㄴ ㄴㅈ ㄴㅎ ㄷ ㄹ ㄹㄱ ㄹㅁ ㄹㅂ ㄹㅅ ㄹㅌ ㄹㅍ ㄹㅎ"
FINALS += " ㅁ ㅂ ㅂㅅ ㅅ ㅆ ㅇ ㅈ ㅊ ㅋ ㅌ ㅍ ㅎ"
FIRST_SYLLABLE = ord("가")
# NFKC, which SentencePiece applies, turns a consonant key into one of these initials.
KEY_OF_INITIAL = {chr(code): key for code, key in enumerate(CONSONANTS, 0x1100)}


@functools.cache
def keys_of() -> dict[int, str]:
    """The keys of each syllable and letter, by its code point."""
    medials, finals = MEDIALS.split(), FINALS.split(" ")
    syllables = [c + v + f for c in CONSONANTS for v in medials for f in finals]
    pairs = dict(zip("ㄳㄵㄶㄺㄻㄼㄽㄾㄿㅀㅄ", (f for f in finals if len(f) == 2), strict=True))
    letters = {ord(key): keys for key, keys in (pairs | {c: c for c in CONSONANTS}).items()}
    return (
        dict(enumerate(syllables, FIRST_SYLLABLE)) | dict(enumerate(medials, ord("ㅏ"))) | letters
    )


def keystrokes(word: str) -> str:
    return word.translate(keys_of())


def is_hangul(character: str) -> bool:
    return "가" <= character <= "힣" or "ㄱ" <= character <= "ㅣ"


@functools.cache
def outcomes(character: str) -> list[tuple[str, str]]:
    """What more keys may make of the character being typed: (a settled one or none, any of these).

    호 may become 화 or 홍. 톨 may also become 토 and then 리, 라 and so on.
    """
    keys = keystrokes(character)
    found = [("", _starting(keys))]
    if character >= "가" and keys[-1] in CONSONANTS:
        found.append((_starting(keys[:-1])[0], _starting(keys[-1], syllables=True)))
    return found


def _starting(keys: str, syllables: bool = False) -> str:
    """The characters whose keys start with these. One that has no more keys comes first."""
    least = FIRST_SYLLABLE * syllables
    codes = (code for code, own in keys_of().items() if own.startswith(keys) and code >= least)
    return "".join(map(chr, sorted(codes)))
