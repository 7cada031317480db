"""Every feature through each interface, on a tiny input, a usual one, and ten times that.

Each Python way runs in a process of its own, so that the peak memory is its own:
`python -m benchmarks.bench_growth FEATURE WAY REPORT`.
"""

import json
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.features import FEATURES, MODELS, OUT, Feature, model
from benchmarks.harness import TADORU, Run, best_seconds, run
from benchmarks.table import as_time, heading, marked, row

MOST_GROWTH = 15  # for ten times the input: sorting and the processor's caches take the rest


def _clear_output() -> None:
    for path in OUT.parent.glob(f"{OUT.name}*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _as_command(feature: Feature, size: int) -> Run:
    path, (command, piped, _) = feature.input.make(size), str(feature.command).partition(" < ")
    names = {name: model(name) for name in MODELS if f"{{{name}}}" in command}
    words = [word.format(input=path, out=OUT, size=size, **names) for word in command.split()]
    _clear_output()
    return run(TADORU, *words, stdin=path if piped else None, allowed=(0, int("check" in words)))


def _in_python(feature: Feature, way: str, size: int) -> Run:
    job = getattr(feature, way)(feature.input.make(size))
    _clear_output()
    (seconds,) = best_seconds(job, rounds=1)
    return Run(seconds, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def _measure(feature: Feature, way: str) -> list[Run]:
    """Sizes ascend, after a first run that compiles. So the peak so far is the latest size's."""
    sizes = feature.input.sizes[0], *feature.input.sizes
    if way == "command":
        return [_as_command(feature, size) for size in sizes][1:]
    with tempfile.NamedTemporaryFile("r") as report:
        run(sys.executable, "-m", __name__, feature.name, way, report.name)
        return [Run(*pair) for pair in json.load(report)]


def _report(feature: Feature) -> None:
    opening = feature.name, f"{feature.input.usual:,} {feature.input.unit}"
    for size in feature.input.sizes:
        feature.input.make(size)
    for way in "command", "single", "batch":
        if getattr(feature, way):
            _, usual, large = runs = _measure(feature, way)
            growth = large.seconds / usual.seconds
            cells = [
                *(as_time(each.seconds) for each in runs),
                marked(f"{growth:.1f}x", growth > MOST_GROWTH),
                *(f"{each.peak_bytes / 1e6:,.0f} MB" for each in (usual, large)),
            ]
            row(*opening, way, *cells)
            opening = "", ""


def bench_features() -> None:
    """TADORU_FEATURES picks those whose names hold some text."""
    times, peaks = ["Tiny", "Usual", "Ten times", "Growth"], ["Peak, usual", "Peak, ten times"]
    heading("Feature", "Usual input", "Way", *times, *peaks)
    for name in MODELS:
        model(name)
    for feature in FEATURES:
        if os.environ.get("TADORU_FEATURES", "") in feature.name:
            _report(feature)


if __name__ == "__main__":
    name, way, report = sys.argv[1:]
    feature = next(feature for feature in FEATURES if feature.name == name)
    sizes = feature.input.sizes[0], *feature.input.sizes
    Path(report).write_text(json.dumps([_in_python(feature, way, size) for size in sizes][1:]))
