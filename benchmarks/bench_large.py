"""Training under a memory budget and on Dask, against KenLM's lmplz with the same budget."""

import filecmp
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import SCRATCH, TADORU, corpus, program, run
from benchmarks.table import report_ratio, report_value

COPIES = 10
SHARED_WORDS = 20


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int
    scratch: int  # the most on disk at once, apart from the output
    written: int
    read: int


class Folders(NamedTuple):
    output: Path
    scratch: Path

    def measure(self, *command: object) -> Usage:
        """Scratch space is read off the disk, as lmplz's files have no names. Keep it quiet."""
        done, used = threading.Event(), [self._used()]

        def watch() -> None:
            while not done.wait(0.1):
                used.append(self._used())

        watcher, before = threading.Thread(target=watch), psutil.Process().io_counters()
        watcher.start()
        try:
            timing = run(*command)
        finally:
            done.set()
            watcher.join()
        after = psutil.Process().io_counters()  # these take in the children that have ended
        moved = after.write_chars - before.write_chars, after.read_chars - before.read_chars
        return Usage(*timing, max(used) - used[0], *moved)

    def _used(self) -> int:
        total = shutil.disk_usage(self.scratch).used
        try:
            return total - sum(512 * path.stat().st_blocks for path in self.output.iterdir())
        except FileNotFoundError:  # it has just been given its name
            return self._used()

    def train(self, text: Path, name: str, *options: object) -> Usage:
        where = "-o", self.output / name, "--scratch", self.scratch
        return self.measure(TADORU, "lm", "train", text, *where, *options)

    def require_same(self, name: str) -> None:
        same = filecmp.cmp(self.output / "memory.tdr", self.output / name, shallow=False)
        assert same, f"{name} differs from the model that was trained in memory"
        (self.output / name).unlink()


@contextmanager
def folders() -> Iterator[Folders]:
    with tempfile.TemporaryDirectory(dir=SCRATCH) as top:
        made = Folders(Path(top, "output"), Path(top, "scratch"))
        for folder in made:
            folder.mkdir()
        for options in [], ["--memory", "1M"]:  # so that kernels are compiled
            made.train(corpus("lm/ptb.valid.txt"), "small.tdr", *options)
        yield made


def sentences(text: Path) -> Iterator[list[bytes]]:
    with text.open("rb") as file:
        yield from map(bytes.split, file)


def varied_copies(text: Path) -> Path:
    """Each copy has words of its own, but for the commonest few, which keep the text's skew."""
    target = SCRATCH / f"{text.stem}.x{COPIES}.txt"
    if not target.exists():
        counts = Counter(word for words in sentences(text) for word in words)
        shared = {word: word for word, _ in counts.most_common(SHARED_WORDS)}
        partial = target.with_suffix(".part")
        with partial.open("wb") as file:
            for copy in range(COPIES):
                own = ({word: word + b"%d" % copy for word in counts} | shared).__getitem__
                file.writelines(b" ".join(map(own, words)) + b"\n" for words in sentences(text))
        partial.rename(target)
    return target


def count_words(text: Path) -> int:
    return sum(map(len, sentences(text)))


def report_traffic(usage: Usage, text: Path, model: Path, words: int) -> None:
    size = model.stat().st_size
    for work, amount in [
        ("written to scratch", usage.written - size),
        ("read from scratch", usage.read - text.stat().st_size),
        ("in scratch at most", usage.scratch),
        ("in the model", size),
    ]:
        report_value(f"{work}, for each word", amount / words, "B")


def bench_budget() -> None:
    text = corpus("lm/novels.train.txt")
    with folders() as at:
        whole = at.train(text, "memory.tdr")
        report_value("novels in memory", whole.seconds, "s")
        report_value("its peak memory", whole.peak_bytes / 1e9, "GB")
        small = at.train(text, "400M.tdr", "--memory", "400M")
        at.require_same("400M.tdr")
        report_value("the same file with `--memory 400M`", small.seconds, "s")
        report_value("its peak memory", small.peak_bytes / 1e6, "MB", 500)
        ours = at.train(text, "1G.tdr", "--memory", "1G")
        report_traffic(ours, text, at.output / "1G.tdr", count_words(text))
        at.require_same("1G.tdr")
        arpa = at.output / "kenlm.arpa"
        files = "--text", text, "--arpa", arpa, "-T", at.scratch
        peer = at.measure(program("lmplz"), "-o", 5, "-S", "1G", *files)
        packing = run(program("build_binary"), arpa, at.output / "kenlm.probing")
        both = peer.seconds + packing.seconds
        report_ratio("with `--memory 1G`; `lmplz -S 1G` + build_binary", ours.seconds, both, 2)
        peaks = ours.peak_bytes / 1e6, max(peer.peak_bytes, packing.peak_bytes) / 1e6
        report_value("its peak memory", peaks[0], "MB", 1250, peaks[1])
        theirs = peer.scratch / 1e9
        report_value("its scratch files; without ARPA", ours.scratch / 1e9, "GB", theirs, theirs)


def bench_dask() -> None:
    from distributed import LocalCluster

    text, loopback = corpus("lm/novels.train.txt"), "127.0.0.1"
    addresses = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], f"{loopback}:0")
    workers = LocalCluster(n_workers=2, threads_per_worker=1, host=loopback, **addresses)
    with workers, folders() as at:
        options = "--scheduler", workers.scheduler_address, "--memory", "400M"
        at.train(corpus("lm/ptb.valid.txt"), "small.tdr", *options)
        at.train(text, "memory.tdr")
        shared = at.train(text, "dask.tdr", *options)
        at.require_same("dask.tdr")
        report_value("the same file on two Dask workers", shared.seconds, "s")
        report_value("peak memory of the command itself", shared.peak_bytes / 1e6, "MB", 500)


def bench_ten_times() -> None:
    text = corpus("lm/novels.train.txt")
    longer, words = varied_copies(text), count_words(text)
    with folders() as at:
        once = at.train(text, "once.tdr", "--memory", "1G")
        usage = at.train(longer, "longer.tdr", "--memory", "4G")
        report_value(f"{COPIES * words / 1e6:.0f}M words with `--memory 4G`", usage.seconds, "s")
        ratio = usage.seconds / COPIES / once.seconds
        report_value(f"its time for each word, to novels' {once.seconds:.3g} s", ratio, "x", 1.5)
        report_value("its peak memory", usage.peak_bytes / 1e9, "GB", 5)
        report_traffic(usage, longer, at.output / "longer.tdr", COPIES * words)
