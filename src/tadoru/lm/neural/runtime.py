"""PyTorch itself: whether it is installed, its threads and memory, and the device that trains."""

import contextlib
import ctypes
import os
import platform
import warnings
from collections.abc import Iterator

import numpy as np

from tadoru.core.errors import MissingExtra, require

# By default a waiting OpenMP thread spins for milliseconds. If another program wants a core, that
# makes training ten times slower. This is read once, when PyTorch is first imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")

try:
    import torch as torch
    from torch.optim.adamw import adamw as adamw
except ModuleNotFoundError:
    raise MissingExtra.of("neural models need PyTorch", "neural") from None
if torch.__version__ < "2.16":  # it compares as a version
    raise MissingExtra.of("neural models need a newer PyTorch", "neural")

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as in glibc's malloc.h
_AVX_512 = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_f")
_MANY_ROWS = 256

# A child that used its parent's OpenMP pool would wait for threads that it does not have.
_PROCESS = os.getpid()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """How many threads one operation may use, when the calling thread starts it."""
    before = torch.get_num_threads()
    torch.set_num_threads(count if os.getpid() == _PROCESS else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def reusing_memory() -> Iterator[None]:
    """Keep freed tensors' pages: faulting them in again for each batch takes a fifth of the time.

    Afterwards the thresholds are those to which glibc raises them by itself.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)


@contextlib.contextmanager
def plain_messages() -> Iterator[None]:
    """Explain a lack of memory, and drop cuDNN's advice, which is about torch.nn's modules."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "RNN module weights are not part of")
            yield
    except RuntimeError as error:
        full = "out of memory" in str(error) or "can't allocate memory" in str(error)
        require(not full, "the network does not fit in memory; give a smaller --hidden")
        raise


def shared(array: np.ndarray) -> torch.Tensor:
    """A tensor over an array's memory, which may be a read-only map. Never write to it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        return torch.from_numpy(array)


def linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    """As PyTorch's own, which leaves float32 to MKL: on AMD's processors that skips AVX-512."""
    many = inputs.numel() >= _MANY_ROWS * weight.shape[1] > 0
    if many and _AVX_512 and inputs.is_cpu and not torch.is_grad_enabled():
        return torch.nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()
    return torch.nn.functional.linear(inputs, weight, bias)


def choose_device(name: str | None) -> torch.device:
    """The device of that name, or the best that there is."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    gpus *= torch.cuda.is_available()  # not if the driver is too old
    present = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    require(
        name in (None, *present, *gpus),
        f"PyTorch finds no device {name!r} here; choose from {', '.join(present + gpus)}",
    )
    return torch.device(name or present[0])


def prefers_bfloat16(device: torch.device) -> bool:
    """Whether it multiplies bfloat16 in hardware. Emulation is many times slower than float32."""
    if device.type == "cpu":
        found = torch.cpu.get_capabilities()
        return bool(found.get("avx512_bf16") or found.get("amx_bf16"))
    return False  # on a GPU, networks of this size wait on launches and not on arithmetic
