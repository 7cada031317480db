import gzip
import json
import math
import multiprocessing
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from xopen import xopen

from tadoru import TadoruError, lm
from tadoru.core.errors import TadoruWarning
from tadoru.lm.filtering import files, sharded
from tests.lm.reference import zipf_text

SENTENCES = zipf_text(900, 450, seed=3)
TEXTS = ["\n".join(SENTENCES[i : i + 1 + i % 3]) for i in range(0, 900, 3)]
TEXTS[5:8] = "", " \n", "w1\n\n café w2\r\n"


def jsonl(texts):
    return "".join(json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(texts))


def read(path):
    with xopen(path, threads=0) as file:
        return [json.loads(line) for line in file]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 3000)
    monkeypatch.setattr(sharded, "SHARD_SIZE", 5000)


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(TEXTS))
    return tmp_path / "in.jsonl"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.tdr")
    return tmp_path / "model.tdr"


@pytest.mark.parametrize("kind", ["ngram", "class", "cache", "no markers"])
def test_each_document_gets_what_evaluate_gives(model, text, corpus, out, kind):
    model = {
        "ngram": lambda: model,
        "class": lambda: lm.train(sentences=text[:300], kind="class", classes=5, order=2),
        "cache": lambda: lm.mix([model], cache=True),
        "no markers": lambda: lm.train(sentences=text, order=2, markers=False),
    }[kind]()
    result = lm.filter(model, corpus, out)
    expected = [
        model.evaluate(sentences=text.split("\n"), threads=1).perplexity if text.strip() else None
        for text in TEXTS
    ]
    assert [record["perplexity"] for record in read(out)] == pytest.approx(expected, abs=1e-4)
    found = [None if math.isnan(x) else x for x in model.perplexity_many(TEXTS)]
    assert found == pytest.approx(expected)
    assert model.perplexity(TEXTS[7]) == found[7]
    assert result[:4] == (300, 300, 2, 0)


@pytest.mark.parametrize("layout", ["arpa", "probing", "trie"])
def test_kenlms_files_with_a_chosen_tokenizer(kenlm, build_binary, tmp_path, out, layout):
    fugashi, ipadic = pytest.importorskip("fugashi"), pytest.importorskip("ipadic")
    split = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati").parse
    texts = ["猫が走る。\n犬も 走る。", "New York の猫は美しい。", "花だ"]
    lm.train(sentences=map(split, texts[:2]), order=3).save(path := tmp_path / "model.arpa")
    if layout != "arpa":
        command = [build_binary, layout, path, path := tmp_path / "model.bin"]
        subprocess.run(command, check=True, capture_output=True)
    (tmp_path / "in").write_text(jsonl(texts))
    lm.filter(path, tmp_path / "in", out, tokenizer="mecab:ja")
    peer = kenlm.Model(str(path))
    for record in read(out):
        lines = [split(line) for line in record["text"].split("\n")]
        log10, tokens = sum(map(peer.score, lines)), sum(len(line.split()) + 1 for line in lines)
        assert record["perplexity"] == pytest.approx(10 ** (-log10 / tokens), 1e-4)


def test_only_the_perplexity_is_added(tmp_path, out):
    model = lm.train(sentences=["a b c"], smoothing="uniform")
    (tmp_path / "in").write_text(
        '{"n":1.10,"body":"\\u0061","n":1e400 }\t\n\n'
        '{"p": [1], "body":"b","q":{"p":2}}\n{"body":""}'
    )
    lm.filter(model, tmp_path / "in", out, field="body", key="p")
    assert out.read_text() == (
        '{"n":1.10,"body":"\\u0061","n":1e400, "p": 5.0000 }\t\n'
        '{"p": 5.0000, "body":"b","q":{"p":2}}\n{"body":"", "p": null}\n'
    )
    (tmp_path / "in").write_text("a  b\t\n\n{c}\n")
    lm.filter(model, tmp_path / "in", out := tmp_path / "out.txt")
    assert out.read_text() == "5.0000\ta  b\t\nnan\t\n5.0000\t{c}\n"
    lm.filter(model, tmp_path / "in", out, max_perplexity=5, annotate=False)
    assert out.read_text() == "a  b\t\n{c}\n"


