import json
import os
import resource
import subprocess
import sys

import pytest

from tadoru import lm

TEXT = "the cat sat\nthe cat ran\n\nthe dog sat\n"
COMMAND = [sys.executable, "-m", "tadoru", "lm"]


@pytest.fixture(scope="module")
def model(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "model.tdr"
    done = cli("lm", "train", "-o", path, "--order", 3, stdin=TEXT)
    assert "fallback discounts" in done.stderr
    assert done.stdout == ""
    return path


def test_commands_print_what_python_returns(cli, model):
    loaded = lm.load(model)
    result = json.loads(cli("lm", "eval", model, "--json", stdin=TEXT).stdout)
    assert result == loaded.evaluate(sentences=TEXT.splitlines())._asdict()
    assert (result["tokens"], result["sentences"]) == (12, 3)
    scores = [float(line) for line in cli("lm", "score", model, stdin=TEXT).stdout.split()]
    assert scores == pytest.approx(loaded.score_many(TEXT.splitlines()), abs=1e-6)
    detail = json.loads(cli("lm", "score", model, "--tokens", "--json", stdin="the x").stdout)
    assert detail["tokens"] == [score._asdict() for score in loaded.score_tokens("the x")]
    assert cli("lm", "complete", model, "the", "-k", 2).stdout.split()[::2] == ["cat", "dog"]
    assert cli("lm", "complete", model, "the d", "--partial").stdout.split()[::2] == ["dog"]
    generated = cli("lm", "generate", model, "the", "--seed", 4).stdout
    assert generated == loaded.generate("the", seed=4) + "\n"
    assert json.loads(cli("lm", "info", model, "--json").stdout)["ngrams"] == [8, 8, 8]


def test_convert_there_and_back(cli, model, tmp_path):
    cli("lm", "convert", model, "-o", tmp_path / "model.arpa.gz")
    cli("lm", "convert", tmp_path / "model.arpa.gz", "-o", tmp_path / "back.tdr")
    score = lm.load(tmp_path / "back.tdr").score("the dog ran")
    assert score == pytest.approx(lm.load(model).score("the dog ran"), abs=1e-5)


def test_score_is_a_filter(cli, model):
    assert cli("lm", "score", model).stdout == ""
    assert cli("lm", "score", model, stdin="a\0b\u2028c\fd\n").stdout.count("\n") == 1
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "score", model, "--quiet"], bufsize=0, **pipes) as process:
        process.stdin.write(b"the cat\n")
        assert float(process.stdout.readline()) < 0  # answered before the input ends
        process.stdout.close()  # as `head` does
        process.stdin.write(b"the cat\n" * 100)
        process.stdin.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("train missing.txt -o new.tdr", "missing.txt: no such file"),
        ("train empty.txt -o new.tdr", "empty.txt has no text"),
        ("train . -o new.tdr", "is a folder"),
        ("train cp949.txt -o new.tdr", "cp949.txt, line 2: not valid UTF-8"),
        ("train missing.txt -o nowhere/new.tdr", "cannot write nowhere/new.tdr"),
        ("train text.arpa -o ./text.arpa", "also an input"),
        ("train text.arpa -o new.bin", "end it in .tdr"),
        ("info text.arpa", "not a language model"),
        ("info cut.tdr", "damaged or truncated"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, model, tmp_path, args, message):
    files = {
        "empty.txt": b"",
        "text.arpa": TEXT.encode(),
        "cp949.txt": "a\n학교".encode("cp949"),
        "cut.tdr": model.read_bytes()[:-5],
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    done = cli("lm", *args.split(), "--quiet", status=1, cwd=tmp_path)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_full_disk_leaves_the_previous_model(cli, model, tmp_path):
    (tmp_path / "old.tdr").write_bytes(b"previous")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    done = cli("lm", "convert", model, "-o", tmp_path / "old.tdr", status=1, preexec_fn=limit)
    assert "cannot write" in done.stderr
    assert (os.listdir(tmp_path), (tmp_path / "old.tdr").read_bytes()) == (["old.tdr"], b"previous")


def test_help_does_not_load_the_compiler():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--order" in done.stdout
    assert "numba" not in done.stderr


def test_counting_classes_mixing_shrinking_and_comparing(cli, model, tmp_path):
    def run(command):
        return cli("lm", *command.split(), stdin=TEXT, cwd=tmp_path).stdout

    (tmp_path / "counts.txt").write_text(run("count --order 3"))
    assert "the cat\t2\n" in (tmp_path / "counts.txt").read_text()
    run("train --counts counts.txt -o words.tdr")
    assert (tmp_path / "words.tdr").read_bytes() == model.read_bytes()
    assert "the cat\t4\n" in run("count --counts counts.txt counts.txt")
    run("train --kind class --classes 3 -o classes.tdr")
    class_of = dict(map(str.split, run("info classes.tdr --classes").splitlines()))
    assert class_of["cat"] == class_of["dog"] != class_of["sat"]
    mixed = json.loads(run("mix words.tdr classes.tdr --weights 3,1 --cache -o mix.tdr --json"))
    assert mixed["weights"] == [0.75, 0.25]
    small = json.loads(run("convert words.tdr --prune 0.01 --compact -o small.tdr --json"))
    assert small["compact"]
    assert sum(small["ngrams"]) < 24
    (tmp_path / "test.txt").write_text("the dog ran\n")
    table = run("compare --heldout test.txt --orders 3 --smoothing kneser-ney,mle").splitlines()
    expected = lm.load(model).evaluate(tmp_path / "test.txt").perplexity
    assert [row.split()[2] for row in table] == ["perplexity", f"{expected:.2f}", "inf"]


def test_one_ctrl_d_ends_input_on_a_terminal(model):
    ours, theirs = os.openpty()
    with subprocess.Popen([*COMMAND, "score", model], stdin=theirs) as process:
        os.write(ours, b"\x04")
        try:
            assert process.wait(120) == 0
        finally:
            process.kill()
    os.close(ours)
    os.close(theirs)


def test_an_argument_that_is_not_text_gets_a_message(cli, model):
    assert "not valid text" in cli("lm", "complete", model, "a \udcff", status=1).stderr


def test_an_imported_model_takes_a_tokenizer(cli, tmp_path):
    arpa, stored = tmp_path / "a.arpa", tmp_path / "a.tdr"
    cli("lm", "train", "-o", arpa, stdin="the cat sat .\nthe dog sat .\n")
    cli("lm", "convert", arpa, "--tokenizer", "lower", "-o", stored)
    for command in "score", "eval":
        expected = cli("lm", command, arpa, stdin="the cat sat .").stdout
        for model in [arpa, "--tokenizer", "lower"], [stored]:
            assert cli("lm", command, *model, stdin="The cat sat.").stdout == expected
    for command, *options in ["complete"], ["explain"], ["generate", "--seed", 1]:
        expected = cli("lm", command, stored, "The Cat", *options).stdout
        given = cli("lm", command, arpa, "The Cat", *options, "--tokenizer", "lower").stdout
        assert given == expected


def test_token_scores_keep_to_their_lines(cli, model):
    lines = ["the cat", "", "<s> x\0猫\u3000 </s> the <unk>", "</s>", "sat"]
    done = cli("lm", "score", model, "--tokens", "--no-eos", "--json", stdin="\n".join(lines))
    found = [json.loads(line)["tokens"] for line in done.stdout.splitlines()]
    loaded = lm.load(model)
    assert found == [[s._asdict() for s in loaded.score_tokens(x, eos=False)] for x in lines]


def test_every_heldout_file_counts(cli, tmp_path):
    files = [tmp_path / "a", tmp_path / "b"]
    for path, line in zip(files, ["the dog ran", "cat cat"], strict=True):
        path.write_text(line)
    arguments = "compare", "--heldout", files[0], "--heldout", files[1], "--orders", 2, "--json"
    trials = lm.compare(sentences=TEXT.splitlines(), heldout=files, orders=[2])
    found = json.loads(cli("lm", *arguments, stdin=TEXT).stdout)
    assert found[0] == trials[0]._asdict()


def test_a_small_parameter_is_not_shown_as_zero(cli, tmp_path):
    lm.train(sentences=["a b"], smoothing="add-k", k=2e-5, output=tmp_path / "model.tdr")
    assert "2e-05" in cli("lm", "info", tmp_path / "model.tdr").stdout.split()
