"""Run the optimiser to its end, with held-out checks and checkpoints."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from tadoru.core import progress
from tadoru.core.errors import require, require_choice
from tadoru.core.modelfile import Contents, checking, read_model, write_model
from tadoru.core.output import FilePath
from tadoru.morph.arguments import check_numbers
from tadoru.morph.training.objective import Objective
from tadoru.morph.training.optimiser import Optimiser, Penalty

PENALTIES = ("l2", "l1")
CHECKPOINT_SECONDS = 30.0
_DEFAULT_C = {"l2": 0.5, "l1": 2.0}
_ITERATIONS = {"l2": 35, "l1": 60}
_TOLERANCE = 1e-3  # stop when _WINDOW iterations improve the objective by less than this share
_WINDOW = 5
_PATIENCE = 10  # iterations without a gain on held-out text


class Iteration(NamedTuple):
    number: int
    objective: float  # for each word of the corpus, as is the next
    heldout_loss: float | None
    active_features: int


class History(NamedTuple):
    """An `Iteration`'s figures for every iteration, those before a checkpoint too."""

    objective: tuple[float, ...] = ()
    heldout_loss: tuple[float, ...] = ()


class Schedule(NamedTuple):
    penalty: Penalty
    iterations: int
    checkpoint: FilePath | None = None
    on_iteration: Callable[[Iteration], object] | None = None


def make_schedule(
    penalty: str,
    c: float | None,
    iterations: int | None,
    checkpoint: FilePath | None,
    on_iteration: Callable[[Iteration], object] | None,
) -> Schedule:
    require_choice("penalty", penalty, PENALTIES)
    check_numbers(c=c)
    check_numbers(whole=True, iterations=iterations)
    c = _DEFAULT_C[penalty] if c is None else c
    require(1e-9 <= c <= 1e9, f"c must be above 0 and at most 1e9, not {c}")
    require(
        iterations is None or iterations >= 1, f"iterations must be 1 or more, not {iterations}"
    )
    prior = Penalty(1 / c, 0.0) if penalty == "l1" else Penalty(0.0, 1 / c)
    return Schedule(prior, iterations or _ITERATIONS[penalty], checkpoint, on_iteration)


def fit(
    objective: Objective, schedule: Schedule, tokens: int, held_tokens: int
) -> tuple[np.ndarray, History]:
    """The weights, which with held-out text are the best on it, and how they were reached."""
    # A feature's variance under the model grows more slowly than its count.
    curvature = 1 + 0.3 * (objective.right + 0.02 * objective.seen) ** 0.7
    optimiser = Optimiser(objective, schedule.penalty, curvature)
    task = repr((schedule.penalty, held_tokens, optimiser.value)).encode()
    task_key = xxh3_64_hexdigest(task + objective.features.keys.tobytes())
    values: list[float] = []
    losses: list[float] = []
    best = optimiser.weights
    if (path := schedule.checkpoint) and os.path.exists(path):
        settings, arrays = read_model(path)
        require(
            settings.get("task") == task_key,
            f"{path} is from another corpus, lexicon or set of options; delete it or name another",
        )
        with checking(path):
            optimiser.restore(arrays)
            values, losses = (list(map(float, settings[name])) for name in ("values", "losses"))
            best = np.array(arrays["best"], np.float32).reshape(best.shape)

    def save() -> None:
        if path:
            record = {"task": task_key, "values": values, "losses": losses}
            write_model(path, Contents(record, {**optimiser.state(), "best": best}))

    saved = time.monotonic()
    with progress.task("Training", schedule.iterations - len(values)) as advance:
        while not _finished(values, losses, schedule) and optimiser.step():
            values.append(optimiser.value)
            if held_tokens:
                losses.append(objective.heldout_loss(optimiser.weights) / held_tokens)
            if not losses or losses[-1] == min(losses):
                best = optimiser.weights
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                save()
                saved = time.monotonic()
            if schedule.on_iteration:
                active = int(np.count_nonzero(optimiser.weights))
                loss = losses[-1] if losses else None
                schedule.on_iteration(Iteration(len(values), values[-1] / tokens, loss, active))
            advance(1)
    save()
    return best, History(tuple(value / tokens for value in values), tuple(losses))


def _finished(values: list[float], losses: list[float], schedule: Schedule) -> bool:
    settled = len(values) > _WINDOW and values[-1 - _WINDOW] < values[-1] * (1 + _TOLERANCE)
    overfitting = bool(losses) and len(losses) - 1 - int(np.argmin(losses)) >= _PATIENCE
    return len(values) >= schedule.iterations or settled or overfitting
