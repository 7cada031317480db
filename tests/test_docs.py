import doctest
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if ">>>" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_examples_run_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed
