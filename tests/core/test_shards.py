import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError
from tadoru.core.shards import split_files
from tadoru.core.text import read_blocks


@given(
    st.lists(st.sampled_from(["a", "語 b", "\n", "\r\n", "\r", "\ufeff", "long " * 9])),
    st.integers(1, 40),
)
def test_shards_hold_the_same_text_as_the_file(tmp_path_factory, parts, size):
    path = tmp_path_factory.mktemp("shards") / "text"
    path.write_bytes("".join(parts).encode())
    whole = b"".join(block.data for block in read_blocks(path))
    before = b""
    for shard in split_files(path, size=size):
        for block in shard.blocks():
            assert (block.name, block.first_line) == (str(path), before.count(b"\n") + 1)
            before += block.data
    assert before == whole


def test_an_error_names_the_true_line(tmp_path):
    paths = [tmp_path / "good", tmp_path / "bad"]
    paths[0].write_bytes(b"one two\n" * 100)
    paths[1].write_bytes(b"one two\n" * 70 + b"\xff\n" + b"one two\n" * 9)
    with ThreadPoolExecutor(2) as executor:
        shards = split_files(paths, size=100, executor=executor)
    assert len(shards) > 10
    with pytest.raises(TadoruError, match="bad, line 71: not valid UTF-8"):
        [block.text() for shard in shards for block in shard.blocks()]


def test_compressed_and_transcoded_files_stay_whole(tmp_path):
    text = "".join(f"line {n}\n" for n in range(500))
    (tmp_path / "packed").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "wide").write_text(text, "utf-16")
    for name, encoding in ("packed", "utf-8"), ("wide", "utf-16"):
        (shard,) = split_files(tmp_path / name, encoding, size=50)
        assert "".join(block.text() for block in shard.blocks()) == text


def test_standard_input_and_a_vanished_file_are_explained(tmp_path):
    with pytest.raises(TadoruError, match="workers cannot read standard input"):
        split_files("-")
    (path := tmp_path / "text").write_text("a\nb\n")
    shard = split_files(path, size=2)[1]
    path.unlink()
    with pytest.raises(TadoruError, match="storage that all the workers share"):
        list(shard.blocks())
