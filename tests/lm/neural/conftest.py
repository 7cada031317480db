import functools

import pytest

from tadoru import lm
from tadoru.lm.neural import runtime  # noqa: F401 (before any test imports PyTorch itself)
from tests.lm.reference import zipf_text

# Enough words that some are grouped in classes, and some share a vector.
WIDE = zipf_text(4000, 6000, seed=3)


@functools.cache
def _trained(kind):
    return lm.train(sentences=WIDE, kind=kind, epochs=1, hidden=24)


@pytest.fixture(params=["window", "rnn", "gru", "lstm"])
def each(request):
    return _trained(request.param)


@pytest.fixture
def lstm():
    return _trained("lstm")
