import random

import pytest

NOUNS = ["猫", "犬", "鳥", "学生", "先生", "電車", "パン", "テレビ", "東京", "京都"]
VERBS = {"見る": "見る", "見た": "見る", "食べる": "食べる", "食べた": "食べる", "待つ": "待つ"}


def as_mecab(sentences):
    return "".join("".join(f"{s}\t{f}\n" for s, f in words) + "EOS\n" for words in sentences)


def made_up(count, seed):
    """Sentences of a small grammar, in jumandic's columns, with names that seldom repeat."""
    chance = random.Random(seed)

    def noun():
        if chance.random() < 0.2:
            name = "".join(chance.choices("アイカキサシタナマラ", k=4))
            return [(name, f"名詞,人名,*,*,{name},*,*"), ("さん", "接尾辞,敬称,*,*,さん,*,*")]
        word = chance.choice(NOUNS)
        return [(word, f"名詞,普通名詞,*,*,{word},*,*")]

    def sentence():
        verb, words = chance.choice(list(VERBS)), []
        for particle in chance.sample("がをにと", chance.randint(1, 3)):
            words += [*noun(), (particle, f"助詞,格助詞,*,*,{particle},*,*")]
        form = "タ形" if verb.endswith("た") else "基本形"
        return [
            *words,
            (verb, f"動詞,*,母音動詞,{form},{VERBS[verb]},*,*"),
            ("。", "特殊,句点,*,*,。,*,*"),
        ]

    return [sentence() for _ in range(count)]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tadoru.morph.dictionary.cache_folder", lambda name: tmp_path / name)


@pytest.fixture
def write_gold(tmp_path):
    def write(sentences, name="gold.mecab"):
        (tmp_path / name).write_text(as_mecab(sentences))
        return tmp_path / name

    return write


@pytest.fixture
def gold(write_gold):
    return write_gold(made_up(200, 1))


@pytest.fixture
def dev(write_gold):
    return write_gold(made_up(60, 2), "dev.mecab")


@pytest.fixture
def write_lexicon(tmp_path):
    """A source folder of (surface, feature) rows, which guesses only where it knows nothing."""

    def write(rows):
        folder = tmp_path / "lexicon"
        folder.mkdir()
        (folder / "words.csv").write_text("".join(f"{s},0,0,0,{f}\n" for s, f in rows))
        (folder / "char.def").write_text("DEFAULT 0 1 0\nSPACE 0 1 0\n0x0020 SPACE\n")
        (folder / "unk.def").write_text("DEFAULT,0,0,0,?\nSPACE,0,0,0,?\n")
        (folder / "dicrc").write_text("bos-feature = BOS/EOS\n")
        return folder

    return write
