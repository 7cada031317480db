"""One step downhill: AdamW for vectors and biases, and a whitened step for the matrices.

A matrix's inputs are strongly correlated, so its gradient G lies mostly along a few directions.
Multiplying by (G'G)^(-1/2), averaged over recent steps, lets it learn along all of them at once.
This is one side of Shampoo (Gupta, Koren and Singer, 2018).
"""

import math
from typing import Any

from tadoru.core.threads import spans
from tadoru.lm.neural.cells import Tensor
from tadoru.lm.neural.runtime import adamw, torch

_MATRICES = ("input", "recurrent", "projection", "gated")
_BLOCK = 768  # columns that are whitened together: the time goes with the cube
_MAX_NORM = 1.0
_MOMENTUM = 0.9
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "fused": True}
_ADAM |= {"amsgrad": False, "maximize": False}
_MATRIX_STEP = 0.25  # the size of each number's change, as a share of the rate: about Adam's
_EARLY, _OBSERVE, _REFRESH = 10, 8, 48  # in steps


class Optimiser:
    def __init__(self, weights: dict[str, Tensor], bfloat16: bool) -> None:
        self._weights, self._bfloat16, self.steps = weights, bfloat16, 0
        self._matrices = [name for name in _MATRICES if name in weights]
        others = [name for name, w in weights.items() if name not in _MATRICES and w.numel()]
        self._vectors, self._biases = ([n for n in others if weights[n].dim() == d] for d in (2, 1))
        self.memory: dict[str, Tensor] = {}  # all that it remembers, for checkpoints
        for name, weight in weights.items():
            square, rows = (min(weight.shape[-1], _BLOCK), weight.shape[-1]), (len(weight), 1)
            sizes: dict[str, tuple[int, ...]] = (
                {"momentum": weight.shape, "moment": square, "whitener": square, "rows": rows}
                if name in _MATRICES
                else {"exp_avg": weight.shape, "exp_avg_sq": weight.shape, "step": ()}
            )
            self.memory |= {f"{name}.{key}": weight.new_zeros(size) for key, size in sizes.items()}

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        """Use and clear the gradients. Weights other than biases shrink by rate * decay."""
        for weight in self._weights.values():
            weight.grad = (
                torch.zeros_like(weight) if weight.grad is None else weight.grad.to_dense()
            )
        gradients = [w.grad.flatten() for w in self._weights.values() if w.grad is not None]
        norm = math.sqrt(torch.stack([gradient @ gradient for gradient in gradients]).sum())
        if math.isfinite(norm):  # one overflow must not spoil every weight
            for gradient in gradients if norm > _MAX_NORM else []:
                gradient *= _MAX_NORM / norm
            self._adam_step(self._vectors, rate, decay)
            self._adam_step(self._biases, rate / 2, 0.0)
            for name in self._matrices:
                weight, change = self._weights[name], self._whitened(name)
                weight.mul_(1 - rate * decay).sub_(change, alpha=rate * _MATRIX_STEP)
            self.steps += 1
        for weight in self._weights.values():
            weight.grad = None

    def _adam_step(self, names: list[str], rate: float, decay: float) -> None:
        """The class AdamW would import PyTorch's compiler: seconds at start, and noise at exit."""
        weights = [self._weights[name] for name in names]
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        means, squares, steps = (
            [self.memory[f"{name}.{key}"] for name in names]
            for key in ("exp_avg", "exp_avg_sq", "step")
        )
        adamw(weights, gradients, means, squares, [], steps, lr=rate, weight_decay=decay, **_ADAM)

    def _whitened(self, name: str) -> Tensor:
        """The direction to move in, with rows of a like size and numbers of about size one."""
        gradient = self._weights[name].grad
        assert gradient is not None
        momentum, moment, whitener, rows = (
            self.memory[f"{name}.{key}"] for key in ("momentum", "moment", "whitener", "rows")
        )
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        for start, stop in spans(gradient.shape[1], _BLOCK):
            part, square = gradient[:, start:stop], (slice(stop - start), slice(start, stop))
            if self.steps < _EARLY or self.steps % _OBSERVE == 0:
                moment[square].addmm_(part.T, part, beta=0.9)
            if self.steps in (0, 1, 3, _EARLY) or self.steps % _REFRESH == 0:
                whitener[square] = _inverse_root(moment[square].cpu())
            part.lerp_(momentum[:, start:stop], _MOMENTUM)
            with torch.autocast("cpu", enabled=self._bfloat16):
                part.copy_(part @ whitener[square])
        change = gradient
        rows.lerp_(change.norm(dim=1, keepdim=True) ** 2, 0.05 if self.steps else 1.0)
        change /= rows.sqrt() + 1e-8
        return change.mul_(math.sqrt(change.numel()) / (change.norm() + 1e-8))


def _inverse_root(moment: Tensor) -> Tensor:
    # The ridge also keeps the eigenvalues apart from zero, where the solver can fail.
    ridge = 1e-6 * moment.trace() + 1e-20
    values, vectors = torch.linalg.eigh(moment + ridge * torch.eye(len(moment)))
    return (vectors * values.clamp(min=ridge).rsqrt()) @ vectors.T
