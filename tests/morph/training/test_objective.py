import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import morph
from tadoru.morph.training import steps
from tadoru.morph.training.fitting import History
from tadoru.morph.training.optimiser import Optimiser, Penalty
from tadoru.morph.training.sums import COUNT_UNIT, Graph, count_slots, make_sums, sum_paths

SLOTS = 12


def random_graph(chance, length):
    """A graph, and its nodes as (start, end, slots, slots of the edges to it by node)."""
    spans = [(p, p + 1) for p in range(length)]
    spans += [
        (a, b) for a, b in itertools.combinations(range(length + 1), 2) if chance.random() < 0.4
    ]
    spans = [(-1, 0), *sorted(spans, key=lambda span: span[1]), (length, length + 1)]
    nodes = [
        (
            chance.integers(SLOTS, size=chance.integers(3) * (start >= 0)).tolist(),
            {m: int(chance.integers(SLOTS)) for m, (_, end) in enumerate(spans) if end == start},
        )
        for start, _ in spans
    ]
    ends = [end for _, end in spans]
    arrays = (
        np.searchsorted(ends, range(length + 3)),
        [min(edges, default=0) for _, edges in nodes],
        np.cumsum([0, *(len(edges) for _, edges in nodes)]),
        [slot for _, edges in nodes for slot in edges.values()],
        np.cumsum([0, *(len(slots) for slots, _ in nodes)]),
        [slot for slots, _ in nodes for slot in slots],
    )
    return Graph(*(np.array(a, np.int32) for a in arrays), np.ones(len(nodes), np.float32)), nodes


def every_path(nodes, n):
    """The nodes and the slots of each path to node n."""
    slots, edges = nodes[n]
    if n == 0:
        yield [0], []
    for m, edge in edges.items():
        for path, used in every_path(nodes, m):
            yield [*path, n], [*used, edge, *slots]


@given(st.integers(0, 1 << 30), st.integers(1, 6), st.sampled_from([0.5, 3.0, 12.0]))
def test_z_marginals_and_counts_equal_brute_force(seed, length, spread):
    chance = np.random.default_rng(seed)
    graph, nodes = random_graph(chance, length)
    factors = np.exp(chance.normal(0, spread, SLOTS)).astype(np.float32)
    paths = [(p, s, math.prod(factors[s].tolist())) for p, s in every_path(nodes, len(nodes) - 1)]
    z = sum(weight for *_, weight in paths)
    sums, counts = make_sums(len(nodes)), np.zeros(SLOTS, np.int64)
    assert sum_paths(graph, factors, sums) == pytest.approx(math.log(z), abs=1e-9)
    count_slots(graph, factors, sums, COUNT_UNIT, counts)
    marginals = sum(np.bincount(path, minlength=len(nodes)) * w for path, _, w in paths) / z
    expected = sum(np.bincount(slots, minlength=SLOTS) * w for _, slots, w in paths) / z
    np.testing.assert_allclose(sums.marginal, marginals, atol=1e-6)
    np.testing.assert_allclose(counts / COUNT_UNIT, expected, atol=1e-5)


@pytest.fixture
def objective_of(monkeypatch, tmp_path):
    """Train with random weights in place of fitted ones, and return the objective and those."""

    def make(gold, **options):
        found = []

        def fit(objective, *_):
            weights = np.random.default_rng(0).normal(0, 0.2, len(objective.features))
            found.extend((objective, weights.astype(np.float32)))
            return found[1], History()

        monkeypatch.setattr(steps, "fit", fit)
        morph.train(gold, tmp_path / "model", **options)
        return found

    return make


@pytest.mark.parametrize("method", ["crf", "memm", "bi"])
def test_the_gradient_equals_finite_differences(objective_of, dev, method):
    objective, weights = objective_of(dev, method=method)
    gradient, chance, step = objective(weights)[1], np.random.default_rng(1), 2.0**-7
    for k in [*np.argsort(-np.abs(gradient))[:10], *chance.integers(len(weights), size=30)]:
        change = (np.arange(len(weights)) == k) * np.float32(step)
        slope = (objective(weights + change)[0] - objective(weights - change)[0]) / (2 * step)
        assert gradient[k] == pytest.approx(slope, rel=2e-3, abs=5e-3)


@pytest.mark.parametrize("options", [{}, {"portable": True}, {"method": "memm"}])
def test_the_tagger_gives_the_gold_the_probability_that_training_did(
    objective_of, gold, write_gold, tmp_path, options
):
    words = [
        ("猫", "名詞"),
        ("が", "助詞"),
        ("アイサマ", "名詞,人名"),
        ("さん", "接尾辞"),
        ("見た", "動詞"),
    ]
    if options.get("method") == "memm":  # it is fitted to one path, so the gold must leave one
        words = [("猫", "名詞,普通名詞"), ("が", "助詞"), ("見た", "動詞,*,母音動詞,タ形")]
    objective, weights = objective_of(gold, heldout=write_gold([words], "held"), **options)
    tagger = morph.Tagger(tmp_path / "model")
    lattice = tagger.lattice("".join(surface for surface, _ in words))
    nodes, ends = lattice.nodes, np.cumsum([0, *(len(s.encode()) for s, _ in words)]).tolist()
    choices = []
    for (_, tags), span in zip(words, itertools.pairwise(ends), strict=True):
        here = np.flatnonzero((nodes["begin"] == span[0]) & (nodes["end"] == span[1]))
        here = [n for n in here if tagger.dictionary.feature(nodes["row"][n]).startswith(tags)]
        choices.append(
            [n for n in here if nodes["row"][n] >= tagger.dictionary.first_known] or here
        )
    total = 0.0
    for path in itertools.product([0], *choices, [len(nodes) - 1]):
        cost = sum(lattice.edge_costs(n)[m - nodes["low"][n]] for m, n in itertools.pairwise(path))
        total += math.exp(-cost / 800)
    loss = lattice.marginals(1 / 800).log_z - math.log(total)
    assert objective.heldout_loss(weights) == pytest.approx(loss, abs=0.03)


@pytest.mark.parametrize("penalty", [Penalty(0.0, 2.0), Penalty(1.5, 0.0)])
def test_the_optimiser_finds_a_minimum_that_is_known_in_closed_form(penalty):
    chance = np.random.default_rng(0)
    target, steepness = chance.normal(0, 2, 100), chance.uniform(0.5, 5, 100)

    def loss(weights):
        return float(steepness @ (weights - target) ** 2 / 2), steepness * (weights - target)

    optimiser = Optimiser(loss, penalty, np.ones(100))
    while optimiser.step():
        pass
    shrunk = np.sign(target) * np.maximum(np.abs(steepness * target) - penalty.l1, 0)
    np.testing.assert_allclose(optimiser.weights, shrunk / (steepness + penalty.l2), atol=5e-3)
    assert np.array_equal(optimiser.weights == 0, shrunk == 0)
