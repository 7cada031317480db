"""Progress bars and notices, on stderr. Bars appear on a terminal only, and for slow work only."""

import atexit
import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

_DELAY = 0.5  # seconds before a bar is worth drawing

quiet = False  # set this to silence everything
announce_anywhere = False  # the command line gives notices in logs too
_announced: set[str] = set()
_drawn: list[Any] = []
_screen = threading.Lock()  # held by the one bar that is drawn


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def announce_once(message: str) -> None:
    if not quiet and message not in _announced and (announce_anywhere or _on_terminal()):
        _announced.add(message)
        print(f"tadoru: {message}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield advance(amount), which any thread may call. A task inside another draws nothing."""
    if quiet or not _on_terminal() or not _screen.acquire(blocking=False):
        yield lambda amount: None
        return
    started, lock = time.monotonic(), threading.Lock()
    done = 0.0
    bar: Any = None

    def advance(amount: float) -> None:
        nonlocal done, bar
        with lock:
            done += amount
            if bar is None and time.monotonic() - started > _DELAY:
                bar = _start_bar(description, total)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        clear()
        _screen.release()


@atexit.register
def clear() -> None:
    """Take the bar off the screen. A reader that is abandoned part-way never ends its task."""
    while _drawn:
        _drawn.pop().stop()


def _start_bar(description: str, total: float | None) -> Any:
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(escape(description), total=total)
    bar.start()
    _drawn.append(bar)
    return bar
