import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tadoru import TadoruError, morph
from tadoru.morph import compiled
from tadoru.morph.training import fitting

FILES = (*compiled.FILES, "extras.tdr")


def f1(gold, folder, level="5 fields"):
    return morph.evaluate(gold, folder).levels[level].f1


def same_files(a, b):
    return all((a / name).read_bytes() == (b / name).read_bytes() for name in FILES)


@pytest.mark.parametrize(
    "options", [{}, {"penalty": "l1"}, {"portable": True}, {"method": "memm"}, {"method": "hmm"}]
)
def test_every_method_learns_a_small_grammar_and_its_new_names(gold, dev, tmp_path, options):
    report = morph.train(gold, tmp_path / "model", **options)
    assert (report.sentences, report.unreachable_tokens) == (200, 0)
    result = morph.evaluate(dev, tmp_path / "model")
    assert result.levels["5 fields"].f1 > 99
    assert result.unknown["2 fields"].correct > 15


def test_character_tags_are_joined_into_words(gold, dev, tmp_path):
    morph.train(gold, tmp_path / "model", method="bi")
    tokens = morph.Tagger(tmp_path / "model")("テレビを 食べた。")
    assert [(t.surface, t.pos[0]) for t in tokens] == [
        ("テレビ", "名詞"), ("を", "助詞"), ("食べた", "動詞"), ("。", "特殊")
    ]  # fmt: skip
    assert f1(dev, tmp_path / "model", "2 fields") > 97


def test_l1_leaves_most_weights_at_zero(gold, tmp_path):
    sparse, dense = (morph.train(gold, tmp_path / p, penalty=p) for p in ("l1", "l2"))
    assert 0 < sparse.active_features < dense.active_features / 10


def test_the_model_does_not_depend_on_the_thread_count(gold, tmp_path):
    for threads in (1, 3):
        morph.train([gold] * 6, tmp_path / str(threads), threads=threads, iterations=5)
    assert same_files(tmp_path / "1", tmp_path / "3")


