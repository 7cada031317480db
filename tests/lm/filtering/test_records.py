"""The JSON kernel against the json module."""

import json
import math
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tadoru.core.text import Block
from tadoru.lm.filtering.records import Layout, Records
from tadoru.lm.filtering.selection import percentile

LAYOUT = Layout("text", "pplé", True)

strings = st.text(
    st.characters() | st.sampled_from('"\\/\n\t\r\0 ab\ud83d\ude00😀é猫'), max_size=20
)
names = st.sampled_from(["text", "pplé", "id", "tex", "texts", ""]) | strings
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
FRAGMENTS = [*'{}[]",:\\ \t\r\f\0-+.eE01u', "null", "NaN", "Infinity", "\\u", "\\ud83d", '"text":']


@st.composite
def lines(draw):
    """Records written in many styles, with repeated names, and then perhaps damaged."""
    members = draw(st.lists(st.tuples(names, values), max_size=3))
    members.insert(draw(st.integers(0, len(members))), ("text", draw(strings)))
    gap = draw(st.sampled_from(["", " ", "\t\r "]))
    style = {"ensure_ascii": draw(st.booleans()), "separators": (f"{gap},{gap}", f"{gap}:{gap}")}
    inside = ",".join(gap + json.dumps({k: v}, **style)[1:-1] + gap for k, v in members)
    line = f"{gap}{{{inside}}}{gap}".encode(errors="surrogatepass")
    for _ in range(draw(st.integers(0, 2))):
        at, cut = draw(st.integers(0, len(line))), draw(st.integers(0, 2))
        line = line[:at] + draw(st.sampled_from(["", *FRAGMENTS])).encode() + line[at + cut :]
    return line


def parsed(line):
    try:
        record = json.loads(line.decode())
    except ValueError:
        return None
    return record if isinstance(record, dict) and isinstance(record.get("text"), str) else None


def assert_agrees_with_json(given_lines):
    records = Records(Block(b"\n".join([*given_lines, b""]), "f", 7), LAYOUT, "\n")
    expected = list(map(parsed, given_lines))
    assert records.sound.tolist() == [record is not None for record in expected]
    assert [bad.line for bad in records.bad()] == [
        7 + i for i, line in enumerate(given_lines) if not expected[i] and line.strip(b" \t\r")
    ]
    texts = records.lines.decode().split("\n")
    written = iter(bytes(records.written(records.sound, np.full(len(expected), 9.5))).split(b"\n"))
    for i in np.flatnonzero(records.sound):
        text = "\n".join(texts[records.bounds[i] : records.bounds[i + 1]])
        assert text == re.sub("[\ud800-\udfff]", "\ufffd", expected[i]["text"])
        line = next(written)
        assert json.dumps(parsed(line)) == json.dumps(expected[i] | {"pplé": 9.5})
        if "pplé" not in expected[i]:
            assert line.replace(', "pplé": 9.5000'.encode(), b"") == given_lines[i]


@settings(max_examples=200)
@given(st.lists(lines(), min_size=1, max_size=4))
@example([b"", b" \t", b"{}", b"[]", b'"text"', b'{"text":"a"}{}', b'{"text":"a"},', b"{"])
@example([b'{"t\\u0065xt":"\\uD83D\\uDE00\\ud83d\\u0041\\ude00\\u0000\\/\\u07ff\\u0800\\uffff"}'])
@example([b'{"text":"a","text":1}', b'{"text":[],"text":"b"}', b'{"a":{"text":"b"}}'])
@example([b'{"text":"\\', b'{"text":"\\u', b'{"text":"\\ud83d\\u', b'{"text":"\xff"}', b'{"text"'])
def test_records_are_read_as_json_reads_them(given_lines):
    assert_agrees_with_json(given_lines)


def test_any_short_run_of_json_fragments():
    pieces = np.array([*FRAGMENTS, '"a"', '"a":', "true", "false", "12", "[]", "{}"], object)
    random = np.random.default_rng(0)
    runs = ["".join(random.choice(pieces, random.integers(1, 6))) for _ in range(30_000)]
    assert_agrees_with_json([f'{{"text":"a","b":{run}}}'.encode() for run in runs])


def test_nesting_has_no_limit():
    line = b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b',"text":"b"}\n'
    assert Records(Block(line, "f", 1), LAYOUT, "\n").lines == b"b\n"


@pytest.mark.parametrize("percent", [0, 0.01, 7, 29.9, 50, 100])
def test_percentiles_are_exact(tmp_path, percent):
    random = np.random.default_rng(0)
    numbers = np.concatenate([random.lognormal(5, 2, 700), [3.5] * 299, [math.inf]])
    parts = np.array_split(random.permutation([*numbers, *[math.nan] * 50]), 3)
    for i, part in enumerate([*parts, np.empty(0)]):
        part.tofile(tmp_path / str(i))
    rank = math.ceil(round(percent * 10, 6))
    assert percentile(list(tmp_path.iterdir()), percent) == [0, *sorted(numbers)][rank]
