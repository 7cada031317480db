"""Tag files as the `mecab` command does: in order, in constant memory, line by line on a pipe."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import BinaryIO, NamedTuple

import numpy as np

from tadoru.core.direct import Direct
from tadoru.core.errors import TadoruError, require
from tadoru.core.text import Block, Paths, read_blocks
from tadoru.core.threads import pipe
from tadoru.morph import structured, templates
from tadoru.morph.analyser import Tagged
from tadoru.morph.lattice import Lattice, build_lattice
from tadoru.morph.layout import END_ROW
from tadoru.morph.nbest import MAX_PATHS
from tadoru.morph.partial import partial_lattice, read_pieces
from tadoru.morph.render import NO_SUCH_FIELD, Memory, make_memory, render
from tadoru.morph.sheet import Analysis, LatticeSheet, Sheet, needs_lattice, with_starts
from tadoru.morph.structured import Reading
from tadoru.morph.tagger import Tagger
from tadoru.morph.viterbi import best_steps

MECAB_THETA = 0.75

_BLOCK_SIZE = 1 << 18
_LATTICE_BLOCK_SIZE = 1 << 14  # whole lattices take a hundred times the room
_PATHS_PER_BLOCK = 16  # with more than this many of each sentence, a block is made shorter
_BUFFER_SIZE = 1 << 22
_STRUCTURED = {"json": structured.as_json, "conllu": structured.as_conllu}
_EXPANDABLE = {"": structured.as_lines, "wakati": structured.as_wakati}

_run_program = Direct(render)


class Request(NamedTuple):
    """What to print of each sentence. The format is among the tagger's settings."""

    nbest: int = 1
    partial: bool = False
    marginal: bool = False
    every: bool = False  # every node of the lattice
    expand: bool = False
    theta: float | None = None


class _Job(NamedTuple):
    block: Block
    number: int  # of its first sentence, counted over all the files


def tag_files(
    tagger: Tagger,
    paths: Paths,
    out: BinaryIO,
    request: Request,
    encoding: str = "utf-8",
    threads: int | None = None,
    activity: str | None = None,
) -> None:
    printer = Printer(tagger, request)
    size = _LATTICE_BLOCK_SIZE if printer.whole_lattices else _BLOCK_SIZE
    size //= 1 + request.nbest // _PATHS_PER_BLOCK
    blocks = read_blocks(paths, encoding, activity=activity, size=size)

    def write(pieces: list[np.ndarray | bytes]) -> None:
        for piece in pieces:
            out.write(memoryview(piece))
            printer.recycle(piece)
        out.flush()

    jobs = _partial_jobs(blocks) if request.partial else _line_jobs(blocks, printer.numbered)
    pipe(printer.print, jobs, write, threads)


def _line_jobs(blocks: Iterable[Block], numbered: bool) -> Iterator[_Job]:
    number = 1
    for block in blocks:
        yield _Job(block, number)
        number += numbered and block.data.count(b"\n")


def _partial_jobs(blocks: Iterable[Block]) -> Iterator[_Job]:
    """Blocks cut after the last line that ends a sentence: EOS, or a blank one."""
    held: list[Block] = []
    number = 1

    def job() -> _Job:
        return _Job(held[0]._replace(data=b"".join(block.data for block in held)), number)

    for block in blocks:
        if held and block.first_line == 1:  # the file before ended without EOS
            yield job()
            held, number = [], number + 1
        lines = block.data.split(b"\n")[:-1]
        stops = [k + 1 for k, line in enumerate(lines) if line in (b"", b"EOS")]
        if stops:
            cut = sum(map(len, lines[: stops[-1]])) + stops[-1]
            held.append(block._replace(data=block.data[:cut]))
            yield job()
            held, number = [], number + len(stops)
            block = Block(block.data[cut:], block.name, block.first_line + stops[-1])
        if block.data:
            held.append(block)
    if held:
        yield job()


def analyse(lattice: Lattice, request: Request) -> Analysis:
    """List the nodes that `request` asks for."""
    if request.every:
        listing = lattice.every_node()
    else:
        listing = lattice.best_paths(request.nbest) if request.nbest > 1 else lattice.best_path()
    theta = MECAB_THETA if request.theta is None else request.theta
    return Analysis(lattice, listing, lattice.marginals(theta) if request.marginal else None, theta)


