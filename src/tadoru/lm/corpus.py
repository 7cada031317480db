"""Read training text into a vocabulary and one stream of ids.

Each reader numbers words as it meets them, in a table of its own. When all have finished, the
tables are merged and the numbers are replaced by the real ids.
"""

import functools
import math
import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tadoru.core.arrays import histogram
from tadoru.core.columns import Column, DiskColumn, Spool, discard
from tadoru.core.errors import require
from tadoru.core.lexicon import NOTHING
from tadoru.core.output import FilePath
from tadoru.core.shards import SHARD_SIZE, Shard, can_shard, split_files
from tadoru.core.store import DiskStore, Store
from tadoru.core.text import Block
from tadoru.core.threads import pipe, spans
from tadoru.core.vocabulary import MARKERS, UNK, GrowingVocabulary, Vocabulary
from tadoru.lm.sentences import encode
from tadoru.lm.source import Source, require_text
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim

MAX_TOKENS = NOTHING - 1

_KANA_OR_HAN = re.compile("[\u3001-\u30ff\u3400-\u9fff，！？]")
_UNBOUNDED = 1 << 62
_TABLE_BYTES = 400  # of a reader's share of memory, for each word in its table
_BLOCKS_A_TASK = 16


class Corpus(NamedTuple):
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    ids: Column  # an array, unless the text was read to a store on disk


class VocabularyRule(NamedTuple):
    """Which words a model knows. The rest are <unk>."""

    words: list[str] | None = None  # if given, these and no others, even those never seen
    min_count: int = 1
    max_size: int | None = None  # not counting the markers

    def choose(self, seen: list[str], counts: np.ndarray) -> Vocabulary:
        count = defaultdict(int, zip(seen, counts.tolist(), strict=True))
        words = set(seen if self.words is None else self.words).difference(MARKERS)
        kept = sorted(word for word in words if max(count[word], 1) >= self.min_count)
        require(kept, "no word is left in the vocabulary; lower --min-count or check --vocab")
        return Vocabulary.from_words(sorted(kept, key=lambda word: -count[word])[: self.max_size])

    def candidates(self, table: GrowingVocabulary, counts: np.ndarray) -> np.ndarray:
        """Enough of the table's ids to choose from. A large text's rare words are a great many."""
        if self.words is not None:
            listed = Vocabulary.from_words(self.words).ids(table.lines().tobytes())
            return np.flatnonzero(listed != NOTHING)
        ranked = np.sort(counts[len(MARKERS) :])[::-1][: self.max_size]
        return np.flatnonzero(counts >= max(self.min_count, ranked.min(initial=counts.max())))


class _Table(NamedTuple):
    words: slice  # of `_Draft.words`
    blocks: list[slice]  # of `_Draft.numbers`: the text that this table numbered


class _Draft(NamedTuple):
    """What was read from a run of text."""

    words: Column
    numbers: Column
    tables: list[_Table]
    size: int
    has_text: bool


class _Blocks(NamedTuple):
    """One task's part of a draft."""

    numbers: Column
    blocks: list[slice]
    offset: int  # of the draft in the whole stream
    merged: Column  # with `table`, the place of each of its words in the merged table
    table: slice


class _Reader(NamedTuple):
    tokenizer: Tokenizer
    check_spaces: bool
    keep_blank: bool
    table_limit: float  # a thread whose table has more words starts a new one

    def read(self, blocks: Iterable[Block], words: Spool, numbers: Spool, threads: int) -> _Draft:
        tables: dict[int, GrowingVocabulary] = defaultdict(GrowingVocabulary)
        numbered: dict[GrowingVocabulary, list[slice]] = defaultdict(list)
        done: list[_Table] = []
        has_text = False

        def number(block: Block) -> tuple[GrowingVocabulary, np.ndarray, bool]:
            nonlocal has_text
            has_text = has_text or not block.data.isspace()
            table, tokens = tables[threading.get_ident()], self.tokenizer.split_block(block)
            ids = encode(table, tokens, keep_blank=self.keep_blank).ids.copy()
            if full := table.size > self.table_limit:
                del tables[threading.get_ident()]
            return table, ids, full

        def keep(result: tuple[GrowingVocabulary, np.ndarray, bool]) -> None:
            table, ids, full = result
            numbered[table] += [numbers.append(ids)] if len(ids) else []
            _check_size(numbers.size)
            if full:
                close(table)

        def close(table: GrowingVocabulary) -> None:
            done.append(_Table(words.append(table.lines()), numbered.pop(table)))

        pipe(number, _segmented(blocks) if self.check_spaces else blocks, keep, threads)
        for table in list(numbered):
            close(table)
        return _Draft(words.finished(), numbers.finished(), done, numbers.size, has_text)

    def read_shard(self, task: tuple[Shard, DiskColumn, DiskColumn]) -> _Draft:
        shard, words, numbers = task
        return self.read(shard.blocks(), Spool(lambda: words, 0), Spool(lambda: numbers, 0), 1)


