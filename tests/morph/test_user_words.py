import unicodedata

import pytest

from tadoru import TadoruError, TadoruWarning, morph
from tadoru.morph.locate import find_dictionary


def test_a_word_wins_at_once_in_this_tagger_only(ko):
    tagger = morph.Tagger("ko")
    assert tagger.split("대통령표창을 받았다")[0] == "대통령"
    tagger.add_word("대통령표창")
    tagger.add_word("카카오뱅크", "NNP")
    tokens = tagger("카카오뱅크가 대통령표창을 받았다")
    assert [(t.surface, *t.features[:3]) for t in tokens[:4]] == [
        ("카카오뱅크", "NNP", "*", "F"),
        ("가", "JKS", "*", "F"),
        ("대통령표창", "NNG", "*", "T"),
        ("을", "JKO", "*", "T"),
    ]
    assert ko.split("대통령표창") == ["대통령", "표창"]


def test_longer_words_stay_whole(ja):
    tagger = morph.Tagger("ja")
    longer = ["東京大学", "大学院", "大学生", "外国", "人参"]
    tagger.add_word("大学", reading="ダイガクー")
    tagger.add_word("参")
    assert tagger("大学に行く")[0].reading == "ダイガクー"
    assert [tagger.split(word + "の話") for word in longer] == [[w, "の", "話"] for w in longer]


def test_words_made_of_other_added_words():
    tagger = morph.Tagger("ja")
    added = ["自然言語処理", "自然言語", "言語処理", "自然言語処理学会", "New York", "𠮷野家"]
    for word in added[:2]:
        tagger.add_word(word)
        tagger("")
    for word in added[2:]:
        tagger.add_word(word)
    assert [tagger.split(f"あの{word}は") for word in added] == [["あの", w, "は"] for w in added]


def test_many_words_at_once(ja):
    nouns = ja.split("国際 情報 経済 文化 環境 技術 政策 教育 研究 開発 都市 交通 地域 産業 医療")
    added = [a + b for a in nouns for b in nouns]
    tagger = morph.Tagger("ja")
    for word in added:
        tagger.add_word(word)
    assert [tagger.split(f"新しい{word}について")[1] for word in added] == added


def test_a_general_level_on_its_own_is_a_common_noun():
    tagger = morph.Tagger("ja")
    tagger.add_word("麩菓子", "一般")
    assert tagger("麩菓子")[0].pos == ("名詞", "一般")


def test_a_gap_in_a_table_is_not_a_word():
    tagger, gap = morph.Tagger("ja"), float("nan")
    for given in ({"surface": gap}, {"surface": "麩菓子", "reading": gap}):
        with pytest.raises(TadoruError, match="must be one str, not float"):
            tagger.add_word(**given)


def test_ids_follow_the_part_of_speech():
    tagger = morph.Tagger("ja")
    tagger.add_word("ググっ", "動詞,自立,*,*,五段・ラ行,連用タ接続", lemma="ググる")
    tagger.add_word("竈門炭治郎", "名詞-固有名詞-人名")
    name, suffix, _, verb, past = tagger("竈門炭治郎さんがググった")
    assert (name.pos[:3], suffix.pos[2]) == (("名詞", "固有名詞", "人名"), "人名")
    assert (verb.lemma, verb.features[5], past.pos) == ("ググる", "連用タ接続", ("助動詞",))


