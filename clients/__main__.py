"""Run each client on tadoru and on its peer; fail if they differ: `python -m clients [NAME...]`.

`make clients` builds the environment: this Python has the clients and none of the peers, which lie
in a folder of their own that only the second run is given.
"""

import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

PEERS = ("kenlm", "fugashi", "MeCab", "mecab_ko")
PEER_FOLDER = Path(sys.prefix).parent / "peers"


def main(names: list[str]) -> int:
    known = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"there is no client {min(unknown)!r}; choose from {', '.join(known)}")
    if not PEER_FOLDER.is_dir() or any(map(importlib.util.find_spec, PEERS)):
        sys.exit("this needs an environment without the peers; run `make clients`")
    return 0 if all([compare(name) for name in names or known]) else 1  # noqa: C419


def compare(name: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = (spawn(name, side, scratch) for side in ("tadoru", "peer"))
    if not ours or not theirs:
        print(f"FAILED {name}: no results on {'the peer' if ours else 'tadoru'}")
        return False
    tolerance = getattr(importlib.import_module(f"clients.{name}"), "TOLERANCE", 0)
    found = list(differences(ours, theirs, tolerance, name))
    print(*found[:10], sep="\n", end="\n" * bool(found))
    verdict = f"FAILED {name}: {len(found)} differences" if found else f"ok {name}: the same"
    print(f"{verdict} in {', '.join(theirs)}", flush=True)
    return not found


def spawn(name: str, side: str, scratch: str) -> dict | None:
    command = [sys.executable, "-m", "clients", "--run", name, side, scratch]
    quiet = {"HF_HUB_OFFLINE": "1", "TRANSFORMERS_VERBOSITY": "error"}
    if subprocess.run(command, env=os.environ | quiet).returncode:
        return None
    return json.loads(Path(scratch, f"{side}.json").read_text())


def run(name: str, side: str, scratch: str) -> None:
    if side == "tadoru":
        from tadoru import compat

        compat.install()
    else:
        sys.path.append(str(PEER_FOLDER))
    results = importlib.import_module(f"clients.{name}").results(Path(scratch))
    # A client that fell back on something else would make the comparison say nothing.
    used = [sys.modules[peer] for peer in (*PEERS, "konlpy.tag._mecab") if peer in sys.modules]
    if not used or any(m.__name__.startswith("tadoru.") != (side == "tadoru") for m in used):
        sys.exit(f"{name} did not run on {side}: it imported {used}")
    Path(scratch, f"{side}.json").write_text(json.dumps(results))


def differences(ours: object, theirs: object, tolerance: float, place: str) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours:
            yield from differences(ours[key], theirs[key], tolerance, f"{place}[{key!r}]")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for k, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, tolerance, f"{place}[{k}]")
    elif ours != theirs and not (
        isinstance(ours, float) and isinstance(theirs, float) and abs(ours - theirs) <= tolerance
    ):
        yield f"{place}: tadoru gave {ours!r:.300}, and the peer {theirs!r:.300}"


if sys.argv[1:2] == ["--run"]:
    run(*sys.argv[2:])
else:
    sys.exit(main(sys.argv[1:]))
