import pickle
from concurrent.futures import ThreadPoolExecutor

import ipadic
import pytest

from tadoru.compat import fugashi

TEXTS = [
    "猫が庭を走り回って、縁側で昼寝をした。",
    '  Python 3.12 で ｶﾀｶﾅ と ＡＢＣ を\t混ぜる,\n"引用" ',
    "すもももももももものうち　",
    "😀😀ゑゑゑ" + "x" * 30,
    "長い文も一つの文になる。" * 600,
    " ",
    "",
]
ATTRIBUTES = "surface feature feature_raw white_space is_unk char_type length rlength posid stat"


def described(words, attributes=ATTRIBUTES):
    return [(str(word), *(getattr(word, name) for name in attributes.split())) for word in words]


@pytest.fixture(scope="module")
def peer():
    pytest.importorskip("unidic_lite")
    return pytest.importorskip("fugashi")


@pytest.fixture(scope="module")
def tagger():
    return fugashi.GenericTagger(ipadic.MECAB_ARGS)


def test_words_by_hand(tagger):
    cat, name = tagger("猫 \tzzq")
    assert cat.feature == ("名詞", "一般", "*", "*", "*", "*", "猫", "ネコ", "ネコ")
    assert cat.feature_raw == "名詞,一般,*,*,*,*,猫,ネコ,ネコ"
    assert (cat.white_space, cat.length, cat.rlength, cat.is_unk) == ("", 3, 3, False)
    assert (name.white_space, name.length, name.rlength, name.is_unk) == (" \t", 3, 5, True)
    assert "%s/%r" % (cat, name) == "猫/zzq"  # noqa: UP031
    assert fugashi.GenericTagger("-d ja -Owakati").parse("猫が走った") == "猫 が 走っ た"


@pytest.mark.parametrize("flags", ["", "-Owakati", "-a", "-M 3"])
@pytest.mark.parametrize("kind", ["Tagger", "GenericTagger"])
def test_it_answers_as_fugashi_does(peer, kind, flags):
    flags = flags if kind == "Tagger" else f"{ipadic.MECAB_ARGS} {flags}"
    ours, theirs = getattr(fugashi, kind)(flags), getattr(peer, kind)(flags)
    assert ours.dictionary_info == theirs.dictionary_info
    # With -a, fugashi raises UnicodeDecodeError on a text that has spaces.
    for text in [text for text in TEXTS[:4] if " " not in text] if flags[-2:] == "-a" else TEXTS:
        assert described(ours(text)) == described(theirs(text))
        assert ours.parse(text) == theirs.parse(text)


def test_the_n_best_are_fugashis(peer):
    ours, theirs = fugashi.Tagger(), peer.Tagger()
    kept = ATTRIBUTES.replace("white_space", "")  # fugashi loses it here
    assert [word.white_space for word in ours.nbestToNodeList("猫 が", 1)[0]] == ["", " "]
    for text in [*TEXTS[:4], ""]:
        assert ours.nbest(text, 4) == theirs.nbest(text, 4)
        found = [[described(p, kept) for p in t.nbestToNodeList(text)] for t in (ours, theirs)]
        assert found[0] == found[1]


def test_unidics_fields_have_fugashis_names(peer):
    for name in ("UnidicFeatures17", "UnidicFeatures26", "UnidicFeatures29"):
        assert getattr(fugashi, name)._fields == getattr(peer, name)._fields
    ran, _, unknown = fugashi.Tagger()("走ったzzq")
    assert (ran.pos, ran.feature.lemma, ran.feature.kana) == ("動詞,一般,*,*", "走る", "ハシッ")
    assert unknown.feature.lemma is None


def test_a_wrapper_names_the_fields():
    fields = "pos1 pos2 pos3 pos4 type form lemma reading sound"
    wrapper = fugashi.create_feature_wrapper("Fields", fields)
    ran, _, unknown = fugashi.GenericTagger("-d ja", wrapper)("走ったzzq")
    assert (ran.feature.lemma, unknown.feature.pos1) == ("走る", "名詞")
    assert unknown.feature.reading is None


def test_features_that_can_change_belong_to_one_word():
    first, second = fugashi.GenericTagger("-d ja", wrapper=lambda *fields: list(fields))("猫 猫")
    first.feature.clear()
    assert (first.feature, second.feature[0]) == ([], "名詞")


def test_words_outlive_later_calls_in_any_thread(tagger):
    texts = [f"{k}匹の猫が{'走っ' * (k % 7)}た" for k in range(400)]
    expected = [described(tagger(text)) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        kept, printed = list(pool.map(tagger, texts)), list(pool.map(tagger.parse, texts))
    assert list(map(described, kept)) == expected
    assert printed == list(map(tagger.parse, texts))


def test_a_tagger_pickles(tagger):
    assert described(pickle.loads(pickle.dumps(tagger))(TEXTS[0])) == described(tagger(TEXTS[0]))


def test_bad_input_is_refused_as_its_callers_expect(tagger):
    with pytest.raises(RuntimeError, match="use a GenericTagger"):
        fugashi.Tagger(ipadic.MECAB_ARGS)
    with pytest.raises(RuntimeError, match="must be 1 to"):
        tagger.nbest("猫", 0)
    for call in (tagger, tagger.parse, tagger.nbest):
        for value in (None, b"bytes", float("nan")):
            with pytest.raises(TypeError, match="must be a str"):
                call(value)
