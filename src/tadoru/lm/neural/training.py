"""From text to a neural model, within a budget of time or epochs."""

import dataclasses
import math
import os
from time import monotonic, process_time
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from tadoru.core import progress
from tadoru.core.errors import require
from tadoru.core.modelfile import Contents, checking, nested, unnested
from tadoru.core.store import DiskStore
from tadoru.core.threads import thread_count
from tadoru.lm.corpus import Corpus
from tadoru.lm.counting import Material
from tadoru.lm.neural.cells import Shape
from tadoru.lm.neural.checkpoint import check_checkpoint, read_checkpoint, write_checkpoint
from tadoru.lm.neural.model import History, NeuralModel
from tadoru.lm.neural.network import weight_sizes
from tadoru.lm.neural.options import Options
from tadoru.lm.neural.pace import Pace
from tadoru.lm.neural.plan import (
    BATCHES,
    DEFAULT_MINUTES,
    STEPS,
    Machine,
    Plan,
    make_plan,
)
from tadoru.lm.neural.runtime import (
    choose_device,
    plain_messages,
    prefers_bfloat16,
    reusing_memory,
    torch,
    torch_threads,
)
from tadoru.lm.neural.seeding import seed_network
from tadoru.lm.neural.stream import MAX_HELD_OUT, Stream
from tadoru.lm.neural.trainer import Trainer
from tadoru.lm.neural.units import Units
from tadoru.lm.sentences import encode_block, predicted
from tadoru.lm.source import Source

SAVE_SECONDS = 30.0  # the most work that an interruption loses
CHECKS = 12  # on held-out text


@dataclasses.dataclass
class _Position:
    rounds: int = 0  # a round is one segment in each lane
    epochs: float = 0.0
    seconds: float = 0.0
    setup: float = 0.0  # the seconds before the first round
    done: float = 0.0  # the share of the budget that is spent
    history: History = dataclasses.field(default_factory=list)


def train_neural(
    material: Material,
    cell: str,
    order: int | None,
    heldout: Source | None,
    options: Options,
    store: DiskStore,
) -> NeuralModel:
    started = monotonic()
    device, threads = choose_device(options.device), thread_count(material.threads)
    machine = Machine(device.type != "cpu", threads, prefers_bfloat16(device))
    if options.checkpoint is not None:
        check_checkpoint(options.checkpoint)
    with plain_messages(), torch_threads(threads), torch.random.fork_rng([]):
        corpus, path = material.read(store), store.folder() / "stream"
        stream = Stream(corpus.ids, len(corpus.vocabulary), path, heldout is None)
        held_out = stream.held_out if heldout is None else _read_held_out(heldout, corpus)
        if not len(held_out):  # a text of a few words has none to spare
            held_out = stream.read(0, stream.size)
        job = {
            "text": xxh3_128_hexdigest(corpus.vocabulary.lines + stream.digest.encode()),
            "--heldout": xxh3_128_hexdigest(held_out.data),
            "--kind": cell,
            "--order": order,
        }
        for name in "minutes", "epochs", "hidden", "dropout", "seed":
            job[f"--{name}"] = getattr(options, name)
        if saved := read_checkpoint(options.checkpoint, job):
            with checking(options.checkpoint or ""):
                run = _Run.resumed(saved, corpus, options, device, machine)
            del saved  # Windows cannot replace a file that is mapped
            progress.announce_once(f"resuming at {run.at.done:.0%}, from {options.checkpoint}")
        else:
            plan = make_plan(cell, order, options, stream.size, machine)
            _seed_generator(options.seed)
            units, weights = seed_network(corpus.vocabulary, stream, plan.shape, plan.max_vectors)
            run = _Run(
                plan, units, Trainer(plan, units, weights, device, machine.bfloat16), options
            )
            run.at.seconds = run.at.setup = monotonic() - started
        with reusing_memory():
            run.finish(stream, held_out, job, Pace(run.plan.threads(threads)))
    if not run.best and options.checkpoint:  # it would be in the way of the next attempt
        os.remove(options.checkpoint)
    require(run.best, "training diverged; try another --seed, or a smaller --hidden")
    parts = run.plan.shape, run.units, run.best, run.at.history
    return NeuralModel(corpus.vocabulary, corpus.tokenizer, *parts)


def _read_held_out(source: Source, corpus: Corpus) -> np.ndarray:
    ids = source.stream(
        lambda block: encode_block(corpus.vocabulary, corpus.tokenizer, block), MAX_HELD_OUT
    )
    return ids[predicted(ids)][:MAX_HELD_OUT]


