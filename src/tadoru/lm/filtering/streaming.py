"""Filter in this process, from start to end."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from tadoru.core.output import FilePath, replacing_text
from tadoru.core.scratch import scratch_folder, writing_scratch
from tadoru.core.text import Block, read_blocks
from tadoru.lm.filtering.files import Input, Target
from tadoru.lm.filtering.selection import Band, Selection
from tadoru.lm.filtering.sieve import BLOCK_SIZE, Report, Sieve, Tally


def stream(
    sieve: Sieve,
    targets: Sequence[Target],
    selection: Selection,
    report: Report,
    scratch: FilePath | None,
) -> tuple[Tally, Band]:
    if selection.by_rank:
        with scratch_folder(scratch) as folder:
            return _in_two_passes(sieve, targets, selection, report, folder)
    band = selection.band()

    def sift(source: Input, out: BinaryIO) -> Tally:
        activity = None if out.isatty() else "Filtering"
        return sieve.sift(source.blocks(activity), band, out, report)

    return _write(targets, sift), band


def _in_two_passes(
    sieve: Sieve, targets: Sequence[Target], selection: Selection, report: Report, folder: Path
) -> tuple[Tally, Band]:
    """The first pass leaves the scores in `folder`, with a copy of whatever came from a pipe."""
    inputs = list(itertools.chain.from_iterable(target.inputs for target in targets))
    scores = {source: folder / f"{i}.scores" for i, source in enumerate(inputs)}
    tally: Tally = Counter()
    for source, path in scores.items():
        blocks = source.blocks("Scoring")
        if not source.stamp:
            blocks = _copied(blocks, path.with_suffix(".copy"))
        with writing_scratch(folder), open(path, "wb") as file:
            tally.update(sieve.score(blocks, file, report))
    band = selection.band(list(scores.values()))

    def select(source: Input, out: BinaryIO) -> Tally:
        if source.stamp:
            blocks = source.blocks(None if out.isatty() else "Filtering")
        else:
            blocks = read_blocks(
                scores[source].with_suffix(".copy"), size=BLOCK_SIZE, verbatim=True
            )
        with open(scores[source], "rb") as file:
            kept = sieve.select(blocks, file, band, out)
        source.require_unchanged()
        return kept

    return tally + _write(targets, select), band


def _copied(blocks: Iterator[Block], path: Path) -> Iterator[Block]:
    with open(path, "wb") as file:
        for block in blocks:
            file.write(block.data)
            yield block


def _write(targets: Sequence[Target], write: Callable[[Input, BinaryIO], Tally]) -> Tally:
    tally: Tally = Counter()
    for target in targets:
        with replacing_text(target.path) as out:
            for source in target.inputs:
                tally.update(write(source, out))
    return tally
