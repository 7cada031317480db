"""Run tadoru and its peers in turn and print the tables: `python -m benchmarks [WORD...]`.

Every function `bench_*` in a module `bench_*.py` is a benchmark. A WORD picks those whose names
start with it, such as `ngram` or `ngram.scoring`.
"""

import importlib
import sys

from benchmarks import table
from benchmarks.harness import SCRATCH, Missing

TITLES = {
    "ngram": "5-gram Kneser-Ney models",
    "family": "Other smoothers, classes, smaller models",
    "large": "Large corpora",
    "filter": "Filtering",
    "compat_kenlm": "In place of KenLM",
    "neural": "Neural models",
    "morph": "Japanese and Korean",
    "compat_mecab": "In place of MeCab's bindings",
    "morph_train": "Training the analyser",
    "spell": "Spelling",
    "methods": "The analyser's training methods",
    "growth": "Every feature",
}

SCRATCH.mkdir(parents=True, exist_ok=True)
for module, title in TITLES.items():
    table.section(f"**{title}** (`{module}`)")
    for name, function in vars(importlib.import_module(f"benchmarks.bench_{module}")).items():
        label = f"{module}.{name.removeprefix('bench_')}"
        if name.startswith("bench_") and any(label.startswith(w) for w in sys.argv[1:] or [""]):
            try:
                function()
            except (Missing, ModuleNotFoundError) as reason:
                print(f"skipped {label}: {reason}", file=sys.stderr)
