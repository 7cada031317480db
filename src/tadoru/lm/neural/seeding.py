"""Units, classes and first weights, from which words keep company.

Counting neighbours takes seconds, and finds much that gradient descent would need epochs for.
"""

import math
import unicodedata
from collections import Counter

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.machine import u
from tadoru.core.vocabulary import BOS, EOS, Vocabulary
from tadoru.lm.neural.cells import Shape, Tensor
from tadoru.lm.neural.network import functional, weight_sizes
from tadoru.lm.neural.runtime import torch
from tadoru.lm.neural.stream import Stream
from tadoru.lm.neural.units import Units

_LONE = 1000  # units that are classes by themselves
_BAGS = 256
_UNSEEN = 0.5  # the count of a word that the text lacks, as <unk> usually is
_SAMPLE = 8, 1 << 20  # pieces of the stream, and their size
_SCALE = 0.12  # of the numbers in a first vector

# Kinds of neighbour: their distances, how many of the commonest units count, and their weight.
_COMPANY = [
    ((-1,), 700, 1.0),
    ((1,), 700, 1.0),
    ((-2,), 300, 0.6),
    ((2,), 300, 0.6),
    ((*range(-8, -2), *range(3, 9)), 2000, 0.6),
]


def seed_network(
    vocabulary: Vocabulary, stream: Stream, shape: Shape, max_vectors: int
) -> tuple[Units, dict[str, Tensor]]:
    counts = stream.counts.clip(_UNSEEN)
    counts[BOS] = 0
    rank_of = _ranks(vocabulary, counts, max_vectors)
    unit_counts = np.bincount(rank_of, counts)
    vectors = _vectors(stream, rank_of, len(unit_counts), shape.width)
    labels = _classes(vectors, torch.tensor(unit_counts).float())

    sizes = np.bincount(labels)[labels]
    order = np.lexsort([labels, sizes > 1])
    bounds = np.flatnonzero(np.r_[True, np.diff(labels[order]) != 0, True])
    with np.errstate(divide="ignore"):
        log_share = np.log(counts / unit_counts[rank_of]).astype(np.float32)
    units = Units(np.argsort(order)[rank_of], log_share, bounds)
    return units, _weights(shape, units, vectors[order], torch.tensor(unit_counts[order]).float())


def _ranks(vocabulary: Vocabulary, counts: np.ndarray, max_vectors: int) -> np.ndarray:
    """Each word's unit, numbered from the commonest. Rare words that look alike share one."""
    commonest = np.argsort(-counts, kind="stable")[:max_vectors]
    own = np.union1d(commonest[counts[commonest] > 1], [EOS])
    rare = np.setdiff1d(np.arange(len(counts)), own)
    words = list(vocabulary)
    looks = [(unicodedata.category(words[i][0]), words[i][-2:]) for i in rare.tolist()]
    kept = [look for look, size in Counter(looks).most_common(_BAGS) if size >= 20]
    bags = {look: number for number, look in enumerate(kept, 1)}
    labels = np.arange(len(counts))
    labels[rare] = [len(counts) + bags.get(look, 0) for look in looks]
    labels[BOS] = labels[rare[0]] if rare[0] != BOS else labels[EOS]  # it never occurs
    labels = np.unique(labels, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(labels, counts), kind="stable"))[labels]


@kernel
def _count_company(units: np.ndarray, distance: int, table: np.ndarray) -> None:
    for i in range(max(-distance, 0), len(units) - max(distance, 0)):
        if units[u(i + distance)] < table.shape[1]:
            table[u(units[u(i)]), u(units[u(i + distance)])] += 1


def _vectors(stream: Stream, rank_of: np.ndarray, total: int, width: int) -> Tensor:
    """The main directions of a table of how far each neighbour's count is above chance."""
    pieces, size = _SAMPLE
    sample = [
        rank_of[stream.read(start, min(size, stream.size - start))]
        for start in range(0, stream.size, max(size, stream.size // pieces + 1))
    ]
    table = torch.zeros(total, sum(min(columns, total) for _, columns, _ in _COMPANY))
    parts = table.split([min(columns, total) for _, columns, _ in _COMPANY], dim=1)
    for part, (distances, _, weight) in zip(parts, _COMPANY, strict=True):
        for units in sample:
            for distance in distances:
                _count_company(units, distance, part.numpy())
        chance = functional.normalize(part.sum(0) ** 0.75, p=1, dim=0) + 1e-9
        part.div_(part.sum(1, keepdim=True) + 2).div_(chance).log1p_().mul_(weight)
    functional.normalize(table, out=table).sub_(table.mean(0))
    directions, strengths, _ = torch.svd_lowrank(table, min(width + width // 4, *table.shape))
    vectors = (directions * strengths.sqrt())[:, :width]
    return functional.pad(vectors, (0, width - vectors.shape[1]))


def _classes(vectors: Tensor, counts: Tensor) -> np.ndarray:
    """A label for each unit: its own for the commonest, and by k-means on cosines for the rest."""
    if len(vectors) <= 2 * _LONE:
        return np.arange(len(vectors))
    points, weights = functional.normalize(vectors[_LONE:, :64]), counts[_LONE:, None].sqrt()
    centres = points[torch.randperm(len(points) // 4)[: round(math.sqrt(len(vectors)) / 2)]]
    for _ in range(20):
        nearest = (points @ centres.T).argmax(1)
        centres = functional.normalize(
            torch.zeros_like(centres).index_add(0, nearest, points * weights)
        )
    return np.r_[np.arange(_LONE), _LONE + nearest.numpy()]


def _weights(shape: Shape, units: Units, vectors: Tensor, counts: Tensor) -> dict[str, Tensor]:
    """Biases start as the unigram model, and a class's vector as the mean of its units'."""
    class_of = torch.tensor(units.class_of())
    vectors = functional.normalize(vectors) * _SCALE * math.sqrt(shape.width)
    vectors += 0.02 * torch.randn(vectors.shape)
    totals = class_of.bincount(counts)
    shares = counts / totals[class_of]
    means = torch.zeros(len(totals), shape.width).index_add(0, class_of, vectors * shares[:, None])
    weights = {
        "classes": means,
        "class_bias": (totals / totals.sum()).log(),
        "offsets": (vectors - means[class_of])[units.lone :].clone(),
        "offset_bias": shares.log()[units.lone :].clone(),
        "sharpness": torch.ones(1),
    }
    for name, size in weight_sizes(shape, units).items():
        if name not in weights:
            weights[name] = (2 * torch.rand(size) - 1) / math.sqrt(max(shape.hidden, size[-1]))
    # A state that starts by lasting lets the first gradients reach far back.
    if shape.cell == "rnn":
        weights["recurrent"] = (
            0.1 * weights["recurrent"] + torch.linspace(0, 1, shape.hidden).diag()
        )
        weights["input"] *= 0.3
    elif shape.cell != "window":  # the second gate keeps the state
        weights["input_bias"][shape.hidden : 2 * shape.hidden] += 1
    return weights
