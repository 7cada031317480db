"""Filter shard by shard, here or on workers, keeping finished shards for a run that follows.

A step's files are named by a hash of all that they depend on, so a stale one is never used. Its
.json file is written last, and marks it as done.
"""

import functools
import json
import os
import pickle
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from tadoru import __version__
from tadoru.core import progress
from tadoru.core.cluster import in_order
from tadoru.core.errors import require
from tadoru.core.output import FilePath, is_special, replacing, replacing_text
from tadoru.core.shards import SHARD_SIZE, Shard, split_files
from tadoru.lm.filtering.files import Input, Target, is_folder, make_folder
from tadoru.lm.filtering.records import BadRecord, Layout
from tadoru.lm.filtering.selection import Band, Selection
from tadoru.lm.filtering.sieve import BLOCK_SIZE, Report, Sieve, Tally, refuse
from tadoru.lm.loading import load
from tadoru.lm.model import Model

_FOLDER = ".tadoru-shards"


class Job(NamedTuple):
    """What every task of a run needs."""

    model: Model | bytes  # pickled for workers, so that failing to open it is the task's own error
    layout: Layout
    threads: int | None
    strict: bool  # whether to stop at a bad record


class Step(NamedTuple):
    """With no band it only scores. With `scores` from such a step it only selects."""

    shard: Shard
    result: Path
    band: Band | None = None
    scores: Path | None = None

    def beside(self, suffix: str) -> Path:
        return self.result.with_name(self.result.name + suffix)

    def is_done(self) -> bool:
        """Any of its files may be gone, if a run was stopped while it removed them."""
        return all(self.beside(suffix).exists() for suffix in (".json", ".bad", ""))


def check_resumable(inputs: Sequence[Input], output: FilePath) -> None:
    on_disk = is_folder(output) or not is_special(output)
    require(on_disk, "a run that can resume keeps its shards beside its output; give -o a file")
    for source in inputs:
        require(source.stamp, f"a run that can resume cannot read {source.name}; save it as a file")


def filter_shards(
    sieve: Sieve,
    targets: Sequence[Target],
    selection: Selection,
    report: Report,
    executor: Executor | None,
) -> tuple[Tally, Band]:
    inputs = [source for target in targets for source in target.inputs]
    shards = split_files(
        [source.path for source in inputs], inputs[0].encoding, SHARD_SIZE, executor
    )
    owners = iter([(target, source) for target in targets for source in target.inputs])
    # Each output file has its own, since other runs may be writing other files to the same folder.
    folders = {target.path: Path(os.path.realpath(target.path) + _FOLDER) for target in targets}
    for folder in folders.values():
        make_folder(folder)
    model, identity = _on_file(sieve.model, folders[targets[0].path])
    threads = sieve.threads or (1 if executor else None)
    job = Job(pickle.dumps(model) if executor else model, sieve.layout, threads, report is refuse)

    def named(suffix: str, *depends_on: object) -> str:
        basis = ascii((__version__, identity, sieve.layout, depends_on))
        return xxh3_128_hexdigest(basis.encode()) + suffix

    scoring, goes_to = [], []
    for shard in shards:
        if not shard.start:  # the first of a file
            target, source = next(owners)
        version = source.stamp and (source.stamp.size, source.stamp.written)
        name = named(".scores", shard._replace(name=""), version)
        scoring.append(Step(shard, folders[target.path] / name))
        goes_to.append(os.path.abspath(target.path))
    tally: Tally = Counter()
    if selection.by_rank:
        tally = _take_steps("Scoring", job, scoring, report, executor)
    band = selection.band([step.result for step in scoring])
    writing, parts = [], {os.path.abspath(target.path): list[Path]() for target in targets}
    for step, path in zip(scoring, goes_to, strict=True):
        scores = step.result if selection.by_rank else None
        # With the output's suffix it is compressed alike, and such parts can be joined as they are.
        name = named(Path(path).suffix, step.result.name, band, selection.by_rank)
        part = step.result.with_name(name)
        writing.append(Step(step.shard, part, band, scores))
        parts[path].append(part)
    tally += _take_steps("Filtering", job, writing, report, executor)
    for source in inputs:
        source.require_unchanged()
    list(_each("Joining", _join, list(parts.items()), executor))
    for folder in folders.values():
        shutil.rmtree(folder, ignore_errors=True)
    return tally, band


def _on_file(model: Model, folder: Path) -> tuple[Model, object]:
    """The model, in a form that pickles by reference; and what tells it from any other."""
    if not (model.origin and model.origin.reference(model)):
        model.save(folder / "model.tdr")
        model = load(folder / "model.tdr", lazy=True)
    assert model.origin
    return model, (model.origin.file.digest(), model.tokenizer.name)


def _each[Item, Result](
    activity: str, work: Callable[[Item], Result], items: list[Item], executor: Executor | None
) -> Iterator[Result]:
    with progress.task(activity, len(items)) as advance:
        for result in in_order(executor, work, items) if executor else map(work, items):
            advance(1)
            yield result


def _take_steps(
    activity: str, job: Job, steps: list[Step], report: Report, executor: Executor | None
) -> Tally:
    if done := sum(step.is_done() for step in steps):
        progress.announce_once(f"resuming: {done:,} of {len(steps):,} shards are done")
    total: Tally = Counter()
    results = _each(activity, functools.partial(_take_step, job), steps, executor)
    for step, counts in zip(steps, results, strict=True):
        total.update(counts)
        if counts.get("bad"):
            with open(step.beside(".bad")) as file:
                for line in file:
                    report(BadRecord(step.shard.name, *json.loads(line)))
    return total


def _take_step(job: Job, step: Step) -> dict[str, int]:
    require(
        step.result.parent.is_dir(),
        f"a worker cannot find {step.result.parent}; write to storage that all the workers share",
    )
    if not step.is_done():
        tally = _work(job, step)
        with replacing(step.beside(".json")) as file:
            file.write(json.dumps(tally).encode())
    return dict(json.loads(step.beside(".json").read_bytes()))


def _work(job: Job, step: Step) -> Tally:
    model = job.model if isinstance(job.model, Model) else pickle.loads(job.model)
    sieve = Sieve(model, job.layout, job.threads)
    blocks = step.shard.blocks(BLOCK_SIZE)
    with replacing_text(step.result) as out, replacing(step.beside(".bad")) as bad:

        def note(record: BadRecord) -> None:
            bad.write(json.dumps(record[1:]).encode() + b"\n")

        report = refuse if job.strict else note
        if step.band is None:
            return sieve.score(blocks, out, report)
        if step.scores is None:
            return sieve.sift(blocks, step.band, out, report)
        with open(step.scores, "rb") as scores:
            return sieve.select(blocks, scores, step.band, out)


def _join(item: tuple[str, list[Path]]) -> None:
    with replacing(item[0]) as out:
        for path in item[1]:
            with open(path, "rb") as part:
                shutil.copyfileobj(part, out)
