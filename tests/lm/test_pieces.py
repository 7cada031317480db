import io
import json
import pickle
import re
import sys
import unicodedata

import pytest

from tadoru import TadoruError, lm
from tadoru.lm.tokenizers import get_tokenizer

spm = pytest.importorskip("sentencepiece")

TEXT = [f"the {a} cat {b} on 00 mats." for a in ("old", "thin", "tall") for b in ("sat", "ran")]
ODD = ["The  thin Café, 猫犬 and １2\tmats", "", " ", "a\0b\u2028c", "ｶﾞ…"]


def train_pieces(path, **options):
    proto = io.BytesIO()
    spm.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT),
        model_writer=proto,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **{"vocab_size": 30} | options,
    )
    path.write_bytes(proto.getvalue())
    return spm.SentencePieceProcessor(model_proto=proto.getvalue())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sp.model"


@pytest.mark.parametrize("options", [{}, {"byte_fallback": True, "vocab_size": 290}], ids=str)
def test_pieces_are_sentencepieces_own_and_join_again(path, options):
    peer = train_pieces(path, **options)
    tokenizer = get_tokenizer(path)
    lines = tokenizer.split_texts(ODD).decode().split("\n")
    assert lines == [*(" ".join(peer.encode(text, out_type=str)) for text in ODD), ""]
    assert tokenizer.join(tokenizer.split("the 猫 sat.")) == " the 猫 sat."
    assert tokenizer.split("<s> the <unk> cat </s>") == [
        *("<s>", *tokenizer.split("the"), "<unk>", *tokenizer.split("cat"), "</s>")
    ]


def test_releases_that_cannot_give_bytes_will_do(path, monkeypatch):
    expected = train_pieces(path).encode(ODD[0], out_type=str)
    encode = spm.SentencePieceProcessor.Encode

    def as_in_0_2_1(self, input, **options):
        assert bytes not in options.values()
        return encode(self, input, **options)

    for name in "encode", "Encode":
        monkeypatch.setattr(spm.SentencePieceProcessor, name, as_in_0_2_1)
    assert get_tokenizer(path).split(ODD[0]) == expected


@pytest.mark.parametrize(("name", "named"), [("a.tdr", False), ("a.tdr", True), ("a.txt", True)])
def test_a_model_of_saved_counts_has_their_pieces(path, tmp_path, name, named):
    train_pieces(path)
    lm.count(sentences=TEXT, order=2, tokenizer=str(path)).save(tmp_path / name)
    model = lm.train(counts=[tmp_path / name] * 2, tokenizer=str(path) if named else None)
    direct = lm.train(sentences=TEXT * 2, order=2, tokenizer=str(path))
    assert model.score_tokens(ODD[0]) == direct.score_tokens(ODD[0])


@pytest.mark.parametrize("kind", ["ngram", "class", "cache", "mixture"])
def test_a_saved_model_carries_its_pieces(path, tmp_path, kind):
    train_pieces(path)
    options = {"kind": "class", "classes": 4} if kind == "class" else {}
    model = lm.train(sentences=TEXT, order=3, tokenizer=str(path), **options)
    if kind == "cache":
        model = lm.mix([model], cache=True)
    if kind == "mixture":
        model = lm.mix([model, lm.train(sentences=ODD, tokenizer=str(path))], weights=[3, 1])
    model.save(tmp_path / "model.tdr")
    path.unlink()
    for copy in lm.load(tmp_path / "model.tdr"), pickle.loads(pickle.dumps(model)):
        assert copy.score_many(TEXT + ODD).tolist() == model.score_many(TEXT + ODD).tolist()
        assert copy.generate("the old", temperature=0) == model.generate("the old", temperature=0)
    assert kind == "class" or model.generate("the old", temperature=0).startswith("the old cat")


def test_arpa_asks_for_the_pieces_that_it_cannot_carry(path, tmp_path):
    train_pieces(path)
    model = lm.train(sentences=TEXT, tokenizer=f"ccnet:{path}")
    model.save(arpa := tmp_path / "model.arpa")
    with pytest.raises(TadoruError, match="--tokenizer ccnet:FILE"):
        lm.load(arpa).score("the cat")
    restored = lm.load(arpa, tokenizer=f"ccnet:{path}")
    assert restored.score("The Cat") == pytest.approx(model.score("the cat"))


def test_different_pieces_do_not_mix(path):
    models = []
    for model_type in "unigram", "char":
        train_pieces(path, model_type=model_type)
        models.append(lm.train(sentences=TEXT, tokenizer=str(path)))
    with pytest.raises(TadoruError, match="split text differently"):
        lm.mix(models, weights=[1, 1])


def test_ccnet_scores_a_simplified_document_as_one_sentence(path, tmp_path, kenlm, cli):
    peer = train_pieces(path)
    lines = (" ".join(peer.encode(line, out_type=str)) for line in TEXT)
    lm.train(sentences=lines, order=3).save(arpa := tmp_path / "model.arpa")
    simplified = {
        "\nThe Öld cat\nsat on 1９ mats。\n": "the old catsat on 00 mats.",
        "「THIN」—cat…\t<s>\x85！ İ\u00a0": '"thin" - cat...<s>! i',
        "학교 ガ": unicodedata.normalize("NFD", "학교 カ"),
    }
    records = "".join(json.dumps({"raw_content": text}) + "\n" for text in simplified)
    options = "--field", "raw_content", "--tokenizer", f"ccnet:{path}"
    output = cli("lm", "filter", arpa, *options, stdin=records).stdout
    found = list(map(float, re.findall(r'"perplexity": ([\d.]+)', output)))
    tokens = [" ".join(peer.encode(text, out_type=str)) for text in simplified.values()]
    assert found == pytest.approx(list(map(kenlm.Model(str(arpa)).perplexity, tokens)), 1e-4)
    model = lm.load(arpa, tokenizer=f"ccnet:{path}")
    assert model.perplexity_many(simplified) == pytest.approx(found, 1e-4)


@pytest.mark.parametrize("content", [b"", b"the\t-1.5\n", b"\x0a\x00"])
def test_a_file_of_something_else_is_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(TadoruError, match="not a SentencePiece model"):
        get_tokenizer(path)


def test_a_missing_package_is_named_and_not_taken_for_damage(path, tmp_path, monkeypatch):
    train_pieces(path)
    lm.train(sentences=TEXT, tokenizer=str(path)).save(tmp_path / "model.tdr")
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    model = lm.load(tmp_path / "model.tdr")
    with pytest.raises(TadoruError, match=r"pip install 'tadoru\[sentencepiece\]'"):
        model.score("the cat")
