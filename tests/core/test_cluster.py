import importlib
import itertools
import logging
import queue
import socket
import sys
import threading
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pytest

from tadoru import TadoruError
from tadoru.core import cluster

# The workers below are threads of this process, so they see these.
SENDING, MAY_ARRIVE = threading.Event(), threading.Event()


class SlowToSend:
    """Large enough that a worker packs it on a thread, and goes on with its other work."""

    def __sizeof__(self):
        return 10**8

    def __reduce__(self):
        SENDING.set()
        MAY_ARRIVE.wait(30)
        return int, ()


def fail_or_finish(number):
    """The first task fails after the others have ended, one by one."""
    time.sleep(0.03 if number else 1)
    if number:
        return SlowToSend()
    raise ValueError("the first task failed")


@pytest.fixture
def dask():
    distributed = pytest.importorskip("distributed")
    SENDING.clear()
    MAY_ARRIVE.clear()
    loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", **loopback}
    # With a limit, a worker on a small machine would spill the results that claim to be large.
    with distributed.LocalCluster(None, 1, 2, memory_limit=0, **options) as workers:
        yield workers
        MAY_ARRIVE.set()


def test_tasks_come_in_order_and_only_so_many_at_once():
    drawn = []
    with ThreadPoolExecutor(3) as executor:
        items = (drawn.append(n) or n for n in range(50))
        for n, result in enumerate(cluster.in_order(executor, str, items, 4)):
            assert (result, len(drawn) <= n + 4) == (str(n), True)
    assert n == 49


def test_an_error_while_other_results_are_on_their_way_is_all_that_is_said(dask, caplog):
    with cluster.connected(dask.scheduler_address, None) as executor:
        with pytest.raises(ValueError, match="the first task failed"):
            list(cluster.in_order(executor, fail_or_finish, range(20)))
        time.sleep(0.3)  # the scheduler forgets the cancelled tasks
        MAY_ARRIVE.set()
        assert list(cluster.in_order(executor, str, range(3))) == ["0", "1", "2"]
    assert not [record for record in caplog.records if record.name.startswith("tornado")]


def test_a_scheduler_that_is_lost_while_a_result_is_on_its_way(monkeypatch, dask):
    errors = queue.Queue()

    def work(executor):
        try:
            # Tasks without end, so that the work cannot be over before the scheduler is.
            list(cluster.in_order(executor, fail_or_finish, itertools.count(1), 2))
        except Exception as error:
            errors.put(error)

    with cluster.connected(dask.scheduler_address, None) as executor:
        threading.Thread(target=work, args=[executor], daemon=True).start()  # in case it hangs
        assert SENDING.wait(30)
        threading.Timer(1, MAY_ARRIVE.set).start()
        dask.sync(dask.scheduler.close)
        assert "their scheduler were lost" in str(errors.get(timeout=60))
    # Closing the cluster would otherwise look for its scheduler for half a minute.
    config = importlib.import_module("dask.config")
    monkeypatch.setitem(config.get("distributed.comm.timeouts"), "connect", "1s")


class Failing(Executor):
    """Its futures never end. Asking for a result raises `error`, after a cancel if `lost`."""

    def __init__(self, error, lost):
        self.error, self.lost, self.futures = error, lost, []

    def submit(self, work, item):
        def result():
            if self.lost:
                future.cancel()
            raise self.error

        self.futures.append(future := Future())
        future.result = result
        return future


def test_ctrl_c_cancels_the_awaited_task_too():
    executor = Failing(KeyboardInterrupt(), lost=False)
    with pytest.raises(KeyboardInterrupt):
        list(cluster.in_order(executor, str, range(3)))
    assert [future.cancelled() for future in executor.futures] == [True] * 3


@pytest.mark.parametrize(("lost", "expected"), [(True, TadoruError), (False, OSError)])
def test_a_failed_fetch_is_told_from_a_failed_task(lost, expected):
    with pytest.raises(expected):
        list(cluster.in_order(Failing(OSError("timed out"), lost), str, range(3)))


def test_a_result_that_is_lost_is_made_again_without_a_word(dask, caplog, monkeypatch):
    gather, asked = dask.scheduler.handlers["gather"], []

    async def lose_the_first(keys):
        asked.append(keys)
        return await gather(keys) if len(asked) > 1 else {"status": "error", "keys": keys}

    monkeypatch.setitem(dask.scheduler.handlers, "gather", lose_the_first)
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    with cluster.connected(dask.scheduler_address, None) as executor:
        assert list(cluster.in_order(executor, str, [1])) == ["1"]
    assert len(asked) == 2 and "gather" not in caplog.text


def test_ctrl_c_just_as_dask_starts_to_wait_is_quiet(dask, caplog, monkeypatch):
    wait, caller, stopped = threading.Event.wait, threading.get_ident(), threading.Event()
    held = threading.Event()

    def interrupted(event, timeout=None):
        if threading.get_ident() == caller:
            raise KeyboardInterrupt
        return wait(event, timeout)

    with cluster.connected(dask.scheduler_address, None) as executor:
        future = executor.submit(str, 1)
        future.client.loop.add_callback(lambda: (held.set(), stopped.wait(30)))
        assert held.wait(30)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(threading.Event, "wait", interrupted)
            future.result()
        stopped.set()
    assert not [record for record in caplog.records if record.name.startswith("tornado")]


def test_a_message_to_a_scheduler_that_has_gone_is_not_logged(dask, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    caplog.set_level(logging.INFO, "distributed.batched")

    async def cut_off(stream):
        stream.send({"op": "heartbeat-client"})
        stream.comm.abort()
        await stream.stopped.wait()

    with cluster.connected(dask.scheduler_address, None) as executor:
        client = executor.submit(str, 1).client
        client.sync(cut_off, client.scheduler_comm, callback_timeout=30)
    assert "Batched Comm Closed <TCP (closed) Client" not in caplog.text


class NotInstalled:
    def __reduce__(self):
        return importlib.import_module, ("tadoru_of_another_version",)


def test_a_scheduler_without_tadoru_is_explained(dask):
    with (
        cluster.connected(dask.scheduler_address, None) as executor,
        pytest.raises(TadoruError, match="install the same version"),
    ):
        list(cluster.in_order(executor, str, [NotInstalled()]))


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TadoruError, match=r"tadoru\[cluster\]"):
        cluster.connected("127.0.0.1:8786", None).__enter__()


def test_an_unreachable_scheduler(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as held:  # a port of our own that is not listening
        held.bind(("127.0.0.1", 0))
        with pytest.raises(TadoruError, match="cannot reach a Dask scheduler"):
            cluster.connected(f"127.0.0.1:{held.getsockname()[1]}", None).__enter__()
