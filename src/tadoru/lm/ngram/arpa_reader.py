"""Read the ARPA format, as every toolkit writes it."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, TadoruWarning, require
from tadoru.core.kernel import kernel
from tadoru.core.lexicon import NOTHING, Lexicon, cut, look_up, padded
from tadoru.core.machine import u
from tadoru.core.numerals import parse_number
from tadoru.core.output import FilePath
from tadoru.core.text import Block, display_name, read_blocks
from tadoru.core.threads import pipe
from tadoru.core.vocabulary import UNK, Vocabulary
from tadoru.lm.ngram.arpa_writer import NOTE
from tadoru.lm.ngram.building import GramLists
from tadoru.lm.ngram.importing import table_of
from tadoru.lm.ngram.model import Facts, NgramModel
from tadoru.lm.ngram.trie import MAX_LOG10, MAX_ORDER
from tadoru.lm.tokenizers import get_tokenizer

MAX_PROSE = 10_000  # lines before the header

_SIZE_LINE = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")


class Rows(NamedTuple):
    """Parsed lines. Each word lies between two positions of the block's text."""

    before: np.ndarray
    after: np.ndarray
    log10: np.ndarray
    backoffs: np.ndarray


def read_arpa(
    path: FilePath, encoding: str, threads: int | None, any_bytes: bool = False
) -> NgramModel:
    """With `any_bytes`, words need not be valid text."""
    pieces = _split_at_headings(read_blocks(path, encoding, activity="Reading"))
    notes, sizes, heading = _read_header(pieces, display_name(path))
    sections = _Sections(pieces, heading, sizes)
    blocks = list(sections.blocks(1))
    words = [word for block in blocks for word in _unigram_words(block, any_bytes)]
    other_unk = "<UNK>" in words and "<unk>" not in words
    vocabulary = Vocabulary.from_words(w for w in words if not (other_unk and w == "<UNK>"))
    spelling = Vocabulary(vocabulary.lines + b"<UNK>\n") if other_unk else vocabulary

    lists, values = _make_room(sizes, display_name(path))
    for n in range(1, len(sizes) + 1):
        source = blocks if n == 1 else sections.blocks(n)
        found = _read_rows(source, spelling.lexicon, lists.grams[n - 1], values[n - 1], threads)
        sections.finish(n, found)
        if other_unk:
            lists.grams[n - 1][lists.grams[n - 1] == len(vocabulary)] = UNK
    if any(grams.max(initial=0) == NOTHING for grams in lists.grams):
        lists, values = _without_unlisted_words(lists, values, display_name(path))
    trie = table_of(lists, values, len(vocabulary), threads)
    facts = Facts(notes.get("smoothing"), notes.get("markers") != "none")
    return NgramModel(vocabulary, get_tokenizer(notes.get("tokenizer", "verbatim")), trie, facts)


def _make_room(sizes: list[int], name: str) -> tuple[GramLists, list[np.ndarray]]:
    """Nothing is written yet, so a mistyped count takes no memory, if the system grants it."""
    try:
        return GramLists(sizes), [np.empty((2, size), np.float32) for size in sizes]
    except MemoryError, TadoruError:
        raise TadoruError(
            f"{name}: the header promises {sum(sizes):,} n-grams, which is over the limit of "
            "memory or of 4 billion words; correct the header, or prune the model"
        ) from None


def _split_at_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    """Give each line that starts with a backslash a block of its own, without indentation."""
    for data, name, line in blocks:
        start = at = 0
        while (at := data.find(b"\\", at)) >= 0:
            begin, end = data.rfind(b"\n", 0, at) + 1, data.index(b"\n", at) + 1
            if not data[begin:at].strip():
                yield Block(data[start:begin], name, line)
                line += data.count(b"\n", start, begin) + 1
                yield Block(data[at:end], name, line - 1)
                start = end
            at = end
        yield Block(data[start:], name, line)


def _read_header(pieces: Iterator[Block], name: str) -> tuple[dict[str, str], list[int], Block]:
    """Our notes, the number of n-grams of each order, and the heading that follows them."""
    in_header = False
    notes: dict[str, str] = {}
    sizes: list[int] = []
    for piece in pieces:
        if sizes and piece.data.startswith(b"\\"):
            return notes, sizes, piece
        if not sizes and piece.first_line > MAX_PROSE:
            break
        for number, line in enumerate(piece.data.split(b"\n"), piece.first_line):
            match = _SIZE_LINE.fullmatch(line.strip())
            if in_header and match and int(match[1]) == len(sizes) + 1:
                require(len(sizes) < MAX_ORDER, f"{name} is over the limit of order {MAX_ORDER}")
                sizes.append(int(match[2]))
            elif sizes and line.strip():
                raise TadoruError(f"{name}, line {number}: expected 'ngram {len(sizes) + 1}=COUNT'")
            elif line.startswith(NOTE.encode()):
                key, _, note = line[len(NOTE) :].decode(errors="replace").partition(":")
                notes[key] = note.strip()
            elif line.strip():
                in_header = line.strip() == b"\\data\\"
    require(not sizes, f"{name} ends after its header; it is truncated, so copy it again")
    raise TadoruError(
        f"{name} is not a language model: it has no ARPA \\data\\ header, and a .tdr file or "
        "KenLM binary is read only from a plain file, not compressed or piped; "
        "make one with `tadoru lm train`"
    )


