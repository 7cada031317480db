"""Run tasks on other processes or machines: a Dask cluster, or any standard executor."""

import contextlib
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from typing import Any

from tadoru.core import progress
from tadoru.core.errors import MissingExtra, TadoruError, require

IN_FLIGHT = 1024  # enough to keep a large cluster busy
CONNECT_SECONDS = 10

_UNLOADABLE = "deserialization of the task graph"  # Dask has no class for this error
# A result that went with its worker is made again, and a lost scheduler has an error of ours.
_DEALT_WITH = ("Couldn't gather", "Failed to reconnect")
_LOGS = ("distributed.batched", "distributed.client", "tornado.application")


class _Dask(Executor):
    """Hands out Dask's own futures, whose results are fetched by the caller when it wants them.

    `Client.get_executor` fetches them in the background. If a task is cancelled or the scheduler
    is lost meanwhile, it logs a traceback and its future never ends.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, work: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        return self._client.submit(work, *args, pure=False, **options)


@contextlib.contextmanager
def _without_noise() -> Iterator[None]:
    """Drop what Dask's client logs about events that need no word, or that get an error."""

    def matters(record: logging.LogRecord) -> bool:
        # Dask's `sync` trips over its own variable if Ctrl-C comes just as it starts to wait.
        error = record.exc_info[1] if record.exc_info else None
        tripped = isinstance(error, NameError) and error.name == "future"
        cut_off = type(error).__name__ == "CommClosedError"
        return not (tripped or cut_off or str(record.msg).startswith(_DEALT_WITH))

    with contextlib.ExitStack() as stack:
        for log in map(logging.getLogger, _LOGS):
            log.addFilter(matters)
            stack.callback(log.removeFilter, matters)
        yield


@contextlib.contextmanager
def connected(scheduler: str | None, executor: Executor | None) -> Iterator[Executor | None]:
    """The executor that was given, one for the Dask scheduler at an address, or None for neither.

    A Dask client may stand for an executor. One that was given is left running.
    """
    require(scheduler is None or executor is None, "give either scheduler= or executor=, not both")
    if scheduler is None:
        if hasattr(executor, "get_executor"):
            executor = _Dask(executor)
        fits = executor is None or hasattr(executor, "submit")
        require(fits, "executor= takes a concurrent.futures executor; addresses go in scheduler=")
        yield executor
        return
    with _without_noise(), _client(scheduler) as client:
        if not client.nthreads():
            progress.announce_once(f"waiting for workers; start some: dask worker {scheduler}")
        yield _Dask(client)


@contextlib.contextmanager
def _client(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise MissingExtra.of("--scheduler needs Dask", "cluster") from None
    # Given no address, Dask would start a cluster of its own.
    require(scheduler.strip(), "--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise TadoruError(
            f"cannot reach a Dask scheduler at {scheduler} ({error}); start one with "
            "`dask scheduler`, and give the address that it prints"
        ) from None
    try:
        yield client
    finally:
        # Closed while it looks for a lost scheduler, a client logs a traceback.
        log = logging.getLogger("distributed.client")
        log.disabled, disabled = True, log.disabled
        client.close()
        log.disabled = disabled


def in_order[Item, Result](
    executor: Executor,
    work: Callable[[Item], Result],
    items: Iterable[Item],
    in_flight: int = IN_FLIGHT,
) -> Iterator[Result]:
    """Yield work(item) for each item, with at most `in_flight` submitted and not yet yielded.

    `work` and the items must pickle. Dask runs a task again if its worker dies before the result
    is yielded, so running one twice, even after later ones, must do no harm. After an error, tasks
    that have not started are cancelled.
    """
    pending: deque[Future[Result]] = deque()

    def take() -> Result:
        result = pending[0].result()  # still pending, so that Ctrl-C cancels this one too
        pending.popleft()
        return result

    try:
        for item in items:
            pending.append(executor.submit(work, item))
            while pending and (len(pending) >= in_flight or pending[0].done()):
                yield take()
        while pending:
            yield take()
    except Exception as error:
        # Dask cancels all tasks when it loses its scheduler; a fetch may then fail in any way.
        cancelled = bool(pending) and pending[0].cancelled()
        lost = cancelled or isinstance(error, BrokenExecutor | CancelledError)
        # Dask's errors are told by their module, since Dask may not be installed.
        if lost or type(error).__module__.startswith("distributed."):
            raise TadoruError(
                f"the workers or their scheduler were lost ({type(error).__name__}); see their "
                "logs, and check that they have enough memory"
            ) from error
        if isinstance(error, RuntimeError) and _UNLOADABLE in str(error):
            raise TadoruError(
                "the Dask scheduler cannot load these tasks; install the same version of tadoru "
                "for it and for its workers, and start them again"
            ) from error
        raise
    finally:
        for future in pending:
            with contextlib.suppress(Exception):  # a closed client has nothing left to cancel
                future.cancel()
