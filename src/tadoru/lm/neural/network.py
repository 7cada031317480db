"""From units to the probabilities of the next one.

    e = norm(class vector + the unit's offset)
    h = cell(e, state)
    z = sharpness * norm(P [h; e] + G (silu(A [h; e]) * B [h; e])), with biases
    p(class) = softmax(class vectors . z + bias),  p(unit | class) = softmax(offsets . z + bias)

The same vectors serve input and output. Weights are a plain dict of tensors, so that the ones
being trained, their running average and a mapped file all run the same code.
"""

from typing import NamedTuple

import numpy as np

from tadoru.lm.neural.cells import CELL, Shape, Tensor, Weights
from tadoru.lm.neural.runtime import linear, torch
from tadoru.lm.neural.units import Units

NO_WORD = -1  # an input that stands for whatever came before a text

functional = torch.nn.functional


class Dropout(NamedTuple):
    """The share of each that is zeroed. A lane keeps one mask for all its steps."""

    offsets: float = 0.0  # whole ones, so that a word is read as its class
    vectors: float = 0.0
    recurrent: float = 0.0
    hidden: float = 0.0
    output: float = 0.0


_NO_DROPOUT = Dropout()


def weight_sizes(shape: Shape, units: Units) -> dict[str, tuple[int, ...]]:
    classes, grouped = len(units.bounds) - 1, units.total - units.lone
    return {
        "classes": (classes, shape.width),
        "class_bias": (classes,),
        "offsets": (grouped, shape.width),
        "offset_bias": (grouped,),
        **shape.weights(),
        "projection": (shape.width + 2 * shape.gates, shape.hidden + shape.width),  # P, A and B
        "projection_bias": (shape.width + 2 * shape.gates,),
        "gated": (shape.width, shape.gates),
        "sharpness": (1,),
    }


def _dropped(values: Tensor, rate: float, size: tuple[int, ...]) -> Tensor:
    if not rate:
        return values
    return values * ((torch.rand(size) >= rate) / (1 - rate)).to(values.device, values.dtype)


class Network:
    def __init__(self, shape: Shape, units: Units, weights: Weights) -> None:
        self.shape, self.units, self.weights = shape, units, weights
        self.device, self.lone = weights["classes"].device, units.lone
        self._sizes = np.diff(units.bounds)[self.lone :].tolist()
        self.class_of = torch.tensor(units.class_of(), device=self.device)
        self._bounds = torch.tensor(units.bounds, device=self.device)

    def fresh(self, lanes: int) -> Tensor:
        parts, size = self.shape.state
        return torch.zeros(parts, lanes, size, device=self.device)

    def vectors(self, units: Tensor, dropout: float = 0.0) -> Tensor:
        vectors = functional.embedding(self.class_of[units], self.weights["classes"])
        if self._sizes:
            places, on_cpu = (units - self.lone).clamp(min=0), self.device.type == "cpu"
            offsets = functional.embedding(places, self.weights["offsets"], sparse=on_cpu)
            kept = units >= self.lone
            if dropout:
                kept &= (torch.rand(self.units.total) >= dropout).to(self.device)[units]
            vectors = vectors + offsets * kept[..., None]
        return vectors

    def embed(self, units: Tensor, dropout: float = 0.0) -> Tensor:
        """e for each of the units."""
        vectors = self.vectors(units, dropout) * (units != NO_WORD)[..., None]
        return functional.layer_norm(vectors, (self.shape.width,))

    def read(
        self, units: Tensor, state: Tensor, rates: Dropout = _NO_DROPOUT
    ) -> tuple[Tensor, Tensor]:
        """z after each of the units [time, lane], and the state after the last."""
        return self.read_embedded(self.embed(units, rates.offsets), state, rates)

    def read_embedded(
        self, vectors: Tensor, state: Tensor, rates: Dropout = _NO_DROPOUT
    ) -> tuple[Tensor, Tensor]:
        w, width = dict(self.weights), (self.shape.width,)
        vectors = _dropped(vectors, rates.vectors, vectors.shape[1:])
        if "recurrent" in w:
            w["recurrent"] = _dropped(w["recurrent"], rates.recurrent, (self.shape.hidden,))
        hidden, state = CELL[self.shape.cell](w, vectors, state)
        hidden = _dropped(hidden, rates.hidden, hidden.shape[1:])
        both = torch.cat([hidden, vectors.to(hidden.dtype)], 2)
        projected = linear(both, w["projection"], w["projection_bias"])
        z, gate, value = projected.split_with_sizes([*width, self.shape.gates, self.shape.gates], 2)
        gated = _dropped(functional.silu(gate) * value, rates.hidden, gate.shape[1:])
        z = z + linear(gated, w["gated"], None)
        z = functional.layer_norm(z.float(), width) * w["sharpness"]
        return _dropped(z, rates.output, z.shape[1:]), state.float()

    def over_classes(self, z: Tensor) -> Tensor:
        """ln p(class), for each row of z."""
        logits = linear(z, self.weights["classes"], self.weights["class_bias"])
        return logits.float().log_softmax(-1)

    def groups(self) -> list[tuple[Tensor, Tensor]]:
        """The offsets and biases of each class that has several units."""
        parts = (self.weights[name].split(self._sizes) for name in ("offsets", "offset_bias"))
        return list(zip(*parts, strict=True)) if self._sizes else []

    @staticmethod
    def within(z: Tensor, group: tuple[Tensor, Tensor]) -> Tensor:
        """ln p(unit | class) for the units of one group, for each row of z."""
        return functional.linear(z, *group).float().log_softmax(-1)

    def log_probabilities(self, z: Tensor, units: Tensor) -> Tensor:
        """ln p(units[i]) given z[i]."""
        classes = self.class_of[units]
        found = self.over_classes(z).gather(1, classes[:, None])[:, 0]
        counts = classes.bincount(minlength=len(self._bounds) - 1)[self.lone :].tolist()
        if not any(counts):
            return found
        rows = classes.argsort(stable=True)[-sum(counts) :]
        places = (units - self._bounds[classes])[rows, None]
        parts = z.index_select(0, rows).split(counts), places.split(counts), self.groups()
        # In bfloat16, each new number of rows would cost more to set up than to multiply.
        with torch.autocast("cpu", enabled=False):
            inner = [
                self.within(part, group).gather(1, place)
                for part, place, group in zip(*parts, strict=True)
                if len(place)
            ]
        return found.index_add(0, rows, torch.cat(inner)[:, 0])