def test_resuming_gives_the_model_that_one_run_does(gold, dev, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    morph.train(gold, tmp_path / "whole", iterations=12)

    def interrupt(step):
        if step.number == 8:
            raise KeyboardInterrupt

    saved, steps = tmp_path / "saved.tdr", []
    with pytest.raises(KeyboardInterrupt):
        morph.train(gold, tmp_path / "halves", checkpoint=saved, on_iteration=interrupt)
    assert not (tmp_path / "halves").exists()
    morph.train(
        gold, tmp_path / "halves", iterations=12, checkpoint=saved, on_iteration=steps.append
    )
    assert [step.number for step in steps] == [9, 10, 11, 12]
    assert same_files(tmp_path / "whole", tmp_path / "halves")
    with pytest.raises(TadoruError, match="another corpus"):
        morph.train(dev, tmp_path / "other", checkpoint=saved)


def test_heldout_text_stops_training_and_gives_no_words(gold, write_gold, tmp_path):
    contrary = write_gold(
        [[("猫", "名詞"), ("象", "名詞"), ("見", "動詞"), ("た", "助詞")]], "held"
    )
    steps = []
    morph.train(
        gold, tmp_path / "model", heldout=contrary, c=1e6, iterations=500, on_iteration=steps.append
    )
    assert len(steps) == np.argmin([step.heldout_loss for step in steps]) + 11
    assert "象" not in compiled.read_parts(tmp_path / "model").known.surfaces


@pytest.mark.parametrize("method", ["crf", "memm", "bi"])
def test_a_line_is_analysed_alike_alone_in_bulk_and_past_the_window(gold, tmp_path, method):
    morph.train(gold, tmp_path / "model", method=method, iterations=4)
    tagger, chance = morph.Tagger(tmp_path / "model"), np.random.default_rng(0)
    lines = [
        "".join(chance.choice(list("猫が見たアイさん。 を"), size)) for size in (0, 1, 9, 40, 12000)
    ]
    assert tagger.tag_many(lines) == [tagger(line) for line in lines]
    if method != "bi":
        for line in lines:
            lattice = tagger.lattice(line)
            assert tagger.analyser.node_tokens(lattice, lattice.best_path()[1:-1]) == tagger(line)


def test_partial_parsing_sees_across_pieces_and_added_words_win(gold, tmp_path):
    morph.train(gold, tmp_path / "model")
    tagger = morph.Tagger(tmp_path / "model")
    whole, pieces = tagger.lattice("猫が見た"), tagger.lattice(["猫", "が", "見た"])
    assert whole.nodes["total"][-1] == pieces.nodes["total"][-1]
    tagger.add_word("猫が見")
    assert tagger.split("猫が見を見た。")[0] == "猫が見"


def test_feature_def_and_rewrite_def_decide_what_can_be_learned(
    write_gold, write_lexicon, tmp_path
):
    rows = [("a", "P,a"), ("b", "P,b"), ("x", "M,x"), ("x", "N,x")]
    gold = write_gold([[rows[0], rows[2]]] * 20 + [[rows[1], rows[3]]] * 10)
    lexicon = write_lexicon(rows)
    (lexicon / "feature.def").write_text("# tags\nUNIGRAM U:%F[0]\nBIGRAM B:%L[0],%L?[1]/%R[0]\n")
    for rule, tag in (("P,(a|b) $1,$2", "N"), ("P,* $1,same", "M")):
        (lexicon / "rewrite.def").write_text(f"[right rewrite]\n{rule}\n*,* $1,*\n")
        morph.train(gold, tmp_path / tag, lexicon, templates=lexicon, portable=True)
        assert morph.Tagger(tmp_path / tag)("bx")[1].features[0] == tag
    (lexicon / "feature.def").write_text("UNIGRAM U:%L[0]\n")
    with pytest.raises(TadoruError, match=r"feature.def, line 1"):
        morph.train(gold, tmp_path / "model", lexicon, templates=lexicon)


def test_of_rows_that_differ_in_reading_the_corpus_s_wins(write_gold, write_lexicon, tmp_path):
    rows = [("方", f"名詞,普通名詞,*,*,方,{reading},*") for reading in ("かた", "ほう")]
    morph.train(write_gold([[rows[1]]] * 3), tmp_path / "model", write_lexicon(rows))
    assert [path[0].reading for path in morph.Tagger(tmp_path / "model").nbest("方", 2)] == [
        "ほう",
        "かた",
    ]


def test_numbers_may_hold_a_point_if_the_corpus_s_do(write_gold, tmp_path):
    def sentence(n):
        return [(f"{n}.{n % 7}", "数"), ("円", "単位"), (str(n), "数"), (".", "句点")]

    morph.train(write_gold(map(sentence, range(100, 160))), tmp_path / "model")
    assert morph.Tagger(tmp_path / "model").split("87.25円93.") == ["87.25", "円", "93", "."]


@pytest.mark.parametrize("method", ["crf", "hmm"])
def test_mecab_compiles_the_export_and_agrees(gold, dev, tmp_path, mecab, dict_index, method):
    model, source = tmp_path / "model", tmp_path / "source"
    morph.train(gold, model, method=method, portable=True)
    morph.export(model, source)
    dict_index("-d", source, "-o", source, "-f", "utf-8", "-t", "utf-8")
    lines = [
        "".join(t.split("\t")[0] for t in s.splitlines()) for s in dev.read_text().split("EOS\n")
    ]
    lines += [line[::-1] for line in lines] + ['abc 12, "象" を見た']
    tagged = morph.Tagger(model).tag_many(lines)
    ours = "".join(
        "".join(f"{t.surface}\t{','.join(t.features)}\n" for t in s) + "EOS\n" for s in tagged
    )
    assert mecab(source, "\n".join(lines) + "\n") == ours == mecab(model, "\n".join(lines) + "\n")


def test_an_export_builds_back_into_the_same_dictionary(source, tmp_path):
    morph.build(source, tmp_path / "first")
    morph.export(tmp_path / "first", tmp_path / "exported")
    morph.build(tmp_path / "exported", tmp_path / "second")
    a, b = (compiled.read_parts(tmp_path / name) for name in ("first", "second"))
    for x, y in ((a.known, b.known), (a.unknown, b.unknown)):
        assert x.surfaces == y.surfaces
        assert [r[:4] for r in x.rows.tolist()] == [r[:4] for r in y.rows.tolist()]
        assert list(map(x.feature, range(len(x.rows)))) == list(map(y.feature, range(len(y.rows))))
    assert np.array_equal(a.matrix, b.matrix)
    assert np.array_equal(a.classes.table, b.classes.table)


def test_what_mecab_cannot_express_never_reaches_it(gold, tmp_path):
    model = tmp_path / "model"
    morph.train(gold, model, iterations=2)
    with pytest.raises(TadoruError, match="--portable"):
        morph.export(model, tmp_path / "source")
    if shutil.which("mecab"):
        done = subprocess.run(
            ["mecab", "-r", "/dev/null", "-d", model], input=b"a\n", capture_output=True
        )
        assert b"incompatible version" in done.stdout + done.stderr
    (model / "extras.tdr").write_bytes((model / "extras.tdr").read_bytes()[:-9])
    with pytest.raises(TadoruError, match="damaged"):
        morph.Tagger(model)


def test_mecab_s_own_training_example(data, tmp_path):
    """With the same templates, MeCab scores 87.17 and 80.43."""
    folder = Path(data, "morph/mecab-tests/cost-train")
    options = {"encoding": "euc-jp", "lexicon_encoding": "euc-jp"}
    seed = folder / "seed"
    morph.train(folder / "ipa.train", tmp_path / "model", seed, templates=seed, **options)
    levels = morph.evaluate(folder / "ipa.test", tmp_path / "model", encoding="euc-jp").levels
    assert levels["segments"].f1 > 87.17
    assert levels["4 fields"].f1 > 80.43