def read_corpus(
    source: Source,
    tokenizer: Tokenizer,
    rule: VocabularyRule,
    threads: int | None,
    check_spaces: bool = False,
    keep_blank: bool = False,
    disk: DiskStore | None = None,
    in_memory: int = 0,
) -> Corpus:
    """`check_spaces` refuses Japanese or Chinese that has not been split into words.

    With `keep_blank` a blank line is a sentence of no words. Given a `disk`, a text of more than
    `in_memory` tokens goes there.
    """
    store = disk or Store(threads)
    limit = in_memory if disk else math.inf

    def spool(dtype: type) -> Spool:
        return Spool(functools.partial(store.column, _UNBOUNDED, dtype), limit)

    table_limit = disk.share // _TABLE_BYTES if disk else math.inf
    reader = _Reader(tokenizer, check_spaces, keep_blank, table_limit)
    source = source._replace(paths=source.files() or None)
    if store.executor and source.paths and all(map(can_shard, source.files())):
        drafts = _read_on_workers(reader, source, store)
    else:
        blocks = source.blocks("Reading")
        drafts = [reader.read(blocks, spool(np.uint8), spool(np.uint32), store.threads)]
    size = sum(draft.size for draft in drafts)
    require(size, "the text has no words; give text with one sentence on each line")
    _check_size(size)

    places = spool(np.uint32)
    merged, tasks = _merge(drafts, places)
    if rule == VocabularyRule():
        order = merged.hash_order()
        lines, final = merged.lines_of(order), np.argsort(order).astype(np.uint32)
        del merged, order
        vocabulary = Vocabulary(lines)
    else:
        vocabulary = _chosen(rule, merged, tasks, store)
        final = vocabulary.ids(merged.lines().tobytes())
        final[final == NOTHING] = UNK
        del merged
    store = store if size > limit else Store(store.threads)
    ids = store.column(size, np.uint32)
    store.map(functools.partial(_write_ids, store.kept(final), ids), tasks)
    discard(places.finished(), *(column for d in drafts for column in (d.words, d.numbers)))
    return Corpus(vocabulary, tokenizer, ids)


def _check_size(tokens: int) -> None:
    require(tokens <= MAX_TOKENS, "the text is over the limit of 4 billion tokens")


def _read_on_workers(reader: _Reader, source: Source, store: Store) -> list[_Draft]:
    shards = split_files(source.files(), source.encoding, SHARD_SIZE, store.executor)
    tasks = [
        (shard, store.column(_UNBOUNDED, np.uint8), store.column(_UNBOUNDED, np.uint32))
        for shard in shards
    ]
    drafts = store.map(reader.read_shard, tasks, "Reading")
    with_text = {s.name for s, draft in zip(shards, drafts, strict=True) if draft.has_text}
    for shard in shards:
        require_text(shard.name in with_text, shard.name)
    return drafts


def _merge(drafts: list[_Draft], places: Spool) -> tuple[GrowingVocabulary, list[_Blocks]]:
    merged, found, offset = GrowingVocabulary(), [], 0
    for draft in drafts:
        for words, blocks in draft.tables:
            table = places.append(merged.add_lines(draft.words[words].tobytes()))
            runs = spans(len(blocks), _BLOCKS_A_TASK)
            found += [(draft.numbers, blocks[start:stop], offset, table) for start, stop in runs]
        offset += draft.size
    return merged, [_Blocks(*task[:3], places.finished(), task[3]) for task in found]


def _chosen(
    rule: VocabularyRule, merged: GrowingVocabulary, tasks: list[_Blocks], store: Store
) -> Vocabulary:
    counts = np.zeros(merged.size, np.int64)

    def add(result: tuple[np.ndarray, np.ndarray]) -> None:
        counts[result[0]] += result[1]

    store.map(_count_words, tasks, take=add)
    ids = rule.candidates(merged, counts)
    words = merged.lines_of(ids).decode(errors="surrogateescape").split("\n")[:-1]
    return rule.choose(words, counts[ids])


def _count_words(task: _Blocks) -> tuple[np.ndarray, np.ndarray]:
    places = task.merged[task.table]
    counts = np.zeros(len(places), np.uint32)
    for block in task.blocks:
        counts += histogram(task.numbers[block], len(places))
    return places, counts


def _write_ids(final: Column, ids: Column, task: _Blocks) -> None:
    own = final[:].take(task.merged[task.table])
    for block in task.blocks:
        where = slice(task.offset + block.start, task.offset + block.stop)
        ids[where] = own.take(task.numbers[block], mode="clip")


def _segmented(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.first_line == 1 and not block.data.isascii():
            lines = block.lines()
            sample = " ".join(lines[:: len(lines) // 1000 + 1])[:100_000].split()
            found = [n for token in sample if (n := len(_KANA_OR_HAN.findall(token)))]
            # Words of either language average under two characters.
            if found and sum(found) >= max(3 * len(found), 0.4 * sum(map(len, sample))):
                raise block.error(
                    0,
                    "this looks like Japanese or Chinese without spaces between words; pass "
                    "--tokenizer ja or --tokenizer char (or --tokenizer space if it is split)",
                )
        yield block


def read_word_list(
    words: FilePath | Iterable[str], encoding: str, tokenizer: Tokenizer
) -> list[str]:
    """The tokens for the words of a file or an iterable, which white space separates."""
    source = (
        Source(words, None, encoding)
        if isinstance(words, str | os.PathLike)
        else Source(None, words)
    )
    listed = (word for block in source.blocks("Reading") for word in Verbatim().split(block.text()))
    return [token for word in listed for token in tokenizer.spellings(word)]
