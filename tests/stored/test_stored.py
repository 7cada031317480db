"""Files that a release wrote open in every later one, and give the answers that they gave then."""

import json
from pathlib import Path

import pytest

from tadoru.core.modelfile import FORMAT_VERSION
from tadoru.lm import loading
from tests.stored.answers import answers

HERE = Path(__file__).parent
RECORDED = {
    f"{record.parent.name}/{name}": found
    for record in sorted(HERE.glob("v*/answers.json"))
    for name, found in json.loads(record.read_text("utf-8")).items()
}


def _about(value):
    """Processors round floats differently."""
    if isinstance(value, dict):
        return {key: _about(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_about(item) for item in value]
    return pytest.approx(value, rel=1e-4) if isinstance(value, float) else value


@pytest.mark.parametrize("name", RECORDED)
def test_a_stored_file_gives_its_recorded_answers(name):
    assert answers(HERE / name) == _about(RECORDED[name])


def test_every_kind_of_model_has_a_file_of_the_present_version():
    models = [found for name, found in RECORDED.items() if f"v{FORMAT_VERSION}/lm-" in name]
    assert {found["kind"] for found in models} == set(loading._KINDS)
