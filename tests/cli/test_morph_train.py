import json
import subprocess
import sys

import pytest

from tadoru import morph

GOLD = (
    "猫\t名詞,動物\nが\t助詞,格\n走る\t動詞,*\nEOS\n犬\t名詞,動物\nも\t助詞,副\n走る\t動詞,*\nEOS\n"
    * 20
)


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold").write_text(GOLD)
    return tmp_path / "gold"


def test_train_tag_eval_adapt_and_export(cli, gold, tmp_path):
    model, adapted = tmp_path / "new" / "model", tmp_path / "adapted"
    done = cli(
        "morph", "train", "-", "-o", model, "--portable", "--heldout", gold, "--json", stdin=GOLD
    )
    assert json.loads(done.stdout)["tokens"] == 120
    assert "iteration 1: objective" in done.stderr
    assert (
        cli("morph", "tag", "-d", model, "-O", "wakati", stdin="犬が走る").stdout == "犬 が 走る \n"
    )
    levels = json.loads(cli("morph", "eval", gold, "-d", model, "--json").stdout)["levels"]
    assert [(row["level"], row["f1"]) for row in levels] == [
        ("segments", 100),
        ("1 field", 100),
        ("2 fields", 100),
    ]
    correction = "猫も\t名詞,動物\n走る\t動詞,*\nEOS\n" * 20
    assert "猫も -> 猫|も" in cli("morph", "eval", "-", "-d", model, stdin=correction).stdout
    cli("morph", "adapt", "-", "-d", model, "-o", adapted, "--portable", stdin=correction)
    cli("morph", "export", adapted, "-o", tmp_path / "source")
    assert "\n猫も," in (tmp_path / "source/words.csv").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "svm"], "choose from crf"),
        (["-c", "0"], "c must be"),
        (["--lexicon", "no/such"], "no such dictionary"),
        (["--templates", "no/such"], "no such file"),
        (["--heldout", "no/such"], "no such file"),
        (["--method", "memm", "--portable"], "cannot express"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(cli, gold, tmp_path, flags, message):
    done = cli("morph", "train", gold, "-o", tmp_path / "model", *flags, status=1)
    assert message in done.stderr.splitlines()[-1]
    assert not (tmp_path / "model").exists()


def test_the_corpus_is_never_overwritten(cli, gold, tmp_path):
    cli("morph", "train", gold, "-o", gold, status=1)
    cli("morph", "train", gold, "-o", tmp_path / "model", "--checkpoint", gold, status=1)
    assert gold.read_text() == GOLD


def test_analysis_imports_no_training():
    code = "import sys, tadoru.morph; assert 'tadoru.morph.training' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_python_takes_paths_and_returns_public_types(gold, tmp_path):
    steps, model = [], tmp_path / "model"
    report = morph.train(paths=gold, output=model, iterations=2, on_iteration=steps.append)
    adapted = morph.adapt(paths=gold, output=tmp_path / "new", dictionary=model, heldout=None)
    result = morph.evaluate(paths=gold, dictionary=model)
    assert type(report) is type(adapted) is morph.Report
    assert (type(report.history), type(steps[0])) == (morph.History, morph.Iteration)
    assert (type(result), type(result.levels["segments"])) == (morph.Evaluation, morph.Score)


def test_eval_with_your_own_words(cli, tmp_path):
    (words := tmp_path / "words.csv").write_text("麩菓子\n", encoding="cp932")

    def counts(*flags):
        done = cli("morph", "eval", "-", "--json", *flags, stdin="麩菓子\t名詞\nだ\t助動詞\nEOS\n")
        row = json.loads(done.stdout)["known"][0]
        return row["correct"], row["found"], row["expected"]

    assert counts("--dictionary", "ja") == (1, 3, 1)
    assert counts("-u", words, "--user-encoding", "cp932") == (2, 2, 2)