def _seed_generator(seed: int | None, *stage: int) -> None:
    """Each round has random numbers of its own, so that a checkpoint need not store any."""
    sequence = np.random.SeedSequence(seed or 0, spawn_key=stage)
    torch.default_generator.manual_seed(int(sequence.generate_state(1)[0]))


class _Run:
    def __init__(self, plan: Plan, units: Units, trainer: Trainer, options: Options) -> None:
        self.plan, self.units, self.trainer, self.options = plan, units, trainer, options
        self.at = _Position()
        self.best: dict[str, np.ndarray] = {}

    def finish(self, stream: Stream, held_out: np.ndarray, job: dict[str, Any], pace: Pace) -> None:
        at, losses = self.at, []
        began, saved = monotonic() - at.seconds, at.seconds
        with progress.task("Training", 1.0) as advance:
            advance(at.done)
            while at.done < 1:
                before, clock, processor = at.done, monotonic(), process_time()
                with torch_threads(pace.threads):
                    losses += self._round(stream, began)
                    if not self.options.epochs:  # with which the weights must be repeatable
                        pace.record(monotonic() - clock, process_time() - processor)
                    if int(at.done * CHECKS) > int(before * CHECKS):
                        self._check(held_out, float(np.mean(losses)), began)
                        losses = []
                at.seconds = monotonic() - began
                if self.options.checkpoint and (at.done == 1 or at.seconds >= saved + SAVE_SECONDS):
                    write_checkpoint(self.options.checkpoint, job, self._contents())
                    saved = at.seconds
                advance(at.done - before)

    def _share_spent(self, size: int, seconds: float) -> float:
        epochs = self.at.epochs
        if self.options.epochs:
            return min(epochs / self.options.epochs, 1)
        budget = 60 * (self.options.minutes or DEFAULT_MINUTES)
        closing = min(0.1 * budget, 10)  # to start Python, check and save
        training = max(budget - closing - self.at.setup, budget / 4)
        return min(
            max((seconds - self.at.setup) / training, epochs / self.plan.most_epochs(size)), 1
        )

    def _round(self, stream: Stream, began: float) -> list[float]:
        at, lanes, seed = self.at, self.plan.lanes, self.options.seed or 0
        _seed_generator(seed, at.rounds)
        ids = stream.segments(at.rounds * lanes, lanes, STEPS * BATCHES, seed)
        state, losses = None, []
        for batch in range(BATCHES):
            piece = ids[batch * STEPS : (batch + 1) * STEPS + 1]
            loss, state = self.trainer.learn(piece, state, at.epochs, at.done)
            losses.append(loss)
            at.epochs = (at.rounds * BATCHES + batch + 1) * STEPS * lanes / stream.size
            at.done = self._share_spent(stream.size, monotonic() - began)
            if at.done == 1:
                break
        at.rounds += 1
        return losses

    def _check(self, held_out: np.ndarray, loss: float, began: float) -> None:
        self.trainer.update_average()
        found = self.trainer.check(held_out)
        if found < min((row["heldout"] for row in self.at.history), default=math.inf):
            self.best = {name: w.cpu().numpy().copy() for name, w in self.trainer.average.items()}
        if math.isfinite(found + loss):
            seconds, epochs = monotonic() - began, self.at.epochs
            training = math.exp(min(loss, 700))
            row = {"seconds": seconds, "epochs": epochs, "training": training, "heldout": found}
            self.at.history.append({name: round(value, 3) for name, value in row.items()})

    def _contents(self) -> Contents:
        settings = {"plan": self.plan._asdict(), "position": dataclasses.asdict(self.at)}
        inner = {"trainer": self.trainer.contents(), "best": Contents({}, self.best)}
        return nested(settings, self.units._asdict(), inner)

    @classmethod
    def resumed(
        cls, saved: Contents, corpus: Corpus, options: Options, device: Any, machine: Machine
    ) -> _Run:
        plan = Plan(**saved.settings["plan"])
        plan = plan._replace(shape=Shape(*plan.shape))
        units = Units(*(saved.arrays[name].copy() for name in Units._fields))
        units.check(len(corpus.vocabulary))
        blank = {name: torch.zeros(size) for name, size in weight_sizes(plan.shape, units).items()}
        run = cls(plan, units, Trainer(plan, units, blank, device, machine.bfloat16), options)
        run.trainer.resume(unnested(saved, "trainer"))
        run.at = _Position(**saved.settings["position"])
        run.best = {name: array.copy() for name, array in unnested(saved, "best").arrays.items()}
        return run
