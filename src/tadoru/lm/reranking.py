"""Choose from a recogniser's or translator's n-best lists with the help of a language model.

total = the system's scores . score_weights + lm_weight * log10 P(text) + word_bonus * tokens
"""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.kernel import kernel
from tadoru.core.output import FilePath
from tadoru.core.text import display_name, read_lines
from tadoru.lm.model import Model

Hypothesis = tuple[str, float | Sequence[float]]  # a text and its scores; higher is better
Lists = Iterable[Sequence[Hypothesis]]

_FEATURE_NAME = re.compile(r"\S+[=:](?!\S)|[^\s=]+=")
_STEPS = np.outer([1, -1], np.geomspace(1e-3, 30, 60)).ravel()
_ROUNDS = 12
_FLOOR = -1e4  # in place of a score of minus infinity, which no weight can scale


class Ranked(NamedTuple):
    text: str
    total: float
    log10: float  # by the language model alone
    position: int  # in the list as given


class Tuning(NamedTuple):
    """The best weights found, and error rates in per cent of the references' tokens."""

    lm_weight: float
    word_bonus: float
    score_weights: list[float]
    errors_before: float  # taking the first of each list
    errors_after: float
    errors_oracle: float  # taking the best of each list

    @property
    def weights(self) -> dict[str, float | list[float]]:
        """As the keyword arguments of `rerank`."""
        return dict(list(self._asdict().items())[:3])


class _Table(NamedTuple):
    texts: list[str]
    tokens: list[list[bytes]]
    features: np.ndarray  # a row for each hypothesis: log10 P, tokens, then the system's scores
    bounds: np.ndarray  # list i is rows bounds[i] to bounds[i + 1]


def rerank(
    model: Model,
    lists: Lists,
    *,
    lm_weight: float = 1.0,
    word_bonus: float = 0.0,
    score_weights: Sequence[float] | None = None,
    threads: int | None = None,
) -> list[list[Ranked]]:
    """Each list of (text, score) or (text, scores), best first. Ties keep their order."""
    table = _tabulate(model, lists, threads)
    count = table.features.shape[1] - 2
    weights = [lm_weight, word_bonus, *([1.0] * count if score_weights is None else score_weights)]
    if not table.texts:
        return []
    require(len(weights) == count + 2, f"--score-weights needs {count} numbers, one for each score")
    require(all(map(math.isfinite, weights)), "weights must be finite numbers")
    totals, log10 = (table.features @ weights).tolist(), table.features[:, 0].tolist()
    return [
        [
            Ranked(table.texts[row], totals[row], log10[row], row - first)
            for row in sorted(range(first, stop), key=lambda row: -totals[row])
        ]
        for first, stop in pairwise(table.bounds.tolist())
    ]


