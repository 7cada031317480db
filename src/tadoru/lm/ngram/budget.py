"""Train within a memory budget: in memory if the text is sure to fit, and otherwise on disk."""

import contextlib
import errno
import functools
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

from tadoru.core.cluster import connected
from tadoru.core.columns import DiskColumn
from tadoru.core.errors import TadoruError, TadoruWarning, require
from tadoru.core.memory import available_memory
from tadoru.core.modelfile import read_model
from tadoru.core.output import FilePath, is_special
from tadoru.core.scratch import scratch_folder, unwinding_on_signals
from tadoru.core.sizes import parse_size
from tadoru.core.store import DiskStore
from tadoru.lm.corpus import Corpus
from tadoru.lm.loading import load
from tadoru.lm.model import Model
from tadoru.lm.ngram.counts import Counts, count_corpus
from tadoru.lm.ngram.model import NgramModel
from tadoru.lm.ngram.stored import StoredTrie
lazy from tadoru.lm.ngram.stored_counts import count_stored

WORKER_MEMORY = 10**9  # for each task on an executor, unless a budget is given
LEAST_BUDGET = 10**6  # anything less is a size without its unit

_SHARE_OF_AVAILABLE = 0.8
_TOKEN_BYTES = 32  # in memory, for each token and order, if no n-gram comes twice
_WORD_BYTES, _WORD_BYTES_A_TASK = 110, 60
_TINY = 1000  # tokens: so few may leave nothing to set aside for tuning


class TooLargeToMap(TadoruError):
    """The model was saved, but this process has too little address space to open it."""

    def __init__(self, path: FilePath, info: dict[str, Any]) -> None:
        super().__init__(f"{path} was saved, but is too large to open here; raise `ulimit -v`")
        self.info = info


class Budget(NamedTuple):
    memory: int | str | None = None
    scratch: FilePath | None = None
    scheduler: str | None = None
    executor: Executor | None = None

    @property
    def shared(self) -> bool:
        return self.scheduler is not None or self.executor is not None

    @contextlib.contextmanager
    def store(self, threads: int | None, output: FilePath | None) -> Iterator[DiskStore]:
        """Its folder is made if it is needed, and removed when the block ends."""
        if self.memory is not None:
            memory = parse_size(self.memory)
            problem = f"--memory {self.memory} is under a megabyte; give a size like 400M or 2G"
            require(memory >= LEAST_BUDGET, problem)
        else:
            memory = WORKER_MEMORY if self.shared else int(_SHARE_OF_AVAILABLE * available_memory())
        if self.scratch is not None:
            problem = f"--scratch {self.scratch} is not a folder; make it, or name another"
            require(os.path.isdir(self.scratch), problem)
        # Any thread may be the one to make the folder, but only this one can catch signals.
        with unwinding_on_signals(), contextlib.ExitStack() as stack:
            executor = stack.enter_context(connected(self.scheduler, self.executor))
            parent = self._scratch_parent(output)
            folder = functools.cache(lambda: stack.enter_context(scratch_folder(parent)))
            yield DiskStore(folder, memory, threads, executor)

    def _scratch_parent(self, output: FilePath | None) -> FilePath | None:
        """The system's folder is often small or in memory, and never shared between machines."""
        if self.scratch is not None:
            return self.scratch
        if output is None or is_special(output) or ("TMPDIR" in os.environ and not self.shared):
            return None
        return os.path.dirname(os.path.realpath(output))


def tokens_in_memory(store: DiskStore, order: int, drops_rows: bool) -> int:
    """The longest text that is sure to fit. Dropping rows takes a second trie."""
    return 0 if store.executor else max(store.free, 0) // (_TOKEN_BYTES * order * (1 + drops_rows))


def count_within(
    corpus: Corpus, order: int, store: DiskStore, drops_rows: bool, set_aside: int = 0
) -> Counts:
    """This uses the corpus up. `set_aside` is bytes that the smoother will need for itself."""
    words, work = len(corpus.vocabulary), _TOKEN_BYTES * order * len(corpus.ids)
    store.reserve(_WORD_BYTES * words + set_aside, _WORD_BYTES_A_TASK * words, work)
    if store.memory < store.least_memory:
        warnings.warn(
            f"{store.memory / 1e6:.0f}M of memory is too little for Python, Numba, {words:,} "
            f"words{', tuning' * bool(set_aside)} and one task; "
            f"using about {store.least_memory / 1e6:.0f}M",
            TadoruWarning,
            stacklevel=2,
        )
    if len(corpus.ids) <= max(tokens_in_memory(store, order, drops_rows), _TINY):
        return count_corpus(corpus._replace(ids=corpus.ids[:]), order, store.threads)
    ids = corpus.ids if isinstance(corpus.ids, DiskColumn) else store.kept(corpus.ids)
    return count_stored(corpus._replace(ids=ids), order, store)


def delivered(model: Model, output: FilePath | None, threads: int | None) -> Model:
    """A model that outlives its scratch folder; saved, if there is a path."""
    if isinstance(model, NgramModel) and isinstance(model.trie, StoredTrie):
        if output is not None and str(output).lower().endswith(".tdr") and not is_special(output):
            model.save(output)
            try:
                return load(output, lazy=True)
            except OSError as error:
                if error.errno == errno.ENOMEM:
                    raise TooLargeToMap(output, model.info()) from None
                raise
        model = queryable(model)
    if output is not None:
        model.save(output, threads)
    return model


def queryable(model: NgramModel) -> NgramModel:
    """The same model, mapped from a scratch file if it was in columns on disk."""
    if not isinstance(model.trie, StoredTrie):
        return model
    path = model.trie.store.folder() / "model.tdr"
    model.save(path)  # the map keeps its contents when it is removed
    return model.from_parts(model.vocabulary, model.tokenizer, read_model(path, lazy=True))
