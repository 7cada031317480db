"""A folder for files that must not outlive the work."""

import contextlib
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from tadoru.core.errors import TadoruError
from tadoru.core.output import FilePath

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SWEEPS = 5


@contextlib.contextmanager
def scratch_folder(parent: FilePath | None = None) -> Iterator[Path]:
    """A new private folder in `parent`, or in the system's temporary folder.

    It is removed when the block ends, also by an error, Ctrl-C, SIGTERM or SIGHUP.
    """
    parent = os.path.abspath(parent or tempfile.gettempdir())
    with unwinding_on_signals():
        with writing_scratch(parent):
            folder = Path(tempfile.mkdtemp(prefix="tadoru-scratch-", dir=parent))
        try:
            yield folder
        finally:
            # Under a new name, workers that are still running cannot add to it.
            with contextlib.suppress(OSError):
                folder = folder.rename(f"{folder}-done")
            try:
                _remove(folder)
            except KeyboardInterrupt, SystemExit:  # a second Ctrl-C
                _remove(folder)
                raise


def _remove(folder: Path) -> None:
    """A worker that was opening a file as the folder was renamed may still add that one."""
    for _ in range(_SWEEPS):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return


@contextlib.contextmanager
def writing_scratch(folder: FilePath) -> Iterator[None]:
    """Explain a failure to write in `folder`."""
    try:
        yield
    except OSError as error:
        raise TadoruError(
            f"cannot write scratch files in {folder}: {error.strerror or error}; "
            "name a folder with enough free space in --scratch"
        ) from error


@contextlib.contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Let a signal that would end the process at once do so only after this block has unwound."""
    owner, received = os.getpid(), []

    def unwind(number: int, _: object) -> None:
        if os.getpid() != owner:  # a forked worker, whose parent does the cleaning
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        received.append(number)
        raise SystemExit(128 + number)

    in_main = threading.current_thread() is threading.main_thread()
    taken = [stop for stop in _STOPS if in_main and signal.getsignal(stop) == signal.SIG_DFL]
    for stop in taken:
        signal.signal(stop, unwind)
    try:
        yield
    finally:
        for stop in taken:
            signal.signal(stop, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