def tune_rerank(
    model: Model, lists: Lists, references: Sequence[str], threads: int | None = None
) -> Tuning:
    """The weights whose choices are fewest token edits from one reference for each list."""
    table = _tabulate(model, lists, threads)
    starts, sizes = table.bounds[:-1], np.diff(table.bounds)
    require(
        len(references) == len(starts) > 0,
        f"there are {len(starts)} n-best lists but {len(references)} references; give one for each",
    )
    wanted = _tokens(model, references)
    errors = _count_errors(table, wanted)
    # Only differences within a list matter, and steps are sized by them.
    features = table.features - np.repeat(table.features[starts], sizes, axis=0)
    scales = np.where(features.any(axis=0), features.std(axis=0), 1.0)
    features /= scales

    def errors_of(totals: np.ndarray) -> int:
        best = np.flatnonzero(totals == np.repeat(np.maximum.reduceat(totals, starts), sizes))
        return int(errors[best[np.searchsorted(best, starts)]].sum())

    def descend(weights: np.ndarray) -> tuple[int, list[float]]:
        fewest = errors_of(features @ weights)
        for axis in list(range(len(weights))) * _ROUNDS:
            totals = features @ weights
            found = np.array([errors_of(totals + step * features[:, axis]) for step in _STEPS])
            if found.min() < fewest:  # the middle of the best steps is the safest
                steps = np.sort(_STEPS[found == found.min()])
                fewest, weights[axis] = int(found.min()), weights[axis] + steps[len(steps) // 2]
        return fewest, weights.tolist()

    own = scales[2:] / scales[2:].max(initial=1e-9)
    fewest, best = min(descend(np.r_[share, 0, own]) for share in (0.0, 1.0))
    weights = np.array(best) / scales
    weights /= np.abs(weights[2:]).max(initial=0) or 1
    counts = errors[starts].sum(), fewest, np.minimum.reduceat(errors, starts).sum()
    rates = (100 * int(count) / max(sum(map(len, wanted)), 1) for count in counts)
    return Tuning(float(weights[0]), float(weights[1]), weights[2:].tolist(), *rates)


def _tokens(model: Model, texts: Sequence[str]) -> list[list[bytes]]:
    return [line.split() for line in model.tokenizer.split_texts(texts).split(b"\n")[:-1]]


def _tabulate(model: Model, lists: Lists, threads: int | None) -> _Table:
    groups = [list(group) for group in lists]
    require(all(groups), "an n-best list is empty; each needs at least one hypothesis")
    try:
        texts = [text for group in groups for text, _ in group]
        given = [scores for group in groups for _, scores in group]
        scores = np.array(given, float).reshape(len(texts), -1 if np.size(given) else 0)
    except (TypeError, ValueError):
        raise TadoruError(
            "give a list of lists of (text, scores), with equally many scores in each"
        ) from None
    require((scores < math.inf).all(), "a hypothesis has a score that is not a number")
    tokens = _tokens(model, texts)
    features = np.c_[model.score_many(texts, threads=threads), list(map(len, tokens)), scores]
    bounds = np.cumsum([0, *map(len, groups)])
    return _Table(texts, tokens, np.where(features == -math.inf, _FLOOR, features), bounds)


def _count_errors(table: _Table, references: list[list[bytes]]) -> np.ndarray:
    numbers: dict[bytes, int] = {}

    def numbered(tokens: list[bytes]) -> np.ndarray:
        return np.array([numbers.setdefault(token, len(numbers)) for token in tokens], np.int64)

    errors = []
    for reference, (first, stop) in zip(references, pairwise(table.bounds.tolist()), strict=True):
        wanted, row = numbered(reference), np.empty(len(reference) + 1, np.int64)
        errors += [_edit_distance(numbered(t), wanted, row) for t in table.tokens[first:stop]]
    return np.array(errors)


@kernel
def _edit_distance(a: np.ndarray, b: np.ndarray, row: np.ndarray) -> int:
    for j in range(len(row)):
        row[j] = j
    for i in range(len(a)):
        diagonal, row[0] = row[0], i + 1
        for j in range(len(b)):
            best = min(diagonal + (a[i] != b[j]), row[j] + 1, row[j + 1] + 1)
            diagonal, row[j + 1] = row[j + 1], best
    return row[len(b)]


def read_nbest(path: FilePath, encoding: str = "utf-8") -> dict[str, list[Hypothesis]]:
    """Lists by id, from `id TAB text TAB score...` or Moses's `id ||| text ||| scores ||| total`.

    Of a Moses line that has a total, that is the one score.
    """
    lists: dict[str, list[Hypothesis]] = {}
    width = None
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        moses = "|||" in line
        fields = [field.strip() for field in line.strip(" ").split("|||" if moses else "\t")]
        if not moses and line.startswith('"'):  # as a spreadsheet quotes them
            fields = next(csv.reader([line], delimiter="\t"))
        place = f"{display_name(path)}, line {number}"
        require(len(fields) > 1, f"{place}: expected id, text and scores, between tabs or |||")
        if width is None and fields[0].lower() == "id":  # a row of headings
            continue
        written = _FEATURE_NAME.sub(" ", " ".join(fields[3:4] or fields[2:3]) if moses else "")
        try:
            scores = [float(score) for score in (written or " ".join(fields[2:])).split()]
            require(all(score < math.inf for score in scores), "NaN or infinite")
        except ValueError:
            raise TadoruError(f"{place}: a score is not a number; write it like -12.5") from None
        width = len(scores) if width is None else width
        require(len(scores) == width, f"{place}: expected {width} scores, as on the first line")
        lists.setdefault(fields[0], []).append((fields[1], scores))
    return lists


def read_references(path: FilePath, ids: Sequence[str], encoding: str = "utf-8") -> list[str]:
    """One line for each list, in order; or in any order, each starting with its list's id."""
    lines = list(read_lines(path, encoding))
    keyed = {key: " ".join(words) for key, *words in filter(None, map(str.split, lines))}
    if all(key in keyed for key in ids):
        return [keyed[key] for key in ids]
    return lines if len(lines) == len(ids) else [line for line in lines if line.strip()]
