"""Base-10 logarithms. Those of arrays go by base e, the one that NumPy vectorises everywhere."""

import math

import numpy as np


def to_log10(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values) * (1 / math.log(10))


def from_log10(log10: np.ndarray) -> np.ndarray:
    """As float64, in which no probability that a model file can hold sensibly rounds to zero."""
    return np.exp(np.multiply(log10, math.log(10), dtype=np.float64))


def probability(log10: float) -> float:
    """At most 1, which an ARPA file's scores may exceed."""
    return 10 ** min(log10, 0.0)
