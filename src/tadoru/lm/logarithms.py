"""Base-10 logarithms of arrays by way of base e, the one that NumPy vectorises everywhere."""

import math

import numpy as np


def to_log10(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(values) * (1 / math.log(10))


def from_log10(log10: np.ndarray) -> np.ndarray:
    """As float64, in which no probability that a model file can hold sensibly rounds to zero."""
    return np.exp(np.multiply(log10, math.log(10), dtype=np.float64))
