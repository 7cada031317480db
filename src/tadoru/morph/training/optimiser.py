"""Minimise loss(w) + l2 * |w|^2 / 2 + l1 * |w|_1 by L-BFGS, orthant-wise if l1 > 0.

The orthant-wise form is Andrew and Gao's OWL-QN: a weight that would change sign stops at exactly
zero. SciPy has no such form, and its L-BFGS takes longer over a million weights than the loss does.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import kernel
from tadoru.core.machine import stack_array, u

_MEMORY = 6
_TRIES = 20
_LANES = 32

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


class Penalty(NamedTuple):
    l1: float
    l2: float


class Optimiser:
    """`curvature` guesses the diagonal of the loss's Hessian, up to a factor."""

    def __init__(self, loss: Loss, penalty: Penalty, curvature: np.ndarray) -> None:
        self._loss, self._penalty = loss, penalty
        self._scales = (1 / curvature).astype(np.float32)
        self.weights = np.zeros(len(curvature), np.float32)
        self._history: list[tuple[np.ndarray, np.ndarray, float]] = []  # s, y, s . y
        self.value, self._gradient = self._evaluate(self.weights)

    def step(self) -> bool:
        """Move to better weights. False if none were found."""
        l1, weights, slope = self._penalty.l1, self.weights, self._gradient
        if l1:
            slope = np.empty_like(slope)
            _steepest_slope(weights, self._gradient, l1, slope)
        direction = self._direction(slope)
        if not dot(slope, direction) < 0:
            return False
        size = 1.0 if self._history else 1 / float(np.abs(direction).max())
        moved, change = np.empty_like(weights), np.empty_like(weights)
        for _ in range(_TRIES):
            _move(weights, direction, slope, size, l1 > 0, moved, change)
            value, gradient = self._evaluate(moved)
            if value < self.value + 1e-4 * min(dot(slope, change), 0):
                self._remember(change, gradient - self._gradient)
                self.weights, self.value, self._gradient = moved, value, gradient
                return True
            size *= 0.4
        return False

    def _evaluate(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The whole objective, and the gradient of its smooth part."""
        (value, gradient), (l1, l2) = self._loss(weights), self._penalty
        gradient = gradient.astype(np.float32, copy=False)
        if l2:
            _add_scaled(gradient, l2, weights)
            value += l2 * dot(weights, weights) / 2
        if l1:
            value += l1 * float(np.abs(weights).sum(dtype=np.float64))
        return value if np.isfinite(value) else np.inf, gradient

    def _remember(self, s: np.ndarray, y: np.ndarray) -> None:
        if (product := dot(s, y)) > 0:  # summing over hidden paths makes the loss non-convex
            self._history = [*self._history, (s, y, product)][-_MEMORY:]

    def _direction(self, slope: np.ndarray) -> np.ndarray:
        """-H slope, by the two-loop recursion."""
        direction, shares = -slope, []
        for s, y, product in reversed(self._history):
            shares.append(dot(s, direction) / product)
            _add_scaled(direction, -shares[-1], y)
        direction *= self._scales
        if self._history:
            _, y, product = self._history[-1]
            direction *= np.float32(product / dot(y, y * self._scales))
        for s, y, product in self._history:
            _add_scaled(direction, shares.pop() - dot(y, direction) / product, s)
        return direction

    def state(self) -> dict[str, np.ndarray]:
        state = {"weights": self.weights}
        for k, (s, y, _) in enumerate(self._history):
            state[f"s{k}"], state[f"y{k}"] = s, y
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        def vector(name: str) -> np.ndarray:
            return np.array(state[name], np.float32).reshape(self._scales.shape)

        self.weights, self._history = vector("weights"), []
        for k in range(_MEMORY):
            if f"s{k}" in state:
                self._remember(vector(f"s{k}"), vector(f"y{k}"))
        self.value, self._gradient = self._evaluate(self.weights)


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """In a fixed order, unlike BLAS, whose result depends on its thread count."""
    lanes, whole = stack_array(np.float64, _LANES), len(a) - len(a) % _LANES
    lanes[:] = 0.0
    for i in range(0, whole, _LANES):
        for k in range(_LANES):
            lanes[k] += a[u(i + k)] * b[u(i + k)]
    total = 0.0
    for i in range(whole, len(a)):
        total += a[i] * b[i]
    for k in range(_LANES):
        total += lanes[k]
    return total


@kernel
def _add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += np.float32(factor) * source[i]


@kernel
def _steepest_slope(weights: np.ndarray, gradient: np.ndarray, l1: float, out: np.ndarray) -> None:
    """The gradient with the L1 term, which at zero takes the side that goes down, if any."""
    for i in range(len(weights)):
        up, down = gradient[i] + l1, gradient[i] - l1
        out[i] = up if weights[i] > 0 else down if weights[i] < 0 else min(up, 0) + max(down, 0)


@kernel
def _move(
    weights: np.ndarray,
    direction: np.ndarray,
    slope: np.ndarray,
    size: float,
    orthant: bool,
    moved: np.ndarray,
    change: np.ndarray,
) -> None:
    for i in range(len(weights)):
        value = weights[i] + np.float32(size) * direction[i]
        side = weights[i] if weights[i] else -slope[i]
        moved[i] = np.float32(0) if orthant and value * side <= 0 else value
        change[i] = moved[i] - weights[i]
