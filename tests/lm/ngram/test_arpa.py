import csv
import gzip
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, TadoruWarning, lm
from tests.lm import reference

CLEAN = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-2\t<unk>\t0
-99\t<s>\t-0.5
-1\t</s>\t0
-0.7\ta\t-0.25
-0.9\tb\t0

\\2-grams:
-0.2\t<s> a
-0.3\ta b
-0.4\tb <unk>

\\end\\
"""


@pytest.fixture
def load(tmp_path):
    def load_text(text, **options):
        (tmp_path / "model.arpa").write_bytes(text.encode() if isinstance(text, str) else text)
        return lm.load(tmp_path / "model.arpa", **options)

    return load_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\n", " \r\n"),
        CLEAN.replace("\n", "\n "),
        CLEAN.replace("\n\n", "\n"),
        CLEAN.strip(),
        "\ufeff" + CLEAN,
        "Rows follow the \\data\\ mark:\n\\data\\\nis that mark.\nngram 1=9\n\n" + CLEAN,
        CLEAN + "Notes after the end.\n",
        CLEAN.replace("<unk>", "<UNK>"),
        CLEAN.replace("-99", "-inf"),
        CLEAN.replace("\t0\n", "\n"),
        CLEAN.replace("a b\n", "a b\t-3\n"),
        CLEAN.replace("ngram 1=5", "ngram  1 =      5"),
        CLEAN.replace("-0.25", "-2.5E-01").replace("-0.7", "-.70000000000000000000001"),
        CLEAN.replace("2=3", "2=3\nngram 3=0"),
        CLEAN.replace("2=3", "2=3\nngram 3=0\nngram 4=0").replace("\\end", "\\3-grams:\n\\end"),
        CLEAN.replace("1=5", "1=6").replace("-0.9\tb\t0\n", "-0.9\tb\t0\n-7\t</s>\t0\n"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_each_spelling_scores_as_worked_by_hand(load, text):
    expected = [-0.2 - 0.3 - 0.4 - 1, -0.5 - 0.9 - 0.7 - 0.25 - 1]
    assert load(text).score_many(["a b x", "b a"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2=3", "2=4"), "line 17: the header promises 4 2-grams but 3"),
        (CLEAN.replace("1=5", "1=4"), "line 12: the header promises 4 1-grams but 5"),
        (CLEAN.replace("\\end\\\n", ""), "line 16: the file ends .* no \\\\end"),
        (CLEAN[: CLEAN.index(" b\n")], "line 14: .*truncated"),
        (CLEAN.replace("-0.3", "-0,3"), "line 14: expected a log probability"),
        (CLEAN.replace("-0.3", "nan"), "line 14: expected a log probability"),
        (CLEAN.replace("a b", "a b a"), "line 14: expected a log probability"),
        (CLEAN.replace("\\2-", "\\3-"), "line 12: expected \\\\2-grams:"),
        (CLEAN.replace("ngram 2", "ngram 3"), "line 3: expected 'ngram 2=COUNT'"),
        (CLEAN.replace("2=3", "2=" + "9" * 15), "limit"),
        (CLEAN[:20], "truncated|expected"),
        (CLEAN.replace("b", "é").encode("cp1252"), "line 10: not valid UTF-8 .*--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-30], "damaged or cut short"),
        ("just some text\n", "not a language model"),
        ("", "not a language model"),
    ],
)
def test_a_bad_file_gets_a_message(load, text, message):
    with pytest.raises(TadoruError, match=message):
        load(text)


def test_imported_words_are_taken_as_they_are(load):
    model = load(CLEAN.replace("b", "e\u0301").encode("utf-16"), encoding="utf-16")
    assert [score.unknown for score in model.score_tokens("e\u0301 é")] == [False, True, False]


def test_ngrams_with_unlisted_words_are_skipped(load):
    with pytest.warns(TadoruWarning, match="skipped 1 n-grams"):
        model = load(CLEAN.replace("a b", "a c"))
    assert model.score("a b") == pytest.approx(-0.2 - 0.25 - 0.9 - 1)


weights = st.tuples(st.integers(-40, 0), st.integers(-20, 5)).map(lambda p: (p[0] / 8, p[1] / 8))
grams = st.lists(st.sampled_from("abc"), min_size=2, max_size=7).map(tuple)


@given(st.dictionaries(grams, weights, max_size=30), st.sets(st.sampled_from(["<unk>", "</s>"])))
def test_gaps_and_any_row_order_score_by_the_definition(tmp_path_factory, rows, markers):
    rows |= {("<s>", *gram[1:]): value for gram, value in list(rows.items())[::3]}
    rows |= {(word,): (-1.5, -0.5) for word in [*markers, "c", "<s>", "a", "b"]}
    path = tmp_path_factory.mktemp("arpa") / "gaps.arpa"
    path.write_text(reference.format_arpa(rows))
    model = lm.load(path)
    for line in ["a x b", *(" ".join(gram[1:] + gram).replace("<s>", "a") for gram in rows)]:
        line = line.replace("</s>", "c")
        assert model.score(line) == pytest.approx(reference.arpa_score(rows, line), abs=1e-4)


def test_files_of_other_toolkits(data):
    paths = sorted((data / "arpa").glob("*/*.arpa"))
    assert len(paths) >= 10
    for path in paths:
        rows, model = reference.parse_arpa(path.read_text()), lm.load(path)
        pieces = [[word for word in gram if word not in ("<s>", "</s>")] for gram in rows]
        rng = random.Random(0)
        for _ in range(200):
            line = " ".join(word for piece in rng.choices([*pieces, ["?!"]], k=3) for word in piece)
            assert model.score(line) == pytest.approx(reference.arpa_score(rows, line), abs=1e-4)


def test_kenlm_expected_scores(data):
    model = lm.load(data / "arpa/kenlm/test.arpa")
    with open(data / "arpa/kenlm/test.expected.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            scores = model.score_tokens(row["words"], bos=row["bos"] == "1", eos=False)
            expected = [float(value) for value in row["log10"].split()]
            assert [score.log10 for score in scores] == pytest.approx(expected, abs=1e-4)
            assert " ".join(str(score.order) for score in scores) == row["ngram_length"]


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz"])
def test_what_we_write_scores_the_same_here_and_in_kenlm(model, tmp_path, name, kenlm):
    model.save(tmp_path / name)
    lines = reference.zipf_text(200, 450, seed=2)
    expected = model.score_many(lines)
    np.testing.assert_allclose(lm.load(tmp_path / name).score_many(lines), expected, atol=1e-4)
    peer = kenlm.Model(str(tmp_path / name))
    np.testing.assert_allclose([peer.score(line) for line in lines], expected, atol=1e-4)


def test_the_backoff_column_is_always_below_the_top_order(model, tmp_path):
    model.save(tmp_path / "model.arpa")
    rows = [line.split("\t") for line in (tmp_path / "model.arpa").read_text().split("\n")]
    shapes = {(len(row[1].split()), len(row)) for row in rows if len(row) > 1}
    assert shapes == {(1, 3), (2, 3), (3, 3), (4, 2)}


def test_the_tokenizer_survives_arpa(tmp_path):
    model = lm.train(sentences=["Hello, world!"], tokenizer="en")
    model.save(tmp_path / "model.arpa")
    assert math.isclose(
        lm.load(tmp_path / "model.arpa").score("world, Hello"),
        model.score("world, Hello"),
        abs_tol=1e-5,
    )
