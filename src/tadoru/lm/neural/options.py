"""What users may choose about neural training. Checking it needs no PyTorch."""

import math
from typing import Any, NamedTuple

import numpy as np

from tadoru.core.errors import require
from tadoru.core.output import FilePath

CELLS = ("window", "rnn", "gru", "lstm")
MAX_HIDDEN = 4096
MAX_WINDOW = 32


class Options(NamedTuple):
    minutes: float | None = None
    epochs: float | None = None
    hidden: int | None = None
    dropout: float | None = None
    seed: int | None = None
    device: str | None = None
    checkpoint: FilePath | None = None

    def plain(self) -> Options:
        """With Python's own numbers in place of NumPy's, which a file's settings cannot hold."""
        values: list[Any] = [v.item() if isinstance(v, np.generic) else v for v in self]
        return Options(*values)

    def check(self, kind: str, order: int | None) -> None:
        for name, value in self._asdict().items():
            require(
                value is None or kind in CELLS,
                f"--{name} is for neural models; add --kind {', '.join(CELLS[:-1])} or lstm",
            )
        if kind not in CELLS:
            return
        for name, amount in ("minutes", self.minutes), ("epochs", self.epochs):
            within = amount is None or 0 < amount < math.inf
            require(within, f"--{name} must be above 0, not {amount}")
        require(None in (self.minutes, self.epochs), "give --minutes or --epochs, not both")
        within = self.hidden is None or 1 <= self.hidden <= MAX_HIDDEN
        require(within, f"--hidden must be 1 to {MAX_HIDDEN}, not {self.hidden}")
        within = self.dropout is None or 0 <= self.dropout < 1
        require(within, f"--dropout must be at least 0 and below 1, not {self.dropout}")
        require(self.seed is None or self.seed >= 0, "--seed must be 0 or more")
        require(
            order is None or kind == "window",
            f"--kind {kind} has no order, since it reads all that came before; leave --order out",
        )
        within = order is None or 2 <= order <= MAX_WINDOW + 1
        require(within, f"--order must be 2 to {MAX_WINDOW + 1} for a window, not {order}")
