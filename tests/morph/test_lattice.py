"""The lattice and its searches, against MeCab's rules applied by brute force."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError, morph
from tadoru.core.kernel import frozen
from tadoru.morph.candidates import make_window
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lattice import build_lattice
from tadoru.morph.lexicon import Classes, Parts, Row, make_lexicon
from tadoru.morph.viterbi import STEP, best_steps, encode_sentences, search

NAMES = ["DEFAULT", "SPACE", "A", "B"]
MEMBERS = {" ": [1], "a": [2], "b": [2, 3], "猫": [3], "😀": [0]}
MAX_GROUP, PENALTY, PENALISED = 3, 7, 1

ids, costs = st.integers(0, 2), st.integers(-3, 6)  # few values, so that ties are common
rules = st.tuples(st.booleans(), st.booleans(), st.integers(0, 2))
surfaces = st.text("ab猫😀 ", min_size=1, max_size=3)
texts = st.text("ab猫😀 ", max_size=6)


@st.composite
def models(draw):
    def rows(names):
        return [
            Row(name, draw(ids), draw(st.integers(0, 1)), draw(costs), f"{name}{k}", draw(ids))
            for k, name in enumerate(names)
        ]

    return Model(
        rows(draw(st.lists(surfaces, max_size=10))),
        rows([*NAMES, "A"]),
        np.array(draw(st.lists(costs, min_size=6, max_size=6)), np.int16).reshape(3, 2),
        [draw(rules) for _ in NAMES],
    )


class Model:
    def __init__(self, known, unknown, matrix, rules):
        self.known, self.unknown, self.matrix, self.rules = known, unknown, matrix, rules
        table = np.full(0xFFFF, self._packed([0]), np.uint32)
        for char in " ab猫":
            table[ord(char)] = self._packed(MEMBERS[char])
        parts = Parts(make_lexicon(known), make_lexicon(unknown), matrix, Classes(NAMES, table))
        settings = {
            "max-grouping-size": str(MAX_GROUP),
            "left-space-penalty-factor": f"{PENALISED},{PENALTY}",
        }
        self.tagger = morph.Tagger(Dictionary.from_parts(parts, settings))

    def _packed(self, members):
        invoke, group, length = self.rules[members[0]]
        return (
            sum(1 << m for m in members)
            | members[0] << 18
            | length << 26
            | group << 30
            | invoke << 31
        )

    def candidates(self, text, at):
        """(end, row) in MeCab's order of creation."""
        found = [(at + len(r.surface), r) for r in self.known if text.startswith(r.surface, at)]
        found.sort(key=lambda pair: pair[0])
        kinds = [set(MEMBERS[char]) for char in text[at:]]
        default = MEMBERS[text[at]][0]
        invoke, group, length = self.rules[default]
        if found and not invoke:
            return found
        run = 1
        while run < len(kinds) and kinds[run] & kinds[run - 1]:
            run += 1
        sizes = [run] if group and run - 1 <= MAX_GROUP else []
        for size in range(1, length + 1):
            if size > len(kinds) or not kinds[size - 1] & kinds[0] or (group and size == run):
                break
            sizes.append(size)
        sizes = sizes or ([] if found else [1])
        return found + [
            (at + n, r) for n in sizes for r in self.unknown if r.surface == NAMES[default]
        ]

    def paths(self, text):
        """Every (cost, preference among ties, words), with words as (begin, end, feature)."""
        reached, whole = {0: [(0, 0, (), ())]}, []
        for at in range(len(text) + 1):
            begin = len(text) - len(text[at:].lstrip(" "))
            for cost, right, ties, words in reached.get(at, []):
                if begin == len(text) and at == max(reached):
                    whole.append((cost + int(self.matrix[0, right]), ties, words))
                for k, (end, row) in enumerate(
                    self.candidates(text, begin) if text[begin:] else []
                ):
                    step = int(self.matrix[row.left, right]) + row.cost
                    step += PENALTY * (begin > at and row.pos_id == PENALISED)
                    path = (-at, k, *ties), (*words, (begin, end, row.feature))
                    reached.setdefault(end, []).append((cost + step, row.right, *path))
        return sorted(whole)


def words(tokens):
    return tuple((token.start, token.end, token.entry.feature) for token in tokens)


@given(models(), st.lists(texts, min_size=1, max_size=4))
def test_best_path_with_mecabs_ties(model, sentences):
    expected = [model.paths(text)[0][2] for text in sentences]
    assert [words(model.tagger(text)) for text in sentences] == expected
    assert list(map(words, model.tagger.tag_many(sentences))) == expected
    assert [words(model.tagger.partial([text])) for text in sentences] == expected


@given(models(), texts, st.integers(1, 40))
def test_nbest_are_the_cheapest_paths(model, text, n):
    paths = model.paths(text)
    cost_of = {path: cost for cost, _, path in paths}
    found = list(map(words, model.tagger.nbest(text, n)))
    assert [cost_of[path] for path in found] == [cost for cost, _, _ in paths[:n]]
    assert len(set(found)) == len(found)


