"""The two faults of a MEMM that Kudo, Yamamoto and Matsumoto describe, each on a small lattice.

Words are padded, so that the characters around a choice do not give away what comes later.
"""

import pytest

from tadoru import morph


@pytest.fixture
def analyses(write_gold, write_lexicon, tmp_path):
    def analyse(surfaces, counts, text):
        paths = [path for path, count in counts.items() for _ in range(count)]
        gold = write_gold([[(surfaces[tag], tag) for tag in path.split()] for path in paths])
        lexicon, found = write_lexicon(map(reversed, surfaces.items())), {}
        for method in ("memm", "crf"):
            morph.train(gold, tmp_path / method, lexicon, method=method, c=100, margin=0)
            found[method] = " ".join(t.features[0] for t in morph.Tagger(tmp_path / method)(text))
        return found

    return analyse


def test_label_bias(analyses):
    """Y never follows A. But it is the only word there is to choose, so the MEMM gives it 1."""
    surfaces = {"A": "aaaa", "B": "aaaa", "X": "...x", "Y": "...y"}
    assert analyses(surfaces, {"A X": 30, "B Y": 10}, "aaaa...y") == {"memm": "A Y", "crf": "B Y"}


def test_length_bias(analyses):
    """Two words are right 60% of the time, but the MEMM makes them pay for a second choice."""
    surfaces = {"LONG": "ab", "S": "a", "A": "b", "B": "b", "C": "b"}
    surfaces |= {"X": "...x", "Y": "...y", "Z": "...z"}
    counts = {"S A X": 30, "S B Y": 30, "S C Z": 30, "LONG X": 20, "LONG Y": 20, "LONG Z": 20}
    assert analyses(surfaces, counts, "ab...x") == {"memm": "LONG X", "crf": "S A X"}
