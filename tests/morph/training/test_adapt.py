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
    assert tagger("象が")[0].known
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


def test_korean_improves_on_other_sentences_and_another_corpus(data, ko, tmp_path):
    blocks = (
        lzma.decompress((data / "morph/klue.dev.conllu.xz").read_bytes()).decode().split("\n\n")
    )
    for name, part in (("seen", blocks[::2]), ("unseen", blocks[1::2])):
        (tmp_path / name).write_text("\n\n".join(part))
    with pytest.warns(match="skipped"):
        morph.adapt(tmp_path / "seen", tmp_path / "adapted", "ko")
        adapted = morph.Tagger(tmp_path / "adapted")
        for gold, gain in ((tmp_path / "unseen", 3), (data / "morph/ko_gsd-ud-dev.conllu.xz", 0)):
            before, after = (morph.evaluate(gold, t).levels["morphemes"].f1 for t in (ko, adapted))
            assert after > before + gain
