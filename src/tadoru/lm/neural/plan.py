"""The network and schedule that suit a text and a budget."""

import math
from typing import NamedTuple

from tadoru.lm.neural.cells import Shape
from tadoru.lm.neural.network import Dropout
from tadoru.lm.neural.options import Options

DEFAULT_MINUTES = 15.0
DEFAULT_ORDER = 6
STEPS = 35  # that a gradient is followed back through
BATCHES = 12  # in a segment, which starts from a fresh state

_TOKENS_PER_WEIGHT = 9  # the best trade of size against reading, for a given amount of work
_CORE_SPEED = 1e10  # multiply-adds of the forward pass that a core gets through in a second
_THREAD_WORK = 100_000_000  # multiply-adds in a batch that are worth a thread
_MAX_EPOCHS = 40  # in a time budget: by then a text has nothing more to teach
_LEAST_STEPS = 400  # unless it is tiny
_WARM_UP = 30  # steps


class Machine(NamedTuple):
    gpu: bool
    threads: int
    bfloat16: bool

    @property
    def speed(self) -> float:
        """A rough figure will do: hidden sizes go with its fourth root."""
        return _CORE_SPEED * (20 if self.gpu else min(self.threads, 6) * (1 + 1.5 * self.bfloat16))


class Plan(NamedTuple):
    shape: Shape
    max_vectors: int
    lanes: int
    dropout: float  # once the text has been read a few times
    rate: float
    decay: float

    def threads(self, most: int) -> int:
        """A small batch takes longer to share out than to do."""
        return min(most, 1 + _work(self.shape) * self.lanes * STEPS // _THREAD_WORK)

    def most_epochs(self, size: int) -> float:
        """In a time budget, for a text of `size` tokens."""
        return max(_MAX_EPOCHS, _LEAST_STEPS * STEPS * self.lanes / size)

    def dropout_at(self, epochs: float) -> Dropout:
        """Text that is new cannot be overfitted, so dropout starts near zero."""
        rate = self.dropout * min(epochs / 3, 1)
        return Dropout(0.4 * rate, rate, rate / 2, 0.6 * rate, 0.4 * rate)

    def rate_at(self, step: int, done: float) -> float:
        """`done` is the share of the budget that is spent."""
        return self.rate * min((step + 1) / _WARM_UP, 1 - done)


def make_plan(cell: str, order: int | None, options: Options, size: int, machine: Machine) -> Plan:
    """For a text of `size` tokens."""
    if options.epochs:
        tokens = options.epochs * size
        wanted = tokens / 2  # time is no object, so only the text limits the size
    else:
        work = 60 * (options.minutes or DEFAULT_MINUTES) * machine.speed
        tokens = min(math.sqrt(work * _TOKENS_PER_WEIGHT), _MAX_EPOCHS * size)
        wanted = tokens / _TOKENS_PER_WEIGHT
    window = (order or DEFAULT_ORDER) - 1 if cell == "window" else 1
    largest = 1024 if machine.gpu else 512
    shapes = [_shape(cell, hidden, window) for hidden in range(64, largest + 1, 32)]
    shape = min(shapes, key=lambda shape: abs(_work(shape) - min(wanted, 2.2 * size)))
    epochs = tokens / size
    dropout = min(0.095 * math.log2(max(epochs, 1)), 0.5)
    return Plan(
        shape if options.hidden is None else _shape(cell, options.hidden, window),
        max_vectors=int(min(max(tokens / 600, 10_000), 50_000)),
        lanes=min(max(size // (200 * STEPS), 2), 128 if machine.gpu else 64),
        dropout=dropout if options.dropout is None else options.dropout,
        rate=0.007,
        decay=0.13,
    )


def _shape(cell: str, hidden: int, window: int) -> Shape:
    return Shape(cell, min(max(16 * round(hidden / 26), 16), 384), hidden, window)


def _work(shape: Shape) -> int:
    """Multiply-adds for each token."""
    output = shape.width * (2 * (shape.hidden + shape.width) + 1200)
    return output + sum(map(math.prod, shape.weights().values()))
