import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm, spell
from tadoru.core.modelfile import Contents, read_model, write_model
from tadoru.lm.loading import locate
from tadoru.spell.corrector import apply
from tadoru.spell.pairs import read_pairs

FIXES = [
    ("Hello, Wrold! Call 24/7.", "Hello, World! Call 24/7."),
    ("a peace of cake", "a piece of cake"),
    ("thier", "their"),
    ("THIER", "THEIR"),
    ("Thier", "Their"),
    ("inthe house", "in the house"),
    ("to gether", "together"),
    ("Teh qick brwon fox ran ovr teh lzay dgo", "The quick brown fox ran over the lazy dog"),
    ("I dont know", "I don't know"),
    ("It’s late and I dont know", "It’s late and I don’t know"),
    ("We took a fotograf of it", "We took a photograph of it"),
    ("She is taller then me", "She is taller than me"),
    ("They lost there way", "They lost their way"),
    ("a well-knwon author", "a well-known author"),
    ("the goverment's plan", "the government's plan"),
    ("\ufeff  (teh\tcat)\r\n\r\n", "\ufeff  (the\tcat)\r\n\r\n"),
    ("**recieve** it😀\0x\u2028\f", "**receive** it😀\0x\u2028\f"),
    ("cafe\u0301 is wiht us", "cafe\u0301 is with us"),
    ("Run `teh` becuase\n```\nteh\n```\nbecuase", "Run `teh` because\n```\nteh\n```\nbecause"),
]
KEPT = [
    "",
    " \n\t",
    "world peace",
    "don’t",
    "We were walkin' and talkin’ about the json dict",
    "Write to jhon.smiht@exmaple.com or see https://exmaple.com/teh?wrold=1 and www.teh.org",
    "Open /usr/lcoal/teh, C:\\Usres\\teh, ~/.teh or teh.txt with --verbsoe -teh",
    "Call snake_caes, camelCaes, teh(x) and std::teh with $teh, #teh and @teh",
    "It is 3.14, 1,000, 2nd, 10mg and 👨‍👩‍👧",
    "My favourite colour is grey, and I realise that the neighbours organised it.",
    "Ngozi Adeyemi met Siobhan Kowalczyk and Tadoru in Llandudno.",
    "We deploy with kubectl and nginx, and lint with mypy.",
    "Привет, мир. 猫が走る。 안녕하세요 naïve façade",
    "Il faut toujours beaucoup travailler avant de partir chez nous",
    "Text\n\n    teh = wrold\n    teh again\n\n~~~py\nteh\n~~~\n``a `teh` b`` <code>a teh b</code>",
    '<p class="a teh b">',
    "It was an unfor-\ntunate day",
    "x" * 10_000,
    "a" * 200_000 + " \ud800",
]
ANY_TEXT = st.lists(
    st.sampled_from(
        [*" \n\r\t.,'’-`(_é😀\u0301aA", "teh", "Thier", "to gether", "```", "    ", "'s"]
    )
).map("".join)


@pytest.mark.parametrize(("typed", "meant"), FIXES)
def test_fixes(english, typed, meant):
    assert english.fix(typed) == meant


@pytest.mark.parametrize("text", KEPT, ids=range(len(KEPT)))
def test_leaves_alone(english, text):
    assert english.check(text) == []


def test_check_gives_offsets_suggestions_and_confidence(english):
    text = "😀 I will recieve teh letter"
    first, second = english.check(text)
    assert (first.start, first.end, first.typed) == (9, 16, "recieve")
    assert (first.replacement, second.replacement) == ("receive", "the")
    assert len(set(second.suggestions)) == len(second.suggestions) > 1
    assert 0.9 < first.confidence <= 1


def test_the_threshold_holds_back_less_sure_corrections(english):
    text = "I beleive the bood is on teh tabel, but it sais nothing"
    found = spell.Corrector(threshold=0).check(text)
    for threshold in (0.4, 0.9, 1):
        expected = [c for c in found if c.confidence >= threshold]
        assert spell.Corrector(threshold=threshold).fix(text) == apply(text, expected)
    assert found and not expected


def test_check_flags_a_wrong_word_that_fix_has_no_clear_answer_for():
    corrector = spell.train(sentences=["a cart", "a card", "a carp", "a carb"] * 50)
    (found,) = corrector.check("a carq")
    assert sorted(found.suggestions) == ["carb", "card", "carp", "cart"]
    assert found.confidence < 0.25 and corrector.fix("a carq") == "a carq"


def test_personal_words_are_kept_and_suggested(english, tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes("\ufeff# ours\r\nWrold\r\n\r\nzorblatt, C++\r\n".encode())
    text = "the wrold of the zorblat"
    assert english.fix(text) == "the world of the zorblat"
    for words in (path, ["wrold-wide", "Zorblatt"]):
        assert spell.Corrector(words=words).fix(text) == "the wrold of the zorblatt"


def test_a_path_among_the_words_is_read_and_a_file_name_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "a.csv").write_text("wrold, a.csv")
    (tmp_path / "teh").touch()
    corrector = pickle.loads(pickle.dumps(spell.Corrector(words=[path, "teh", "Node.js"])))
    assert corrector.fix("I recieve teh wrold") == "I receive teh wrold"
    for words, message in (["a.csv"], "is a file, not a word"), ([3], "expected a word"):
        with pytest.raises(TadoruError, match=message):
            spell.Corrector(words=words)


def test_the_type_of_an_explanation_is_public(english):
    assert isinstance(english.explain("teh cat"), spell.Explanation)


