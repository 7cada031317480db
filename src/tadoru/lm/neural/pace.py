"""How many threads to train on, while other programs may want the same cores."""

_STARVED = 0.7  # of the processor time that the threads could have had
_MEMORY = 60.0  # seconds


class Pace:
    """Threads wait for each other at every operation, so on busy cores fewer are much quicker."""

    def __init__(self, most: int) -> None:
        self.threads = self._most = most
        self._seconds: dict[int, float] = {}
        self._age = 0.0

    def record(self, seconds: float, processor_seconds: float) -> None:
        """Choose `threads` for the next round, by how the last one went."""
        used, fewer = self.threads, self.threads // 2
        self._seconds[used] = seconds
        self._age += seconds
        if self._age > _MEMORY:  # the cores may be free again
            self.threads, self._seconds, self._age = self._most, {}, 0.0
        elif fewer and fewer not in self._seconds and processor_seconds < _STARVED * used * seconds:
            self.threads = fewer
        else:
            self.threads = min(self._seconds, key=self._seconds.__getitem__)
