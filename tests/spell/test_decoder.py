import itertools
import random

import numpy as np
import pytest

from tadoru import lm
from tadoru.core.vocabulary import BOS
from tadoru.spell.decoder import EDIT, Draft, weigh

WORDS = "abcdef"


def sentences(seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, 9))) for _ in range(60)]


def make_model(kind):
    if kind == "mixture":
        members = [lm.train(sentences=sentences(n), order=n) for n in (2, 3)]
        return lm.mix(members, weights=[1, 1])
    return lm.train(sentences=sentences(0), order=kind)


def brute_force(model, typed, changes):
    """Each change's posterior, by scoring the whole sentence under every set of changes."""
    shares, total = np.zeros(len(changes)), 0.0
    for chosen in itertools.product([False, True], repeat=len(changes)):
        used = list(itertools.compress(changes, chosen))
        if all(a[1] <= b[0] for a, b in itertools.pairwise(used)):
            words = list(typed)
            for first, last, new, _ in reversed(used):
                words[first:last] = new
            weight = 10 ** (model.score(" ".join(words), eos=False) + sum(c[3] for c in used))
            shares, total = shares + weight * np.array(chosen), total + weight
    return shares / total


@pytest.mark.parametrize("kind", [1, 2, 3, 5, "mixture"])
def test_posteriors_are_those_of_whole_sentences(kind):
    model, rng = make_model(kind), random.Random(1)
    for _ in range(40):
        typed, changes = rng.choices(WORDS, k=9), []
        for first in sorted(rng.choices(range(8), k=5)):
            last, new = first + rng.randint(1, 2), rng.choices(WORDS, k=rng.randint(1, 2))
            # A prior that about cancels the model keeps every change in contention.
            texts = typed, [*typed[:first], *new, *typed[last:]]
            before, after = (model.score(" ".join(words), eos=False) for words in texts)
            changes.append((first, last, new, before - after + rng.uniform(-1, 1)))
        edits, new_ids = np.zeros(len(changes), EDIT), []
        for edit, (first, last, new, prior) in zip(edits, changes, strict=True):
            edit["first"], edit["last"], edit["prior"] = first + 1, last + 1, prior
            edit["new"], edit["size"] = len(new_ids), len(new)
            new_ids += map(model.vocabulary.id, new)
        ids = np.array([BOS, *map(model.vocabulary.id, typed)], np.uint32)
        draft = Draft(ids, model.score_ids(ids).log10, edits, np.array(new_ids, np.uint32))
        chosen = weigh(model, draft, 1.0)
        assert edits["probability"] == pytest.approx(brute_force(model, typed, changes), abs=1e-4)
        assert (edits["last"][chosen[:-1]] <= edits["first"][chosen[1:]]).all()