def test_another_language_model_decides_the_context(english):
    text = ["The peace of cake is signed"] * 50 + ["A piece of paper"]
    first, second = (lm.train(sentences=text, order=n, tokenizer="en") for n in (2, 4))
    for model in first, lm.mix([first, second], weights=[1, 1]):
        assert spell.Corrector(lm=model).fix("The peace of cake is sigend") == text[0]


@given(st.lists(ANY_TEXT, max_size=5))
def test_every_interface_agrees(english, texts):
    fixed = [english.fix(text) for text in texts]
    assert english.fix_many(texts) == fixed
    for text, expected in zip(texts, fixed, strict=True):
        found = english.check(text)
        assert apply(text, [c for c in found if c.confidence >= english.threshold]) == expected
        assert all(text[c.start : c.end] == c.typed != c.replacement for c in found)


@pytest.mark.parametrize(
    "code",
    [
        "- ```\n  x = recieve\n  ```\n",
        "1. ```sh\n   recieve it\n   ```\n",
        '<pre><code class="py">x = recieve + 1\nI recieve it\n</code></pre>\n',
        'Use <code class="py">I recieve it</code> here.\n',
        "    recieve the code\n",
        "# The `teh` title\n    recieve the code\n",
        "See the [docs](recieve) here.\n",
    ],
)
def test_code_stays_and_the_prose_after_it_is_fixed(english, code):
    document = code + "\nI {} it\n\n```\nrecieve teh\n```\n"
    assert english.fix(document.format("recieve")) == document.format("receive")


def test_a_language_model_of_another_language_is_refused():
    with pytest.raises(TadoruError, match="use -m ko"):
        spell.Corrector("en", lm="ko")


def test_large_inputs_and_thread_counts(english):
    typed, meant = "I recieve teh letter. ", "I receive the letter. "
    assert english.fix(typed * 10_000) == meant * 10_000
    assert english.fix("teh " * 5_000).count("the") > 4_900
    for threads in (1, 3):
        assert english.fix_many([typed] * 10_000, threads=threads) == [meant] * 10_000
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(english.fix, [typed] * 200)) == {meant}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes(method):
    corrector = spell.Corrector(words=["wrold"], threshold=0.5)
    assert pickle.loads(pickle.dumps(corrector)).threshold == 0.5
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(corrector.fix, ["teh wrold"]) == "the wrold"


def test_the_bundled_language_model_completes():
    model = lm.load("en")
    assert "eyes" in [c.text for c in model.complete("The students opened their")]
    assert model.distribution("the").sum() == pytest.approx(1, abs=0.02)
    assert locate("en").stat().st_size <= 25e6 and locate("ko").stat().st_size <= 10e6


def test_bad_arguments(english, tmp_path):
    lm.train(sentences=["a b"]).save(plain := tmp_path / "lm.tdr")
    for message, call in {
        "no such file": lambda: spell.Corrector("fr"),
        "not a spelling model": lambda: spell.Corrector(plain),
        "0 to 1": lambda: spell.Corrector(threshold=40),
        "list of texts": lambda: english.fix_many("text"),
        "not bytes": lambda: english.fix(b"text"),
    }.items():
        with pytest.raises(TadoruError, match=message):
            call()


@pytest.mark.parametrize("name", ["words", "costs", "flags", "rules", "near", "near_counts"])
def test_arrays_that_do_not_fit_are_refused(tmp_path, name):
    spell.train(sentences=["the cat sat on the mat"]).save(path := tmp_path / "model.tdr")
    settings, arrays = read_model(path)
    array = arrays[f"spell.{name}"]
    for wrong in array[..., :-1], np.full_like(array, np.iinfo(array.dtype).max):
        if wrong.shape != array.shape or name not in ("costs", "flags"):
            write_model(path, Contents(settings, {**arrays, f"spell.{name}": wrong}))
            with pytest.raises(TadoruError, match="damaged"):
                spell.Corrector(path)


def test_accuracy(english, data):
    scores = {
        name: english.evaluate(data / f"spell/en_{name}.dev.tsv", lower=True)
        for name in ("jfleg", "holbrook", "ewt")
    }
    assert scores["jfleg"].f1 >= 86 and scores["holbrook"].f1 >= 52 and scores["ewt"].f1 >= 42
    assert scores["ewt"].broken <= 0.2


def test_confidence_is_the_share_that_is_right(english, data):
    confidences, right = [], []
    for name in ("jfleg", "holbrook", "ewt"):
        for typed, meant in read_pairs(data / f"spell/en_{name}.dev.tsv"):
            for correction in english.check(typed):
                start = typed.rfind(" ", 0, correction.start) + 1
                words = apply(typed, [correction])[start:].lower().split()[0]
                confidences.append(correction.confidence)
                right.append(words in meant.lower().split())
    confidences, right = np.array(confidences), np.array(right)
    for low, high in (0, 0.6), (0.6, 0.85), (0.85, 1):
        band = (low <= confidences) & (confidences < high)
        assert right[band].mean() == pytest.approx(confidences[band].mean(), abs=0.1)


def test_a_listed_word_keeps_its_inner_capital():
    corrector = spell.Corrector(words=["PyTorch", "ZORBLATT"])
    typed = ["we use pytroch here", "the zorbaltt is here"]
    meant = ["we use PyTorch here", "the zorblatt is here"]
    assert corrector.fix_many(typed) == meant


def test_a_word_that_the_line_already_has_is_the_likelier_correction():
    fix = spell.Corrector("en").fix
    for word in "bottle", "battle":
        assert fix(f"He saw a {word}, and the batle was there.").count(word) == 2
    alone = "The batle was there."
    assert fix(f"He saw a bottle.\n{alone}").splitlines()[1] == fix(alone)
