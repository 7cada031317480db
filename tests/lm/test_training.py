import bz2
import gzip
import lzma
import unicodedata

import numpy as np
import pytest

from tadoru import TadoruError, lm
from tests.lm.reference import zipf_text

CLEAN = "학교에 갔다\n나는 학교에 간다 오늘\nthe end\n"


def saved(model, tmp_path):
    model.save(tmp_path / "saved.tdr")
    return (tmp_path / "saved.tdr").read_bytes()


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CLEAN.encode("utf-8-sig"), "utf-8"),
        (CLEAN.replace("\n", "\r\n").encode(), "utf-8"),
        (CLEAN.strip().encode(), "utf-8"),
        (CLEAN.replace("\n", " \n\n \t\n").replace(" ", "\t ").encode(), "utf-8"),
        ("".join(f"<s> {line} </s>\n" for line in CLEAN.splitlines()).encode(), "utf-8"),
        (CLEAN.replace("\n", " </s> <s> ").encode(), "utf-8"),
        (unicodedata.normalize("NFD", CLEAN).encode(), "utf-8"),
        (gzip.compress(CLEAN.encode(), mtime=0), "utf-8"),
        *((pack.compress(CLEAN.encode()), "utf-8") for pack in (bz2, lzma)),
        *((CLEAN.encode(name), name) for name in ("cp949", "utf-16")),
    ],
)
@pytest.mark.parametrize("tokenizer", ["space", "en"])
def test_a_file_as_people_save_it_gives_the_same_model(tmp_path, content, encoding, tokenizer):
    path = tmp_path / "내 말뭉치.txt"
    path.write_bytes(content)
    expected = saved(lm.train(sentences=CLEAN.splitlines(), tokenizer=tokenizer), tmp_path)
    assert saved(lm.train(path, encoding=encoding, tokenizer=tokenizer), tmp_path) == expected


def test_threads_and_file_boundaries_do_not_change_the_model(tmp_path):
    lines = zipf_text(40_000, 20_000)
    paths = [tmp_path / "first.txt", tmp_path / "second.txt"]
    paths[0].write_text("\n".join(lines[:15_000]))
    paths[1].write_text("\n".join(lines[15_000:]))
    expected = saved(lm.train(sentences=iter(lines), threads=1), tmp_path)
    assert saved(lm.train(paths, threads=2), tmp_path) == expected
    assert saved(lm.train(paths[::-1], threads=5), tmp_path) == expected


@pytest.mark.parametrize(
    ("options", "known"),
    [
        ({"min_count": 2}, "a b c"),
        ({"max_vocab": 2}, "a b"),
        ({"vocab": ["a", "d", "<s>"]}, "a d"),
        ({"vocab": ["a", "d"], "min_count": 2}, "a"),
    ],
)
def test_words_outside_the_vocabulary_become_unk(tmp_path, options, known):
    lines = ["a a b c", "a c b d"]
    replaced = [" ".join(w if w in known else "<unk>" for w in line.split()) for line in lines]
    expected = saved(lm.train(sentences=replaced), tmp_path)
    assert saved(lm.train(sentences=lines, **options), tmp_path) == expected


def test_a_listed_word_is_known_even_if_never_seen(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffa\r\nrare\r\n".encode())
    model = lm.train(sentences=["a b"], vocab=tmp_path / "words.txt")
    assert sorted(model.vocabulary) == ["</s>", "<s>", "<unk>", "a", "rare"]
    assert model.distribution("a")[model.vocabulary.index("rare")] > 0
    assert model.distribution("a").sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "line", ["猫が走る。", "我们今天去学校，然后回家。", "Python 3 で形態素解析をする"]
)
def test_unsegmented_text_needs_a_tokenizer(line):
    with pytest.raises(TadoruError, match="--tokenizer"):
        lm.train(sentences=[line] * 3)
    assert line.split()[-1] in lm.train(sentences=[line], tokenizer="space").vocabulary


@pytest.mark.parametrize(
    "line", ["猫 が 走る 。", "한국어는 띄어쓰기를 합니다", "we went to 東京特許許可局 today"]
)
def test_segmented_text_does_not(line):
    assert line.split()[0] in lm.train(sentences=[line]).vocabulary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentences": []}, "no text"),
        ({"sentences": ["<s> </s>"]}, "no words"),
        ({"sentences": "one string"}, "put it in a list"),
        ({"sentences": [["a", "b"]]}, "must be one str"),
        ({}, "either the paths"),
        ({"sentences": ["a"], "order": 101}, "--order"),
        ({"sentences": ["a"], "smoothing": "x"}, "choose from .*kneser-ney"),
        ({"sentences": ["a"], "tokenizer": "x"}, "choose from space"),
        ({"sentences": ["a"], "min_count": 5}, "no word is left"),
        ({"sentences": ["a"], "threads": 0}, "threads"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(TadoruError, match=message):
        lm.train(**options)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_saved_model_scores_the_same(model, text, tmp_path, lazy):
    model.save(tmp_path / "model.tdr")
    loaded = lm.load(tmp_path / "model.tdr", lazy=lazy)
    assert loaded.info() == model.info()
    assert loaded.info()["bytes"] == (tmp_path / "model.tdr").stat().st_size
    loaded.save(tmp_path / "model.tdr")  # over the file that it is mapped from
    assert np.array_equal(loaded.score_many(text), model.score_many(text))


@pytest.mark.parametrize("options", [{}, {"kind": "class", "classes": 3}])
def test_held_out_sentences_tune_as_their_file_does(tmp_path, options):
    text, held = zipf_text(200, 50, seed=1), zipf_text(40, 80, seed=2)
    (path := tmp_path / "held").write_text("\n".join(held))

    def trained(**given):
        model = lm.train(sentences=text, order=2, smoothing="interpolated", **options, **given)
        return saved(model, tmp_path)

    assert trained(heldout_sentences=iter(held)) == trained(heldout=path) != trained()
    with pytest.raises(TadoruError, match="not both"):
        trained(heldout=path, heldout_sentences=held)
    with pytest.raises(TadoruError, match="put it in a list"):
        trained(heldout_sentences="held.txt")
