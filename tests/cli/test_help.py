import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tadoru.cli.main import app

GROUPS = get_command(app).commands
COMMANDS = [(group, name) for group in ("lm", "morph", "spell") for name in GROUPS[group].commands]


def help_of(*command):
    return CliRunner().invoke(app, [*command, "--help"]).output


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_arguments_are_in_capitals_and_marked_once(command):
    arguments = help_of(*command).splitlines()[0].split("[OPTIONS]")[1].split()
    assert all(re.fullmatch(r"[\[{]?[A-Z_]+[\]}]?(\.\.\.)?", word) for word in arguments), arguments


@pytest.mark.parametrize("name", ["tag", "explain", "adapt", "eval"])
def test_the_dictionary_has_one_name(name):
    text = help_of("morph", name)
    assert "-d, --dictionary" in text
    assert ("--dicdir" in text) == (name == "tag")


def test_help_offers_only_what_the_command_takes():
    assert "window" not in help_of("lm", "count")
    assert "ARPA" not in help_of("lm", "vectors") + help_of("lm", "neighbours")
