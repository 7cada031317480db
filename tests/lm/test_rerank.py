import json

import pytest

from tadoru import TadoruError, lm
from tadoru.lm.nbest_files import read_nbest, read_references

LISTS = [
    [("wreck a nice beach", -10.0), ("recognise speech", -11.0)],
    [("the cat sat", -3.0), ("the cat", -9.0)],
    [("the cap sat", -5.0), ("the cat sat", -5.2), ("cat", -8.0)],
]
REFERENCES = ["recognise speech", "the cat sat", "the cat sat"]


@pytest.fixture(scope="module")
def model():
    return lm.train(sentences=["recognise speech", "the cat sat", "the cat", "the cat"], order=2)


def test_totals_follow_the_formula(model):
    ranked = lm.rerank(model, LISTS, lm_weight=2, word_bonus=0.5, score_weights=[0.1])
    for given, found in zip(LISTS, ranked, strict=True):
        totals = [0.1 * s + 2 * model.score(t) + 0.5 * len(t.split()) for t, s in given]
        assert [h.total for h in found] == pytest.approx(sorted(totals, reverse=True))
        assert [h.text for h in found] == [given[h.position][0] for h in found]
    assert lm.rerank(model, []) == []


@pytest.mark.parametrize("scale", [1, -1000])
def test_tuning_finds_weights_for_scores_and_for_costs(model, scale):
    lists = [[(text, scale * score) for text, score in group] for group in LISTS]
    tuning = lm.tune_rerank(model, lists, REFERENCES)
    # The first choices are 4 + 0 + 1 edits from the 8 words of the references.
    assert tuning[3:] == (62.5, 0, 0)
    assert [best.text for best, *_ in lm.rerank(model, lists, **tuning.weights)] == REFERENCES


def test_tuning_never_favours_unlikely_text(model):
    lists = [[("the cat sat", 0), ("sat cat the", 0)], [("the cat", 0), ("cat the", 0)]]
    tuning = lm.tune_rerank(model, lists, ["sat cat the", "cat the"])
    assert (tuning.lm_weight, tuning.errors_after, tuning.errors_oracle) == (0, 80, 0)


def test_written_markers_are_not_tokens_and_unknown_words_differ(model):
    wrapped = [[(f"<s> {text} </s>", score) for text, score in group] for group in LISTS]
    assert lm.tune_rerank(model, wrapped, REFERENCES) == lm.tune_rerank(model, LISTS, REFERENCES)
    lists = [[("xx yy", 0), ("", 0), ("xx zz", 0)]]
    assert lm.tune_rerank(model, lists, ["xx zz"]).errors_before == 50


def test_references_with_ids_must_have_them_all(tmp_path):
    (tmp_path / "answers").write_text("u1 a\nu2 b\nU3 c\n")
    with pytest.raises(TadoruError, match="none with u3"):
        read_references(tmp_path / "answers", ["u1", "u2", "u3"])


def test_both_formats_read_alike(tmp_path):
    (tabs := tmp_path / "a").write_bytes(
        b"\xef\xbb\xbfid\ttext\tscore\r\n0\ta b\t-1.5\r\n\r\n0\t\t-2"
    )
    (moses := tmp_path / "b").write_text("0 ||| a b ||| LM0= -4 d: 1 ||| -1.5\n0 |||  ||| x=-2\n")
    assert read_nbest(tabs) == read_nbest(moses) == {"0": [("a b", [-1.5]), ("", [-2])]}
    tabs.write_text('"0"\t"a ""b"""\t"-1"\n')
    assert read_nbest(tabs) == {"0": [('a "b"', [-1])]}
    tabs.write_text("u2 c\nu1\ta b\n")
    assert read_references(tabs, ["u1", "u2"]) == ["a b", "c"]


def test_headings_are_skipped_even_without_scores(tmp_path):
    (tmp_path / "nbest").write_text("ID\ttext\n1\tthe cat\n")
    assert read_nbest(tmp_path / "nbest") == {"1": [("the cat", [])]}


@pytest.mark.parametrize("score", ["nan", "inf", "N/A"])
def test_a_bad_score_is_named_by_its_line(tmp_path, score):
    (tmp_path / "nbest").write_text(f"1\ta\t-inf\n1\tb\t{score}\n")
    with pytest.raises(TadoruError, match="line 2: a score is not a number"):
        read_nbest(tmp_path / "nbest")


def test_bad_input(model, tmp_path):
    (path := tmp_path / "a").write_text("0\ta\t-1\n0\tb\t-1,5\n")
    for message, call in {
        "line 2: a score": lambda: read_nbest(path),
        "is empty": lambda: lm.rerank(model, [[]]),
        "equally many": lambda: lm.rerank(model, [[("a", [1]), ("b", [1, 2])]]),
        "not a number": lambda: lm.rerank(model, [[("a", float("nan"))]]),
        "needs 1 numbers": lambda: lm.rerank(model, LISTS, score_weights=[1, 2]),
        "3 n-best lists but 1": lambda: lm.tune_rerank(model, LISTS, ["a"]),
        "no n-best lists": lambda: lm.tune_rerank(model, [], []),
    }.items():
        with pytest.raises(TadoruError, match=message):
            call()


def test_the_command(cli, model, tmp_path):
    model.save(path := tmp_path / "model.tdr")
    (answers := tmp_path / "answers").write_text("\n".join(REFERENCES))
    nbest = "".join(f"u{n}\t{t}\t{s}\n" for n, group in enumerate(LISTS) for t, s in group)
    done = cli("lm", "rerank", path, "--references", answers, stdin=nbest)
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == REFERENCES
    flags = next(line for line in done.stderr.splitlines() if "--lm-weight" in line).split()[1:]
    again = cli("lm", "rerank", path, *flags, "--json", stdin=nbest).stdout.splitlines()
    assert [json.loads(line)["best"][0]["text"] for line in again] == REFERENCES


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("u1 a\nU2 b\nU3 c\n", "u1 u2 u3"),
        ("u2 b\nx1 a\n", "u1 u2"),
        ("2 a\n3 b\n4 c\n", "0 1 2"),
        ("0 a\nb\nc\n", "0 1 2"),
    ],
)
def test_references_with_only_a_few_of_the_ids_are_refused(tmp_path, text, ids):
    (tmp_path / "answers").write_text(text)
    with pytest.raises(TadoruError, match="unclear whether they have ids"):
        read_references(tmp_path / "answers", ids.split())


def test_a_reference_may_start_with_a_number(tmp_path):
    lines = ["2 cats sat", "", "the cat sat"]
    (tmp_path / "answers").write_text("\n".join(lines))
    assert read_references(tmp_path / "answers", ["0", "1", "2"]) == lines
