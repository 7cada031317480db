import re
import shlex
import subprocess

import numpy as np
import pytest

from tadoru import lm
from tests.lm import reference


@pytest.mark.parametrize(
    "flags",
    [
        "-o3 -S 100M -T . --vocab_estimate 9999",
        "--o 4 -S 100M --prune 0 1 2",
        "--order=3 -S 100M --prune 1 1 3",
        "-o 3 -S 100M --limit_vocab_file words.txt",
        "-o 3 -S 100M --limit_vocab_file words.txt --prune 0 1 --vocab_pad 50000",
        "-o 2 -S 100M --interpolate_unigrams 0",
        "-o 3 -S 100M --prune=0 1 --prune 2 --interpolate_unigrams False -T '' --limit_vocab ''",
        "-o 3 -S 100M --skip_symbols --text symbols.txt",
        "-o 3 -S 100M --text tiny.txt --discount_fallback 0.3 0.9",
        "-o 3 -S 100M --text tiny.txt --discount_fallback",
    ],
)
def test_lmplz_gives_the_same_ngrams_and_weights(cli, novels, lmplz, tmp_path, flags):
    text = "\n".join([*novels[:1500], "", "cafe\u0301 café", *novels[1500:3000], ""])
    (tmp_path / "words.txt").write_text(" ".join([*novels[:400], "never_seen\n"]))
    (tmp_path / "symbols.txt").write_text(text.replace(" the ", " <unk> <s> x<s> the </s> "))
    (tmp_path / "tiny.txt").write_text("a b c\na b\n")
    args = shlex.split(flags)
    done = subprocess.run([lmplz, *args], input=text.encode(), capture_output=True, cwd=tmp_path)
    theirs = reference.parse_arpa(done.stdout.decode())
    ours = reference.parse_arpa(cli("lmplz", "", *args, stdin=text, cwd=tmp_path).stdout)
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[gram] for gram in theirs], list(theirs.values()), atol=1e-4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o 2 --prune 1 0", "never fall"),
        ("-o 2 --intermediate x", "not supported"),
        ("-o 2 --vocab_pad -1", "0 or more"),
    ],
)
def test_lmplz_refuses_what_it_cannot_do(cli, flags, message):
    assert message in cli("lmplz", *flags.split(), stdin="a b\n", status=1).stderr


@pytest.mark.parametrize("flags", ["", "-v summary", "-n -v sentence -v word", "-b -v 1 -l lazy"])
def test_query_prints_the_same(cli, query, tmp_path, flags):
    lm.train(sentences=reference.zipf_text(300, 60), order=3).save(tmp_path / "model.arpa")
    text = "\n".join([*reference.zipf_text(30, 70, seed=1), "", "<s> w1  w2 </s>", ""])
    args = [*flags.split(), tmp_path / "model.arpa"]
    theirs = subprocess.run([query, *args], input=text, capture_output=True, text=True).stdout

    def parsed(output):
        """Ids other than 0 are each toolkit's own."""
        pieces = re.split(r"(?<=\s)(-?[\d.]+)(?=\s)", re.sub(r"=[1-9]\d* ", "=id ", output))
        return pieces[::2], [float(number) for number in pieces[1::2]]

    found, expected = parsed(cli("query", *args, stdin=text).stdout), parsed(theirs)
    assert found[0] == expected[0]
    assert found[1] == pytest.approx(expected[1], rel=1e-5)


def test_lmplz_does_not_ignore_a_file_without_its_flag(cli):
    assert "with --text" in cli("lmplz", "-o", "2", "", "text.txt", stdin="a b\n", status=2).stderr


def test_query_gives_no_perplexity_to_no_tokens(cli, tmp_path):
    lm.train(sentences=reference.zipf_text(300, 60), order=2).save(tmp_path / "model.arpa")
    assert cli("query", tmp_path / "model.arpa", stdin="").stdout.count("OOVs:\tNaN\n") == 2
