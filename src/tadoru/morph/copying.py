"""Append short strings to a buffer."""

import numpy as np

from tadoru.core.kernel import inline
from tadoru.core.machine import copy_bytes, i64

SLACK = 16  # a buffer has this much room past what is written to it


@inline
def append_bytes(
    out: np.ndarray, size: int, source: bytes | np.ndarray, start: int, stop: int
) -> int:
    """Write source[start:stop] at out[size:], and return the new size."""
    if stop - start <= SLACK and start + SLACK <= len(source):
        copy_bytes(out, size, source, start, i64(SLACK))  # a fixed size is two instructions
    else:
        copy_bytes(out, size, source, start, stop - start)
    return size + stop - start
