"""A short seeded run of each target. `python -m tests.fuzz --replay SEED TARGET` repeats one."""

import os
import signal
import time

import numpy as np
import pytest

from tests.fuzz import running
from tests.fuzz.running import Sample, Unavailable, fuzz, prepare
from tests.fuzz.targets import TARGETS

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.mark.parametrize("name", TARGETS)
def test_a_mutant_is_refused_or_can_be_used(name, tmp_path):
    try:
        samples = prepare(TARGETS[name], tmp_path)
    except Unavailable as reason:
        pytest.skip(str(reason))
    count = min(8 * TARGETS[name].share, 1000)
    refused, failures = fuzz(samples, range(count))
    assert not failures
    assert 0 < refused < count or name == "unsealed"


@pytest.mark.parametrize(
    ("fault", "use"),
    [
        ("ZeroDivisionError", lambda *_: 1 / 0),
        ("a crash", lambda *_: os.kill(os.getpid(), signal.SIGKILL)),
        ("a hang", lambda *_: time.sleep(100)),
        ("MemoryError", lambda *_: np.empty(1 << 50, np.uint8)),
    ],
    ids=["error", "crash", "hang", "memory"],
)
def test_each_kind_of_failure_is_reported_with_its_seeds(fault, use, monkeypatch):
    if fault == "a hang":
        monkeypatch.setattr(running, "PATIENCE", 0.1)
    ((found, seeds),) = fuzz([Sample(b"", lambda *_: b"", use)], range(7, 9)).failures.items()
    assert fault in found and seeds == [7, 8]
