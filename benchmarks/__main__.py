"""Run tadoru and its peers in turn and print a table: `python -m benchmarks [WORD...]`.

Every function `bench_*` in a module `bench_*.py` is a benchmark. WORDs pick some by name.
"""

import importlib
import sys
from pathlib import Path

from benchmarks.harness import SCRATCH, Missing

SCRATCH.mkdir(parents=True, exist_ok=True)
print("| Work | tadoru | Peer | Ratio | Target |\n|---|---|---|---|---|")
for file in sorted(Path(__file__).parent.glob("bench_*.py")):
    for name, function in vars(importlib.import_module(f"benchmarks.{file.stem}")).items():
        label = f"{file.stem}.{name}".replace("bench_", "")
        if name.startswith("bench_") and any(word in label for word in sys.argv[1:] or [""]):
            try:
                function()
            except (Missing, ModuleNotFoundError) as reason:
                print(f"skipped {label}: {reason}", file=sys.stderr)
