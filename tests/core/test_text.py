import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru import TadoruError
from tadoru.core.text import read_blocks, read_lines


@given(
    st.lists(st.text("ab 猫\0\f\u2028", max_size=6).map("ok".__add__), max_size=8),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 9),
)
def test_lines_survive_any_block_size(tmp_path_factory, lines, end, encoding, size):
    path = tmp_path_factory.mktemp("text") / "lines.txt"
    path.write_bytes(end.join(lines).encode(encoding))
    blocks = list(read_blocks(path, encoding, size=size))
    numbered = [pair for block in blocks for pair in enumerate(block.lines(), block.first_line)]
    assert numbered == list(enumerate(lines, 1))


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        ("a\nb\n학교\n".encode("cp949"), "utf-8", "in.txt, line 3: .*--encoding"),
        ("a\n猫\n".encode("shift_jis"), "utf-8", "in.txt, line 2: .*--encoding"),
        ("hello\n".encode("utf-16"), "utf-8", "line 1: .*--encoding"),
        ("hello\n".encode("utf-16-le"), "utf-8", "line 1: .*--encoding"),
        (b"a\n\xff\xff\n", "euc-jp", "line 2: not valid euc_jp"),
        (b"a\n", "klingon", "unknown encoding"),
        (gzip.compress(b"some text\n" * 99, mtime=0)[:-12], "utf-8", "damaged or cut short"),
    ],
)
def test_unreadable_text_names_the_cause(tmp_path, content, encoding, message):
    (tmp_path / "in.txt").write_bytes(content)
    with pytest.raises(TadoruError, match=message):
        list(read_lines(tmp_path / "in.txt", encoding))


def test_a_stray_cr_adds_no_line(tmp_path):
    (tmp_path / "in.txt").write_bytes(b"a\r\r\nb\rc\nd\r")
    assert list(read_lines(tmp_path / "in.txt")) == ["a", "b\rc", "d"]
