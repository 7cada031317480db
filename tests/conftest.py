import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of corpora that TADORU_DATA names."""
    folder = os.environ.get("TADORU_DATA")
    if not folder:
        pytest.skip("needs the corpora: set TADORU_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def cli():
    """Run the real command; `stdin` is str or bytes, and the output comes back as str."""

    def run(*args, stdin=b"", status=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "tadoru", *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=300,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def novels(data):
    """Some lines of real text."""
    with lzma.open(data / "lm/novels.valid.txt.xz", "rt") as file:
        return file.read().splitlines()[:6000]


@pytest.fixture(scope="session")
def kenlm():
    return pytest.importorskip("kenlm")


def _kenlm_program(name):
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    return found or pytest.skip(f"needs KenLM's {name}: run `make peers`")


@pytest.fixture(scope="session")
def lmplz():
    return _kenlm_program("lmplz")


@pytest.fixture(scope="session")
def build_binary():
    return _kenlm_program("build_binary")


@pytest.fixture(scope="session")
def query():
    return _kenlm_program("query")
