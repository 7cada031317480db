"""pyctcdecode's own tests, from 0.4.0, the last release that has them in its package."""

import sys
from pathlib import Path

FOLDER = Path(sys.prefix).parent / "ctc-with-tests"


def results(scratch: Path) -> dict:
    import pytest

    outcomes = {}

    class Recorder:
        def pytest_runtest_logreport(self, report) -> None:
            if report.when == "call":
                outcomes[report.nodeid.rsplit("/", 1)[-1]] = report.outcome

    sys.path.insert(0, str(FOLDER))
    tests = FOLDER / "pyctcdecode/tests"
    # Its notebooks are not in the package.
    options = ["-q", "--tb=line", "-c", "/dev/null", "--rootdir", FOLDER]
    files = [path for path in tests.glob("test_*.py") if "notebook" not in path.name]
    pytest.main([*map(str, [*options, *files]), "-p", "no:cacheprovider"], [Recorder()])
    return {"outcomes": outcomes}