def test_an_impossible_document_has_the_highest_perplexity(tmp_path, out):
    model = lm.train(sentences=["a b"], smoothing="mle", order=2)
    (tmp_path / "in").write_text(jsonl(["a b", "b a"]))
    lm.filter(model, tmp_path / "in", out, min_percentile=50)
    assert read(out) == [{"id": 1, "text": "b a", "perplexity": None}]
    assert lm.filter(model, tmp_path / "in", out, min_percentile=100).kept == 0


def test_thresholds_and_percentiles(model, corpus, out):
    lm.filter(model, corpus, out)
    scored = [record for record in read(out) if record["perplexity"]]
    ranked = sorted(record["perplexity"] for record in scored)

    def check(low, high, **limits):
        result = lm.filter(model, corpus, out, **limits)
        assert read(out) == [record for record in scored if low <= record["perplexity"] <= high]
        assert result.kept == len(read(out)) > 0
        return result

    check(ranked[9], ranked[99], min_perplexity=ranked[9], max_perplexity=ranked[99])
    assert check(0, ranked[89], max_percentile=30).max_perplexity == ranked[89]
    check(ranked[90], ranked[178], min_percentile=30, max_percentile=60)
    check(ranked[90], ranked[99], min_percentile=30, max_percentile=60, max_perplexity=ranked[99])
    check(0, math.inf, min_percentile=0, max_percentile=100)


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_files_as_people_save_them(model, corpus, out, tmp_path, suffix, resume):
    lm.filter(model, [corpus, corpus], out, max_percentile=50)
    odd, packed = tmp_path / f"odd{suffix}", tmp_path / f"out{suffix}"
    with xopen(odd, "wb", threads=0) as file:
        file.write(("\ufeff" + jsonl(TEXTS).replace("\n", "\r\n")[:-2]).encode())
    lm.filter(model, [odd, corpus], packed, max_percentile=50, resume=resume)
    assert read(packed) == read(out)


BAD = {
    b'{"text": "w1"': "not valid JSON, at byte 14",
    b"[1]": "not a JSON object",
    b'{"body": "w1"}': 'no "text" field',
    b'{"text": null}': 'its "text" field is not a string',
    b'{"text": "\xe9"}': "not valid UTF-8",
}


@pytest.mark.parametrize("options", [{}, {"resume": True}, {"max_percentile": 100}], ids=str)
def test_bad_records_are_reported_with_file_and_line(model, corpus, out, options):
    lm.filter(model, corpus, out, **options)
    expected, lines = out.read_bytes(), corpus.read_bytes().split(b"\n")
    for i, line in enumerate(BAD):
        lines.insert(149 + 30 * i, line)
    corpus.write_bytes(b"\n".join(lines))
    with pytest.raises(TadoruError, match=r"in\.jsonl, line 150: not valid JSON"):
        lm.filter(model, corpus, out, **options)
    assert out.read_bytes() == expected
    found = []
    assert lm.filter(model, corpus, out, on_bad=found.append, **options).bad == 5
    assert [record[:2] for record in found] == [(str(corpus), 150 + 30 * i) for i in range(5)]
    assert all(map(str.startswith, (record.reason for record in found), BAD.values(), strict=True))
    assert out.read_bytes() == expected


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_gets_a_file_for_each_input(model, corpus, out, tmp_path, resume):
    (tmp_path / "more.gz").write_bytes(gzip.compress(jsonl(TEXTS[:50]).encode()))
    (tmp_path / "empty").touch()
    inputs = [corpus, tmp_path / "empty", tmp_path / "more.gz"]
    lm.filter(model, inputs, out, max_percentile=40)
    lm.filter(model, inputs, f"{tmp_path}/kept/", max_percentile=40, resume=resume)
    assert len(list((tmp_path / "kept").iterdir())) == 3
    assert [row for path in inputs for row in read(tmp_path / "kept" / path.name)] == read(out)
    with pytest.raises(TadoruError, match="also an input"):
        lm.filter(model, inputs, tmp_path, resume=resume)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_percentile": 101}, "0 to 100"),
        ({"max_perplexity": math.nan}, "0 or more"),
        ({"min_perplexity": 2, "max_perplexity": 1}, "keep nothing"),
        ({"key": "text"}, "overwrite the text"),
        ({"format": "csv"}, "unknown format"),
        ({"output": "in.jsonl"}, "also an input"),
        ({"output": "model.tdr"}, "also an input"),
        ({"output": "plain", "tokenizer": "ccnet:plain"}, "also an input"),
        ({"output": "-", "resume": True}, "give -o a file"),
        ({"paths": "-", "resume": True}, "resume cannot read standard input"),
        ({"paths": ["in.jsonl", "plain"]}, "looks like JSON Lines but"),
        ({"paths": ["in.jsonl", "./in.jsonl"], "output": "new/"}, "two inputs"),
        ({"model": "missing.tdr", "output": "new/kept/"}, "no such file"),
        ({"model": "plain", "output": "new/", "resume": True}, "not a language model"),
        ({"model": "missing.tdr", "output": "plain/kept/"}, "cannot write plain/kept"),
    ],
)
def test_mistakes_are_refused(saved, corpus, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").write_text("w1\n")
    with pytest.raises(TadoruError, match=message):
        lm.filter(**{"model": saved, "paths": corpus, "output": "out"} | options)
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "model.tdr", "plain"}


