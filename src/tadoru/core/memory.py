"""How much memory this process can really have."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil

# For each version of Linux's control groups: the folder, the limits and the use.
_VERSION_1 = "sys/fs/cgroup/memory", ["memory.limit_in_bytes"], "memory.usage_in_bytes"
_VERSION_2 = "sys/fs/cgroup", ["memory.max", "memory.high"], "memory.current"


def available_memory() -> int:
    """In bytes: what is free or holds only cached files, within any limit on this process."""
    room = [psutil.virtual_memory().available, *room_in_containers(Path("/"))]
    if hasattr(psutil, "RLIMIT_AS"):  # ulimit -v, which counts more than is resident
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append((limit - process.memory_info().vms) // 2)
    return max(min(room), 0)


def room_in_containers(root: Path) -> Iterator[int]:
    """What each control group around this process has left: Docker, Slurm and systemd set them."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limits, usage = _VERSION_1 if controllers else _VERSION_2
        group = Path(name.lstrip("/"))
        for folder in (root / mount / part for part in (group, *group.parents)):
            for limit in limits:
                # A group may be out of sight, or have "max" for its limit.
                with contextlib.suppress(OSError, ValueError):
                    most, used = (int((folder / file).read_text()) for file in (limit, usage))
                    yield most - used + _cached(folder, "total_" if controllers else "")


def _cached(folder: Path, prefix: str) -> int:
    """The part of a group's use that the system gives back on demand."""
    fields = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return sum(int(fields.get(f"{prefix}{state}_file", 0)) for state in ("active", "inactive"))
