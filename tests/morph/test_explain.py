import itertools
import math
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, morph
from tadoru.morph.explanation import END, START
from tests.pictures import AWKWARD, assert_printable, parse, texts


def cost_beyond(explanation, word, side):
    """Follow a word's links to one end of the sentence."""
    link = getattr(word, side)
    if link.word == {"before": START, "after": END}[side]:
        return link.cost
    neighbour = explanation.words[link.word]
    return link.cost + neighbour.cost + cost_beyond(explanation, neighbour, side)


@pytest.mark.parametrize("text", ["くるまでまつ", "外国人参政権と xyzzy の話"])
def test_every_candidate_has_mecabs_costs(ja, mecab, text):
    flags = ["-a", "-F", r"%m\t%H\t%ps\t%pw\t%pc\t%pb\n", "-E", r"%pc\n"]
    *rows, total = mecab(ja.dictionary.settings["dicdir"], text + "\n", *flags).splitlines()
    explanation = ja.explain(text, rivals=1000)
    ours = [
        [
            word.token.surface,
            word.token.entry.feature,
            str(len(text[: word.token.start].encode())),
            str(word.cost),
            str(cost_beyond(explanation, word, "before") + word.cost),
            "*" if word.chosen else " ",
        ]
        for word in explanation.words
    ]
    theirs = [row.split("\t") for row in rows]
    assert sorted(ours) == sorted(theirs)
    assert (explanation.cost, explanation.candidates) == (int(total), len(rows))


def test_figures_by_hand(source, tmp_path):
    morph.build(source, tmp_path / "built")
    explanation = morph.Tagger(tmp_path / "built").explain("猫が")
    split, whole = 10 + 100 - 30 + 50 + 20, 10 + 400 + 20
    share = 1 / (1 + math.exp((split - whole) / 100))
    assert explanation.cost == split
    assert [
        (w.token.surface, w.before.cost, w.cost, w.after.cost, w.behind, w.probability, w.chosen)
        for w in explanation.words
    ] == [
        ("猫", 10, 100, -30, 0, pytest.approx(share), True),
        ("猫が", 10, 400, 20, whole - split, pytest.approx(1 - share), False),
        ("が", -30, 50, 20, 0, pytest.approx(share), True),
    ]
    assert {"100 · 94%", "400 · 5.7%", "+280", "-30"} <= set(texts(explanation.svg()))


def test_a_rival_is_as_far_behind_as_its_first_path_among_the_n_best(ja):
    lattice, least = ja.lattice("くるまでまつ"), {}
    for path in lattice.split(lattice.best_paths(60_000)):
        low = lattice.nodes["low"]
        cost = sum(lattice.edge_costs(n)[m - low[n]] for m, n in itertools.pairwise(path))
        for token in ja.analyser.node_tokens(lattice, path[1:-1]):
            least.setdefault(token, cost)
    explanation = ja.explain("くるまでまつ", rivals=1000)
    assert {word.token: explanation.cost + word.behind for word in explanation.words} == least


@given(
    korean=st.booleans(),
    text=st.text("くるまで東京都아버지가방에 a\0\n😀\u3099\ud800", max_size=30),
    rivals=st.none() | st.integers(0, 40),
)
def test_it_agrees_with_the_tagger_and_no_boxes_overlap(ja, ko, korean, text, rivals):
    tagger = ko if korean else ja
    explanation = tagger.explain(text, rivals)
    best = [(word.token, word.probability) for word in explanation.words if word.chosen]
    assert best == tagger.marginals(text)
    assert [token for token, _ in best] == tagger(text)
    for word in explanation.words:
        around = sum(cost_beyond(explanation, word, side) for side in ("before", "after"))
        assert around + word.cost == explanation.cost + word.behind
    root, boxes = parse(explanation.svg()), []
    for band in root.find("g"):
        for word in (part for part in band if part.find("title") is not None):
            x, y = map(float, word.get("transform")[10:-1].split())
            boxes.append((band.get("transform"), y, x, x + float(word.find("rect").get("width"))))
    assert len(boxes) == len(explanation.words)
    assert all(right <= float(root.get("width")) for *_, right in boxes)
    for a, b in itertools.pairwise(sorted(boxes)):
        assert a[:2] != b[:2] or a[3] < b[2]


def test_the_other_split_comes_before_unlikely_tags(ja):
    words = ja.explain("外国人参政権", rivals=1).words
    assert [word.token.surface for word in words if not word.chosen] == ["人", "参政", "権"]
    assert all(word.chosen for word in ja.explain("外国人参政権", rivals=0).words)
    first, second = ja.explain("くるまでまつ").words[:2]
    assert (first.tag, second.tag) == ("動詞-自立 カ変・クル", "動詞-自立 五段・ラ行")


def test_a_long_sentence_wraps(ja):
    assert int(parse(ja.explain("猫が走った。" * 80).svg()).get("width")) < 1100


def test_decomposed_text_has_the_same_costs(ko):
    given = unicodedata.normalize("NFD", "학교에 갔다")
    assert [w[1:] for w in ko.explain(given).words] == [
        w[1:] for w in ko.explain("학교에 갔다").words
    ]


def test_text_and_added_words_stay_text():
    tagger = morph.Tagger("ja")
    tagger.add_word("<b>猫</b>", reading='"><script>')
    explanation = tagger.explain("<b>猫</b>" + AWKWARD)
    assert "<b>猫</b>" in texts(explanation.svg())
    assert_printable(f"{explanation}{explanation.svg()}")


def test_limits(ja):
    with pytest.raises(TadoruError, match="up to 500 characters"):
        ja.explain("あ" * 501)
    with pytest.raises(TadoruError, match="--rivals must be"):
        ja.explain("あ", rivals=-1)