@pytest.mark.parametrize(
    "content",
    [
        "麩菓子パン,名詞\n",
        "麩菓子パン\n",
        "word\n麩菓子パン\n",
        "麩菓子パン,名詞,フガシパン\n",
        '\ufeff表層形,品詞\r\n,\r\n"麩菓子パン","名詞,一般"\r\n,\r\n',
        "My words,\n\npos,note,surface\n名詞,sweet,麩菓子パン",
        "麩菓子パン\t名詞\n",
        "麩菓子パン;名詞;一般;;\n",
        " 麩菓子パン , 名詞 \n",
        "麩菓子パン,,,,名詞,一般,*,*,*,*,麩菓子パン,*,*\n",
        "surface,left_id,right_id,cost,a,b\n麩菓子パン,-1,-1,10.0,名詞,一般\n",
        unicodedata.normalize("NFD", "麩菓子パン,名詞\n"),
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    (tmp_path / "words.csv").write_bytes(content.encode())
    tagger = morph.Tagger("ja", tmp_path / "words.csv")
    token = tagger("麩菓子パンを食べる")[0]
    assert (token.surface, token.pos, token.unknown) == ("麩菓子パン", ("名詞", "一般"), False)
    assert (
        len(tagger.dictionary.features.rows) == len(morph.Tagger("ja").dictionary.features.rows) + 1
    )


@pytest.mark.parametrize("words", [["Excel", "Word", "Teams"], ["Surface", "word", "Xbox"]])
def test_words_that_look_like_a_header_are_words(tmp_path, words):
    (tmp_path / "words.csv").write_text("\n".join(words))
    tagger = morph.Tagger("ja", tmp_path / "words.csv")
    assert [tagger(word)[0].unknown for word in words] == [False] * 3


@pytest.mark.parametrize(
    "content",
    [
        "炭治郎,名詞,固有名詞,人名,名,タンジロウ\n",
        "炭治郎,名詞-固有名詞-人名-名,タンジロウ\n",
        "単語,フリガナ,品詞\n炭治郎,タンジロウ,名詞,固有名詞,人名,名\n",
    ],
)
def test_a_reading_beside_a_deep_part_of_speech(tmp_path, content):
    (tmp_path / "words.csv").write_text(content)
    [token] = morph.Tagger("ja", tmp_path / "words.csv")("炭治郎")
    assert ",".join(token.features) == "名詞,固有名詞,人名,名,*,*,炭治郎,タンジロウ,*"


@pytest.mark.parametrize(
    ("name", "row", "features"),
    [
        ("ja", "麩菓子,名詞,sweet", "名詞,一般,*,*,*,*,麩菓子,麩菓子,*"),
        ("ja", "麩菓子,名詞,一般,フガシ,sweet", "名詞,一般,*,*,*,*,麩菓子,フガシ,*"),
        ("ja", "麩菓子,名詞,,sweet,フガシ", "名詞,*,*,*,*,*,麩菓子,フガシ,*"),
        ("ko", "카카오뱅크,NNP,sweet", "NNP,*,F,카카오뱅크,*,*,*,*"),
    ],
)
def test_a_column_of_notes_is_left_out_and_reported(tmp_path, name, row, features):
    (tmp_path / "words.csv").write_text(f"{row}\nx{row}\n")
    with pytest.warns(TadoruWarning, match="line 1: ignored 'sweet' and 1 more.*header row"):
        tagger = morph.Tagger(name, tmp_path / "words.csv")
    assert tagger(row.split(",")[0])[0].entry.feature == features


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "features"),
    [
        ("語,名詞,商品,*,*,*,*,語,ゴ,ゴ", "名詞,商品,*,*,*,*,語,ゴ,ゴ"),
        ("語,動詞,自立,*,*,一段,連用形,語る", "動詞,自立,*,*,一段,連用形,語る"),
        ("語,記号,アルファベット", "記号,アルファベット,*,*,*,*,語,語,*"),
        ("語,名詞-商品", "名詞,商品,*,*,*,*,語,語,*"),
        ("surface,pos\n語,名詞,商品", "名詞,商品,*,*,*,*,語,語,*"),
    ],
)
def test_cells_that_are_plainly_fields_are_kept(tmp_path, content, features):
    (tmp_path / "words.csv").write_text(content)
    assert morph.Tagger("ja", tmp_path / "words.csv")("語")[0].entry.feature == features


def test_hyphens_in_later_fields_are_kept(installed):
    tagger = morph.Tagger("ja")
    tagger.add_word("ワイファイ", "名詞,一般,*,*,*,*,Wi-Fi,ワイファイ,ワイファイ")
    assert tagger("ワイファイ")[0].lemma == "Wi-Fi"
    tagger = morph.Tagger(installed("unidic-lite"))
    tagger.add_word("バズっ", "動詞,一般,*,*,五段-ラ行,連用形-促音便", lemma="バズる")
    verb = tagger("バズった")[0]
    assert (verb.lemma, *verb.features[4:6]) == ("バズる", "五段-ラ行", "連用形-促音便")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("語,nonsense", "no part of speech 'nonsense'"),
        ("語,9999,1,0,名詞", "ids must be below 1316"),
        ("語,1,1,99999,名詞", "cost must be"),
        ("語,1,1,cheap,名詞", "whole numbers"),
        ('"語,名詞', "not a CSV row"),
        (",名詞", "the word is empty"),
    ],
)
def test_a_bad_row_is_named_and_adds_nothing(tmp_path, row, message):
    (tmp_path / "words.csv").write_text(f"麩菓子,名詞\n{row}\n")
    tagger = morph.Tagger("ja")
    with pytest.raises(TadoruError, match=f"words.csv, line 2: .*{message}"):
        tagger.add_words(tmp_path / "words.csv")
    assert tagger.split("麩菓子") == ["麩", "菓子"]


def test_full_rows_and_compiled_dictionaries_agree_with_mecab(tmp_path, mecab, dict_index):
    rows, compiled, folder = tmp_path / "words.csv", tmp_path / "words.dic", find_dictionary("ja")
    rows.write_text(
        '麩菓子,1285,1285,3000,名詞,一般,*,*,*,*,麩菓子,フガシ,"フ,ガシ"\n'
        "猫,1285,1285,5682,ties,with,ipadic\n"
        "ゐゐ,1285,1285,32000,suppresses unknown words\n"
    )
    dict_index("-d", folder, "-u", compiled, "-f", "utf8", "-t", "utf8", rows)
    text = "猫が麩菓子をゐゐゐ"
    expected = mecab(folder, text, "-u", compiled, "-E", "").removesuffix("EOS\n")
    for path in (rows, compiled):
        tokens = morph.Tagger("ja", path)(text)
        assert "".join(f"{t.surface}\t{t.entry.feature}\n" for t in tokens) == expected
    with pytest.raises(TadoruError, match="another dictionary"):
        morph.Tagger("ko", compiled)


def test_comments_and_code_fences_are_not_words(tmp_path):
    (path := tmp_path / "words.csv").write_text(
        "```csv\nword\n# お菓子\n麩菓子\n#猫の日\n#\n# 1,名詞\n```\n"
    )
    with pytest.warns(TadoruWarning, match="line 1: skipped '```csv' and 2 more"):
        tagger = morph.Tagger("ja", path)
    added = tagger.dictionary.spellings() - morph.Tagger("ja").dictionary.spellings()
    assert added == {"麩菓子", "#猫の日", "#", "# 1"}
