import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, spell
from tadoru.spell.candidates import GUESS_SHIFT
from tadoru.spell.channel import SCALE
from tadoru.spell.corrector import apply
from tests.pictures import AWKWARD, assert_printable, texts

WORDS = "a peace of cake Wrold THIER inthe to gether dont’ recieve `teh` café\u0301 its , \n"
KOREAN = "저는 음아글 듣고 있어요. 안녕하세여 ㅎㅏㄴ글 됬다 조은 ㅋㅋ"


def assert_agrees_with_fix(corrector, text):
    explanation = corrector.explain(text)
    made = [
        spell.Correction(*doubt[:3], (candidate.text,), candidate.confidence)
        for doubt in explanation.doubts
        for candidate in doubt.candidates
        if candidate.chosen
    ]
    assert apply(text, made).replace("’", "'") == corrector.fix(text).replace("’", "'")
    assert explanation.fixed == corrector.fix(text)
    checked = {found[:3]: found.confidence for found in corrector.check(text)}
    assert all(checked[correction[:3]] == correction.confidence for correction in made)
    assert all(text[start:end] == typed for start, end, typed, _ in explanation.doubts)
    assert texts(explanation.svg())


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=8))
def test_english_agrees_with_fix_and_check(english, words):
    assert_agrees_with_fix(english, " ".join(words))


@given(st.lists(st.sampled_from(KOREAN.split()), max_size=5))
def test_korean_agrees_with_fix_and_check(korean, words):
    assert_agrees_with_fix(korean, " ".join(words))


@pytest.mark.parametrize(
    ("language", "text"),
    [("english", "It was a peace of cake inthe house."), ("korean", "저는 음아글 듣고 있어요.")],
)
def test_the_language_models_score_is_the_sentences_gain(request, language, text):
    corrector = request.getfixturevalue(language)
    doubts = corrector.explain(text).doubts
    assert doubts
    for start, end, _, candidates in doubts:
        for candidate in candidates:
            changed = text[:start] + candidate.text + text[end:]
            gain = corrector.lm.score(changed) - corrector.lm.score(text)
            assert candidate.language_model == pytest.approx(gain, abs=1e-3)
            assert sum(candidate.scores[:3]) == pytest.approx(candidate.total)
            assert candidate.channel < 0


def test_the_channel_score_is_the_cost_that_training_stored(english):
    speller = english._speller
    spellings, tables = speller._lines.split("\n"), speller.tables
    word = spellings.index("peace")
    near = tables.near[tables.near_starts[word] : tables.near_starts[word + 1]].tolist()
    stored = {spellings[packed >> GUESS_SHIFT]: (packed & 0xFF) / SCALE for packed in near}
    for candidate in english.explain("a peace of cake").doubts[0].candidates:
        assert candidate.channel == pytest.approx(-1.2 * stored[candidate.text])


@pytest.mark.parametrize(("name", "text"), [("en", "I recieve it"), ("ko", "음아글 듣고")])
def test_without_the_channel_only_the_other_evidence_is_left(name, text):
    corrector = spell.Corrector(name)
    before = corrector.explain(text).doubts[0].candidates[0]
    corrector._speller.weights = corrector._speller.weights._replace(channel=1e-9)
    after = next(c for c in corrector.explain(text).doubts[0].candidates if c.text == before.text)
    # English discounts the slips of words that sound alike, which counts as other evidence.
    share = 0.95 if name == "en" else 1
    assert after.total - before.total == pytest.approx(-share * before.channel, abs=1e-3)


def test_a_near_miss_is_shown_and_not_chosen():
    explanation = spell.Corrector("en", threshold=0.9).explain("Hello, Wrold!")
    best = explanation.doubts[0].candidates[0]
    assert (best.text, best.chosen, explanation.fixed) == ("World", False, "Hello, Wrold!")
    assert {"Wrold", "World", f"{best.channel:+.1f}"} <= set(texts(explanation.svg()))


def test_offsets_are_into_decomposed_text_as_given(korean):
    text = unicodedata.normalize("NFD", "저는 음아글 듣고 있어요.")
    (doubt,) = korean.explain(text).doubts
    assert doubt[:3] == korean.check(text)[0][:3]
    assert doubt.candidates == korean.explain("저는 음아글 듣고 있어요.").doubts[0].candidates


def test_text_stays_text_and_has_a_limit(english):
    explanation = english.explain(f"I recieve {AWKWARD} \ud800")
    assert texts(explanation.svg())[0].startswith('I receive <script>alert("x")')
    assert_printable(f"{explanation}{explanation.svg()}")
    assert str(english.explain("")) == "No correction was in contention."
    with pytest.raises(TadoruError, match="up to 2,000 characters"):
        english.explain("a " * 1001)
