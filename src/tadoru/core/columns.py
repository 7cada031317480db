"""Long arrays that are read and written a slice at a time, wherever they are kept."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tadoru.core.errors import TadoruError
from tadoru.core.scratch import writing_scratch

# A NumPy array, or one of the classes here: anything that has a length and can be sliced.
Column = Any


class Stretches(NamedTuple):
    starts: np.ndarray
    sizes: np.ndarray


class _Listing(NamedTuple):
    starts: np.ndarray
    stops: np.ndarray
    names: list[str]


class DiskColumn:
    """A folder with one file for each slice that was assigned. Slices must not overlap.

    No two writers share a file, and a file appears only when it is whole. So the folder may be on
    network storage, and a task may die and be run again. Reading maps nothing for long, which
    keeps the data out of the process's resident memory.
    """

    def __init__(self, folder: str, size: int, dtype: DTypeLike) -> None:
        self.folder, self.size, self.dtype = folder, size, np.dtype(dtype)
        self._listing = _Listing(np.empty(0, np.int64), np.empty(0, np.int64), [])

    def __reduce__(self) -> tuple[Any, ...]:
        return DiskColumn, (self.folder, self.size, self.dtype.str)

    def __len__(self) -> int:
        return self.size

    def __setitem__(self, where: slice, values: Any) -> None:
        start, stop, _ = where.indices(self.size)
        if start >= stop:
            return
        values = np.broadcast_to(np.asarray(values, self.dtype), stop - start)
        # Most counts are small, so whole numbers are kept in the fewest bytes that hold them.
        stored = np.min_scalar_type(values.max()) if self.dtype.kind == "u" else self.dtype
        temporary = os.path.join(self.folder, f".{os.urandom(8).hex()}")
        self._check_visible()
        with writing_scratch(self._parent):
            with open(temporary, "wb") as file:
                file.write(np.ascontiguousarray(values, stored).data)
            os.replace(temporary, os.path.join(self.folder, f"{start}-{stop}-{stored.name}"))

    def __getitem__(self, where: slice | np.ndarray) -> np.ndarray:
        """A slice, or the items at some positions."""
        if not isinstance(where, slice):
            return self._take(np.asarray(where, np.int64))
        start, stop, _ = where.indices(self.size)
        return self.read(Stretches(np.array([start]), np.array([max(stop - start, 0)])))

    def read(self, stretches: Stretches) -> np.ndarray:
        """Several slices, end to end."""
        out, done = np.empty(int(stretches.sizes.sum()), self.dtype), 0
        for at, size in zip(stretches.starts.tolist(), stretches.sizes.tolist(), strict=True):
            end = done + size
            while done < end:
                path, start, stop, stored = self._piece(at)
                target = out[done : min(end, done + stop - at)]
                buffer = target if stored == self.dtype else np.empty(len(target), stored)
                with self._reading(), open(path, "rb") as file:
                    file.seek((at - start) * stored.itemsize)
                    if file.readinto(buffer.data) != buffer.nbytes:
                        raise OSError("a file is cut short")
                if buffer is not target:
                    target[:] = buffer
                at, done = at + len(target), done + len(target)
        return out

    def searchsorted(self, values: np.ndarray) -> np.ndarray:
        """As NumPy's, for a column in ascending order."""
        places = np.zeros(len(values), np.int64)
        for _, piece in self._mapped(np.arange(0)):
            inside = np.flatnonzero(values <= piece[-1])
            below = np.full(len(values), len(piece))
            below[inside] = piece.searchsorted(values[inside].astype(piece.dtype))
            places += below
        return places

    def _take(self, places: np.ndarray) -> np.ndarray:
        out, order = np.empty(len(places), self.dtype), np.argsort(places)
        ascending = places[order]
        for start, piece in self._mapped(ascending) if len(places) else []:
            here = slice(*ascending.searchsorted([start, start + len(piece)]))
            out[order[here]] = piece[ascending[here] - start]
        return out

    def _mapped(self, places: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each piece that holds one of some ascending places; given none, every piece."""
        at = int(places[0]) if len(places) else 0
        while at < self.size:
            path, start, at, stored = self._piece(at)
            with self._reading():
                piece = np.memmap(path, stored, "r", shape=at - start)
            yield start, piece
            if len(places):
                later = places[places.searchsorted(at) :]
                at = int(later[0]) if len(later) else self.size

    def _piece(self, at: int) -> tuple[str, int, int, np.dtype]:
        """The file that holds item `at`, its range, and the type of its items."""
        for _ in range(2):
            starts, stops, names = self._listing
            i = int(starts.searchsorted(at, "right")) - 1
            if i >= 0 and at < stops[i]:
                path, stored = os.path.join(self.folder, names[i]), names[i].rpartition("-")[2]
                return path, int(starts[i]), int(stops[i]), np.dtype(stored)
            self._check_visible()
            with self._reading():
                names = [name for name in os.listdir(self.folder) if name[0] != "."]
            names.sort(key=lambda name: int(name.partition("-")[0]))
            ranges = np.array([name.split("-")[:2] for name in names], np.int64).reshape(-1, 2)
            self._listing = _Listing(ranges[:, 0].copy(), ranges[:, 1].copy(), names)
        with self._reading():
            raise OSError("a file is missing")

    @property
    def _parent(self) -> str:
        """The folder that the user chose."""
        return os.path.dirname(os.path.dirname(self.folder))

    def _check_visible(self) -> None:
        if not os.path.isdir(self.folder):
            raise TadoruError(
                f"cannot find the scratch files in {self._parent}; --scratch must name a folder "
                "that all the workers share, and that nothing else cleans"
            )

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TadoruError(
                f"cannot read the scratch files in {self._parent}: {error.strerror or error}; "
                "--scratch must name a folder that all the workers share, and that nothing else "
                "cleans"
            ) from error


class Spool:
    """Arrays end to end, in memory until there are over `limit` items and then in a new column.

    It is read by the slices that `append` gave.
    """

    def __init__(self, new_column: Callable[[], DiskColumn], limit: float) -> None:
        self.size, self._new_column, self._limit = 0, new_column, limit
        self._held: dict[int, np.ndarray] = {}
        self._spilled = None if limit else new_column()

    def append(self, values: np.ndarray) -> slice:
        start, self.size = self.size, self.size + len(values)
        self._held[start] = values
        if self._spilled is None and self.size > self._limit:
            self._spilled = self._new_column()
        while self._spilled is not None and self._held:
            at, piece = self._held.popitem()
            self._spilled[at : at + len(piece)] = piece
        return slice(start, self.size)

    def __getitem__(self, where: slice) -> np.ndarray:
        return self._held[where.start][: where.stop - where.start]

    def finished(self) -> Column:
        return self if self._spilled is None else self._spilled


class Computed:
    """function(*columns), item by item, worked out for each slice when it is read."""

    def __init__(self, function: Callable[..., np.ndarray], *columns: Column) -> None:
        self.function, self.columns = function, columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, where: slice) -> np.ndarray:
        return self.function(*(column[where] for column in self.columns))


class Spliced:
    """The items of `inner` within `span`, and elsewhere those of `outer`, or zeros."""

    def __init__(self, inner: Column, span: slice, outer: Column | None = None) -> None:
        self.span, self.columns = span, (inner, outer)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, where: slice) -> np.ndarray:
        (inner, outer), (start, stop, _) = self.columns, where.indices(len(self))
        values = np.zeros(stop - start, inner.dtype) if outer is None else outer[where]
        first, end = max(start, int(self.span.start)), min(stop, int(self.span.stop))
        if first < end:
            values = values.astype(inner.dtype)
            values[first - start : end - start] = inner[first:end]
        return values


def discard(*columns: Column) -> None:
    """Free the disk space behind columns that are no longer needed. Arrays are left alone."""
    for column in columns:
        if isinstance(column, DiskColumn):
            shutil.rmtree(column.folder, ignore_errors=True)
        elif isinstance(column, Computed | Spliced):
            discard(*column.columns)
