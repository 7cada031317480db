"""Faults that a short run might not meet again, and the message that each must get."""

import io
import math
import re

import numpy as np
import pytest

from tadoru import TadoruError, lm, morph
from tadoru.core.modelfile import Contents, read_model, write_model
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tadoru.morph import compiled
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lexicon import KINDS, Extras
from tadoru.morph.source import read_source
from tadoru.morph.stream import Request, tag_files
from tests.fuzz.analysers import SOURCE, write_files
from tests.fuzz.models import GAPS, TEXT, WIDER


def changed(path, name, change):
    settings, arrays = read_model(path)
    array = arrays[name].copy()
    change(array)
    write_model(path, Contents(settings, {**arrays, name: array}))
    return path


@pytest.mark.parametrize("smoothing", SMOOTHERS)
def test_what_we_make_passes_the_checks(smoothing):
    for options in {}, {"cutoffs": [0, 1]}, {"markers": False}:
        model = lm.train(sentences=WIDER * 2 + TEXT, order=4, smoothing=smoothing, **options)
        for made in model, model.compact():
            made.verify()
            if made.normalised:
                made.pruned(1e-3).verify()


@pytest.mark.parametrize("value", [math.nan, math.inf, 500.0])
def test_an_impossible_probability(tmp_path, value):
    lm.train(sentences=TEXT).save(path := tmp_path / "model.tdr")
    with pytest.raises(TadoruError, match="impossible value"):
        lm.load(changed(path, "cells", lambda cells: cells.view("f4").put(1, value)))
    (path := tmp_path / "model.arpa").write_text(GAPS.replace("-0.25", str(value)))
    with pytest.raises(TadoruError, match="line 10: expected a log probability"):
        lm.load(path)


def test_pruning_needs_more_of_a_table_than_scoring_does(tmp_path):
    lm.train(sentences=WIDER).save(path := tmp_path / "model.tdr")
    model = lm.load(changed(path, "hints", lambda hints: hints[1:].fill(3)))
    with pytest.raises(TadoruError, match="out of order or incomplete"):
        model.pruned(1e-3)


def test_counts_that_do_not_add_up(tmp_path):
    lm.count(sentences=TEXT, order=2).save(path := tmp_path / "counts.tdr")
    with pytest.raises(TadoruError, match="do not add up"):
        lm.train(counts=changed(path, "counts.2", lambda raw: raw.put(0, 999)), markers=False)
    (path := tmp_path / "counts.txt").write_text(f"a\t{10**15}\n" * 10_000)
    with pytest.raises(TadoruError, match="add up to over"):
        lm.train(counts=path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("matrix.def", "2 3\n", "20000 30000\n", "6 lines for 600,000,000 costs"),
        ("matrix.def", "0 1 10\n", " \r \n0 1 10\n", "line 3: expected two ids"),
        ("dicrc", "lemma-field = 2", "lemma-field = 00000000099", "lemma-field must be"),
    ],
    ids=["sizes", "stray CR", "field"],
)
def test_a_mistyped_source(tmp_path, monkeypatch, name, old, new, message):
    monkeypatch.setattr("tadoru.morph.dictionary.cache_folder", lambda name: tmp_path / name)
    source = write_files(tmp_path / "source", SOURCE | {name: SOURCE[name].replace(old, new)})
    with pytest.raises(TadoruError, match=message):
        morph.build(source, tmp_path / "built")
        morph.Tagger(tmp_path / "built")


@pytest.mark.parametrize(
    ("inside", "scale", "message"), [(1, 0, "end of a sentence"), (0, 1 << 30, "cost factor")]
)
def test_impossible_extras(tmp_path, inside, scale, message):
    parts, settings = read_source(write_files(tmp_path / "source", SOURCE))
    extras = Extras(np.zeros(2 * KINDS, "i2"), np.zeros(5, "u1"), np.full(3, inside, "u1"), scale)
    compiled.write_dictionary(tmp_path / "built", parts._replace(extras=extras), settings)
    with pytest.raises(TadoruError, match=message):
        compiled.read_parts(tmp_path / "built")


def test_a_character_set_with_shifts(tmp_path):
    morph.build(write_files(tmp_path / "source", SOURCE), tmp_path / "built")
    path = tmp_path / "built/sys.dic"
    path.write_bytes(path.read_bytes().replace(b"UTF-8", b"UTF-7"))
    with pytest.raises(TadoruError, match="character set 'UTF-7'"):
        compiled.read_parts(tmp_path / "built")


def test_a_field_that_the_end_of_a_sentence_lacks(tmp_path):
    parts, settings = read_source(write_files(tmp_path / "source", SOURCE))
    tagger = morph.Tagger(Dictionary.from_parts(parts, settings | {"eos-format-own": "%f[9]"}))
    (tmp_path / "text").write_text("a\n")
    with pytest.raises(TadoruError, match="field that 'BOS/EOS' does not have"):
        tag_files(tagger, tmp_path / "text", io.BytesIO(), Request())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_backoff_weights_of_99(tmp_path):
    lm.train(sentences=WIDER, order=4).save(path := tmp_path / "model.arpa")
    path.write_text(re.sub(r"(\t.*\t).*", r"\g<1>99", path.read_text()))
    assert lm.load(path).complete("w1 w2", length=4)
    with pytest.raises(TadoruError, match="cannot prune"):
        lm.load(path).pruned(1e-3)


def test_a_wrong_length_of_the_header(tmp_path):
    for name in "a", "a" * 8:  # at least one of them leaves padding to end in
        write_model(path := tmp_path / "a.tdr", Contents({}, {name: np.zeros(8, np.uint8)}))
        whole = path.read_bytes()
        path.write_bytes(bytes([whole[0] - 1]) + whole[1:])
        with pytest.raises(TadoruError, match="damaged"):
            read_model(path)
