"""Timing that every benchmark shares."""

import functools
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

TADORU = str(Path(sys.executable).with_name("tadoru"))
SCRATCH = Path(os.environ.get("TADORU_SCRATCH") or Path(__file__).parents[1] / "build/benchmarks")


class Missing(Exception):
    """A corpus or a peer that a benchmark needs is not here."""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int


def corpus(name: str) -> Path:
    """A file of TADORU_DATA, such as "lm/ptb.test.txt", unpacked into the scratch folder."""
    target = SCRATCH / Path(name).name
    if not target.exists():
        if "TADORU_DATA" not in os.environ:
            raise Missing("set TADORU_DATA")
        SCRATCH.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".part")
        packed = Path(os.environ["TADORU_DATA"], f"{name}.xz")
        with lzma.open(packed) as source, partial.open("wb") as file:
            shutil.copyfileobj(source, file)
        partial.rename(target)
    return target


def program(name: str) -> str:
    """A peer's program: beside this Python, where `make peers` puts some, or on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if found := shutil.which(name, path=path):
        return found
    raise Missing(f"{name} is not installed; run `make peers`")


def run(
    *command: object,
    stdin: Path | None = None,
    env: dict[str, str] | None = None,
    allowed: tuple[int, ...] = (0,),
) -> Run:
    """Time a whole process. GNU time measures the peak: a child of ours would inherit our own."""
    with open(stdin or os.devnull, "rb") as source, tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        done = subprocess.run(
            [program("time"), "-q", "-f", "%M", "-o", peak.name, *map(str, command)],
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | (env or {}),
        )
        seconds = time.perf_counter() - started
        if done.returncode not in allowed:
            raise RuntimeError(f"{command} failed: {done.stderr.decode()[-2000:]}")
        return Run(seconds, int(peak.read()) * 1024)


def best_seconds(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each job. Jobs take turns, so that drift in the machine hits them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for i, job in enumerate(jobs):
            started = time.perf_counter()
            job()
            best[i] = min(best[i], time.perf_counter() - started)
    return best


def command_seconds(*command: object, stdin: Path | None = None) -> float:
    """The best of several runs of a short command."""
    return best_seconds(functools.partial(run, *command, stdin=stdin))[0]
