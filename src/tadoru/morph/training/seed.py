"""What training starts from: a lexicon and its character classes, or only the corpus."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import TadoruError, require
from tadoru.core.output import FilePath
from tadoru.morph import compiled, source
from tadoru.morph.cells import hash_fields, mix
from tadoru.morph.dictionary import read_settings
from tadoru.morph.lexicon import Lexicon, Parts, make_lexicon, split_fields
from tadoru.morph.locate import find_dictionary
from tadoru.morph.tagset import Tagset, tagset_of
from tadoru.morph.training.columns import hash_texts
from tadoru.morph.training.gold import Sentence
from tadoru.morph.training.keys import Numbering

_SAMPLES = 32
_CHARSET = re.compile(rb"^[ \t]*(?:dictionary|config)-charset[ \t]*=[ \t]*([\w-]+)", re.MULTILINE)


class Seed(NamedTuple):
    parts: Parts
    settings: dict[str, str]
    tagset: Tagset

    def with_pos_ids(self, new: Lexicon) -> Lexicon:
        """New rows, with the part-of-speech ids of listed rows that have the same one."""
        listed = self.parts.known
        firsts = np.unique(listed.rows["pos_id"], return_index=True)[1]
        examples = listed._replace(rows=listed.rows[firsts])
        for depth in range(1, self.tagset.levels + 1):
            found = Numbering(mix(*hash_fields(examples, depth)))
            numbers = found.find(mix(*hash_fields(new, depth)))
            alike = numbers >= 0
            new.rows["pos_id"][alike] = examples.rows["pos_id"][found.firsts[numbers[alike]]]
        return new


def source_encoding(folder: Path) -> str:
    """The encoding that a source's dicrc declares, as ipadic's does, or UTF-8."""
    match = (folder / "dicrc").is_file() and _CHARSET.search(compiled.read_file(folder / "dicrc"))
    return match[1].decode() if match else "utf-8"


def read_seed(
    name: FilePath, encoding: str | None, output: FilePath, compiled_only: bool = False
) -> Seed:
    """A folder of source files, or any compiled dictionary."""
    folder = Path(name)
    is_source = (folder / "char.def").is_file() or (
        any(folder.glob("*.csv")) and not (folder / "sys.dic").exists()
    )
    is_source &= not compiled_only
    folder = folder if is_source else find_dictionary(name)
    require(
        not (Path(output).exists() and folder.samefile(output)),
        f"{output} is also an input; choose another output folder",
    )
    if is_source:
        try:
            parts, settings = source.read_source(
                folder, encoding or source_encoding(folder), costs=False
            )
        except TadoruError as error:
            raise TadoruError(str(error).replace("--encoding", "--lexicon-encoding")) from None
    else:
        parts, settings = compiled.read_parts(folder), read_settings(folder)
    rows = np.linspace(0, len(parts.known.rows) - 1, _SAMPLES).astype(int).tolist()
    settings = {
        k: v for k, v in settings.items() if k not in ("max-grouping-size", "dictionary-charset")
    }
    return Seed(parts, settings, tagset_of(map(parts.known.feature, rows), settings))


def seed_from_corpus(sentences: list[Sentence]) -> Seed:
    words = list(dict.fromkeys(word for sentence in sentences for _, word in sentence))
    if any(word.lemma is not None for word in words):  # CoNLL-U: levels of a tag, then the lemma
        levels = min(max(len(split_fields(word.feature)) for word in words), 4)
        tagset = Tagset(levels + 1, levels, levels)
    else:
        tagset = tagset_of((word.feature for word in words[:: len(words) // 1000 + 1]), {})
    settings = {"bos-feature": ",".join(["BOS/EOS"] + ["*"] * (tagset.width - 1))}
    settings["pos-levels"] = str(tagset.levels)
    if tagset.lemma >= 0:
        settings["lemma-field"] = str(tagset.lemma)
    classes = source.read_classes(Path(__file__).with_name("char.def"), "utf-8")
    nothing = make_lexicon([])
    return Seed(Parts(nothing, nothing, np.zeros((1, 1), np.int16), classes), settings, tagset)


def check_spaces(sentences: list[Sentence], tagset: Tagset) -> None:
    """Korean is analysed with its spaces, which MeCab's output format leaves out."""
    if tagset.korean and max(map(len, sentences)) > 10:
        require(
            any(spaced for sentence in sentences for spaced, _ in sentence),
            "this Korean gold has no spaces; put `# text = ...` before each sentence, "
            "or use CoNLL-U",
        )


def check_fit(sentences: list[Sentence], seed: Seed) -> None:
    """Refuse gold that would teach a dictionary the wrong thing."""
    sample = [pair for sentence in sentences[:: len(sentences) // 500 + 1] for pair in sentence]
    check_spaces(sentences, seed.tagset)
    listed = seed.parts.known
    tags = Counter(
        split_fields(word.feature)[0].partition("+")[0] for _, word in sample if word.feature
    )
    if len(listed.rows) > 10_000 and tags:
        own = Numbering(hash_fields(listed, 1)[0]).find(hash_texts(list(tags), 1)[0]) >= 0
        require(
            2 * np.array(list(tags.values()))[own].sum() >= tags.total(),
            f"the gold's tags ({', '.join(t for t, _ in tags.most_common(3))}) are not the "
            "dictionary's; choose a dictionary with the same tags, or train without one",
        )