def test_a_tokenizer_that_does_not_fit_gets_a_notice(model, corpus, out):
    with pytest.warns(TadoruWarning, match="--tokenizer"):
        lm.filter(model, corpus, out, tokenizer="char")


@pytest.mark.parametrize("resume", [False, True])
def test_an_input_that_changes_between_passes_is_an_error(model, corpus, out, resume):
    corpus.write_text(jsonl(TEXTS) + "oops\n")
    os.utime(corpus, (1, 1))  # or both writes may fall in one tick of the file system's clock

    def rewrite(record):
        corpus.write_text(jsonl(TEXTS).replace("w1", "w2") + "oops\n")

    with pytest.raises(TadoruError, match="changed while"):
        lm.filter(model, corpus, out, max_percentile=50, on_bad=rewrite, resume=resume)
    assert not out.exists()


@pytest.mark.parametrize("options", [{}, {"max_percentile": 50}], ids=str)
def test_memory_does_not_grow_with_the_input(model, corpus, out, monkeypatch, options):
    monkeypatch.setattr(files, "BLOCK_SIZE", 1 << 16)
    monkeypatch.setattr("tadoru.lm.filtering.selection._CHUNK", 1 << 12)
    peaks = []
    for copies in 1, 20_000, 200_000:
        corpus.write_text('{"text": "w1 w2"}\n' * copies)
        tracemalloc.start()
        lm.filter(model, corpus, out, threads=1, **options)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


@pytest.mark.parametrize("options", [{"max_perplexity": 90}, {"max_percentile": 50}], ids=str)
def test_a_run_resumes_by_shard(model, corpus, out, tmp_path, monkeypatch, options):
    whole = lm.filter(model, corpus, tmp_path / "whole", **options)
    work, steps, allowed = sharded._work, [], math.inf

    def counted(job, step):
        if len(steps) == allowed:
            raise KeyboardInterrupt
        steps.append(step)
        return work(job, step)

    def steps_after_three(change=dict):
        nonlocal allowed
        steps.clear()
        allowed = 3
        with pytest.raises(KeyboardInterrupt):
            lm.filter(model, corpus, out, resume=True, **options)
        allowed = math.inf
        assert lm.filter(
            **{"model": model} | change(), paths=corpus, output=out, resume=True, **options
        )
        return len(steps)

    monkeypatch.setattr(sharded, "_work", counted)
    assert lm.filter(model, corpus, out, resume=True, **options) == whole
    needed = len(steps)
    assert steps_after_three() == needed > 3
    assert out.read_bytes() == (tmp_path / "whole").read_bytes()
    assert steps_after_three(lambda: {"model": lm.train(sentences=SENTENCES)}) == needed + 3
    assert steps_after_three(lambda: {"tokenizer": "lower"}) == needed + 3
    assert steps_after_three(lambda: {"key": "score"}) == needed + 3
    assert steps_after_three(lambda: corpus.touch() or {}) == needed + 3
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "whole", "out.jsonl"}


def test_runs_that_share_a_folder_keep_their_own_shards(model, corpus, out, tmp_path):
    lm.filter(model, corpus, out)
    corpus.write_text("oops\n" + jsonl(TEXTS))
    (other := tmp_path / "other.jsonl").write_text(jsonl(TEXTS[:9]))
    (kept := tmp_path / "kept").mkdir()

    def finish_another_run(record):
        lm.filter(model, other, kept, resume=True)

    lm.filter(model, corpus, kept, resume=True, on_bad=finish_another_run)
    assert {path.name: read(path) for path in kept.iterdir()} == {
        corpus.name: read(out),
        other.name: read(out)[:9],
    }


