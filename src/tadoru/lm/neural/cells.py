"""The four ways to turn word vectors into a hidden layer.

Each takes inputs [time, lane, width] and a state [part, lane, size], and returns the hidden layer
[time, lane, hidden] and the state after the last input.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tadoru.lm.neural.runtime import linear, torch

Tensor = torch.Tensor
Weights = Mapping[str, Tensor]


class Shape(NamedTuple):
    cell: str
    width: int  # of a word's vector
    hidden: int
    window: int = 1  # how many words the hidden layer sees directly

    @property
    def gates(self) -> int:
        """The size of the gated layer that follows the cell."""
        return -(-self.width // 2)

    @property
    def state(self) -> tuple[int, int]:
        """The parts of a state, and the size of each."""
        if self.cell == "window":
            return self.window - 1, self.width
        return 1 + (self.cell == "lstm"), self.hidden

    def weights(self) -> dict[str, tuple[int, ...]]:
        """The size of each of the cell's arrays. Gates are in PyTorch's order."""
        rows = self.hidden * {"gru": 3, "lstm": 4}.get(self.cell, 1)
        sizes = {"input": (rows, self.window * self.width), "input_bias": (rows,)}
        if self.cell != "window":
            sizes |= {"recurrent": (rows, self.hidden), "recurrent_bias": (rows,)}
        return sizes


def _window(w: Weights, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """h = gelu(W [e1; ...; en] + b). The state is the latest vectors."""
    seen = torch.cat([state, inputs])
    joined = torch.cat([seen[i : i + len(inputs)] for i in range(len(state) + 1)], dim=2)
    hidden = linear(joined, w["input"], w["input_bias"])
    return torch.nn.functional.gelu(hidden), seen[len(inputs) :]


def _layer(w: Weights) -> tuple[list[Tensor], bool, int, float, bool, bool, bool]:
    """The arguments with which torch.nn.RNN, GRU and LSTM run one layer with biases."""
    arrays = [w["input"], w["recurrent"], w["input_bias"], w["recurrent_bias"]]
    return arrays, True, 1, 0.0, torch.is_grad_enabled(), False, False


def _rnn(w: Weights, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """h = tanh(Wh h + We e + b)."""
    return torch.rnn_tanh(inputs, state, *_layer(w))


def _gru(w: Weights, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    return torch.gru(inputs, state, *_layer(w))


def _lstm(w: Weights, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    if len(inputs) == 1:  # the fused layer repacks its weights on every call
        after = torch.lstm_cell(inputs[0], (state[0], state[1]), *_layer(w)[0])
        return after[0][None], torch.stack(after)
    hidden, h, c = torch.lstm(inputs, (state[:1], state[1:]), *_layer(w))
    return hidden, torch.cat([h, c])


CELL: dict[str, Callable[[Weights, Tensor, Tensor], tuple[Tensor, Tensor]]] = {
    "window": _window,
    "rnn": _rnn,
    "gru": _gru,
    "lstm": _lstm,
}
