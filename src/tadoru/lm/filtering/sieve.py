"""One pass over some blocks: score their documents, write those that are kept, or both."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.text import Block
from tadoru.core.threads import pipe
from tadoru.lm.documents import measure
from tadoru.lm.filtering.records import PLACES, BadRecord, Layout, Records
from tadoru.lm.filtering.selection import Band
from tadoru.lm.model import Model

BLOCK_SIZE = 1 << 18

Report = Callable[[BadRecord], object]
Tally = Counter[str]  # of documents, empty, bad, tokens, unknown and kept


class _Piece(NamedTuple):
    records: Records
    data: memoryview
    tally: Tally


def refuse(record: BadRecord) -> None:
    raise TadoruError(f"{record} (--skip-bad reports such records and goes on)")


class Sieve(NamedTuple):
    model: Model
    layout: Layout
    threads: int | None

    def sift(self, blocks: Iterable[Block], band: Band, out: BinaryIO, report: Report) -> Tally:
        """Score and write at once."""

        def work(block: Block) -> _Piece:
            return _kept(*self._scored(block), band)

        return self._run(work, blocks, out, report)

    def score(self, blocks: Iterable[Block], scores: BinaryIO, report: Report) -> Tally:
        """Write a float64 for each line: its perplexity, or NaN."""

        def work(block: Block) -> _Piece:
            records, perplexities, tally = self._scored(block)
            return _Piece(records, perplexities.data, tally)

        return self._run(work, blocks, scores, report)

    def select(self, blocks: Iterable[Block], scores: BinaryIO, band: Band, out: BinaryIO) -> Tally:
        """Write the documents that are kept, given what `score` wrote for the same lines."""

        def with_scores() -> Iterator[tuple[Block, np.ndarray]]:
            for block in blocks:
                size = 8 * block.data.count(b"\n")
                data = scores.read(size)
                require(len(data) == size, changed(block.name))
                yield block, np.frombuffer(data, np.float64)

        def work(item: tuple[Block, np.ndarray]) -> _Piece:
            return _kept(self._records(item[0]), item[1], Counter(), band)

        return self._run(work, with_scores(), out, None)

    def _records(self, block: Block) -> Records:
        return Records(block, self.layout, self.model.tokenizer.line_break)

    def _scored(self, block: Block) -> tuple[Records, np.ndarray, Tally]:
        records = self._records(block)
        exact, tokens, unknown = measure(self.model, records.lines, records.bounds)
        # Documents are chosen by the very number that is written beside them.
        perplexities = np.round(exact, PLACES)
        tally = Counter(
            documents=int(records.sound.sum()),
            empty=int(np.isnan(exact[records.sound]).sum()),
            tokens=tokens,
            unknown=unknown,
        )
        return records, perplexities, tally

    def _run[Item](
        self,
        work: Callable[[Item], _Piece],
        items: Iterable[Item],
        out: BinaryIO,
        report: Report | None,
    ) -> Tally:
        total: Tally = Counter()

        def deliver(piece: _Piece) -> None:
            if report:
                for record in piece.records.bad():
                    report(record)
                    total["bad"] += 1
            total.update(piece.tally)
            out.write(piece.data)
            if out is getattr(sys.stdout, "buffer", None):  # the next program may be waiting
                out.flush()

        pipe(work, items, deliver, self.threads)
        return total


def changed(name: object) -> str:
    return f"{name} changed while it was being filtered; run this again once it is complete"


def _kept(records: Records, perplexities: np.ndarray, tally: Tally, band: Band) -> _Piece:
    kept = records.sound & band.holds(perplexities)
    tally["kept"] = int(kept.sum())
    return _Piece(records, records.written(kept, perplexities), tally)
