import copy
import math
import pickle
import re
import subprocess

import numpy as np
import pytest

from tadoru import TadoruError, lm
from tadoru.compat import kenlm as ours
from tadoru.lm.ngram.query import SHORT_LINE
from tests.lm import reference

KINDS = ["probing", "-p 3 probing", "trie", "-q 8 -b 6 trie", "-a 255 trie", "-a 3 -q 10 trie"]
AWKWARD = ["", " ", "<s> the </s>", "a </s> <s> b <s> <s>", "<unk> of the", "x\u3000y\tthe\nend\f."]


@pytest.fixture(scope="module")
def build(build_binary, tmp_path_factory):
    def run(arpa, options):
        path = tmp_path_factory.mktemp("binary") / "model.bin"
        subprocess.run(
            [build_binary, *options.split(), arpa, path], check=True, capture_output=True
        )
        return path

    return run


@pytest.fixture(scope="module")
def arpa(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "model.arpa"
    lm.train(sentences=reference.zipf_text(300, 60), order=4).save(path)
    return path


def assert_same_scores(path, peer, lines):
    model, peer = ours.Model(path), peer.Model(str(path))
    assert (model.order, model.path) == (peer.order, peer.path)
    for line in [*lines, *AWKWARD]:
        for flags in (True, True), (False, False):
            found, expected = (list(m.full_scores(line, *flags)) for m in (model, peer))
            assert [row[1:] for row in found] == [row[1:] for row in expected], line
            assert [row[0] for row in found] == pytest.approx(
                [row[0] for row in expected], abs=1e-4
            )
            assert model.score(line, *flags) == pytest.approx(peer.score(line, *flags), 1e-5)


@pytest.mark.parametrize("options", KINDS)
@pytest.mark.parametrize(("order", "cutoffs"), [(2, None), (5, None), (4, [0, 1, 2])])
def test_each_kind_scores_as_in_kenlm(novels, kenlm, build, tmp_path, options, order, cutoffs):
    lm.train(sentences=novels[:2000], order=order, cutoffs=cutoffs).save(tmp_path / "model.arpa")
    assert_same_scores(build(tmp_path / "model.arpa", options), kenlm, novels[1900:2100])


@pytest.mark.parametrize("options", KINDS)
@pytest.mark.parametrize("name", ["test.arpa", "test_nounk.arpa"])
def test_files_with_gaps(data, kenlm, build, options, name):
    rows = reference.parse_arpa((data / "arpa/kenlm" / name).read_text())
    lines = [" ".join(gram[k:] + gram) for gram in rows for k in range(len(gram))]
    assert_same_scores(build(data / "arpa/kenlm" / name, options), kenlm, lines)


@pytest.mark.parametrize("options", ["probing", "trie"])
def test_a_word_that_is_listed_twice(kenlm, build, tmp_path, options):
    """The wav2vec2 tutorial copies the row of <s> as </s>, whether or not the file has one."""
    for letter in "abcdefgh":  # which listing a trie finds depends on the other words' hashes
        lines = [line.replace("w", letter) for line in reference.zipf_text(100, 40)]
        lm.train(sentences=lines, order=2).save(tmp_path / "model.arpa")
        text = (tmp_path / "model.arpa").read_text()
        text = re.sub(r"(?<=ngram 1=)\d+", lambda count: str(int(count[0]) + 1), text)
        text = re.sub(r"(.*\t)<s>(\t.*\n)", r"\g<0>\1</s>\2", text, count=1)
        (tmp_path / "model.arpa").write_text(text)
        assert_same_scores(build(tmp_path / "model.arpa", options), kenlm, [*lines[:10], "nope"])


def test_full_scores_of_the_fullest_lines_and_their_types(kenlm, build, tmp_path):
    lm.train(sentences=["a a b", "b a"], order=3).save(tmp_path / "model.arpa")
    path = build(tmp_path / "model.arpa", "probing")
    lines = ["a", *(("a b ? " * 700)[:size] for size in range(SHORT_LINE - 1, SHORT_LINE + 2))]
    assert_same_scores(path, kenlm, lines)
    for line in lines:
        assert list(map(type, next(ours.Model(path).full_scores(line)))) == [float, int, bool]


def test_rest_costs_are_skipped(kenlm, build_binary, tmp_path):
    lines = reference.zipf_text(200, 40)
    (tmp_path / "1.arpa").write_text(
        "\\data\\\nngram 1=43\n\n\\1-grams:\n"
        + "".join(f"-1\t{w}\n" for w in ["<unk>", "<s>", "</s>", *(f"w{i}" for i in range(40))])
        + "\n\\end\\\n"
    )
    for order in 2, 3:
        model = lm.train(sentences=lines, order=order, vocab=[f"w{i}" for i in range(40)])
        model.save(tmp_path / f"{order}.arpa")
    command = [build_binary, "-r", "1.arpa 2.arpa", "3.arpa", "rest.bin"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert_same_scores(tmp_path / "rest.bin", kenlm, lines[:50])


def test_words_that_are_not_clean_text(lmplz, kenlm, build, tmp_path):
    command = [lmplz, "-o", "2", "-S", "50M", "--discount_fallback", "--arpa", tmp_path / "m.arpa"]
    subprocess.run(command, input=b"a\fb c\nc d\n", check=True, capture_output=True)
    assert "a\fb" in ours.Model(tmp_path / "m.arpa")
    subprocess.run(command, input=b"a\fb caf\xe9 d\n", check=True, capture_output=True)
    for path in [
        tmp_path / "m.arpa",
        *(build(tmp_path / "m.arpa", x) for x in ("probing", "trie")),
    ]:
        assert_same_scores(path, kenlm, [b"caf\xe9 d"])


def test_a_trie_becomes_the_table_that_it_was_made_from(arpa, build, tmp_path):
    lm.load(build(arpa, "-a 255 trie")).save(tmp_path / "back.arpa")
    back, before = (
        reference.parse_arpa(path.read_text()) for path in (tmp_path / "back.arpa", arpa)
    )
    assert back.keys() == before.keys()
    np.testing.assert_allclose([back[gram] for gram in before], list(before.values()), atol=1e-6)


def test_what_a_probing_file_can_and_cannot_do(arpa, build, tmp_path):
    model, source = lm.load(build(arpa, "probing")), lm.load(arpa)
    np.testing.assert_allclose(model.distribution("w1 w3"), source.distribution("w1 w3"), 1e-5)
    lm.mix([model, source], weights=[1, 1]).save(tmp_path / "mixed.tdr")
    assert lm.load(tmp_path / "mixed.tdr").score("w1 w2") == pytest.approx(source.score("w1 w2"))
    for attempt in (
        model.compact,
        lambda: model.pruned(1e-6),
        lambda: model.save(tmp_path / "m.arpa"),
    ):
        with pytest.raises(TadoruError, match="holds only hashes"):
            attempt()
    assert not (tmp_path / "m.arpa").exists()


def test_variants_that_we_do_not_read_are_named(arpa, build):
    with pytest.raises(TadoruError, match="without vocabulary strings"):
        lm.load(build(arpa, "-v trie"))
    path = build(arpa, "probing")
    whole = path.read_bytes()
    for old, new, message in (
        (b"version 5", b"version 4", "format version"),
        (b"format ver", b"incomplete", "did not finish"),
    ):
        path.write_bytes(whole.replace(old, new))
        with pytest.raises(TadoruError, match=message):
            lm.load(path)


@pytest.mark.parametrize(
    ("sound", "damage"),
    [(x, math.nan) for x in (-1.1, -2.1, -3.1, -1.2, -2.2)] + [(-1.2, math.inf), (-2.2, 500)],
)
def test_an_impossible_value_in_a_probing_file(build, tmp_path, sound, damage):
    (tmp_path / "model.arpa").write_text(
        "\\data\\\nngram 1=4\nngram 2=1\nngram 3=1\n\n"
        "\\1-grams:\n-1\t<unk>\n-1\t<s>\n-1\t</s>\n-1.1\ta\t-1.2\n\n"
        "\\2-grams:\n-2.1\ta a\t-2.2\n\n\\3-grams:\n-3.1\ta a a\n\n\\end\\\n"
    )
    path = build(tmp_path / "model.arpa", "probing")
    assert lm.load(path).score("a a a") == pytest.approx(-1.1 - 2.1 - 3.1 - 2.2 - 1.2 - 1)
    # The sign of a stored probability is a flag, so it may be either.
    stored = b"|".join(re.escape(np.float32(x).tobytes()) for x in (sound, -sound))
    path.write_bytes(re.sub(stored, np.float32(damage).tobytes(), path.read_bytes()))
    with pytest.raises(TadoruError, match=r"model.bin is damaged.*impossible probability"):
        lm.load(path)
    with pytest.raises(OSError, match="impossible probability"):
        ours.Model(path)
    assert lm.load(path, lazy=True).score("") == -1


def test_states_and_the_rest_of_the_interface(arpa, kenlm):
    def trace(module):
        model, state, after = module.LanguageModel(str(arpa)), module.State(), module.State()
        model.BeginSentenceWrite(state)
        for word in ["w1", "w3", "nope", "w1", "</s>", "<s>", "w2"]:
            full = model.BaseFullScore(state, word, module.State())
            yield from (
                model.BaseScore(state, word, after),
                full.log_prob,
                full.ngram_length,
                full.oov,
            )
            state = copy.copy(after)
            assert state == after
            assert hash(state) == hash(after)
        model.NullContextWrite(state)
        yield from (model.BaseScore(state, "w1", after), model.perplexity("w1 w2"), state != after)
        yield from (word in model for word in ("w1", b"w1", "<unk>", "<s>", "nope"))
        yield pickle.loads(pickle.dumps(model)).score(b"w1 w2")
        config = module.Config()
        yield from (config.load_method, config.show_progress, config.arpa_complain)
        yield from (module.LoadMethod.PARALLEL_READ, module.ARPALoadComplain.NONE)

    assert list(trace(ours)) == pytest.approx(list(trace(kenlm)), rel=1e-5)


def test_the_interface_takes_tokens_as_they_are_and_raises_oserror(tmp_path):
    lm.train(sentences=["Hello, café"], tokenizer="en").save(tmp_path / "model.tdr")
    scores = ours.Model(tmp_path / "model.tdr").full_scores("Hello, Hello cafe\u0301 café")
    assert [oov for _, _, oov in scores] == [True, False, True, False, False]
    assert repr(ours.Model(tmp_path / "model.tdr").score(" " * 5000, False, False)) == "0.0"
    with pytest.raises(OSError, match="Cannot read model"):
        ours.Model(tmp_path / "missing.bin")
