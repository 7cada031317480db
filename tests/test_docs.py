import doctest
import re
import shlex
from pathlib import Path

import pytest
import typer.main

from tadoru import lm
from tadoru.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text("utf-8")
    for page in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
}


def _pages(having):
    chosen = [page for page, text in PAGES.items() if re.search(having, text, re.MULTILINE)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@_pages("^>>>")
def test_the_examples_run_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed


COMMAND = r"^(?:\$ )?(?:echo .* \| )?tadoru ((?:lm|morph|spell) (?!.*\[FILE).*)"


@_pages(COMMAND)
def test_the_commands_are_understood(page):
    for line in re.findall(COMMAND, PAGES[page].replace("\\\n", ""), re.MULTILINE):
        group, name, *arguments = shlex.split(re.split(r" [<>|] ", line)[0], comments=True)
        command = typer.main.get_command(app).commands[group].commands[name]
        assert command.make_context(name, arguments).params, line


def test_the_language_models_export_what_the_manual_names():
    named = set(re.findall(r"(?<![\w/-])lm\.(?!md\b)(\w+)", "".join(PAGES.values())))
    assert named == set(lm.__all__)
    assert all(getattr(lm, name).__name__ == name for name in named)


def _anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@_pages(r"\]\(")
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), name
        assert not anchor or anchor in _anchors(target.read_text("utf-8")), (name, anchor)
