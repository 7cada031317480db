"""Notice a file in a script that the model does not read, as it would pass for faultless."""

import re
import unicodedata
import warnings
from typing import Any

from tadoru.core.errors import TadoruWarning

_SAMPLE = 500  # characters from each block
_PLENTY = 20  # letters
_ALMOST_NONE = 0.1
_HANGUL = re.compile("[가-힣ㄱ-ㅣ\u1100-\u11ff]")
_ENGLISH = re.compile("[a-z]")


class LetterCount:
    def __init__(self, settings: dict[str, Any]) -> None:
        korean = settings["script"] == "korean"
        self._own = _HANGUL if korean else re.compile(f"[{re.escape(settings['alphabet'])}]")
        self._letters = ""
        self._settled = False

    def add(self, prose: str) -> None:
        if not self._settled:
            sample = unicodedata.normalize("NFC", prose[:: len(prose) // _SAMPLE + 1]).lower()
            self._letters += "".join(filter(str.isalpha, sample))
            self._settled = len(self._letters) > 10 * _SAMPLE

    def warn_if_foreign(self, name: str) -> None:
        if len(self._letters) < _PLENTY or self._share(self._own) >= _ALMOST_NONE:
            return
        cure = "give -m a model of its language, from `spell train`"
        if self._share(_HANGUL) > 0.5:
            cure = "for Korean, use -m ko"
        elif self._share(_ENGLISH) > 0.5:
            cure = "for English, use -m en"
        message = f"{name}: almost none of it is in the model's language; {cure}"
        warnings.warn(message, TadoruWarning, stacklevel=2)

    def _share(self, letter: re.Pattern[str]) -> float:
        return len(letter.findall(self._letters)) / len(self._letters)
