"""Print results as the Markdown tables of docs/benchmarks.md. A miss is in bold."""

_columns: tuple[str, ...] = ()
_section = ""


def section(title: str) -> None:
    """A title for the comparisons that follow, if any do."""
    global _section
    _section = title


def heading(*columns: str) -> None:
    """Start a table, unless the last one had these columns."""
    global _columns
    if columns != _columns:
        _columns = columns
        print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: str) -> None:
    padded = [*cells, *[""] * (len(_columns) - len(cells))]
    print("".join(f"| {cell} " if cell else "| " for cell in padded) + "|", flush=True)


def marked(text: str, missed: bool) -> str:
    return f"**{text}**" if missed else text


def as_time(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1e3:.{2 + (seconds >= 1e-3)}g} ms"
    return f"{seconds:.3g} s"


def _compared(*cells: str) -> None:
    heading("Work; the peer", "tadoru", "Peer", "Ratio", "Target")
    if _section:
        row(_section)
        section("")
    row(*cells)


def report_ratio(work: str, ours: float, peer: float, target: float | None = None) -> None:
    """Our seconds, the peer's, and how many times faster we are. With no target, slower misses."""
    ratio = peer / ours
    shown = marked(f"{ratio:.{1 + (ratio < 2)}f}x", ratio < (target or 1))
    _compared(work, as_time(ours), as_time(peer), shown, f"{target:.2g}x" if target else "")


def report_value(
    work: str,
    value: float,
    unit: str = "",
    at_most: float | None = None,
    peer: float | None = None,
    at_least: float | None = None,
) -> None:
    def shown(number: float | None) -> str:
        if number is None:
            return ""
        digits = f"{number:,.0f}" if number >= 1000 else f"{number:.{3 + (number >= 10)}g}"
        return f"{digits}{' ' * (unit not in ('', '%', 'x'))}{unit}"

    missed = (at_most is not None and value > at_most) or (at_least or value) > value
    target = shown(at_least if at_most is None else at_most)
    _compared(work, marked(shown(value), missed), shown(peer), "", target)
