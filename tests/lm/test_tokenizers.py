import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm, morph
from tadoru.lm.tokenizers import get_tokenizer, morphemes
from tests.morph.training.conftest import as_mecab, made_up

english, characters = get_tokenizer("en"), get_tokenizer("char")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, world!", "Hello , world !"),
        ('She said, "Don\'t go (yet)."', "She said , “ Don't go ( yet ) . ”"),
        ("Mr. J. Smith of the U.S. paid $1,200.50, i.e. 5%.", None),
        ("The dogs' well-known 'trick'...", "The dogs ’ well-known ‘ trick ’ ..."),
        ("See https://example.org/a?b=1, or call f(x).", None),
        ("Wait—it costs £5; use --all.", "Wait — it costs £ 5 ; use --all ."),
        ("So do I.", "So do I ."),
        ("a <unk>, b", "a <unk> , b"),
    ],
)
def test_english_splits_and_comes_back(text, tokens):
    assert english.join(english.split(text)) == text
    assert tokens is None or english.split(text) == tokens.split()


def test_english_keeps_words_whole():
    found = english.split("(Mr. Smith, U.S., 3.14, e.g. f(x), a@b.org.)")
    assert " ".join(found) == "( Mr. Smith , U.S. , 3.14 , e.g. f(x) , a@b.org . )"


def test_english_reads_typographic_marks_as_typed_ones():
    assert english.split("“Don’t…”\u00a0he said—no") == english.split('"Don\'t..." he said--no')


@given(st.text("ab.,()[]\"'$£€é猫 \t", max_size=30))
def test_english_loses_no_character(text):
    assert english.join(english.split(text)).replace(" ", "") == "".join(text.split())


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]), max_size=12), max_size=5))
def test_tokenizers_keep_one_valid_line_for_each_text(texts):
    for tokenizer in english, characters:
        assert tokenizer.split_texts(texts).decode().count("\n") == len(texts)


@given(st.text("ab猫😀 \t<", max_size=20))
def test_characters_come_back(text):
    tokens = characters.split(text)
    assert all(len(token) == 1 for token in tokens)
    assert characters.join(tokens) == " ".join(text.split())


def test_characters_keep_markers_whole():
    assert characters.split("<s> a <unk> </s>") == ["<s>", "a", "▁", "<unk>", "</s>"]


def test_generated_text_is_written_naturally():
    line = 'He said, "Hello (again), world!"'
    for name in "en", "char":
        model = lm.train(sentences=[line], tokenizer=name, order=8)
        for prompt in "", "He said", "He said, ", 'He said, "', 'He said, "Hello':
            assert model.generate(prompt, temperature=0) == line


@pytest.mark.parametrize(
    ("name", "line", "tokens"),
    [
        ("ja", "猫がNew Yorkで走る。", "猫 が New ▁York で 走る 。"),
        ("ko", "나는 학교에 간다.", "▁나 는 ▁학교 에 ▁간다 ."),
    ],
)
def test_japanese_and_korean_are_written_as_they_were_typed(name, line, tokens):
    tokenizer = get_tokenizer(name)
    assert tokenizer.split(line) == tokens.split()
    assert tokenizer.split(f"<s> {line} </s>") == ["<s>", *tokens.split(), "</s>"]
    assert tokenizer.split_texts(["<unk>", "", line]).count(b"\n") == 3
    model = lm.train(sentences=[line], tokenizer=name)
    for prompt in "", line[:2], line[: line.index(" ") + 1]:
        assert model.generate(prompt, temperature=0) == line
        assert line.startswith(prompt + model.complete(prompt, length=2)[0].text)


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("ko", "나는 학교에 간다", "나 는 학교 에 간다"),
        ("lower", "The cat", "The Cat"),
        ("en", "don't go", "don’t go"),
        ("verbatim", "cafe\u0301", "cafe\u0301"),
    ],
)
def test_listed_words_match_their_tokens(name, line, words, tmp_path):
    listed = lm.train(sentences=[line], tokenizer=name, vocab=words.split())
    assert not any(score.unknown for score in listed.score_tokens(line))
    classes = dict.fromkeys(words.split(), "ALL")
    classed = lm.train(sentences=[line], tokenizer=name, kind="class", classes=classes)
    assert list(classed.classes()) == ["ALL"]
    lm.count(sentences=[line], tokenizer=name).save(tmp_path / "counts.txt")
    counted = lm.train(counts=tmp_path / "counts.txt", tokenizer=name)
    assert not any(score.unknown for score in counted.score_tokens(line))


def test_a_model_refuses_a_dictionary_that_has_changed_or_gone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def train_dictionary(seed):
        (tmp_path / "gold").write_text(as_mecab(made_up(30, seed)), "utf-8")
        morph.train("gold", "ja", method="hmm")

    def opened(**options):
        morphemes._tagger.cache_clear()  # as in a new process
        return lm.load("model.tdr", **options).score("学生が見た")

    train_dictionary(1)
    lm.train(sentences=["学生が見た"], tokenizer="mecab:./ja", output="model.tdr")
    score = opened()
    morphemes._installed.cache_clear()
    assert get_tokenizer("ja").split("学生が見た") == ["学生", "が", "見", "た"]
    (tmp_path / "ja").rename("moved")
    with pytest.raises(TadoruError, match=r"is gone; .* --tokenizer"):
        opened()
    train_dictionary(2)
    with pytest.raises(TadoruError, match=r"has changed .* --tokenizer"):
        opened()
    assert opened(tokenizer="mecab:moved") == score
