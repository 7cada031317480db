import lzma
import shutil
import sys
from pathlib import Path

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


@pytest.fixture(scope="session")
def novels(data):
    """Some lines of real text."""
    with lzma.open(data / "lm/novels.valid.txt.xz", "rt") as file:
        return file.read().splitlines()[:6000]


@pytest.fixture(scope="session")
def kenlm():
    return pytest.importorskip("kenlm")


@pytest.fixture(scope="session")
def lmplz():
    found = shutil.which("lmplz", path=Path(sys.executable).parent) or shutil.which("lmplz")
    return found or pytest.skip("needs lmplz: run `make peers`")
