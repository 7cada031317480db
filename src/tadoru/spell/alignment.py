"""Find what differs between typed and meant text."""

from collections.abc import Sequence

from tadoru.core.errors import require

Change = tuple[int, int, str]  # words[start:end] become this

MAX_DIFFERING_WORDS = 2000

_MOVES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 0), (0, 1))


def edit_table(a: str, b: str) -> list[list[int]]:
    """table[i][j] is the edit distance from a[:i] to b[:j]."""
    table = [list(range(i, i + len(b) + 1)) for i in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        above, row = table[i - 1], table[i]
        for j, y in enumerate(b, 1):
            row[j] = min(above[j - 1] + (x != y), above[j] + 1, row[j - 1] + 1)
    return table


def shared_ends(a: Sequence[str], b: Sequence[str]) -> tuple[int, int]:
    """How many items agree at the start, and how many of the rest at the end."""
    size = min(len(a), len(b))
    head = next((i for i in range(size) if a[i] != b[i]), size)
    return head, next((i for i in range(size - head) if a[~i] != b[~i]), size - head)


def changes(typed: list[str], meant: list[str]) -> set[Change]:
    """The words that differ, by the cheapest alignment that may also split and join them."""
    head, tail = shared_ends(typed, meant)
    a, b = typed[head : len(typed) - tail], meant[head : len(meant) - tail]
    require(
        max(len(a), len(b)) <= MAX_DIFFERING_WORDS and abs(len(a) - len(b)) <= 100,
        f"a pair is too long or too unlike to align; put one sentence on each line: {typed[:8]}",
    )
    band = abs(len(a) - len(b)) + 3
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}
    for i in range(len(a) + 1):
        for j in range(max(i - band, 0), min(i + band, len(b)) + 1):
            ways = [
                (best[i - p, j - q][0] + _cost(a[i - p : i], b[j - q : j]), p, q)
                for p, q in _MOVES
                if (i - p, j - q) in best
            ]
            if ways:
                best[i, j] = min(ways)
    found, i, j = set(), len(a), len(b)
    while i or j:
        _, p, q = best[i, j]
        if a[i - p : i] != b[j - q : j]:
            found.add((head + i - p, head + i, " ".join(b[j - q : j])))
        i, j = i - p, j - q
    return found


def _cost(old: list[str], new: list[str]) -> float:
    if set(old) & set(new):  # an unchanged word is never part of a change
        return 0 if old == new else float("inf")
    letters = edit_table("".join(old)[:64], "".join(new)[:64])[-1][-1]
    return letters + 0.5 + 0.6 * abs(len(old) - len(new))
