import os
import pickle

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError
from tadoru.core.columns import DiskColumn, discard
from tadoru.core.memory import available_memory, room_in_containers
from tadoru.core.scratch import scratch_folder
from tadoru.core.store import DiskStore


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def test_a_limit_on_an_outer_group_counts_and_cached_files_do_not(tmp_path):
    groups = {"job": (1000, 700), "job/step": ("max", 600)}
    for name, (most, used) in groups.items():
        stat = "anon 100\nactive_file 50\ninactive_file 200"
        files = {"memory.max": most, "memory.current": used, "memory.stat": stat}
        write_tree(tmp_path / "sys/fs/cgroup" / name, files | {"memory.high": "max"})
    write_tree(tmp_path, {"proc/self/cgroup": "0::/job/step"})
    assert list(room_in_containers(tmp_path)) == [550]


def test_an_old_container_sees_its_own_group_as_the_root(tmp_path):
    stat = "inactive_file 1\ntotal_inactive_file 30"
    files = {"memory.limit_in_bytes": 500, "memory.usage_in_bytes": 100, "memory.stat": stat}
    write_tree(tmp_path / "sys/fs/cgroup/memory", files)
    write_tree(tmp_path, {"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/abc\n0::/"})
    assert list(room_in_containers(tmp_path)) == [430]
    assert not list(room_in_containers(tmp_path / "elsewhere"))
    assert 0 < available_memory() <= psutil.virtual_memory().total


@given(st.lists(st.sampled_from([0, 1, 255, 256, 70_000, 2**32 - 1]), min_size=1), st.data())
def test_a_disk_column_reads_as_an_array_does(tmp_path_factory, values, data):
    array, place = np.array(sorted(values), np.uint32), st.integers(0, len(values) - 1)
    column = DiskColumn(str(tmp_path_factory.mktemp("column")), len(array), np.uint32)
    cuts = sorted({0, *data.draw(st.lists(place)), len(array)})
    for i in data.draw(st.permutations(range(len(cuts) - 1))):
        column[cuts[i] : cuts[i + 1]] = array[cuts[i] : cuts[i + 1]]
    column = pickle.loads(pickle.dumps(column))
    for where in data.draw(st.tuples(place, place)), (0, len(array) + 1):
        assert column[slice(*where)].tolist() == array[slice(*where)].tolist()
    places, keys = np.array(data.draw(st.lists(place)), int), np.array([0, 2, 256, 2**32 - 1])
    assert column[places].tolist() == array[places].tolist()
    assert column.searchsorted(keys).tolist() == array.searchsorted(keys).tolist()


def test_lost_scratch_files_are_never_read_as_data(tmp_path):
    (folder := tmp_path / "column").mkdir()
    column = DiskColumn(str(folder), 9, np.uint32)
    column[:4], column[6:] = 1, 2
    with pytest.raises(TadoruError, match="a file is missing"):
        column[3:7]
    next(folder.glob("0-*")).write_bytes(b"\1")
    with pytest.raises(TadoruError, match="cut short"):
        column[:4]
    discard(column)
    with pytest.raises(TadoruError, match="all the workers share"):
        column[4:6] = 0


def test_many_threads_do_not_cut_large_work_into_crumbs():
    store = DiskStore(None, 4 * 10**9, 64)
    assert store.threads == 64
    store.reserve(10**8, 10**7, 10**11)
    assert 1 < store.threads * (store.share + 10**7) < 4 * 10**9 - 10**8
    assert 10**9 / store.task_size(10**9, 100) <= 256


def test_a_scratch_folder_goes_after_an_error(tmp_path):
    with pytest.raises(KeyboardInterrupt), scratch_folder(tmp_path) as folder:
        (folder / "file").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_scratch_folder_goes_though_a_file_arrives_as_it_is_removed(tmp_path, monkeypatch):
    rmdir = os.rmdir

    def too_late(path, **options):
        monkeypatch.undo()
        (next(tmp_path.iterdir()) / "late").touch()
        rmdir(path, **options)

    with scratch_folder(tmp_path):
        monkeypatch.setattr(os, "rmdir", too_late)
    assert os.rmdir is rmdir and not list(tmp_path.iterdir())
