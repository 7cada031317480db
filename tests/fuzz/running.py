"""Run mutants in a child process, so that a crash, a hang or a huge allocation names its seed."""

import multiprocessing
import random
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

from tadoru import TadoruError

PATIENCE = 60  # seconds for one input, which may have to compile a kernel
MEMORY = 1 << 30  # that one may ask for
THOROUGH = 0.05  # the share of mutants that also get the slow uses


class Unavailable(Exception):
    """A target needs something that is not installed."""


class Sample(NamedTuple):
    sound: bytes
    mutate: Callable  # (sound, chance) -> data
    use: Callable  # (data, thorough): may raise TadoruError and nothing else


class Target(NamedTuple):
    share: int  # of a run's inputs
    samples: Callable  # (folder) -> samples


class Result(NamedTuple):
    refused: int
    failures: dict  # the seeds of each distinct one


def prepare(target, folder):
    """Its samples, each used once: that shows them to be sound, and compiles the kernels."""
    with warnings.catch_warnings(action="ignore"):
        samples = list(target.samples(folder))
        for sample in samples:
            sample.use(sample.sound, True)
    return samples


def attempt(samples, seed):
    """The error with which this seed's mutant is refused, if it is."""
    chance = random.Random(seed)
    sound, mutate, use = chance.choice(samples)
    try:
        use(mutate(sound, chance), chance.random() < THOROUGH)
    except TadoruError as error:
        # Loaders report any IndexError as damage, but a kernel's is a crash once checks are off.
        cause = error
        while cause := cause.__context__:
            if isinstance(cause, IndexError) and str(cause) == "index is out of bounds":
                raise cause from None
        return error
    return None


def fuzz(samples, seeds):
    context = multiprocessing.get_context("fork")
    progress, failures = context.RawArray("q", [seeds.start, 0]), {}  # the seed; those refused
    while progress[0] < seeds.stop:
        reports, sender = context.Pipe(duplex=False)
        child = context.Process(target=_work, args=(samples, seeds.stop, progress, sender))
        child.start()
        sender.close()
        try:
            hung = _listen(reports, progress, failures)
            child.join(0 if hung else PATIENCE)
        finally:
            child.kill()
            child.join()
        if progress[0] < seeds.stop:
            fault = "a hang" if hung else f"a crash with status {child.exitcode}"
            failures.setdefault(fault, []).append(progress[0])
            progress[0] += 1
    return Result(progress[1], failures)


def _listen(reports, progress, failures):
    """Gather the child's failures until it ends. Returns whether it is stuck instead."""
    messages = {}
    while True:
        seed = progress[0]
        if reports.poll(PATIENCE):
            try:
                seed, place, message = reports.recv()
            except EOFError:
                return False
            failures.setdefault(f"{place}: {messages.setdefault(place, message)}", []).append(seed)
        elif progress[0] == seed:
            return True


def _work(samples, stop, progress, sender):
    warnings.simplefilter("ignore")
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + MEMORY,) * 2)
    for seed in range(progress[0], stop):
        try:
            progress[1] += attempt(samples, seed) is not None
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "tadoru" in Path(frame.filename).parts] or frames
            place = f"{type(error).__name__} at {Path(own[-1].filename).name}:{own[-1].lineno}"
            sender.send((seed, place, f"{error!s:.200}"))
        progress[0] = seed + 1
