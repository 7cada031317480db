"""Completing a half-typed word, against scoring whole sentences and against a keyboard."""

import math
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tadoru.core.hangul import keystrokes

REVIEWS = ["이 영화가 좋다", "이 영화가 싫다", "이 영상은 좋다", "최고의 영화", "스토리가 값지다"]
SYLLABLES = "가각갃갑값고곡과관괴그긔나사"


@pytest.fixture(scope="module")
def korean():
    return lm.train(sentences=REVIEWS, tokenizer="ko", order=3)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        *((f"이 {typed}", "영화") for typed in ("ㅇ", "여", "영", "영ㅎ", "영호", "영화")),
        ("이 영확", "영화가"),
        ("스톨", "스토리"),
        ("최고의", "최고의"),
    ],
)
def test_each_state_of_an_input_method_leads_to_the_word(korean, text, word):
    for given_text in text, unicodedata.normalize("NFD", text):
        found = korean.complete(given_text, 1, partial=True)
        assert (found[0].text, found[0].typed) == (word, given_text.split()[-1])


def test_a_completion_has_the_probability_of_all_that_it_writes(korean):
    (found,) = korean.complete("이 영확", 1, partial=True, length=2)
    tokens = korean.score_tokens(f"이 {found.text}다")[1:4]
    assert found.text in ("영화가 좋", "영화가 싫")
    assert math.log10(found.probability) == pytest.approx(sum(t.log10 for t in tokens), abs=1e-5)


def test_hangul_words_are_offered_if_their_keys_start_with_those_typed():
    words = [first + second for first in SYLLABLES for second in ["", *SYLLABLES]]
    model = lm.train(sentences=words, order=1)
    for typed in [*words, "ㄱ", "ㅅ", "각ㄴ"]:
        expected = {word for word in words if keystrokes(word).startswith(keystrokes(typed))}
        assert {c.text for c in model.complete(typed, 1000, partial=True)} == expected


def test_a_prompt_is_not_analysed_as_a_finished_sentence(korean):
    assert korean.tokenizer.split("최고의") != korean.tokenizer.split("최고의 영화")[:-1]
    best = korean.complete("최고의 ")[0]
    assert best.text == "영화"
    assert math.log10(best.probability) == pytest.approx(
        korean.score_tokens("최고의 영화")[2].log10
    )


@pytest.mark.parametrize(
    ("tokenizer", "line", "text", "typed", "word"),
    [
        ("ja", "どうもありがとう。", "どうもありが", "ありが", "ありがとう"),
        ("en", "I don't know.", "I don’", "don’", "don't"),
        ("en", 'Say "hello" now.', 'Say "he', "he", "hello"),
        ("en", "Well—no.", "Well--", "--", "—"),
        ("lower", "The students left.", "The STU", "STU", "students"),
        ("char", "a cat", "a ca", "ca", "ca"),
    ],
)
def test_a_completion_says_what_it_replaces(tokenizer, line, text, typed, word):
    model = lm.train(sentences=[line], tokenizer=tokenizer)
    best = model.complete(text, partial=True)[0]
    assert (best.typed, best.text) == (typed, word)


@pytest.fixture(scope="module", params=[False, True], ids=["unknowns", "bytes"])
def subwords(request, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("pieces") / "pieces"
    pytest.importorskip("sentencepiece").SentencePieceTrainer.train(
        sentence_iterator=iter([*REVIEWS, "a<b"]),
        model_prefix=prefix,
        vocab_size=40 + 256 * request.param,
        byte_fallback=request.param,
        model_type="bpe",
        minloglevel=2,
    )
    lines = [*REVIEWS, *["이 😀", "이 영화😀가", "a<b", "aZ"] * 3]
    return lm.train(sentences=lines, tokenizer=f"{prefix}.model", order=3)


@pytest.mark.parametrize("text", ["이 ㅇ", "이 여", "이 영ㅎ", "이 영호"])
def test_subwords_are_matched_by_keystrokes(subwords, text):
    assert any(c.text.startswith("영화") for c in subwords.complete(text, partial=True))


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize("text", ["이 ", "이 😀", "이 영화😀", "이 영화😀가", "a<"])
def test_a_completion_keeps_what_was_typed_and_has_whole_characters(subwords, text, length):
    found = subwords.complete(text, 3, partial=True, length=length)
    assert len(found) == 3
    for c in found:
        assert (text.removesuffix(c.typed) + c.text).startswith(text)
        assert "\ufffd" not in c.text


@given(st.text("이영화ㅎㅋ a'<s>\t\0\u0301", max_size=24), st.booleans())
def test_any_text_is_completed_without_repeats(korean, text, partial):
    found = korean.complete(text, partial=partial, length=2)
    assert len({c.text for c in found}) == len(found)
    assert all(text.endswith(c.typed) and 0 < c.probability <= 1 for c in found)


def test_a_list_is_not_a_text(korean):
    with pytest.raises(TadoruError, match="one str"):
        korean.complete(["이", "영화"])
