import lzma

import pytest

from tadoru import TadoruError, morph


@pytest.fixture
def built(source, tmp_path):
    (source / "more.csv").write_text("犬,1,1,200,名詞,a\n犬,1,1,100,名詞,b\n犬,1,1,0,動詞,c\n")
    morph.build(source, tmp_path / "built")
    return tmp_path / "built"


def test_it_learns_the_corrections_and_keeps_the_rest(built, write_gold, tmp_path):
    assert morph.Tagger(built).split("猫が") == ["猫", "が"]
    gold = write_gold([[("猫が", "名詞")], [("象", "名詞"), ("が", "助詞")]] * 20)
    report = morph.adapt(gold, tmp_path / "adapted", built)
    tagger = morph.Tagger(tmp_path / "adapted")
    assert (report.new_words, tagger.split("猫が")) == (1, ["猫が"])
    assert not tagger("象が")[0].unknown
    assert tagger.split("猫,abc") == ["猫", ",", "abc"]


def test_coarse_gold_leaves_finer_choices_to_the_dictionary(built, write_gold, tmp_path):
    assert morph.Tagger(built)("犬")[0].features == ("動詞", "c")
    morph.adapt(write_gold([[("犬", "名詞")]] * 20), tmp_path / "adapted", built, portable=True)
    assert morph.Tagger(tmp_path / "adapted")("犬")[0].features == ("名詞", "b")


def test_gold_may_be_words_alone(built, tmp_path):
    (tmp_path / "words").write_text("猫が\nEOS\n" * 20)
    morph.adapt(tmp_path / "words", tmp_path / "adapted", built)
    assert morph.Tagger(tmp_path / "adapted").split("猫が") == ["猫が"]


def test_a_tight_prior_keeps_a_trained_dictionary_s_costs(gold, tmp_path):
    morph.train(gold, tmp_path / "model")
    morph.adapt(gold, tmp_path / "adapted", tmp_path / "model", c=1e-9)
    before, after = (
        morph.Tagger(tmp_path / n).lattice("猫がパンを見た").nodes for n in ("model", "adapted")
    )
    assert before["total"][-1] == after["total"][-1]


def test_it_never_overwrites_its_input(built, gold):
    with pytest.raises(TadoruError, match="also an input"):
        morph.adapt(gold, built, built)


def test_numbers_are_not_listed_as_words(tmp_path):
    (tmp_path / "gold").write_text("# text = 7 뷁뷁\n7\tSN\n뷁뷁\tNNP\nEOS\n")
    assert morph.adapt(tmp_path / "gold", tmp_path / "adapted", "ko", iterations=1).new_words == 1


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_korean_news_improves_other_news_and_does_reviews_no_harm(data, ko, tmp_path):
    """KLUE's first half is news, and its second is reviews of lodgings."""
    packed = (data / "morph/klue.dev.conllu.xz").read_bytes()
    blocks = lzma.decompress(packed).decode().split("\n\n")
    parts = {"seen": blocks[:350], "news": blocks[350:500], "reviews": blocks[500:]}
    for name, part in parts.items():
        (tmp_path / name).write_text("\n\n".join(part))
    morph.adapt(tmp_path / "seen", tmp_path / "adapted", "ko")
    taggers = ko, morph.Tagger(tmp_path / "adapted")
    for name, gain in (("news", 3), ("reviews", 0)):
        before, after = (morph.evaluate(tmp_path / name, t).levels["morphemes"].f1 for t in taggers)
        assert after > before + gain
