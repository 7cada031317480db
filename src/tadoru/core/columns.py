"""Long arrays that are read and written a slice at a time, wherever they are kept."""

import bisect
import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from tadoru.core.errors import TadoruError
from tadoru.core.kernel import frozen, kernel
from tadoru.core.machine import load64, store64, u
from tadoru.core.scratch import writing_scratch

# A NumPy array, or one of the classes here: anything that has a length and can be sliced.
Column = Any


class Stretches(NamedTuple):
    starts: np.ndarray
    sizes: np.ndarray


class _Piece(NamedTuple):
    """One file of a column. Whole numbers are kept in the fewest bytes that hold the largest."""

    start: int
    stop: int
    width: int  # the bytes for each item
    base: int = 0  # to add to each

    @property
    def name(self) -> str:
        return "-".join(map(str, self))


class DiskColumn:
    """A folder with one file for each slice that was assigned. Slices must not overlap.

    No two writers share a file, and a file appears only when it is whole. So the folder may be on
    network storage, and a task may die and be run again. Reading maps nothing for long, which
    keeps the data out of the process's resident memory.
    """

    def __init__(self, folder: str, size: int, dtype: DTypeLike) -> None:
        self.folder, self.size, self.dtype = folder, size, np.dtype(dtype)
        self._pieces: list[_Piece] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return DiskColumn, (self.folder, self.size, self.dtype.str)

    def __len__(self) -> int:
        return self.size

    def __setitem__(self, where: slice, values: Any) -> None:
        start, stop, _ = where.indices(self.size)
        if start >= stop:
            return
        values = np.ascontiguousarray(np.broadcast_to(np.asarray(values, self.dtype), stop - start))
        width, data = self.dtype.itemsize, values.view(np.uint8)
        if self.dtype == np.uint32 and (largest := int(values.max())) < 1 << 24:
            width = max(largest.bit_length() + 7, 8) // 8
            data = np.empty(len(values) * width + 8, np.uint8)
            _pack(frozen(values), width, data)
        temporary = os.path.join(self.folder, f".{os.urandom(8).hex()}")
        self._check_visible()
        with writing_scratch(self._parent):
            with open(temporary, "wb") as file:
                file.write(data[: len(values) * width].data)
            os.replace(temporary, self._path(_Piece(start, stop, width)))

    def adopt(self, other: DiskColumn, where: slice, at: int, plus: int = 0) -> None:
        """Move a slice that was assigned to `other` to position `at`, adding to each item."""
        if where.start < where.stop:
            old = other._piece(where.start)
            new = _Piece(at, at + old.stop - old.start, old.width, old.base + plus)
            with writing_scratch(self._parent):
                os.replace(other._path(old), self._path(new))

    def __getitem__(self, where: slice | np.ndarray) -> np.ndarray:
        """A slice, or the items at some positions."""
        if not isinstance(where, slice):
            return self._take(np.asarray(where, np.int64))
        start, stop, _ = where.indices(self.size)
        return self.read(Stretches(np.array([start]), np.array([max(stop - start, 0)])))

    def read(self, stretches: Stretches) -> np.ndarray:
        """Several slices, end to end."""
        out, done = np.empty(int(stretches.sizes.sum()), self.dtype), 0
        with self._reading():
            for at, size in zip(stretches.starts.tolist(), stretches.sizes.tolist(), strict=True):
                while size:
                    piece = self._piece(at)
                    taken = min(size, piece.stop - at)
                    self._read_into(out[done : done + taken], piece, at)
                    at, done, size = at + taken, done + taken, size - taken
        return out

    def _read_into(self, target: np.ndarray, piece: _Piece, at: int) -> None:
        size, packed = len(target) * piece.width, piece.base or piece.width < self.dtype.itemsize
        data = np.empty(size + 8, np.uint8) if packed else target.view(np.uint8)
        with open(self._path(piece), "rb") as file:
            file.seek((at - piece.start) * piece.width)
            if file.readinto(data[:size].data) != size:
                raise OSError("a file is cut short")
        if packed:
            _unpack(data, piece.width, piece.base, target)

    def searchsorted(self, values: np.ndarray) -> np.ndarray:
        """As NumPy's, for a few values. Both they and the column must ascend."""
        places: list[int] = []
        at = 0
        while at < self.size and len(places) < len(values):
            piece = self._piece(at)
            item, at = self._mapped(piece), piece.stop
            last, inside = item(at - 1), range(piece.start, at)
            while len(places) < len(values) and (value := values[len(places)]) <= last:
                places.append(piece.start + bisect.bisect_left(inside, value, key=item))
        return np.array(places + [self.size] * (len(values) - len(places)), np.int64)

    def _take(self, places: np.ndarray) -> np.ndarray:
        out, order = np.empty(len(places), self.dtype), np.argsort(places)
        ascending, done = places[order], 0
        while done < len(places):
            piece = self._piece(int(ascending[done]))
            here = slice(done, done := int(ascending.searchsorted(piece.stop)))
            out[order[here]] = self._mapped(piece)(ascending[here])
        return out

    def _mapped(self, piece: _Piece) -> Callable[[Any], Any]:
        """What gives the items at any places within a piece of whole numbers."""
        with self._reading():
            shape = piece.stop - piece.start, piece.width
            data = np.asarray(np.memmap(self._path(piece), np.uint8, "r", shape=shape))
        worth = 256 ** np.arange(piece.width)
        return lambda places: data[places - piece.start] @ worth + piece.base

    def _piece(self, at: int) -> _Piece:
        """The one that holds item `at`."""
        for _ in range(2):
            before = bisect.bisect_left(self._pieces, (at + 1,))
            if before and at < (piece := self._pieces[before - 1]).stop:
                return piece
            self._check_visible()
            with self._reading():
                names = [name for name in os.listdir(self.folder) if name[0] != "."]
            self._pieces = sorted(_Piece(*map(int, name.split("-"))) for name in names)
        with self._reading():
            raise OSError("a file is missing")

    def _path(self, piece: _Piece) -> str:
        return os.path.join(self.folder, piece.name)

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


@kernel
def _pack(values: np.ndarray, width: int, data: np.ndarray) -> None:
    for i in range(len(values)):
        store64(data, i * width, u(values[u(i)]))


@kernel
def _unpack(data: np.ndarray, width: int, base: int, values: np.ndarray) -> None:
    mask = u((1 << 8 * width) - 1)
    for i in range(len(values)):
        values[u(i)] = (load64(data, i * width) & mask) + u(base)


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
