import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tests.lm import reference

GROUPS = [["the", "a", "this"], ["cat", "dog", "bird", "cow"], ["sees", "hears", "likes"]]


def grammar_text():
    rng = random.Random(0)
    return [" ".join(rng.choice(GROUPS[g]) for g in (0, 1, 2, 0, 1)) for _ in range(300)]


def test_clustering_recovers_the_parts_of_speech():
    model = lm.train(sentences=grammar_text(), kind="class", classes=3)
    assert sorted(map(sorted, model.classes().values())) == sorted(map(sorted, GROUPS))


@given(reference.corpora, st.integers(2, 3))
def test_no_single_move_improves_the_clustering(corpus, classes):
    model = lm.train(sentences=corpus, kind="class", classes=classes, order=2)
    class_of = {word: name for name, words in model.classes().items() for word in words}
    counts = reference.count_ngrams(corpus, 2)

    def likelihood(assignment):
        pooled = Counter()
        for gram, count in counts.items():
            pooled[tuple(assignment.get(word, word) for word in gram)] += count
        return sum((1 if len(g) == 2 else -2) * n * math.log(n) for g, n in pooled.items())

    for word in class_of:
        for name in model.classes():
            assert likelihood(class_of | {word: name}) <= likelihood(class_of) + 1e-5
    reference.assert_sums_to_one(model, [corpus[0], "a zzz b"])


def test_given_classes_as_worked_by_hand(tmp_path):
    (tmp_path / "classes.txt").write_bytes(
        "\ufeffSeoul\tCITY\r\n\r\nOsaka CITY\r\nBusan\tCITY".encode()
    )
    lines = ["to Seoul", "to Seoul", "to Osaka", "to bed"]
    options = {"kind": "class", "classes": tmp_path / "classes.txt", "smoothing": "mle"}
    lm.train(sentences=lines, order=2, **options).save(tmp_path / "model.tdr")
    model = lm.load(tmp_path / "model.tdr")
    assert reference.probability(model, "to", "Seoul") == pytest.approx(3 / 4 * 2 / 3.5)
    assert reference.probability(model, "to", "Busan") == pytest.approx(3 / 4 * 0.5 / 3.5)
    assert reference.probability(model, "to", "bed") == pytest.approx(1 / 4)
    assert model.classes() == {"=bed": ["bed"], "=to": ["to"], "CITY": ["Seoul", "Osaka", "Busan"]}
    assert not model.score_tokens("Busan")[0].unknown
    assert model.generate(temperature=0) == "to Seoul"
    reference.assert_sums_to_one(model, ["to Busan"])
    with pytest.raises(TadoruError, match="save it as it is"):
        model.save(tmp_path / "model.arpa")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a X\na Y", "line 2: a is already in X"),
        ("a,X", "line 1: expected a word"),
        ("", "no words"),
    ],
)
def test_a_bad_class_file_is_named(tmp_path, content, message):
    (tmp_path / "classes.txt").write_text(content)
    with pytest.raises(TadoruError, match=message):
        lm.train(sentences=["a b"], kind="class", classes=tmp_path / "classes.txt")
