import functools
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller
from pathlib import Path

import pytest

from tadoru import TadoruError, lm
from tadoru.compat import kenlm
from tests.lm.reference import zipf_text

LINES = zipf_text(40, 450, seed=3)


def scores(model):
    return [model.score(line) for line in LINES]


@pytest.fixture(params=["tdr", "probing"])
def save(request, tmp_path):
    """Write a model in a format that is mapped. The same seed gives the same size."""

    def write(name, seed=0):
        text = zipf_text(300, 60)
        model = lm.train(sentences=text + text[:seed], order=3)
        if request.param == "tdr":
            model.save(made := tmp_path / "made.tdr")
        else:
            model.save(tmp_path / "made.arpa")
            command = [request.getfixturevalue("build_binary"), tmp_path / "made.arpa"]
            subprocess.run([*command, made := tmp_path / "made"], check=True, capture_output=True)
        return made.replace(tmp_path / name)

    return write


def test_a_pickle_names_the_file_wherever_the_program_has_moved(save, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    save("elsewhere/link", seed=9)
    (tmp_path / "link").symlink_to(save("model"))
    monkeypatch.chdir(tmp_path)
    model = lm.load("link")
    monkeypatch.chdir("elsewhere")
    (tmp_path / "link").unlink()
    pickled = pickle.dumps(model)
    assert len(pickled) < 500
    assert scores(pickle.loads(pickled)) == scores(model) != scores(lm.load("link"))
    assert pickle.dumps(pickle.loads(pickled)) == pickle.dumps(pickle.loads(pickled)) == pickled


@pytest.mark.parametrize("load", [lm.load, kenlm.Model])
def test_a_replaced_file_never_gives_another_model(save, load):
    path = save("model")
    model, before = load(path), path.stat()
    expected, early = scores(model), pickle.dumps(model)
    os.utime(save("model", seed=9), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert scores(load(path)) != expected
    with pytest.raises(TadoruError, match="has changed since"):
        pickle.loads(early)
    assert scores(pickle.loads(pickle.dumps(model))) == expected
    path.unlink()
    with pytest.raises(TadoruError, match="no such file"):
        pickle.loads(early)
    assert scores(pickle.loads(pickle.dumps(model))) == expected
    save("model")
    assert scores(pickle.loads(early)) == expected


def test_a_file_that_is_overwritten_in_place_is_an_error(save):
    model = lm.load(path := save("model"))
    shutil.copyfile(save("other", seed=9), path)
    with pytest.raises(TadoruError, match="overwritten"):
        pickle.dumps(model)


def test_a_damaged_copy_is_refused(model, tmp_path):
    model.save(path := tmp_path / "model.tdr")
    pickled = pickle.dumps(lm.load(path))
    pickle.loads(pickled)
    (tmp_path / "copy").write_bytes(path.read_bytes()[:-4] + b"oops")
    (tmp_path / "copy").replace(path)
    with pytest.raises(TadoruError, match="checksum"):
        pickle.loads(pickled)


def test_changes_made_after_loading_are_kept(model, tmp_path):
    lm.mix([model, lm.train(sentences=LINES)], weights=[1, 1]).save(tmp_path / "mixture.tdr")
    mixture = lm.load(tmp_path / "mixture.tdr")
    spelt = mixture.with_tokenizer("char")
    assert len(pickle.dumps(spelt)) < 500
    assert scores(pickle.loads(pickle.dumps(spelt))) == scores(spelt) != scores(mixture)
    mixture.weights[:] = 0.9, 0.1
    assert scores(pickle.loads(pickle.dumps(mixture))) == scores(mixture)


def test_a_bundled_model_goes_by_its_name():
    model = lm.load("en")
    assert str(Path(lm.__file__).parents[1]).encode() not in pickle.dumps(model)
    assert pickle.loads(pickle.dumps(model)).score("A cat.") == model.score("A cat.")


def test_arpa_goes_by_value_but_by_name_under_kenlms_interface(model, tmp_path):
    model.save(path := tmp_path / "model.arpa")
    ours, theirs = lm.load(path), kenlm.Model(path)
    by_value, by_name = pickle.dumps(ours), pickle.dumps(theirs)
    assert len(by_name) < 500
    assert scores(pickle.loads(by_name)) == scores(theirs)
    lm.train(sentences=LINES).save(path)
    assert scores(pickle.loads(by_value)) == scores(ours)
    assert scores(pickle.loads(pickle.dumps(theirs))) == scores(theirs)
    with pytest.raises(TadoruError, match="has changed since"):
        pickle.loads(by_name)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_map_the_file(model, tmp_path, method):
    model.save(path := tmp_path / "model.tdr")
    loaded = lm.load(path)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as workers:
        found = workers.submit(loaded.score_many, LINES).result()
        origin = workers.submit(methodcaller("__getattribute__", "origin"), loaded).result()
    assert found.tolist() == model.score_many(LINES).tolist()
    assert origin.file.path == str(path.resolve())


_FINGERPRINT = """
import sys, datasets
from tadoru import lm
model = lm.load(sys.argv[1])
rows = datasets.Dataset.from_dict({"text": sys.argv[2:]})
rows = rows.map(
    lambda batch: {"perplexity": model.perplexity_many(batch["text"])}, batched=True, num_proc=2
)
print(rows._fingerprint, *rows["perplexity"])
"""


def test_datasets_maps_in_two_processes_with_a_stable_fingerprint(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    hasher = pytest.importorskip("datasets.fingerprint").Hasher
    model.save(path := tmp_path / "model.tdr")
    run = functools.partial(
        subprocess.check_output, [sys.executable, "-c", _FINGERPRINT, path, *LINES], text=True
    )
    first, loaded = run(), lm.load(path)
    assert list(map(float, first.split()[1:])) == model.perplexity_many(LINES).tolist()
    unused = hasher.hash(loaded), hasher.hash(model)
    scores(loaded), loaded.complete("w1"), model.complete("w1")
    assert (hasher.hash(loaded), hasher.hash(model)) == unused
    model.save(path)
    assert run() == first
    lm.train(sentences=LINES).save(path)
    assert hasher.hash(lm.load(path)) != unused[0]
