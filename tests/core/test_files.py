import contextlib
import os

import numpy as np
import pytest
from safetensors.numpy import load_file
from xopen import xopen

from tadoru import TadoruError
from tadoru.core import modelfile
from tadoru.core.modelfile import Contents, read_model, write_model
from tadoru.core.output import check_output, replacing, replacing_text

ARRAYS = {"odd": np.arange(3, dtype="u1"), "grid": np.eye(3, dtype="f4"), "none": np.empty(0, "i8")}


@pytest.fixture
def path(tmp_path):
    write_model(tmp_path / "model.tdr", Contents({"name": "猫"}, ARRAYS))
    return tmp_path / "model.tdr"


def test_we_and_safetensors_read_what_was_written(path):
    assert read_model(path).settings == {"name": "猫"}
    for arrays in read_model(path).arrays, load_file(path):
        assert all(np.array_equal(arrays[name], array) for name, array in ARRAYS.items())


def test_every_changed_byte_and_every_truncation_is_noticed(path):
    whole = path.read_bytes()
    for i in range(len(whole)):
        for content in whole[:i], whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :]:
            path.write_bytes(content)
            with pytest.raises(TadoruError, match="damaged or truncated"):
                read_model(path)


def test_a_newer_format_says_to_upgrade(path, monkeypatch):
    monkeypatch.setattr(modelfile, "FORMAT_VERSION", modelfile.FORMAT_VERSION - 1)
    with pytest.raises(TadoruError, match="upgrade tadoru"):
        read_model(path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, failure):
    before = path.read_bytes()
    with pytest.raises((KeyboardInterrupt, TadoruError)), replacing(path) as file:
        file.write(b"half")
        raise failure
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
@pytest.mark.parametrize("data", [b"", b"text"], ids=["empty", "text"])
def test_compressed_output_is_a_whole_stream(tmp_path, suffix, data):
    with replacing_text(path := tmp_path / f"a.{suffix}") as file:
        file.write(data)
    with xopen(path, "rb", threads=0) as file:
        assert path.stat().st_size and file.read() == data


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs extended attributes")
def test_replacing_keeps_the_owner_and_attributes_but_not_the_date(path):
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), [os.getgid(), *os.getgroups()][-1])
    os.chown(path, *owner)
    os.utime(path, (1, 1))
    with contextlib.suppress(OSError):  # not every file system has them
        os.setxattr(path, "user.note", b"kept")
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    with replacing(path):
        pass
    assert (path.stat().st_uid, path.stat().st_gid) == owner and path.stat().st_mtime > 1
    assert {name: os.getxattr(path, name) for name in os.listxattr(path)} == attributes


def test_replacing_follows_links_and_keeps_permissions(path):
    link = path.with_name("link")
    link.symlink_to(path)
    path.chmod(0o600)
    with pytest.raises(TadoruError, match="also an input"):
        check_output(link, [path])
    with replacing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (1, b"new", 0o600)