@given(models(), texts, st.sampled_from([0.0, 0.1, 0.75]))
def test_marginals_sum_over_all_paths(model, text, theta):
    paths = model.paths(text)
    z = sum(math.exp(-theta * cost) for cost, _, _ in paths)
    expected, found = {}, {}
    for cost, _, path in paths:
        for word in path:
            expected[word] = expected.get(word, 0) + math.exp(-theta * cost) / z
    for token, probability in model.tagger.marginals(text, every=True, theta=theta):
        if probability:
            found[words([token])[0]] = found.get(words([token])[0], 0) + probability
    assert found == pytest.approx(expected)
    assert model.tagger.lattice(text).marginals(theta).log_z == pytest.approx(math.log(z))


@given(models(), st.text("ab猫😀 ", min_size=150, max_size=400))
def test_a_small_window_changes_nothing(model, text):
    tables, data = model.tagger.dictionary.tables, encode_sentences([text, text[::-1]])
    steps, size = np.empty(len(data), STEP), 48
    while (count := search(tables, data, make_window(size), steps)) < 0:
        size *= 2
    assert steps[:count].tolist() == best_steps(tables, data).tolist()


@given(models(), st.lists(st.text("ab猫😀", min_size=1, max_size=3), min_size=1, max_size=3))
def test_a_fixed_boundary_costs_nothing_and_is_never_crossed(model, pieces):
    lattice = model.tagger.lattice(pieces)
    rows, words = model.tagger.dictionary.features.rows, lattice.nodes[1:-1]
    assert words["cost"].tolist() == rows["cost"][words["row"]].tolist()
    for cut in np.cumsum([len(piece.encode()) for piece in pieces]):
        assert not np.any((words["begin"] < cut) & (cut < words["end"]))
    assert "".join(token.surface for token in model.tagger.partial(pieces)) == "".join(pieces)


def test_marginals_that_mecabs_library_gives(ja):
    found = [(token.surface, round(p, 4)) for token, p in ja.marginals("くるまでまつ")]
    assert found == [("くる", 0.8755), ("まで", 0.9995), ("まつ", 0.6928)]


@given(models(), st.lists(texts, min_size=1, max_size=3), st.integers(0, 4))
def test_a_lattice_of_many_sentences_is_theirs_side_by_side(model, sentences, local_scale):
    """Also where each node pays for those that may follow it, as in a MEMM."""
    extra = {"context": frozen(np.zeros(512, np.int16)), "kinds": frozen(np.zeros(5, np.uint8))}
    tables = model.tagger.dictionary.all_tables._replace(local_scale=local_scale, **extra)

    def described(texts):
        lattice = build_lattice(tables, encode_sentences(texts))
        nodes, shares = lattice.nodes[["row", "cost", "total"]], lattice.marginals(0.5).probability
        listings = lattice.best_path(), lattice.best_paths(3), lattice.every_node()
        return [list(zip(nodes[n].tolist(), shares(n).tolist(), strict=True)) for n in listings]

    alone = zip(*[described([text]) for text in sentences], strict=True)
    assert described(sentences) == [list(itertools.chain(*parts)) for parts in alone]


def test_nbest_among_exponentially_many_ties():
    rows = [Row("a", 0, 0, 0, f"a{k}") for k in range(5)]
    unknown = [Row(name, 0, 0, 0, name) for name in NAMES]
    model = Model(rows, unknown, np.zeros((1, 1), np.int16), [(False, False, 0)] * 4)
    found = set(map(words, model.tagger.nbest("a" * 500, 20)))
    assert len(found) == 20
    assert {len(path) for path in found} == {500}


def test_the_search_among_ties_has_a_bounded_budget():
    rows = [Row("a", 0, 0, 0, f"a{k}") for k in range(5)]
    unknown = [Row(name, 0, 0, 0, name) for name in NAMES]
    model = Model(rows, unknown, np.zeros((1, 1), np.int16), [(False, False, 0)] * 4)
    lattice = model.tagger.lattice("a" * 300_000)
    tracemalloc.start()
    try:
        paths = lattice.split(lattice.best_paths(2))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert list(map(len, paths)) == [300_002] * 2
    assert peak < 2e9  # most of it is never touched


@pytest.mark.parametrize("piece", [None, math.nan, b"ab", ("猫",), ("猫", ("名詞", "一般"))])
def test_a_piece_of_the_wrong_shape_is_refused(ja, piece):
    with pytest.raises(TadoruError, match="a piece must be a str or a pair"):
        ja.partial(["猫", piece])


def test_partial_parsing_keeps_boundaries_and_tags(ja):
    tokens = ja.partial(["東", "京 ", ("に", "名詞"), ("ほげ ほげ", "謎,語"), " 行く"])
    assert [(t.surface, t.start, t.pos[0]) for t in tokens] == [
        ("東", 0, "名詞"),
        ("京", 1, "名詞"),
        ("に", 3, "名詞"),
        ("ほげ ほげ", 4, "謎"),
        ("行く", 10, "動詞"),
    ]
    with pytest.raises(TadoruError, match="tagged '名詞' has no text"):
        ja.partial([("", "名詞")])
    assert ja.partial([]) == ja.partial([" "]) == []
