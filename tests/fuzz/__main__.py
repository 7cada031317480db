"""A long run: NUMBA_BOUNDSCHECK=1 python -m tests.fuzz COUNT [TARGET...]"""

import argparse
import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

from tests.fuzz.running import Unavailable, attempt, fuzz, prepare
from tests.fuzz.targets import TARGETS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz")
    parser.add_argument("count", type=int, help="inputs in all; a slow target gets fewer of them")
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--first", type=int, default=0, help="each target's first seed")
    parser.add_argument("--replay", action="store_true", help="take COUNT as one seed to run")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"unknown target {min(unknown)}")
    if os.environ.get("NUMBA_BOUNDSCHECK") != "1":
        parser.error("set NUMBA_BOUNDSCHECK=1, or kernels will not notice a bad index")
    warnings.simplefilter("ignore")
    names = options.targets or list(TARGETS)
    shares, total, failures = sum(TARGETS[name].share for name in names), 0, 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            try:
                samples = prepare(TARGETS[name], Path(folder))
            except Unavailable as reason:
                print(f"{name:14}skipped: {reason}")
                continue
            if options.replay:
                print(attempt(samples, options.count) or "accepted")
                continue
            count, started = -(-options.count * TARGETS[name].share // shares), time.monotonic()
            result = fuzz(samples, range(options.first, options.first + count))
        print(
            f"{name:14}{count:10,} inputs{result.refused:10,} refused"
            f"{time.monotonic() - started:8.1f} s"
        )
        for fault, seeds in result.failures.items():
            print(f"  FAILED {len(seeds):,} times, first with seed {seeds[0]}: {fault}")
        sys.stdout.flush()
        total, failures = total + count, failures + sum(map(len, result.failures.values()))
    print(f"{total:,} inputs, {failures:,} failures")
    return bool(failures)


sys.exit(main())