class Printer:
    """Prints in the format that `settings` select; by default, the tagger's own."""

    def __init__(
        self, tagger: Tagger, request: Request, settings: Mapping[str, str] | None = None
    ) -> None:
        require(1 <= request.nbest <= MAX_PATHS, f"-N must be 1 to {MAX_PATHS:,}")
        self._analyser = tagger.analyser
        self._dictionary = self._analyser.dictionary
        self._buffers: list[np.ndarray] = []  # reused: fresh pages cost as much as filling them
        self._memories: list[Memory] = []
        settings = self._dictionary.settings if settings is None else settings
        style = settings.get("output-format-type", "").strip()
        self.numbered = style == "conllu"
        require(not (self.numbered and request.every), "CoNLL-U holds paths only; drop -a")
        self._of_tokens: Callable[[Reading, bool], str] | None = _STRUCTURED.get(style)
        theta = 1 / self._dictionary.cost_factor if self._of_tokens else MECAB_THETA
        self._request = request._replace(theta=theta) if request.theta is None else request
        chosen = () if self._of_tokens else templates.choose_templates(settings)
        if request.expand and self._analyser.entries.tagset.korean and not self._of_tokens:
            plain = style in _EXPANDABLE and chosen == templates.BUILT_IN[style]
            require(plain, "--expand works with the default format, wakati, conllu and --json")
            self._of_tokens = _EXPANDABLE[style]
        self._format = templates.parse_format(chosen)
        self._prints_starts = bool(chosen) and self._format.prints(templates.BOS)
        self.whole_lattices = needs_lattice(self._format.columns) or any(
            (request.nbest > 1, request.partial, request.marginal, request.every)
        )

    def print(self, job: _Job) -> list[np.ndarray | bytes]:
        if self._of_tokens:
            expand = self._request.expand
            return ["".join([self._of_tokens(r, expand) for r in self._readings(job)]).encode()]
        if self.whole_lattices:
            return self.print_analysis(self._analysis(job.block), self._request.nbest > 1)
        job.block.text()  # checks the encoding
        return self.print_steps(job.block.data, best_steps(self._dictionary.tables, job.block.data))

    def print_steps(self, data: bytes, steps: np.ndarray) -> list[np.ndarray | bytes]:
        """Best paths, in a format that needs no whole lattices."""
        steps = with_starts(steps) if self._prints_starts else steps
        return self._render(Sheet(self._dictionary, data, steps))

    def print_analysis(self, analysis: Analysis, several: bool) -> list[np.ndarray | bytes]:
        return self._render(LatticeSheet(self._dictionary, analysis, several))

    def recycle(self, piece: np.ndarray | bytes) -> None:
        if isinstance(piece, np.ndarray) and len(self._buffers) < 16:
            self._buffers.append(np.asarray(piece.base))

    def _analysis(self, block: Block) -> Analysis:
        if self._request.partial:
            lattice = partial_lattice(self._dictionary, read_pieces(block.lines()))
        else:
            block.text()  # checks the encoding
            lattice = build_lattice(self._dictionary.all_tables, block.data)
        return analyse(lattice, self._request)

    def _readings(self, job: _Job) -> Iterator[Reading]:
        if not self.whole_lattices:
            lines = job.block.lines()
            found = Tagged(self._analyser, lines, False, 1)
            yield from map(Reading, itertools.count(job.number), lines, found)
            return
        lattice, listing, marginals, _ = self._analysis(job.block)
        texts = lattice.text.split(lattice.text[-1:])
        runs = zip(lattice.split(listing), self._analyser.run_tokens(lattice, listing), strict=True)
        for k, (_, own) in enumerate(itertools.groupby(runs, lambda run: run[0].item(0))):
            for rank, (numbers, tokens) in enumerate(own, 1):
                yield Reading(
                    job.number + k,
                    texts[k].decode(),
                    tokens,
                    rank if self._request.nbest > 1 else None,
                    marginals.probability(numbers[1:-1]).tolist() if marginals else None,
                )

    def _render(self, sheet: Sheet) -> list[np.ndarray | bytes]:
        program, page = self._format.program, sheet.page(self._format.columns)
        memory = _take(self._memories, make_memory)
        pieces: list[np.ndarray | bytes] = []
        done, out = 0, _take(self._buffers, _make_buffer)
        while True:
            reached, size = _run_program.call(program, sheet.features, page, done, out, memory)
            if size == NO_SUCH_FIELD:
                row, _, begin, end = page.steps.item(reached)
                word = page.text[begin:end].decode(errors="replace") if row > END_ROW else "BOS/EOS"
                raise TadoruError(
                    f"the format asks for a field that {word!r} does not have; "
                    "use lower indexes, or give unknown words their own format with -U"
                )
            if reached == done:  # one word's output is larger than the buffer
                out = _make_buffer(4 * len(out))
                continue
            pieces.append(out[:size])
            if reached == len(page.steps):
                self._memories.append(memory)
                return pieces
            done, out = reached, _take(self._buffers, _make_buffer)


def _make_buffer(size: int = _BUFFER_SIZE) -> np.ndarray:
    return np.empty(size, np.uint8)


def _take[Item](idle: list[Item], make: Callable[[], Item]) -> Item:
    try:
        return idle.pop()
    except IndexError:
        return make()
