import gzip
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, TadoruWarning, morph
from tadoru.morph.training import korean
from tadoru.morph.training.evaluate import Confusion, Score
from tadoru.morph.training.gold import Word, read_gold

CLEAN = "ガラス\t名詞,一般\nだ\t助動詞\nEOS\n#\t記号\nEOS\t名詞\nEOS\n"


def conllu(*rows):
    lines = (
        f"{k}\t{f}\t{lemma}\t_\t{tag}\t_\t_\t_\t_\t{misc}\n"
        for k, (f, lemma, tag, misc) in enumerate(rows, 1)
    )
    return "".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def read_bytes(data, encoding="utf-8"):
        (tmp_path / "gold").write_bytes(data.encode() if isinstance(data, str) else data)
        return read_gold(tmp_path / "gold", encoding)

    return read_bytes


def test_words_that_look_like_markup_are_words(read):
    assert [[word.surface for _, word in s] for s in read(CLEAN)] == [
        ["ガラス", "だ"],
        ["#", "EOS"],
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("EOS\n", "EOS\nEOS\n\n"),
        CLEAN.replace("EOS\n", "\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.removesuffix("\nEOS\n"),
        "# S-ID:1\n" + CLEAN,
        unicodedata.normalize("NFD", CLEAN),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_however_it_was_saved(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no sentences"),
        ("猫が走る。\n犬も走る。\n", "line 1: expected a word, a TAB"),
        ("猫\t名詞\nが 助詞,格助詞\nEOS\n", "line 2: expected a word, a TAB"),
        (CLEAN.encode("euc-jp"), "--encoding"),
        (conllu(("a", "a", "X", "_")) + "oops\n", "line 3: expected CoNLL-U"),
    ],
)
def test_bad_gold_is_named(read, text, message):
    with pytest.raises(TadoruError, match=message):
        read(text)


def test_conllu_gives_levels_lemmas_and_spaces(read):
    rows = (
        ("New", "_", "名詞-固有名詞", "_"),
        ("見", "見る", "動詞", "SpaceAfter=No"),
        ("た", "た", "_", "_"),
    )
    assert read(conllu(*rows)) == [
        [
            (False, Word("New", "名詞,固有名詞", "New")),
            (True, Word("見", "動詞", "見る")),
            (False, Word("た", "", "た")),
        ]
    ]


def test_korean_sentences_with_broken_morphemes_are_reported(read):
    good, bad = (
        conllu(("갔다", "가+았+다", "VV+EP+EF", "_")),
        conllu(("갔다", "가", "VV+EP+EF", "_")),
    )
    with pytest.warns(TadoruWarning, match="skipped 1 sentences"):
        (sentence,) = read(good + bad)
    assert [word.feature for _, word in sentence] == [
        "VV+EP,*,T,갔,Inflect,VV,EP,가/VV/*+았/EP/*",
        "EF,*,F,다,*,*,*,*",
    ]


@pytest.mark.parametrize(
    ("word", "morphemes", "pieces"),
    [
        ("흘렸다", "흘리/VV 었/EP 다/EF", ["흘렸", "다"]),
        ("넘겨졌다", "넘기/VV 어/EC 지/VX 었/EP 다/EF", ["넘겨", "졌", "다"]),
        ("최고더군요", "최고/NNG 이/VCP 더군요/EF", ["최고", "더군요"]),
        ("태어나", "태어나/VV 아/EC", ["태어나"]),
    ],
)
def test_restored_morphemes_are_aligned(word, morphemes, pieces):
    pairs = [tuple(m.split("/")) for m in morphemes.split()]
    assert [piece for piece, _ in korean.align(word, pairs)] == pieces


_SYLLABLES = st.text("가나갔이", min_size=1, max_size=4)


@given(
    _SYLLABLES,
    st.lists(st.tuples(_SYLLABLES, st.sampled_from(["VV", "VCP"])), min_size=1, max_size=4),
)
def test_alignment_loses_nothing(word, morphemes):
    pieces = list(korean.align(word, morphemes))
    assert all(piece and some for piece, some in pieces)
    assert "".join(piece for piece, _ in pieces) == word
    assert [m for _, some in pieces for m in some] == morphemes


def test_scores_worked_by_hand(source, write_gold, tmp_path):
    morph.build(source, tmp_path / "built")
    gold = [
        [("猫", "名詞,犬"), ("が", "助詞,が")],
        [("ab", "記号,*")],
        [("c", "名詞,*"), ("d", "名詞,*")],
    ]
    result = morph.evaluate(write_gold(gold), tmp_path / "built")
    assert result.levels == {
        "segments": Score(3, 4, 5),
        "1 field": Score(2, 4, 5),
        "2 fields": Score(1, 4, 5),
    }
    assert (result.known["1 field"], result.unknown["1 field"]) == (Score(2, 2, 2), Score(0, 2, 3))
    assert result.levels["segments"].f1 == pytest.approx(200 / 3)
    assert Confusion("記号", "名詞", 1) in result.tag_confusions
    assert result.split_confusions == [Confusion("c|d", "cd", 1)]
