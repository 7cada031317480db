"""`install` changes a whole process, so each test has one of its own."""

import subprocess
import sys
import textwrap

PRELUDE = "import importlib.util, sys\nfrom tadoru import compat\n"


def run(code, folder):
    """What a program prints. Modules in `folder` count as installed."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_names_are_found_before_anything_is_imported(tmp_path):
    code = """
        compat.install()
        finders = list(sys.meta_path)
        compat.install()
        names = "kenlm", "fugashi", "MeCab", "mecab_ko"
        print(*[importlib.util.find_spec(name).origin for name in names])
        print(finders == sys.meta_path, {"numpy", "numba", *names} & set(sys.modules))
    """
    origins = [f"tadoru.compat.{name}" for name in ("kenlm", "fugashi", "mecab", "mecab_ko")]
    assert run(code, tmp_path) == [*origins, "True", "set()"]


def test_imports_give_the_adapters(tmp_path):
    code = """
        compat.install()
        import kenlm, fugashi, MeCab, mecab_ko, konlpy
        from konlpy.tag import Mecab
        from MeCab import *
        print(kenlm is compat.kenlm, fugashi is compat.fugashi, mecab_ko is compat.mecab_ko)
        print(Tagger is compat.mecab.Tagger, konlpy.tag.Mecab is Mecab is compat.konlpy.Mecab)
        print(all(map(importlib.util.find_spec, ["kenlm", "fugashi", "MeCab", "konlpy.tag"])))
    """
    assert run(code, tmp_path) == ["True"] * 6


def write_konlpy(folder):
    (folder / "konlpy/tag").mkdir(parents=True)
    (folder / "konlpy/__init__.py").write_text("from konlpy import tag")
    (folder / "konlpy/tag/__init__.py").write_text("from konlpy.tag._mecab import Mecab\nOkt = 7")
    (folder / "konlpy/tag/_mecab.py").write_text("class Mecab: pass")


def test_the_rest_of_an_installed_konlpy_stays(tmp_path):
    write_konlpy(tmp_path)
    code = "compat.install()\nfrom konlpy.tag import Mecab, Okt\nprint(Mecab.__module__, Okt)"
    assert run(code, tmp_path) == ["tadoru.compat.konlpy", "7"]


def test_a_late_call_warns_and_serves_later_imports(tmp_path):
    write_konlpy(tmp_path)
    (tmp_path / "fugashi.py").write_text("")
    code = """
        import warnings, fugashi, konlpy
        with warnings.catch_warnings(record=True) as caught:
            compat.install()
        import fugashi
        print(fugashi.__name__, konlpy.tag.Mecab.__module__, "fugashi" in str(caught[0].message))
    """
    assert run(code, tmp_path) == ["tadoru.compat.fugashi", "tadoru.compat.konlpy", "True"]
