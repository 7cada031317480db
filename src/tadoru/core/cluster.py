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
        if not client.nthreads():
            progress.announce_once(f"waiting for workers; start some: dask worker {scheduler}")
        yield _Dask(client)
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

    `work` and the items must pickle. Dask runs a task again if its worker dies, so running one
    twice must do no harm. After an error, tasks that have not started are cancelled.
    """
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            while pending and (len(pending) >= in_flight or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except Exception as error:
        # Dask's errors are told by their module, since Dask may not be installed.
        lost = isinstance(error, BrokenExecutor | CancelledError)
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
