"""Learn the channel's rules from pairs of a typo and its correction.

Each pair is aligned letter by letter. Every run of the alignment that holds an edit and has up to
three letters a side counts once as meant > typed. With n occurrences of the meant piece,

    P(rule) = (count + K * prior) / (n + K)

and the same again for each place in the word, with P(rule) as its prior.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from tadoru.spell.alignment import edit_table, shared_ends
from tadoru.spell.alphabet import Alphabet
from tadoru.spell.channel import LONGEST_PIECE, NEVER, RULE_WIDTH, SCALE, place_of
from tadoru.spell.training.priors import Priors, Rule

Pair = tuple[str, str, float]  # typed, meant, and how much the pair counts

_PRIOR_WEIGHT = 100
_PLACE_WEIGHT = 60
_NEW_RULE_WEIGHT = 15  # for a rule with no prior, whose count is also discounted
_DISCOUNT = 0.7
_PIECES = 1500
_MOST_EDITS = 4  # a pair further apart is a change of word, not a slip


def align(meant: str, typed: str) -> list[Rule]:
    """A cheapest alignment, as pairs of one letter or none."""
    head, tail = shared_ends(meant, typed)
    a, b = meant[head : len(meant) - tail], typed[head : len(typed) - tail]
    cost = edit_table(a, b)
    steps, i, j = [], len(a), len(b)
    while i or j:
        if i and j and cost[i][j] == cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]):
            i, j, step = i - 1, j - 1, (a[i - 1], b[j - 1])
        elif i and cost[i][j] == cost[i - 1][j] + 1:
            i, step = i - 1, (a[i - 1], "")
        else:
            j, step = j - 1, ("", b[j - 1])
        steps.append(step)
    return [(c, c) for c in meant[:head]] + steps[::-1] + [(c, c) for c in meant[head + len(a) :]]


def _edits(steps: list[Rule], length: int) -> Iterator[tuple[Rule, int]]:
    start = 0
    for first in range(len(steps)):
        meant = typed = ""
        for x, y in steps[first:]:
            meant, typed = meant + x, typed + y
            if max(len(meant), len(typed)) > LONGEST_PIECE:
                break
            if meant != typed and abs(len(meant) - len(typed)) < LONGEST_PIECE:
                yield (meant, typed), place_of(start, start + len(meant), length)
        start += len(steps[first][0])


def _occurrences(words: Iterable[tuple[str, float]]) -> dict[str, list[float]]:
    counts: dict[str, list[float]] = defaultdict(lambda: [0.0] * 3)
    for word, weight in words:
        for start in range(len(word) + 1):
            for end in range(start, min(start + LONGEST_PIECE, len(word)) + 1):
                counts[word[start:end]][place_of(start, end, len(word))] += weight
    return counts


def learn_rules(
    alphabet: Alphabet, priors: Priors, pairs: Iterable[Pair], sample: Iterable[str]
) -> np.ndarray:
    """`sample` is typical words. Of too many rules, those that they need most are kept."""
    seen: dict[Rule, list[float]] = defaultdict(lambda: [0.0] * 3)
    meant_words: dict[str, float] = defaultdict(float)
    support: Counter[Rule] = Counter()
    for typed, meant, weight in pairs:
        steps = align(meant, typed)
        if 0 < sum(x != y for x, y in steps) <= _MOST_EDITS:
            meant_words[meant] += weight
            for rule, place in _edits(steps, len(meant)):
                seen[rule][place] += weight
                support[rule] += 1
    chances = _occurrences(meant_words.items())
    rates = {}
    for rule in sorted({*priors.rates, *priors.floors, *(r for r in support if support[r] > 2)}):
        counts, totals = np.array(seen[rule]), np.array(chances[rule[0]])
        if rule in priors.rates:
            rate = (counts.sum() + _PRIOR_WEIGHT * priors.rates[rule]) / (
                totals.sum() + _PRIOR_WEIGHT
            )
        else:
            counts *= 1 - _DISCOUNT / max(support[rule], 1)
            rate = counts.sum() / (totals.sum() + _NEW_RULE_WEIGHT)
        placed = (counts + _PLACE_WEIGHT * rate) / (totals + _PLACE_WEIGHT)
        rates[rule] = np.maximum(placed, priors.floors.get(rule, 0))
    typical = _occurrences((word, 1) for word in sample)
    ranked = sorted(rates, key=lambda rule: -np.dot(rates[rule], np.add(typical[rule[0]], 0.1)))
    return _table(alphabet, {rule: rates[rule] for rule in _affordable(ranked)})


def _affordable(rules: list[Rule]) -> Iterator[Rule]:
    pieces: set[str] = set()
    for rule in rules:
        new = {side[:size] for side in rule for size in range(2, len(side) + 1)} - pieces
        if len(pieces) + len(new) <= _PIECES:
            pieces |= new
            yield rule


def _table(alphabet: Alphabet, rates: dict[Rule, np.ndarray]) -> np.ndarray:
    table = np.zeros((len(rates), RULE_WIDTH), np.uint8)
    sides = "".join(side.ljust(LONGEST_PIECE, "\0") for rule in rates for side in rule)
    table[:, : 2 * LONGEST_PIECE] = alphabet.encode(sides).reshape(len(rates), 2 * LONGEST_PIECE)
    costs = -SCALE * np.log10(np.reshape(list(rates.values()), (-1, 3)).clip(1e-99, 1))
    table[:, 2 * LONGEST_PIECE :] = costs.round().clip(1, NEVER)
    return table
