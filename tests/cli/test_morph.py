import gzip
import json
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "tadoru", "morph", "tag"]


def test_the_default_is_ipadic_in_mecabs_format(cli):
    assert cli("morph", "tag", stdin="猫\n").stdout == "猫\t名詞,一般,*,*,*,*,猫,ネコ,ネコ\nEOS\n"
    assert cli("morph", "tag", stdin="").stdout == ""


def test_flags_as_scripts_write_them(cli):
    flags = ["-N2", "-b", 10, "--node-format=%m/%f[0] ", "-U", "%H ", "-x", "?", "-B>", r"-E\n"]
    assert (
        cli("morph", "tag", *flags, stdin="猫がxyz").stdout.split("\n")[0] == ">猫/名詞 が/助詞 ? "
    )
    done = cli("morph", "tag", "-m", "-t", 1 / 800, "-F%P ", stdin="くるまでまつ")
    assert done.stdout == "0.875509 0.999550 0.692826 EOS\n"


def test_files_however_they_were_saved(cli, tmp_path):
    text = "학교에 갔다\n집\0집\n"
    (tmp_path / "한 글.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("cp949")))
    arguments = ["morph", "tag", "-d", "ko", "-Owakati", "--expand", tmp_path / "한 글.gz"]
    assert cli(*arguments, "--encoding", "cp949").stdout == "학교 에 가 았 다 \n집 \0 집 \n"
    assert "line 1: not valid UTF-8 text" in cli(*arguments, status=1).stderr


def test_user_words_rc_file_and_output(cli, tmp_path):
    (tmp_path / "a.csv").write_text("麩菓子,名詞\n")
    (tmp_path / "b.csv").write_text("駄菓子屋さん\n")
    (tmp_path / "rc").write_text("userdic = $(rcpath)/a.csv, $(rcpath)/b.csv\ndicdir = ipadic\n")
    cli(
        "morph",
        "tag",
        "-r",
        tmp_path / "rc",
        "--json",
        "-o",
        tmp_path / "out",
        stdin="駄菓子屋さんの麩菓子",
    )
    tokens = json.loads((tmp_path / "out").read_text())["tokens"]
    assert [token["surface"] for token in tokens] == ["駄菓子屋さん", "の", "麩菓子"]


def test_the_output_may_not_be_the_rc_file(cli, tmp_path):
    (rc := tmp_path / "rc").write_text("dicdir = ja\n")
    assert "also an input" in cli("morph", "tag", "-r", rc, "-o", rc, stdin="猫", status=1).stderr
    assert rc.read_text() == "dicdir = ja\n"


def test_build_then_tag(cli, tmp_path):
    files = {
        "words.csv": "猫,0,0,0,cat",
        "matrix.def": "1 1\n0 0 0",
        "char.def": "DEFAULT 0 1 0\nSPACE 0 1 0\n0x0020 SPACE",
        "unk.def": "DEFAULT,0,0,9,?\nSPACE,0,0,9,?",
        "dicrc": "output-format-type = mine\nnode-format-mine = 「%H」\nunk-format-mine = %m",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "euc-jp")
    cli("morph", "build", tmp_path, "-o", tmp_path / "new" / "dic", "--encoding", "euc-jp")
    assert cli("morph", "tag", "-d", tmp_path / "new" / "dic", stdin="猫が").stdout == "「cat」が"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt: no such file"),
        (["text", "-o", "text"], "is also an input"),
        (["text", "-d", r"C:\Users\x\dic"], r"C:\Users\x\dic: no such dictionary"),
        (["text", "-Onope"], "choose from wakati"),
        (["text", "-Ochasen", "-x", "?", "-o", "kept"], "does not have"),
    ],
)
def test_mistakes_get_one_line_and_lose_nothing(cli, tmp_path, arguments, message):
    for name in ("text", "kept"):
        (tmp_path / name).write_text("xyzzy\n")
    stderr = cli("morph", "tag", "-q", *arguments, status=1, cwd=tmp_path).stderr
    assert message in stderr
    assert stderr.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["xyzzy\n"] * 2


@pytest.mark.parametrize("flags", [[], ["--threads", "1"], ["-p"]])
def test_each_line_is_answered_before_the_next_is_sent(flags):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, "-Owakati", *flags], **pipes) as process:
        for line, answer in (("猫", "猫 \n"), ("犬が", "犬 が \n")):
            print(line + "\nEOS" * ("-p" in flags), file=process.stdin, flush=True)
            assert process.stdout.readline() == answer


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "text").write_text("猫が走る\n" * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-q", tmp_path / "text"], **pipes) as process:
        assert process.stdout.readline().startswith("猫".encode())
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("flag", ["--dictionary", "--dicdir"])
def test_tag_takes_both_names_for_the_dictionary(cli, flag):
    assert cli("morph", "tag", flag, "ko", "-Owakati", stdin="학교에").stdout == "학교 에 \n"
