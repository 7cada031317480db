"""Training on disk and on executors must give the very file that training in memory does."""

import errno
import gzip
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tadoru import TadoruError, lm
from tadoru.compat.lmplz import Options, lmplz
from tadoru.core.cluster import connected
from tadoru.core.store import DiskStore
from tadoru.lm import corpus
from tadoru.lm.ngram import budget, stored_counts
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tests.lm.reference import zipf_text

pytestmark = pytest.mark.filterwarnings("ignore:.*of memory is too little")

NO_ROOM = "1M"  # so that nothing fits in memory


@pytest.fixture(scope="module")
def path(text, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "text.txt"
    path.write_text("\n".join(text))
    return path


@pytest.fixture
def scratch(tmp_path):
    """A folder that must be left empty."""
    (folder := tmp_path / "scratch").mkdir()
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(DiskStore, "task_size", lambda self, total, _: total // 5 + 1)
    monkeypatch.setattr(corpus, "SHARD_SIZE", 20_000)


def trained(folder, *paths, name="model.tdr", **options):
    lm.train(*paths, output=folder / name, **options)
    return (folder / name).read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        *({"smoothing": name} for name in SMOOTHERS),
        {"order": 1},
        {"order": 20, "tokenizer": "char", "smoothing": "witten-bell"},
        {"markers": False, "cutoffs": [0, 1, 2]},
        {"cutoffs": [0, 0, 10**6]},
        {"min_count": 20, "max_vocab": 150},
        {"vocab": ["w1", "w2", "w30", "unseen"], "order": 3},
        {"smoothing": "interpolated", "heldout": True, "markers": False},
        {"name": "model.arpa"},
    ],
    ids=str,
)
def test_on_disk_the_file_is_the_same(path, tmp_path, scratch, small_tasks, monkeypatch, options):
    options = options | ({"heldout": path} if "heldout" in options else {})
    expected = trained(tmp_path, path, **options)
    monkeypatch.setattr(budget, "count_corpus", None)
    assert trained(tmp_path, path, memory=NO_ROOM, scratch=scratch, **options) == expected


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from("aaabc"), min_size=1, max_size=7), min_size=1, max_size=6),
    st.integers(1, 6),
    st.integers(1, 9),
    st.sampled_from([{}, {"markers": False}, {"cutoffs": [0, 1]}]),
)
def test_any_division_of_a_repetitive_text(tmp_path_factory, lines, order, size, options):
    folder = tmp_path_factory.mktemp("divided")
    options = {"sentences": [" ".join(line) for line in lines], "order": order, **options}
    expected = trained(folder, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(budget, "_TINY", 0)
        patch.setattr(DiskStore, "task_size", lambda *_: size)
        assert trained(folder, memory=NO_ROOM, threads=1, **options) == expected


def test_ranges_are_even_when_every_line_is_the_same(tmp_path, small_tasks, monkeypatch):
    sizes, count = [], stored_counts.count_sequences

    def noting(tokens, *rest):
        sizes.append(len(tokens))
        return count(tokens, *rest)

    monkeypatch.setattr(stored_counts, "count_sequences", noting)
    lm.train(sentences=["a a a a a a a a a a a a a a a a a a"] * 3000, memory=NO_ROOM, order=2)
    assert len(sizes) == 5
    assert max(sizes) < 1.3 * min(sizes)


def test_readers_may_start_new_tables(text, tmp_path, monkeypatch):
    options = {"sentences": text * 4, "order": 2, "min_count": 30}
    expected = trained(tmp_path, **options)
    monkeypatch.setattr(corpus, "_TABLE_BYTES", 10**9)
    assert trained(tmp_path, memory="300M", **options) == expected


@pytest.mark.parametrize(
    "options", [{}, {"prune": [3, 3, 4]}, {"limit_vocab_file": "words"}], ids=str
)
def test_lmplz_on_disk(path, tmp_path, scratch, small_tasks, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words").write_text(" ".join(f"w{n}" for n in range(0, 400, 2)))
    lmplz(Options(3, path, "expected", **options))
    monkeypatch.setattr(budget, "count_corpus", None)
    lmplz(Options(3, path, "found", memory="1000", temp_prefix=f"{scratch}/lm", **options))
    assert (tmp_path / "found").read_bytes() == (tmp_path / "expected").read_bytes()


def test_lmplz_sizes_are_kenlms():
    sizes = {"2G": 2 << 30, "1.5m": 3 << 19, "4096": 4 << 20, "5000000b": 5_000_000}
    assert {text: Options(3, memory=text).budget().memory for text in sizes} == sizes
    assert 0 < Options(3, memory="10%").budget().memory <= psutil.virtual_memory().total / 10
    for options in {"memory": "lots"}, {"temp_prefix": "/no/such/folder/lm"}:
        with pytest.raises(TadoruError, match=r"^-[ST] "):
            Options(3, **options).budget()


def test_the_model_outlives_its_scratch_folder(text, model, scratch):
    mapped = lm.train(sentences=iter(text), order=4, memory=NO_ROOM, scratch=scratch)
    for copy in mapped, pickle.loads(pickle.dumps(mapped)):
        assert copy.score_many(text).tolist() == model.score_many(text).tolist()


def test_a_model_too_large_to_map_is_still_saved(path, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(budget, "load", refuse)
    with pytest.raises(TadoruError, match="was saved, but") as saved:
        trained(tmp_path, path, memory=NO_ROOM, order=2)
    assert saved.value.info == lm.load(tmp_path / "model.tdr").info()


def test_the_default_budget_is_what_is_available(text, model, monkeypatch):
    monkeypatch.setattr(budget, "available_memory", lambda: 200_000_000)
    monkeypatch.setattr(budget, "count_corpus", None)
    assert lm.train(sentences=text, order=4).score(text[0]) == model.score(text[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "1G", "kind": "class"}, "leave them out with --kind class"),
        ({"memory": "1G", "counts": "counts.tdr"}, "leave them out with --counts"),
        ({"memory": 400}, "under a megabyte"),
        ({"memory": "much"}, "not a size"),
        ({"scratch": "/no/such/folder"}, "not a folder"),
        ({"executor": "tcp://127.0.0.1:8786"}, "addresses go in scheduler="),
    ],
    ids=str,
)
def test_what_cannot_be_done_is_refused(path, options, message):
    with pytest.raises(TadoruError, match=message):
        lm.train(path, **options)


def test_a_budget_that_cannot_be_met_is_reported(path):
    with pytest.warns(UserWarning, match="50M of memory is too little"):
        lm.train(path, memory="50M", order=2)


def test_on_spawned_processes(text, path, tmp_path, scratch, small_tasks):
    (packed := tmp_path / "more.gz").write_bytes(gzip.compress("\r\n".join(text[::3]).encode()))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        for options in [
            {"smoothing": "stupid-backoff", "min_count": 3},
            {"markers": False, "cutoffs": [0, 1]},
            {"smoothing": "add-k"},
        ]:
            options["order"] = 3
            found = trained(tmp_path, [path, packed], executor=executor, scratch=scratch, **options)
            assert found == trained(tmp_path, [path, packed], **options)


class Twice(ThreadPoolExecutor):
    def submit(self, work, item):
        work(item)
        return super().submit(work, item)


def test_a_task_may_run_twice(path, tmp_path, small_tasks):
    with Twice(2) as executor:
        found = trained(tmp_path, path, executor=executor, cutoffs=[0, 0, 1])
    assert found == trained(tmp_path, path, cutoffs=[0, 0, 1])


def test_workers_name_the_bad_line_and_the_empty_file(text, path, tmp_path, scratch, small_tasks):
    (bad := tmp_path / "bad").write_bytes("\n".join(text).encode() + b"\n\xff\n")
    (blank := tmp_path / "blank").write_text("\n" * 50_000)
    for paths, message in (bad, "bad, line 3001: not valid"), ([path, blank], "blank has no text"):
        with ThreadPoolExecutor(2) as executor, pytest.raises(TadoruError, match=message):
            lm.train(paths, executor=executor, scratch=scratch)


def once_fatal(mark, work, item):
    """The first process to run this dies as soon as the work is written."""
    result = work(item)
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return result


class Killing(Executor):
    def __init__(self, inner, marks):
        self.inner, self.marks, self.submitted = inner, marks, 0

    def submit(self, work, item):
        self.submitted += 1
        if mark := self.marks.get(self.submitted):
            return self.inner.submit(once_fatal, mark, work, item)
        return self.inner.submit(work, item)


def test_a_pool_that_breaks_leaves_nothing(path, tmp_path, scratch, small_tasks):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        executor = Killing(pool, {15: tmp_path / "killed"})
        with pytest.raises(TadoruError, match="workers or their scheduler were lost"):
            trained(tmp_path, path, executor=executor, scratch=scratch)
    assert sorted(os.listdir(tmp_path)) == ["killed", "scratch"]


def test_on_dask_even_if_a_worker_is_killed(cli, path, tmp_path, scratch, small_tasks):
    distributed = pytest.importorskip("distributed")
    expected, mark = trained(tmp_path, path), tmp_path / "killed"
    loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    workers = distributed.LocalCluster(None, 2, 1, host="127.0.0.1", **loopback)
    with workers, distributed.Client(workers, set_as_default=False) as client:
        options = "--scheduler", workers.scheduler_address, "--scratch", scratch
        assert not cli("lm", "train", path, "-o", tmp_path / "dask.tdr", *options).stdout
        assert (tmp_path / "dask.tdr").read_bytes() == expected
        (tmp_path / "bad").write_bytes(b"\xff\n")
        args = "lm", "train", "bad", *[path] * 20, "-o", "x.tdr", *options
        failed = cli(*args, cwd=tmp_path, status=1)
        assert failed.stderr.count("\n") == 1
        assert "bad, line 1: not valid" in failed.stderr
        with connected(None, client) as inner:
            executor = Killing(inner, {28: mark})
            assert trained(tmp_path, path, executor=executor, scratch=scratch) == expected
    assert mark.exists()


def test_a_full_scratch_disk_leaves_the_old_model(cli, path, tmp_path, scratch):
    resource = pytest.importorskip("resource")
    (output := tmp_path / "model.tdr").write_text("the old model")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    options = "-o", output, "--memory", NO_ROOM, "--scratch", scratch
    failed = cli("lm", "train", path, *options, status=1, preexec_fn=limit_files)
    assert f"cannot write scratch files in {scratch}" in failed.stderr
    assert output.read_text() == "the old model"
    assert sorted(os.listdir(tmp_path)) == ["model.tdr", "scratch"]


@pytest.mark.parametrize(
    ("program", "stop"),
    [("command", signal.SIGINT), ("command", signal.SIGTERM), ("library", signal.SIGTERM)],
    ids=["ctrl-c", "terminated", "terminated in Python"],
)
def test_a_signal_leaves_nothing(path, tmp_path, scratch, program, stop):
    # With this budget the text spills part-way, and so on a thread that cannot handle signals.
    call = "from tadoru import lm; lm.train('-', memory='235M', threads=2, scratch='scratch')"
    command = "-m tadoru lm train -o m.tdr --memory 1M --scratch scratch"
    args = [sys.executable, *(command.split() if program == "command" else ["-c", call])]

    def heed_interrupts():  # a shell's background jobs ignore them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options = {"stdin": subprocess.PIPE, "cwd": tmp_path, "preexec_fn": heed_interrupts}
    with subprocess.Popen(args, **options) as process:
        process.stdin.write(path.read_bytes() * 30)
        process.stdin.flush()
        while not list(scratch.glob("*/*/[0-9]*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait(60) in (130, -stop)
    assert os.listdir(tmp_path) == ["scratch"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_peak_stays_within_the_budget(tmp_path):
    lines = zipf_text(30_000, 20_000)
    with open(tmp_path / "text", "w") as file:
        for copy in range(8):
            words = {f"w{n}": f"w{(n + 1000 * copy) % 20_000}" for n in range(20_000)}
            file.writelines(" ".join(map(words.get, line.split())) + "\n" for line in lines)
    script = """if True:
        import re, sys
        from tadoru import lm
        lm.train(sys.argv[1], order=8, memory="250M", output=sys.argv[2])
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    # ARPA is written from a .tdr file in the scratch folder, so this covers both.
    args = [sys.executable, "-c", script, "text", "model.arpa"]
    assert 1024 * int(subprocess.check_output(args, cwd=tmp_path)) < 1.25 * 250e6
    assert (tmp_path / "model.arpa").stat().st_size > 250e6
    (tmp_path / "model.arpa").unlink()
