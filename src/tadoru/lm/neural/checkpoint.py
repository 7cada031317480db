"""Unfinished training, in a file from which it can go on exactly as if it had not stopped."""

import os
from collections.abc import Mapping
from typing import Any

from tadoru.core.errors import TadoruError, require
from tadoru.core.modelfile import Contents, read_model, write_model
from tadoru.core.output import FilePath, check_output, is_special


def check_checkpoint(path: FilePath) -> None:
    problem = f"a checkpoint is read again, so it cannot be {path}; name an ordinary file"
    require(not is_special(path), problem)
    check_output(path)


def write_checkpoint(path: FilePath, job: Mapping[str, Any], contents: Contents) -> None:
    """`job` is all that decides the outcome: the text and the options."""
    settings = {"kind": "checkpoint", "job": dict(job), **contents.settings}
    write_model(path, Contents(settings, contents.arrays))


def read_checkpoint(path: FilePath | None, job: Mapping[str, Any]) -> Contents | None:
    """None if there is none yet. Another job's is an error, since hours of work may be in it."""
    if path is None or not os.path.exists(path):
        return None
    try:
        contents = read_model(path)
    except TadoruError:
        contents = Contents({}, {})
    saved = contents.settings.get("job")
    require(
        contents.settings.get("kind") == "checkpoint" and isinstance(saved, dict),
        f"{path} is in the way of this training's checkpoint, and is not one; move or delete it",
    )
    changed = [name for name, value in job.items() if dict(saved or {}).get(name) != value]
    require(
        not changed,
        f"{path} holds unfinished training with another {' and '.join(changed)}; repeat that "
        "command to finish it, or delete the file to start again",
    )
    return contents