@pytest.mark.parametrize("lost", ["*.scores", "*.jsonl", "*.bad"])
def test_a_shard_that_has_lost_a_file_is_done_again(model, corpus, out, monkeypatch, lost):
    corpus.write_text("oops\n" + jsonl(TEXTS))
    options = {"max_percentile": 50, "resume": True, "on_bad": str}
    with monkeypatch.context() as patch:
        patch.setattr(sharded.shutil, "rmtree", lambda *_, **__: None)
        result, expected = lm.filter(model, corpus, out, **options), out.read_bytes()
    assert [path.unlink() for path in out.parent.glob(f"*.tadoru-shards/{lost}")]
    assert lm.filter(model, corpus, out, **options) == result
    assert out.read_bytes() == expected


@pytest.mark.parametrize("workers", ["threads", "spawn"])
def test_any_executor_gives_the_same_bytes(model, corpus, out, tmp_path, monkeypatch, workers):
    whole = lm.filter(model, corpus, tmp_path / "whole", max_percentile=50)
    context = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) if workers == "threads" else ProcessPoolExecutor(1, context) as pool:
        pool.submit(int).result()
        monkeypatch.chdir(tmp_path)
        assert lm.filter(model, corpus.name, out.name, max_percentile=50, executor=pool) == whole
    assert out.read_bytes() == (tmp_path / "whole").read_bytes()


def test_on_dask_workers(cli, saved, corpus, out, tmp_path):
    distributed = pytest.importorskip("distributed")
    inputs = [corpus, tmp_path / "bad.jsonl"]
    inputs[1].write_text(jsonl(TEXTS[:9]) + "oops\n")
    arguments = "lm", "filter", saved, *inputs, "--max-percentile", 50
    expected = cli(*arguments, "--skip-bad")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path,
    ) as cluster:
        arguments += "-o", out, "--scheduler", cluster.scheduler_address
        assert "bad.jsonl, line 10" in cli(*arguments, status=1).stderr
        notices = cli(*arguments, "--skip-bad").stderr
    assert out.read_text() == expected.stdout
    assert "resuming: 1 of 2" in notices
    assert notices.endswith("".join(expected.stderr.splitlines(True)[-2:]))


def test_the_command_reads_a_pipe(cli, model, saved, corpus, out):
    result = lm.filter(model, corpus, out, max_percentile=30)
    piped = gzip.compress((jsonl(TEXTS) + "oops").encode())
    done = cli(
        "lm", "filter", saved, "--max-percentile", 30, "--skip-bad", "-q", "--json", stdin=piped
    )
    assert done.stdout == out.read_text()
    skipped, summary = done.stderr.splitlines()
    assert "standard input, line 301" in skipped
    assert json.loads(summary) == result._replace(bad=1)._asdict()
    assert cli("lm", "filter", saved, "--max-percentile", 30).stdout == ""


def test_the_command_answers_line_by_line(model, saved):
    command = [sys.executable, "-m", "tadoru", "lm", "filter", saved, "-q"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in SENTENCES[:2]:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            expected = np.round(model.perplexity(line), 4)
            assert process.stdout.readline().decode() == f"{expected:.4f}\t{line}\n"


@pytest.mark.parametrize(
    ("given", "annotate", "right", "wrong"),
    [
        (
            jsonl(["w1"]),
            True,
            "a.jsonl a.json.gz a.txt a",
            "a.parquet a.CSV a.tsv.gz a.arrow a.zip",
        ),
        ("w1\n", True, "a.tsv a.txt.gz b.csv/", "a.jsonl a.csv a.parquet"),
        ("w1,w2\n", False, "a.csv a.tsv", "a.parquet a.tar.gz"),
        ("", True, "a.jsonl a.tsv", "a.parquet"),
    ],
)
def test_a_name_may_not_promise_another_format(model, tmp_path, given, annotate, right, wrong):
    (source := tmp_path / "in").write_text(given)
    for name in wrong.split():
        with pytest.raises(TadoruError, match="end its name in"):
            lm.filter(model, source, tmp_path / name, annotate=annotate)
    assert list(tmp_path.iterdir()) == [source]
    for name in right.split():
        assert lm.filter(model, source, f"{tmp_path}/{name}", annotate=annotate).kept == bool(given)
