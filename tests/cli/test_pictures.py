import json

import pytest

from tests.pictures import texts

GOLD = "猫\t名詞,動物\nが\t助詞,格\nEOS\n" * 20 + "猫が\t名詞,動物\nEOS\n"


def test_morph_explain_prints_draws_and_takes_user_words(cli, tmp_path):
    assert "*      2  まで" in cli("morph", "explain", "くるまでまつ").stdout
    (tmp_path / "my words.csv").write_text("아버지가방\n", "cp949")
    flags = ["-d", "ko", "-u", tmp_path / "my words.csv", "--encoding", "cp949", "--json"]
    done = cli("morph", "explain", "아버지가방에", *flags, "-o", tmp_path / "lattice.svg")
    first = json.loads(done.stdout)["words"][0]
    assert (first["token"]["surface"], first["before"]["word"]) == ("아버지가방", -1)
    assert "아버지가방 | 에" in texts((tmp_path / "lattice.svg").read_text("utf-8"))


def test_spell_explain(cli):
    assert "piece" in texts(cli("spell", "explain", "a peace of cake", "-o", "-").stdout)
    (doubt,) = json.loads(cli("spell", "explain", "I recieve it", "--json").stdout)["doubts"]
    assert (doubt["start"], doubt["candidates"][0]["text"]) == (2, "receive")


def test_lm_explain_prints_and_draws(cli):
    assert "cake" in cli("lm", "explain", "en", "a piece of cake").stdout
    assert "piece" in texts(cli("lm", "explain", "en", "a piece of cake", "-o", "-").stdout)
    tokens = json.loads(cli("lm", "explain", "en", "a piece", "--json").stdout)["tokens"]
    assert [token["token"] for token in tokens] == ["a", "piece", "</s>"]


def test_compare_draws_beside_its_table(cli, tmp_path):
    flags = ["--orders", "1,2", "--smoothing", "witten-bell", "-o", tmp_path / "chart.svg"]
    assert "witten-bell" in cli("lm", "compare", *flags, stdin="a b c\nb c a\n" * 50).stdout
    assert "witten-bell" in " ".join(texts((tmp_path / "chart.svg").read_text("utf-8")))


def test_training_and_adapting_draw_their_curves(cli, tmp_path):
    model, curve = tmp_path / "model", tmp_path / "curve.svg"
    cli("morph", "train", "-", "-o", model, "--curve", curve, stdin=GOLD)
    assert any(text.startswith("last ") for text in texts(curve.read_text("utf-8")))
    flags = ["-d", model, "-o", tmp_path / "adapted", "--curve", tmp_path / "curve.html"]
    cli("morph", "adapt", "-", *flags, stdin=GOLD.replace("猫", "象"))
    assert "<svg" in (tmp_path / "curve.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("morph explain 猫 -o a.png", "end it in .svg or .html"),
        ("morph explain 猫 -o no/a.svg", "folder does not exist"),
        ("morph explain 猫 -o - --json", "give one"),
        ("morph explain 猫 -u input.svg -o input.svg", "also an input"),
        ("spell explain teh --words input.svg -o input.svg", "also an input"),
        ("morph train input.svg -o model --curve input.svg", "also an input"),
        ("morph train input.svg -o model --curve a.svg --checkpoint a.svg", "a file of its own"),
        ("morph train input.svg -o model --curve a.svg --method hmm", "drop --curve"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(cli, tmp_path, command, message):
    (tmp_path / "input.svg").write_text(GOLD, "utf-8")
    assert message in cli(*command.split(), status=1, cwd=tmp_path).stderr
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [GOLD]
