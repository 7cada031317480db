"""Decide which paths of a lattice count as right.

Each node gets a cost for what it misses of the gold, and the cheapest paths are the right ones.
That is all the paths that agree, however coarse the gold is, and the nearest if none does.
"""

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.morph.layout import END_ROW
from tadoru.morph.tagset import Tagset
from tadoru.morph.training import korean
from tadoru.morph.training.answers import Answers, folds_of
from tadoru.morph.training.gold import Gold
from tadoru.morph.training.words import UNKNOWN, Words

# Where several nodes agree: a listed word, else an unknown one, else a word hidden from this fold.
_GUESSED, _HIDDEN, _WRONG_FIELD, _WRONG_BYTE = 1, 2, 1 << 3, 1 << 10
_TAG_MARGIN, _SPAN_MARGIN = 0.8, 3.0


class Judge:
    """`rows` gives the row of `words` for each row of the lattice's dictionary."""

    def __init__(
        self,
        gold: Gold,
        answers: Answers,
        words: Words,
        rows: np.ndarray,
        tagset: Tagset,
        trained: int,
    ) -> None:
        self.gold, self.trained, self._answers, self._tagset = gold, trained, answers, tagset
        self._unknown, self._hidden_in = words.origin[rows] == UNKNOWN, words.hidden_in[rows]
        self._fields = words.columns.fields[: answers.depth.max(), rows]
        # Held-out sentences come after the `trained` ones, and have nothing hidden.
        sentences = np.arange(len(gold.starts))
        self._folds = np.where(sentences < trained, folds_of(sentences, trained), -2)
        if tagset.korean:
            lexicon = words.lexicon.take(rows)
            self._tags = [
                korean.folded("", lexicon.feature(k).partition(",")[0])[1]
                for k in np.flatnonzero(np.r_[True, self._unknown[1:]]).tolist()
            ]
            self._bags = korean.bag_keys(lexicon, tagset)
            bags = korean.bag_keys(answers.lexicon, tagset)[gold.word]
            self._bags_before = np.r_[np.uint64(0), np.cumsum(bags)]

    def misses(
        self, row: np.ndarray, begin: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each node: its cost, whether it is hidden, and how many gold tokens it gets right."""
        gold, low, high = self.gold, int(begin[0]), int(end[-1])
        tokens = np.arange(*np.searchsorted(gold.begin, [low, high]))
        starting, ending = np.full((2, high - low + 1), -1)
        starting[gold.begin[tokens] - low], ending[gold.end[tokens] - low] = tokens, tokens
        first, last = starting[begin - low], ending[end - low]
        aligned = (first >= 0) & (last >= first if self._tagset.korean else last == first)
        nodes = np.flatnonzero(aligned & (row != END_ROW))
        compare = self._wrong_morphemes if self._tagset.korean else self._wrong_fields
        wrong = compare(row[nodes], first[nodes], last[nodes])
        misses = np.where(row == END_ROW, 0, (end - begin).astype(np.int64) * _WRONG_BYTE)
        misses[nodes] = wrong * _WRONG_FIELD + self._unknown[row[nodes]] * _GUESSED
        hidden = self._hidden_in[row] >= 0
        sentences = np.searchsorted(gold.starts, begin[hidden], "right") - 1
        hidden[hidden] = self._hidden_in[row[hidden]] == self._folds[sentences]
        right = np.zeros(len(row), np.int32)
        right[nodes] = (wrong == 0) * (last - first + 1)[nodes]
        return misses + hidden * _HIDDEN, hidden, right

    def margins(self, misses: np.ndarray, begin: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The head start in training of each node, if it is wrong: softmax-margin, with F1's costs.

        Such a node is a false token, and it displaces the gold tokens that start within it.
        """
        displaced = np.searchsorted(self.gold.begin, end) - np.searchsorted(self.gold.begin, begin)
        each = np.where(misses >= _WRONG_BYTE, _SPAN_MARGIN, _TAG_MARGIN)
        return each * np.minimum(1 + displaced, 8) / 2

    def _wrong_fields(self, rows: np.ndarray, tokens: np.ndarray, _: np.ndarray) -> np.ndarray:
        """How many fields are left from the first that differs. An unknown word has no lemma."""
        words = self.gold.word[tokens]
        depth = self._answers.depth[words]
        depth = np.where(self._unknown[rows], np.minimum(depth, self._tagset.grammar), depth)
        same = self._fields[:, rows] == self._answers.columns.fields[: len(self._fields), words]
        return np.maximum(depth - np.logical_and.accumulate(same).sum(axis=0), 0)

    def _wrong_morphemes(self, rows: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """0 for a row with the morphemes of the gold tokens under it, else their number."""
        bags, words = self._bags[rows], self.gold.word[first]
        for k in np.flatnonzero(self._unknown[rows] & (first == last)).tolist():
            surface = self.gold.words[words[k]].surface
            bags[k] = korean.bag_key([korean.folded(surface, self._tags[rows[k]])])
        wrong = bags != self._bags_before[last + 1] - self._bags_before[first]
        return np.where(self._answers.depth[words] == 0, last > first, wrong) * (last - first + 1)


def on_cheapest_paths(start: np.ndarray, end: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Whether each node is on one. Nodes are ordered by their ends, and the first is empty."""
    before, after = np.full((2, end[-1] + 1), 1 << 60)
    _measure(start, end, costs, before, after)
    chosen = before[start] + costs + after[end] == after[0]
    chosen[0] = True
    return chosen


@kernel
def _measure(
    start: np.ndarray, end: np.ndarray, costs: np.ndarray, before: np.ndarray, after: np.ndarray
) -> None:
    before[0], after[len(after) - 1] = 0, 0
    for n in range(1, len(costs)):
        before[end[n]] = min(before[end[n]], before[start[n]] + costs[n])
    for n in range(len(costs) - 1, 0, -1):
        after[start[n]] = min(after[start[n]], after[end[n]] + costs[n])
