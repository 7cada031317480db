"""The weights that are being trained, and what is done to them with each batch."""

import math

import numpy as np

from tadoru.core.modelfile import Contents
from tadoru.core.threads import spans
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.neural.cells import Tensor
from tadoru.lm.neural.network import NO_WORD, Network
from tadoru.lm.neural.optimiser import Optimiser
from tadoru.lm.neural.plan import Plan
from tadoru.lm.neural.runtime import shared, torch
from tadoru.lm.neural.units import Units

_AVERAGED = 0.1  # the running average covers about this share of the steps so far
_AVERAGE_EVERY = 6
_CHECK_LANES = 16
_NUDGES = (1.0, 0.96, 1.03)


class Trainer:
    def __init__(
        self,
        plan: Plan,
        units: Units,
        weights: dict[str, Tensor],
        device: torch.device,
        bfloat16: bool,
    ) -> None:
        self._plan, self._units, self._bfloat16 = plan, units, bfloat16
        self._weights, self.average = (
            {name: weight.to(device, copy=True) for name, weight in weights.items()} for _ in "12"
        )
        self._learnt = {n: w.requires_grad_() for n, w in self._weights.items() if n != "sharpness"}
        self._network = Network(plan.shape, units, self._weights)
        self._optimiser = Optimiser(self._learnt, bfloat16)

    def _as_units(self, ids: np.ndarray) -> Tensor:
        return torch.from_numpy(self._units.unit_of[ids]).to(self._network.device)

    def learn(
        self, ids: np.ndarray, state: Tensor | None, epochs: float, done: float
    ) -> tuple[float, Tensor]:
        """One step on ids [time + 1, lane]. Return the mean loss, and the state to go on from."""
        network, units = self._network, self._as_units(ids)
        inputs = units[:-1].masked_fill(torch.tensor(ids[:-1] == BOS, device=units.device), NO_WORD)
        state = network.fresh(ids.shape[1]) if state is None else state
        with torch.autocast("cpu", enabled=self._bfloat16):
            z, state = network.read(inputs, state, self._plan.dropout_at(epochs))
            loss = -network.log_probabilities(z.flatten(0, 1), units[1:].flatten()).mean()
        loss.backward()
        self._optimiser.step(self._plan.rate_at(self._optimiser.steps, done), self._plan.decay)
        if self._optimiser.steps % _AVERAGE_EVERY == 0:
            self.update_average()
        return loss.item() - float(self._units.log_share[ids[1:]].mean()), state.detach()

    def update_average(self) -> None:
        share = min(_AVERAGE_EVERY / (_AVERAGED * max(self._optimiser.steps, 1)), 1)
        for name, weight in self._learnt.items():
            self.average[name].lerp_(weight.detach(), share)

    @torch.no_grad()
    def check(self, words: np.ndarray) -> float:
        """The averaged weights' perplexity on held-out text, read as a few stretches at once.

        A network is surer of new text than it should be, so its sharpness is adjusted here.
        """
        network = Network(self._plan.shape, self._units, self.average)
        lanes = min(len(words) // 1000 + 1, _CHECK_LANES)
        ids = np.append(EOS, words)[: len(words) // lanes * lanes + 1]
        inputs, targets = (self._as_units(part).view(lanes, -1).T for part in (ids[:-1], ids[1:]))
        totals = np.full(len(_NUDGES), self._units.log_share[ids[1:]].sum(dtype=float))
        state = network.fresh(lanes)
        for start, stop in spans(len(inputs), 256):
            z, state = network.read(inputs[start:stop], state)
            z, units = z.flatten(0, 1), targets[start:stop].flatten()
            totals += [network.log_probabilities(n * z, units).sum().item() for n in _NUDGES]
        self.average["sharpness"] *= _NUDGES[totals.argmax()]
        return math.exp(min(-totals.max() / targets.numel(), 700))

    def _tensors(self) -> dict[str, Tensor]:
        average = {f"{name}.average": weight for name, weight in self.average.items()}
        return self._weights | average | self._optimiser.memory

    def contents(self) -> Contents:
        arrays = {name: t.detach().cpu().numpy() for name, t in self._tensors().items()}
        return Contents({"steps": self._optimiser.steps}, arrays)

    def resume(self, contents: Contents) -> None:
        self._optimiser.steps = int(contents.settings["steps"])
        for name, tensor in self._tensors().items():
            tensor.detach().copy_(shared(contents.arrays[name].reshape(tensor.shape)))
