"""Sentences for the clients: a few of our own, and thousands from TADORU_DATA if it is set."""

import itertools
import lzma
import os
from pathlib import Path

_JAPANESE = [
    "猫が庭を走り回って、縁側で昼寝をした。",
    "来週の火曜日は、東京スカイツリーの近くで会議があります。",
    "  Python 3.12 で ｶﾀｶﾅ と ＡＢＣ を混ぜて書く\t場合  ",
    "すもももももももものうち",
    "「えっ、まじで？」と彼女は笑った😀",
    "価格は1,980円（税込）です。　詳しくは担当者まで。",
    "",
]
_KOREAN = [
    "어제 친구와 함께 학교에 갔다.",
    "아버지가 방에 들어가신다",
    "  서울역에서 KTX를 타면 2시간 30분쯤 걸려요!\t정말?  ",
    "이영화진짜재밌었음ㅋㅋㅋ 또보고싶다",
    "大韓民國의 수도는 어디인가요?",
    "",
]
_COUNT = 3000


def japanese() -> list[str]:
    return _JAPANESE + _lines("lm/aozora.txt.xz")


def korean() -> list[str]:
    return _KOREAN + _lines("lm/nsmc.txt.xz")


def _lines(name: str) -> list[str]:
    if "TADORU_DATA" not in os.environ:
        return []
    with lzma.open(Path(os.environ["TADORU_DATA"], name), "rt", encoding="utf-8") as file:
        return [line.rstrip("\n") for line in itertools.islice(file, _COUNT)]
