"""Which perplexities to keep. Percentiles are exact, and found in constant memory."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.lm.filtering.records import PLACES

_CHUNK = 1 << 18
_DIGIT = 16  # bits of a perplexity that one pass over them all settles


class Band(NamedTuple):
    """Both ends are included. A document with no words is kept only if there are no ends."""

    low: float | None = None
    high: float | None = None

    def holds(self, perplexities: np.ndarray) -> np.ndarray:
        held = np.ones(len(perplexities), bool)
        if self.low is not None:
            held &= perplexities >= self.low
        if self.high is not None:
            held &= perplexities <= self.high
        return held


class Selection(NamedTuple):
    min_perplexity: float | None
    max_perplexity: float | None
    min_percentile: float | None
    max_percentile: float | None

    @property
    def by_rank(self) -> bool:
        return (self.min_percentile, self.max_percentile) != (None, None)

    def check(self) -> None:
        for name, ends, top in ("perplexity", self[:2], math.inf), ("percentile", self[2:], 100):
            for side, end in zip(("min", "max"), ends, strict=True):
                within = end is None or 0 <= end <= top
                allowed = "0 to 100" if top == 100 else "0 or more"
                require(within, f"--{side}-{name} must be {allowed}, not {end}")
            low, high = ends
            require(
                low is None or high is None or low <= high,
                f"--min-{name} is above --max-{name}, which would keep nothing; swap them",
            )

    def band(self, score_files: Sequence[Path] = ()) -> Band:
        """What --max-percentile P keeps, --min-percentile P drops, so no document is in both."""
        low, high = self[:2]
        if self.min_percentile is not None:
            edge = percentile(score_files, self.min_percentile)
            above = max(round(edge + 10**-PLACES, PLACES), math.nextafter(edge, math.inf))
            low = max(low or 0, above) if edge < math.inf else math.nan  # nothing is above that
        if self.max_percentile is not None:
            edge = percentile(score_files, self.max_percentile)
            high = edge if high is None else min(high, edge)
        return Band(low, high)


def percentile(files: Sequence[Path], percent: float) -> float:
    """The least value that `percent` of those in files of float64 do not exceed; 0 for none.

    NaN does not count. Positive floats sort as their bits do, so each pass finds the next 16.
    """
    prefix = rank = 0
    for shift in range(64 - _DIGIT, -1, -_DIGIT):
        counts = np.zeros(1 << _DIGIT, np.int64)
        for bits in _bits(files):
            digits = bits >> shift
            wanted = digits[digits >> _DIGIT == prefix] - (prefix << _DIGIT)
            counts += np.bincount(wanted, minlength=len(counts))
        if shift == 64 - _DIGIT:
            rank = math.ceil(Fraction(str(percent)) * int(counts.sum()) / 100)
        digit = int(np.searchsorted(np.cumsum(counts), rank))
        prefix, rank = prefix << _DIGIT | digit, rank - int(counts[:digit].sum())
    return float(np.int64(prefix).view(np.float64))


def _bits(files: Sequence[Path]) -> Iterator[np.ndarray]:
    for path in files:
        with open(path, "rb") as file:
            while len(values := np.fromfile(file, np.float64, _CHUNK)):
                yield values[~np.isnan(values)].view(np.int64)
