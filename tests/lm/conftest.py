import pytest

from tadoru import lm
from tests.lm.reference import zipf_text


@pytest.fixture(scope="session")
def text():
    return zipf_text(3000, 400)


@pytest.fixture(scope="session")
def model(text):
    return lm.train(sentences=text, order=4)


@pytest.fixture(scope="session")
def ptb(data):
    """Paths of the Penn Treebank's splits."""
    return {split: data / f"lm/ptb.{split}.txt.xz" for split in ("train", "valid", "test")}
