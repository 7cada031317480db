"""Compile Python functions to machine code, and keep the result on disk.

Kernels release the GIL and check no bounds. They allocate nothing: callers pass the scratch
arrays. That lets Numba's reference counting be off, so slices and array arguments are free.
"""

import contextlib
import functools
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import overload, register_jitable
from xxhash import xxh3_64_hexdigest, xxh3_128_digest

from tadoru.core import progress
from tadoru.core.cache import cache_folder
from tadoru.core.errors import TadoruError
from tadoru.core.output import replacing

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (tadoru[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel[Function: Callable[..., Any]](function: Function, keeps_gil: bool = False) -> Function:
    """Compile `function` on its first call. Python and other kernels can call it."""
    dispatcher = numba.njit(nogil=not keeps_gil, **_OPTIONS)(function)
    dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def brief[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is over so soon that releasing the GIL would cost more than it gives."""
    return kernel(function, keeps_gil=True)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a small helper that is compiled into each kernel that calls it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def by_type(choices: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """One name for several helpers, chosen by the class of their first argument, a named tuple."""

    def call(first: Any, *rest: Any) -> Any:
        return choices[type(first)](first, *rest)

    @overload(call, jit_options={"forceinline": True, **_OPTIONS}, strict=False)
    def compiled(first: Any, *rest: Any) -> Callable[..., Any]:
        chosen = choices[first.instance_class]
        return lambda first, *rest: chosen(first, *rest)

    return call


def specialised[Function: Callable[..., Any]](function: Function, *example: object) -> Function:
    """The compiled form of a kernel for arguments typed exactly like `example`.

    Calling it skips Numba's type dispatch, which costs more than a short kernel does.
    """
    types = tuple(numba.typeof(argument) for argument in example)
    return cast(Function, cast(Any, function).compile(types))


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles a kernel once for these and once for writable arrays."""
    view = array.view()
    view.flags.writeable = False
    return view


@functools.cache
def _read_module(path: Path) -> tuple[bytes, list[Path]]:
    """A hash of a source file, and the files of this package that it imports."""
    source = path.read_bytes()
    imported = []
    for module, names in _IMPORT.findall(source):
        base = _SOURCE_ROOT / module.decode().replace(".", "/")
        if base.is_dir():
            imported += [base / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            imported.append(base.with_suffix(".py"))
    return xxh3_128_digest(source), [file for file in imported if file.is_file()]


@functools.cache
def _source_stamp(path: Path) -> str:
    """A hash that changes with a file or anything that it imports, however indirectly."""
    files = [path]
    for file in files:
        files += [other for other in dict.fromkeys(_read_module(file)[1]) if other not in files]
    return xxh3_64_hexdigest(b"".join(_read_module(file)[0] for file in files))


class _DiskCache(NullCache):
    """One file for each compiled signature.

    Numba's own cache misses changes in a callee's file, shares an index between concurrent
    writers, and imports the whole compiler before it loads anything.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source = Path(function.__code__.co_filename)
        self._name = f"{function.__module__}.{function.__name__}"

    def _path(self, signature: object, codegen: Any) -> Path:
        install = (self._source, sys.version, numba.__version__, np.__version__)
        variant = (signature, codegen.magic_tuple(), os.environ.get("NUMBA_BOUNDSCHECK"))
        key = xxh3_64_hexdigest(repr((install, variant)).encode())
        return cache_folder("kernels") / f"{self._name}-{key}"

    def load_overload(self, sig: object, target_context: Any) -> CompileResult | None:
        with contextlib.suppress(OSError):
            stored = self._path(sig, target_context.codegen()).read_bytes()
            if stored[:16] == self._seal(stored[16:]):
                return CompileResult._rebuild(target_context, *pickle.loads(stored[16:]))
        progress.announce_once("compiling for this processor; later runs skip this")
        return None

    def save_overload(self, sig: object, cres: CompileResult) -> None:
        # Without a writable cache everything still works; each run just compiles again.
        with contextlib.suppress(OSError, TadoruError):
            path = self._path(sig, cres.codegen)
            payload = numba.core.serialize.dumps(cres._reduce())
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with replacing(path, durable=False) as file:
                file.write(self._seal(payload) + payload)

    def _seal(self, payload: bytes) -> bytes:
        """Matches only if the payload is whole and was compiled from today's source."""
        return xxh3_128_digest(_source_stamp(self._source).encode() + payload)