class _Sections:
    """Walks from one heading to the next, and checks the file against its header."""

    def __init__(self, pieces: Iterator[Block], heading: Block, sizes: list[int]) -> None:
        self._pieces, self._latest, self._sizes = pieces, heading, sizes
        self._expect(1)

    def blocks(self, n: int) -> Iterator[Block]:
        for piece in self._pieces:
            self._latest = piece
            if piece.data.startswith(b"\\"):
                return
            yield piece
        raise self._latest.error(
            len(self._latest.data) - 1,
            f"the file ends in its {n}-grams with no \\end\\; it is truncated, so copy it again",
        )

    def finish(self, n: int, found: int) -> None:
        if found != self._sizes[n - 1]:
            raise self._latest.error(
                0,
                f"the header promises {self._sizes[n - 1]:,} {n}-grams but {found:,} come before "
                "this line; restore the rows or correct the header",
            )
        self._expect(n + 1)

    def _expect(self, n: int) -> None:
        # A toolkit may leave out the headings of orders that have no n-grams.
        allowed = ["\\end\\"] * (not any(self._sizes[n - 1 :]))
        allowed += [f"\\{n}-grams:"] * (n <= len(self._sizes))
        found = self._latest.data.strip().decode(errors="replace")
        if found not in allowed:
            raise self._latest.error(0, f"expected {allowed[-1]} here, going by the header")
        if found == "\\end\\":
            self._pieces = iter([self._latest])


def _parse(block: Block, n: int) -> tuple[np.ndarray, Rows]:
    text = padded(block.data)
    cuts = cut(text, listed=True)
    most = len(cuts) // (n + 1) + 1
    places, values = np.empty((2, most * n), np.int32), np.empty((2, most), np.float32)
    count, bad = _parse_rows(text, cuts, n, Rows(*places, *values))
    if bad >= 0:
        raise block.error(
            bad,
            f"expected a log probability, {n} word{'s' * (n > 1)} and perhaps a backoff weight; "
            "the file is damaged or truncated",
        )
    return text, Rows(*places[:, : count * n], *values[:, :count])


@kernel
def _parse_rows(text: np.ndarray, cuts: np.ndarray, n: int, rows: Rows) -> tuple[int, int]:
    """Return the number of rows, and a position in the first bad line or -1."""
    count = field = 0
    for i in range(len(cuts) - 1):
        before, after = cuts[u(i)], cuts[u(i + 1)]
        if after - before > 1:
            if 1 <= field <= n:
                rows.before[u(count * n + field - 1)] = before
                rows.after[u(count * n + field - 1)] = after
            else:
                value = parse_number(text, before + 1, after)
                if field > n + 1 or not value <= MAX_LOG10:
                    return count, after
                if field == 0:
                    rows.log10[u(count)] = value
                rows.backoffs[u(count)] = value if field else 0
            field += 1
        if text[u(after)] == ord("\n") and field:
            if field <= n:
                return count, after
            count, field = count + 1, 0
    return count, -1


def _unigram_words(block: Block, any_bytes: bool) -> list[str]:
    if not any_bytes:
        block.text()
    rows = _parse(block, 1)[1]
    places = zip(rows.before.tolist(), rows.after.tolist(), strict=True)
    return [
        block.data[before + 1 : after].decode(errors="surrogateescape") for before, after in places
    ]


def _read_rows(
    blocks: Iterable[Block],
    lexicon: Lexicon,
    grams: np.ndarray,
    values: np.ndarray,
    threads: int | None,
) -> int:
    """Fill `grams` and `values` as far as they go, and return the number of rows found."""
    n, found = grams.shape[1], 0

    def parse(block: Block) -> tuple[np.ndarray, Rows]:
        text, rows = _parse(block, n)
        ids = np.empty(len(rows.before), np.uint32)
        look_up(lexicon, text, rows.before, rows.after, ids)
        return ids.reshape(-1, n), rows

    def keep(parsed: tuple[np.ndarray, Rows]) -> None:
        nonlocal found
        ids, rows = parsed
        span = slice(found, found := found + len(ids))
        if found <= len(grams):
            grams[span], values[0, span], values[1, span] = ids, rows.log10, rows.backoffs

    pipe(parse, blocks, keep, threads)
    return found


def _without_unlisted_words(
    lists: GramLists, values: list[np.ndarray], name: str
) -> tuple[GramLists, list[np.ndarray]]:
    usable = [(grams != NOTHING).all(axis=1) for grams in lists.grams]
    warnings.warn(
        f"{name}: skipped {sum(int((~keep).sum()) for keep in usable):,} n-grams that can never "
        "match, because they hold a word that is not among the 1-grams",
        TadoruWarning,
        stacklevel=2,
    )
    return (
        GramLists.of([grams[keep] for grams, keep in zip(lists.grams, usable, strict=True)]),
        [pair[:, keep] for pair, keep in zip(values, usable, strict=True)],
    )
