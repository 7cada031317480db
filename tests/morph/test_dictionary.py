"""Building, finding, caching and checking dictionaries."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tadoru import TadoruError, TadoruWarning, morph
from tadoru.morph import compiled, layout
from tadoru.morph.dictionary import Dictionary
from tadoru.morph.lexicon import make_lexicon
from tadoru.morph.source import read_source

TEXT = "猫が,abc 猫が犬\n"
FORMAT = r"%m %H %h %phl %phr %pc\n"


@pytest.fixture
def built(source):
    morph.build(source, source.with_name("built"))
    return source.with_name("built")


def append(path, data):
    path.write_bytes(path.read_bytes() + data)


def test_costs_worked_by_hand(built):
    lattice = morph.Tagger(built).lattice("猫が")
    totals = [
        sum(lattice.edge_costs(n)[m - lattice.nodes["low"][n]] for m, n in pairwise(p))
        for p in lattice.split(lattice.best_paths(5))
    ]
    assert totals == [10 + 100 - 30 + 50 + 20, 10 + 400 + 20]
    assert morph.Tagger(built).nbest("猫が", 2)[1][0].features == ("名詞", "猫,が")


def test_mecab_reads_what_we_build_as_it_reads_its_own(source, built, mecab, dict_index):
    dict_index("-d", source, "-o", source, "-f", "utf8", "-t", "utf8")
    assert mecab(built, TEXT, "-a", "-F", FORMAT) == mecab(source, TEXT, "-a", "-F", FORMAT)
    for name in ("matrix.bin", "char.bin"):
        assert (built / name).read_bytes() == (source / name).read_bytes()


def test_a_dictionary_compiled_in_another_encoding(source, built, dict_index):
    dict_index("-d", source, "-o", source, "-f", "utf8", "-t", "euc-jp")
    assert morph.Tagger(source)(TEXT) == morph.Tagger(built)(TEXT)


@pytest.mark.parametrize("encoding", ["euc-jp", "utf-16", "utf-8-sig"])
def test_source_as_people_save_it(source, built, encoding):
    expected = morph.Tagger(built)(TEXT)
    for path in source.iterdir():
        path.write_bytes((path.read_text() + "\n").replace("\n", "\r\n").encode(encoding))
    morph.build(source, built, encoding)
    assert morph.Tagger(built)(TEXT) == expected


def test_a_decomposed_surface_matches_either_form(source, built):
    append(source / "words.csv", "カ\u3099イト\u3099,1,1,0,名詞,案内\n".encode())
    morph.build(source, built)
    for text in "ガイド", "カ\u3099イト\u3099":
        assert [(t.surface, t.features[1]) for t in morph.Tagger(built)(text)] == [(text, "案内")]


def test_more_homographs_than_mecab_allows(source, built):
    append(
        source / "words.csv", "".join(f"犬,1,1,{600 - k},名詞,{k}\n" for k in range(600)).encode()
    )
    morph.build(source, built)
    assert [t.features[1] for t in morph.Tagger(built)("犬猫")] == ["599", "猫"]


def test_rows_that_are_not_text_are_reported_and_skipped(source, built):
    append(source / "words.csv", b"\xe3\x81,1,1,0,x\n" + "犬,1,1,0,名詞,犬\n".encode())
    with pytest.warns(TadoruWarning, match=r"skipped 1 rows .*lines 5"):
        morph.build(source, built)
    assert not morph.Tagger(built)("犬")[0].unknown


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("words.csv", "犬,名詞", "line 5: expected surface"),
        ("words.csv", '犬,1,1,"3,000",名詞', "line 5: expected surface"),
        ("words.csv", "犬,1,2,0,名詞", "line 5: the ids must be below 3 and 2"),
        ("matrix.def", "2 0 0", "line 8: expected two ids"),
        ("matrix.def", "0 0 40000", "line 8: expected two ids"),
        ("matrix.def", "0 0", "line 8: expected two ids"),
        ("char.def", "0x3042 KANA", "line 6: name classes"),
        ("char.def", "KANA 1 1 0", "no row for KANA"),
        ("dicrc", "oops", "line 4: expected `key = value`"),
    ],
)
def test_a_bad_source_is_named_and_the_old_build_stays(source, built, name, line, message):
    before = (built / "sys.dic").read_bytes()
    append(source / name, f"{line}\n".encode())
    with pytest.raises(TadoruError, match=message):
        morph.build(source, built)
    assert (built / "sys.dic").read_bytes() == before


def test_the_wrong_encoding_names_the_flag(source, tmp_path):
    (source / "words.csv").write_bytes((source / "words.csv").read_text().encode("euc-jp"))
    with pytest.raises(TadoruError, match=r"words\.csv, line 1: .*--encoding"):
        morph.build(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_layout_is_derived_once_and_follows_its_source(source, built, monkeypatch, tmp_path):
    calls, derive = [], layout.derive_arrays
    monkeypatch.setattr(layout, "derive_arrays", lambda *a: calls.append(1) or derive(*a))
    with ThreadPoolExecutor(4) as pool:
        splits = list(pool.map(lambda _: morph.Tagger(built).split("猫が"), range(4)))
    assert (splits, len(calls)) == ([["猫", "が"]] * 4, 1)

    words = source / "words.csv"
    words.write_text(words.read_text().replace(",400,", ",4,"))  # the same size when compiled
    morph.build(source, built)
    assert (morph.Tagger(built).split("猫が"), len(calls)) == (["猫が"], 2)

    (cached,) = (tmp_path / "dictionaries").glob("*.tdr")
    spoiled = cached.read_bytes()[:-2000] + b"\xff" * 2000
    cached.unlink()
    cached.write_bytes(spoiled)
    assert (morph.Tagger(built).split("猫が"), len(calls)) == (["猫が"], 3)

    morph.Tagger(shutil.move(built, tmp_path / "moved"))
    assert not cached.exists()


def test_no_cache_is_needed(built, tmp_path):
    (tmp_path / "dictionaries").write_text("a file is in the way")
    assert morph.Tagger(built).split("猫が") == ["猫", "が"]


def test_a_dictionary_in_memory_pickles(source):
    tagger = morph.Tagger(Dictionary.from_parts(*read_source(source)))
    assert pickle.loads(pickle.dumps(tagger)).split("猫が") == ["猫", "が"]


@pytest.mark.parametrize("name", compiled.FILES)
def test_a_truncated_or_missing_file(built, name):
    data = (built / name).read_bytes()
    for size in (0, 3, len(data) - 1):
        (built / name).write_bytes(data[:size])
        with pytest.raises(TadoruError, match=f"{name} is damaged or truncated"):
            morph.Tagger(built)
    (built / name).unlink()
    with pytest.raises(TadoruError, match=f"has no {name}"):
        morph.Tagger(built)


def test_a_dictionary_of_unknown_words_only(source, built):
    parts, settings = read_source(source)
    compiled.write_dictionary(built, parts._replace(known=make_lexicon([])), settings)
    assert morph.Tagger(built).split("猫がabc") == ["猫が", "abc"]


def test_a_newer_format(built):
    data = bytearray((built / "sys.dic").read_bytes())
    data[4] = 103
    (built / "sys.dic").write_bytes(data)
    with pytest.raises(TadoruError, match="format version 103"):
        morph.Tagger(built)


def test_errors_in_finding_a_dictionary_name_the_fix(source, tmp_path, monkeypatch):
    (tmp_path / "unidic" / "dicdir").mkdir(parents=True)
    (tmp_path / "unidic" / "__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("tadoru.morph.locate._SYSTEM_FOLDERS", ())
    for name, message in [
        ("unidic", "python -m unidic download"),
        (source, "tadoru morph build"),
        (r"C:\Users\x\dic", r"C:\\Users\\x\\dic: no such dictionary"),
        (tmp_path, "has no sys.dic"),
    ]:
        with pytest.raises(TadoruError, match=message):
            morph.Tagger(name)


def test_no_output_takes_the_place_of_a_source_or_a_word_list(source, built, tmp_path):
    other, linked, mine = (tmp_path / name for name in ("other", "linked", "mine"))
    shutil.copytree(source, other)
    linked.mkdir()
    (linked / "dicrc").symlink_to(source / "dicrc")
    mine.mkdir()
    (mine / "words.csv").write_text("犬,名詞\n")
    (gold := tmp_path / "gold").write_text("猫\t名詞,猫\nEOS\n")
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*") if path.is_file()}
    for output in other, linked:
        with pytest.raises(TadoruError, match="would lose its dicrc"):
            morph.build(source, output)
        with pytest.raises(TadoruError, match="would lose its dicrc"):
            morph.train(gold, output, source)
    with pytest.raises(TadoruError, match="empty folder"):
        morph.export(built, mine)
    assert {path: path.read_bytes() for path in before} == before
