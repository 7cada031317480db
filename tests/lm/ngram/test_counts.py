import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tests.lm import reference


def as_dict(counts):
    return {gram: c for n in range(1, counts.order + 1) for gram, c in counts.items(n)}


def write(path, counts):
    path.write_text("".join(f"{' '.join(gram)}\t{count}\n" for gram, count in counts.items()))
    return path


@given(reference.corpora, reference.corpora, st.sampled_from(["a.tdr", "a.txt", "a.counts.gz"]))
def test_saved_counts_add_up(tmp_path_factory, first, second, name):
    path = tmp_path_factory.mktemp("counts") / name
    lm.count(sentences=first, order=3).save(path)
    merged = lm.count(counts=[path, lm.count(sentences=second, order=4)])
    assert as_dict(merged) == reference.count_ngrams(first + second, 3)
    assert merged["a"] == sum(line.split().count("a") for line in first + second)
    assert merged["a zzz"] == 0


@pytest.mark.parametrize("name", ["counts.tdr", "counts.txt"])
@pytest.mark.parametrize("options", [{"order": 4}, {"order": 2}, {"order": 3, "min_count": 20}])
def test_training_from_counts_gives_the_same_file(text, tmp_path, name, options):
    lm.count(sentences=text, order=4).save(tmp_path / name)
    lm.train(counts=tmp_path / name, **options).save(tmp_path / "indirect.tdr")
    lm.train(sentences=text, **options).save(tmp_path / "direct.tdr")
    assert (tmp_path / "indirect.tdr").read_bytes() == (tmp_path / "direct.tdr").read_bytes()


def test_counts_in_memory_can_train_several_models(text):
    counts = lm.count(sentences=text, order=2)
    first = lm.train(counts=counts)
    before = first.score(text[0])
    assert lm.train(counts=counts, smoothing="mle").score(text[0]) != before == first.score(text[0])


def test_web_1t_files(tmp_path):
    (tmp_path / "vocab").write_text("</S>\t95119665584\n<S>\t95119665584\n<UNK>\t50\n1990\t90\n")
    (tmp_path / "2gm.gz").write_bytes(gzip.compress(b"<S> 1990\t40\r\n\r\n1990 <UNK> 41\r\n"))
    counts = lm.count(counts=[tmp_path / "vocab", tmp_path / "2gm.gz"])
    assert (counts["<s>"], counts["<s> 1990"], counts["1990 <unk>"]) == (95119665584, 40, 41)
    model = lm.train(counts=counts, smoothing="mle")
    assert reference.probability(model, "1990", "unseen") == pytest.approx(41 / 90)


@pytest.mark.parametrize("smoothing", [name for name in SMOOTHERS if name != "stupid-backoff"])
def test_counts_that_were_cut_off(text, tmp_path, smoothing):
    counts = {g: c for g, c in reference.count_ngrams(text, 3).items() if c >= 3 or len(g) == 1}
    options = {"counts": write(tmp_path / "counts", counts), "smoothing": smoothing}
    if smoothing in ("add-k", "absolute", "interpolated"):
        with pytest.raises(TadoruError, match="give --heldout"):
            lm.train(**options)
    (tmp_path / "tuning").write_text("\n".join(reference.zipf_text(500, 400, seed=6)))
    model = lm.train(heldout=tmp_path / "tuning", **options)
    held_out = reference.zipf_text(200, 400, seed=5)
    reference.assert_sums_to_one(model, [*held_out[:8], "zzz w1"])
    if smoothing not in ("mle", "add-k"):
        whole = lm.train(sentences=text, order=3, smoothing=smoothing)
        ratio = np.divide(*(m.evaluate(sentences=held_out).perplexity for m in (model, whole)))
        assert ratio < 1.1


def test_shorter_ngrams_are_inferred_from_the_longest(tmp_path):
    counts = lm.count(counts=write(tmp_path / "counts", {("a", "b", "c"): 2, ("d", "b", "c"): 3}))
    assert (counts["b c"], counts["a b"], counts["c"], counts.markers) == (5, 2, 5, False)
    assert math.isfinite(lm.train(counts=counts).score("a b zzz"))


@pytest.mark.parametrize("line", ["a b", "7", "a\t-1", "a\t1.5", "a\t1,000", "word\tcount"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "counts.txt").write_text(f"a\t1\n\n{line}\n")
    with pytest.raises(TadoruError, match=r"counts\.txt, line 3: expected"):
        lm.count(counts=tmp_path / "counts.txt")


def test_counts_with_every_cell_quoted(tmp_path):
    (tmp_path / "quoted").write_text('"a"\t"5"\n""""\t"3"\r\n"a """\t"2"\n"a"\t"a"\t"1"\n"b"\t4\n')
    expected = {("a",): 5, ('"',): 3, ("a", '"'): 2, ("a", "a"): 1, ('"b"',): 4}
    assert as_dict(lm.count(counts=tmp_path / "quoted")) == expected


def test_a_row_of_totals_is_told_from_a_word(tmp_path):
    counts = {("a",): 5, ("b",): 3, ("a", "b"): 2}
    with pytest.raises(TadoruError, match="Total is the sum"):
        lm.count(counts=write(tmp_path / "counts", counts | {("Total",): 10}))
    assert lm.count(counts=write(tmp_path / "counts", counts | {("Total",): 9}))["Total"] == 9
    assert lm.count(counts=write(tmp_path / "counts", {("Total",): 10} | counts))["Total"] == 10


@pytest.mark.parametrize("content", ["", " \n\n"])
def test_an_empty_file_of_counts(tmp_path, content):
    (tmp_path / "empty").write_text(content)
    with pytest.raises(TadoruError, match="empty has no counts"):
        lm.count(counts=tmp_path / "empty")


def test_counts_and_models_are_not_confused(model, tmp_path):
    model.save(tmp_path / "model.tdr")
    counts = lm.count(sentences=["a b"], order=2, tokenizer="en")
    counts.save(tmp_path / "counts.tdr")
    for attempt, message in [
        (lambda: lm.load(tmp_path / "counts.tdr"), "train --counts"),
        (lambda: lm.train(counts=tmp_path / "model.tdr"), "holds no counts"),
        (lambda: lm.train(counts=counts, order=3), "up to order 2"),
        (lambda: lm.count(counts=[counts, lm.count(sentences=["a"])]), "one tokenizer"),
    ]:
        with pytest.raises(TadoruError, match=message):
            attempt()


def test_any_one_of_web_1ts_markers_is_recognised(tmp_path):
    assert lm.count(counts=write(tmp_path / "shard", {("a",): 50, ("<UNK>",): 60}))["<unk>"] == 60
    ours = lm.count(counts=write(tmp_path / "ours", {("<S>",): 5, ("<s>",): 6}))
    assert (ours["<S>"], ours["<s>"]) == (5, 6)


def test_repeated_text_without_markers_is_not_taken_as_cut_off(tmp_path):
    lm.count(sentences=["I am sam", "sam I am"] * 2, order=2, markers=False).save(
        tmp_path / "counts"
    )
    model = lm.train(counts=tmp_path / "counts", smoothing="mle")
    assert reference.probability(model, "am", "sam") == pytest.approx(1)
