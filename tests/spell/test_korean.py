import pickle
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import spell


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("학교에 가서 공부를 햇다.", "학교에 가서 공부를 했다."),
        ("오늘 날씨가 정ㅁㅏㄹ 좋네요!", "오늘 날씨가 정말 좋네요!"),
        ("도와주셔서 감사함니다ㅋㅋ", "도와주셔서 감사합니다ㅋㅋ"),
        ("저는 음아글 듣고 있어요.\r\n", "저는 음악을 듣고 있어요.\r\n"),
        ("내일 다시 전화할께요.", "내일 다시 전화할게요."),
    ],
)
def test_fixes_composed_and_decomposed_text(korean, typed, meant):
    assert korean.fix(typed) == meant
    typed, meant = normalize("NFD", typed), normalize("NFD", meant)
    assert korean.fix(typed) == meant
    assert all(typed[c.start : c.end] == c.typed for c in korean.check(typed))


def test_an_inflected_form_never_seen_is_neither_flagged_nor_out_of_reach(korean):
    text = ["친구가 집에서 책을 읽었다", "선생님께서는 밥을 먹으셨습니다", "으셨습니다만"] * 5
    corrector = spell.train(sentences=text)
    assert corrector.check("선생님께서는 책을 읽으셨습니다") == []
    assert corrector.fix("선생님께서는 책을 일그셨습니다") == "선생님께서는 책을 읽으셨습니다"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ㅋㅋㅋ ㅠㅠ ㅇㅋ",
        "Hello wrold 30분에 http://예.kr/햇다 `햇다`",
        "<s> </s>",
        "가" * 10_000,
    ],
)
def test_leaves_alone(korean, text):
    assert korean.check(text) == []


def test_personal_words_keep_their_particles(korean):
    corrector = pickle.loads(pickle.dumps(spell.Corrector("ko", words=["사랑햬"])))
    assert korean.check("사랑햬요") and not corrector.check("사랑햬요")


@given(
    st.lists(st.text("가값햇다ㄱㅏㅄㅋ .\n\0\u1100\u1161\u2028\ud800a<", max_size=20), max_size=4)
)
def test_every_interface_agrees(korean, texts):
    assert korean.fix_many(texts) == [korean.fix(text) for text in texts]


def test_accuracy(korean, data):
    result = korean.evaluate(data / "spell/ko_knct.dev.tsv", lower=True)
    assert result.f1 >= 60 and result.broken <= 1
