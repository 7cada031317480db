import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tadoru import TadoruError, morph
from tadoru.morph.locate import find_dictionary


@pytest.fixture(scope="session")
def ja():
    """Shared, so add no words to it."""
    return morph.Tagger("ja")


@pytest.fixture(scope="session")
def ko():
    return morph.Tagger("ko")


@pytest.fixture(scope="session")
def installed():
    """The folder of a dictionary that the tests can do without."""

    def find(name):
        try:
            return find_dictionary(name)
        except TadoruError:
            pytest.skip(f"needs the {name} dictionary")

    return find


@pytest.fixture(scope="session")
def mecab():
    """Run the real mecab on some text."""
    if not shutil.which("mecab"):
        pytest.skip("needs mecab")

    def run(folder, text, *flags):
        command = ["mecab", "-r", os.devnull, "-d", folder, "-b", 1 << 20, *flags]
        done = subprocess.run(list(map(str, command)), input=text.encode(), capture_output=True)
        assert done.returncode == 0
        return done.stdout.decode()

    return run


@pytest.fixture(scope="session")
def dict_index():
    """Run MeCab's dictionary compiler."""
    program = Path("/usr/lib/mecab/mecab-dict-index")
    if not program.exists():
        pytest.skip("needs mecab-utils")
    return lambda *flags: subprocess.run(
        [program, *map(str, flags)], check=True, capture_output=True
    )


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A small source dictionary, with a matrix that is not square, and a cache of its own."""
    monkeypatch.setattr("tadoru.morph.dictionary.cache_folder", lambda name: tmp_path / name)
    folder = tmp_path / "source"
    folder.mkdir()
    files = {
        "words.csv": "猫,1,1,100,名詞,猫\nが,2,1,50,助詞,が\n"
        '猫が,1,1,400,名詞,"猫,が"\n",",2,0,1,記号,*\n',
        "matrix.def": "2 3\n0 0 0\n0 1 10\n0 2 500\n1 0 20\n1 1 300\n1 2 -30\n",
        "char.def": "DEFAULT 0 1 0 # any\nSPACE 0 1 0\nALPHA 1 1 2\n"
        "0x0020 SPACE\n0x0061..0x007A ALPHA\n",
        "unk.def": "DEFAULT,1,1,900,記号,*\nSPACE,0,0,0,空白,*\nALPHA,1,1,800,名詞,*\n",
        "pos-id.def": "(名詞|記号) 7\n助詞,* 8\n",
        "dicrc": "; settings\ncost-factor = 100\nbos-feature = BOS/EOS,*\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder
