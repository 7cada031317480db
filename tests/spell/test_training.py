import runpy
import subprocess
import sys
from unicodedata import normalize

import pytest

from tadoru import TadoruError, lm, spell
from tadoru.spell.alignment import changes
from tadoru.spell.evaluation import compare
from tadoru.spell.pairs import read_pairs

GERMAN = ["Die Straße führt über die Brücke.", "Das Mädchen läuft zur Schule."] * 5


def test_another_language_without_typo_pairs(tmp_path):
    spell.train(sentences=GERMAN).save(path := tmp_path / "de.tdr")
    corrector = spell.Corrector(path)
    typed, meant = "Das Mädhcen läuft uber die Brücek.", "Das Mädchen läuft über die Brücke."
    assert corrector.fix(typed) == meant
    assert corrector.fix(normalize("NFD", "die Brücek")) == normalize("NFD", "die Brücke")
    assert lm.load(path).complete("die straße")[0].text == "führt"


def test_another_alphabet():
    corrector = spell.train(sentences=["Сегодня хорошая погода.", "Мы идём домой."] * 5)
    assert corrector.fix("Сегодня харошая погода, teh end") == "Сегодня хорошая погода, teh end"
    corrector = spell.train(sentences=["मुझे किताब पढ़नी है"] * 20)
    assert corrector.fix("मुझे कताब पढ़नी है") == "मुझे किताब पढ़नी है"


def test_typo_pairs_teach_edits_not_words():
    text = ["the planter is here", "the plaster is here", "zoo"] * 9
    others = ["master", "faster", "lost", "desk", "crisp", "best"]
    for letter, meant in ("s", "plaster"), ("n", "planter"):
        words = [word.replace("s", letter) for word in others]
        typos = [(f"a {word.replace(letter, 'z')}.", f"a {word}.") for word in words] * 9
        assert spell.train(sentences=text, typos=typos).fix("the plazter") == f"the {meant}"


def test_listed_words_are_right_though_unseen():
    corrector = spell.train(sentences=GERMAN, words=["Brücken"])
    assert corrector.fix("die Brücken") == "die Brücken"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentences": ["12 34"]}, "no words"),
        ({"sentences": [" ".join(map(chr, range(0x4E00, 0x4F00)))]}, "only alphabets and Korean"),
        ({"sentences": GERMAN, "script": "de"}, "unknown script"),
        ({"sentences": GERMAN, "typos": []}, "no pairs"),
        ({"sentences": GERMAN, "min_count": 99}, "min-count"),
    ],
)
def test_bad_training_input(options, message):
    with pytest.raises(TadoruError, match=message):
        spell.train(**options)


def test_pairs_as_people_save_them(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_bytes('\ufeffTypo\tCorrection\r\n\r\nteh \tthe\t\r\n"a ""b"""\t"a ""c"""'.encode())
    assert read_pairs(path) == [("teh", "the"), ('a "b"', 'a "c"')]
    path.write_text("correct\ttypo\nthe\tteh\n")
    assert read_pairs(path) == [("teh", "the")]
    path.write_text("teh\tthe\nteh,the\n")
    with pytest.raises(TadoruError, match="line 2: expected"):
        read_pairs(path)


@pytest.mark.parametrize(
    "text",
    [
        "teh\tthe\t1,204\nadn\tand\t\t0.5",
        "typo\tcorrection\tnote\nteh\tthe\ta swap\nadn\tand",
        '"id"\t"source"\t"correct"\t"typo"\n1\t\tthe\tteh\n2\tmail\t"and"\t"adn"',
        "# from the logs\n# typed\tmeant\n\t\nteh\tthe\nadn\tand",
    ],
)
def test_pairs_among_other_columns(tmp_path, text):
    (path := tmp_path / "pairs.tsv").write_text(text)
    assert read_pairs(path) == [("teh", "the"), ("adn", "and")]


@pytest.mark.parametrize("row", ["teh\tthe\ta swap", "7\tteh\tthe", "7\tteh\t3"])
def test_other_columns_of_text_need_headings(tmp_path, row):
    (path := tmp_path / "pairs.tsv").write_text(f"adn\tand\n{row}")
    with pytest.raises(TadoruError, match="line 2: there are 3 columns; head"):
        read_pairs(path)


def test_scores_worked_by_hand():
    assert changes(["a", "bc", "to", "gether", "x"], ["a", "b", "c", "together", "x"]) == {
        (1, 2, "b c"),
        (2, 4, "together"),
    }
    pairs = [("teh cat szt down", "the cat sat down"), ("a dgo", "a dog")]
    result = compare(pairs, ["the car set down", "a dgo"], lower=False)
    assert result == pytest.approx((100 / 3, 100 / 3, 100 / 3, 100 / 3, 3, 3, 6))


def test_scores_match_the_independent_scorer(english, data):
    scorer = data.parent / "tools/spell_score.py"
    if not scorer.exists():
        pytest.skip("needs the scorer beside the corpora")
    pairs = read_pairs(data / "spell/en_holbrook.dev.tsv")
    theirs = runpy.run_path(scorer)["score"](pairs, english.fix_many(a for a, _ in pairs), True)
    ours = english.evaluate(pairs, lower=True)
    assert (ours.f1, ours.broken) == pytest.approx((theirs["F1"], theirs["broken"]), rel=0.02)


def test_correcting_imports_no_training():
    code = (
        "import sys; from tadoru import spell; spell.Corrector().fix('teh');"
        "print([m for m in sys.modules if 'tadoru' in m and ('train' in m or 'morph.' in m)])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
