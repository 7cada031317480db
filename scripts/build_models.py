"""Build the bundled models: `python -m scripts.build_models [en] [ko]`.

Needs the corpora in TADORU_DATA, Debian's scowl and pocketsphinx-en-us, and the `ko` extra.
src/tadoru/models/NOTICE lists every source; keep the two in step.
"""

import argparse
import os
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from string import ascii_lowercase, punctuation
from typing import NamedTuple

import numpy as np

from scripts import sphinx
from tadoru import lm
from tadoru.core.modelfile import write_model
from tadoru.core.text import read_blocks, read_lines
from tadoru.lm.tokenizers.lower import Lower
from tadoru.spell.candidates import LISTED, NAME, SUGGESTED, TRUSTED
from tadoru.spell.speller import Parts
from tadoru.spell.training.assembly import Entry, alphabetic_parts, is_word, korean_parts
from tadoru.spell.training.rules import Pair

MODELS = Path(__file__).parents[1] / "src/tadoru/models"
SCOWL = Path("/usr/share/dict/scowl")
LIMITS = {"en": 25_000_000, "ko": 10_000_000}

LETTERS = "'" + ascii_lowercase
MIXTURE = {"sphinx": 0.6, "modern": 0.28, "novels": 0.12}
# The last list is long but has few short words, and many of its typos differ only in an ending.
TYPO_LISTS = {"toefl": 1.0, "wikipedia": 0.5, "misspell": 0.1}
ACCEPTED_LEVEL, SUGGESTED_LEVEL = 80, 55  # SCOWL's sizes: higher ones hold rarer words

# Words that the lists are too old for, and that lie close to common ones.
JARGON = """
    api apis args argv async auth bool boolean cli config configs cpus cron css csv ctrl dev dict
    dicts diff diffs dir dirs docstring eg enum env etc favicon func git github globals gpu gpus
    gzip ids ie init ints json jpg lib libs linter linux localhost mins mutex namespace nginx npm
    param params png pytest readme regex repo repos repr runtime sdk src ssh stderr stdin stdout str
    struct sudo svg sys timestamp tmp todo traceback tuple tuples uri urls utf uuid webpage wifi
    xml yaml yrs
"""
# Left alone when typed, but never put into someone's text.
COARSE = re.compile(
    "(?:ass|arse|asshole|bastard|bitch|cock|coon|cunt|dick|dyke|fag|faggot|(?:mother)?fuck|kike|"
    "nigga|nigger|piss|prick|pussy|shit|shitty|slut|spic|tit|twat|wank|whore)s?|fuck(?:ed|ing|er)|bitches"
)

# Reviews are unedited. One with any of these is left out, or its spelling would pass for right.
CARELESS = re.compile(
    "[ㄱ-ㅣ]|[가-힣]{9}"  # a stray letter; no spaces; then ㅅ for ㅆ, and other common slips
    "|[햇겟됫됬됏엿왓봣줫졋렷셧엇앗잇갓낫랫](?:[다어는네고지던음습으을냐나게었겠죠]|\\b)"
    "|[할볼줄될갈을릴]께|[할볼줄될갈을일]꺼|되요|되서|됬"
    "|안되\\b|[세네어아에]여\\b|[함슴임]니다"
    "|역활|몇일|오랫만|금새|어의가? ?없|왠만|웬지|희안|설레임|뵈요|꺼에요|이예요|거에요|아니예요"
)


class Listing(NamedTuple):
    level: int
    name: bool  # listed only with a capital
    regional: bool  # spelled another way in another country


def read_scowl() -> dict[str, Listing]:
    found: dict[str, Listing] = {}
    for path in sorted(SCOWL.iterdir(), key=lambda path: (path.suffix, path.name)):
        level, group = int(path.suffix[1:]), path.name.partition("-")[0]
        if level > (60 if "variant_" in group else ACCEPTED_LEVEL) or group == "variant_3":
            continue
        regional = group not in ("english", "special")
        for written in path.read_text(encoding="utf-8").split():
            word = unicodedata.normalize("NFD", written).encode("ascii", "ignore").decode().lower()
            new = Listing(level, not written.islower(), regional and (level <= 60 or len(word) > 7))
            old = found.setdefault(word, new)
            if level <= 50:
                found[word] = old._replace(name=old.name and new.name)
    return found


def count_tokens(path: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for block in read_blocks(path):
        counts.update(Lower().split_block(block).decode().split())
    return counts


def english_language_model(data: Path, listed: Collection[str]) -> lm.Model:
    modern, novels = data / "lm/modern_en.txt.xz", data / "lm/novels.train.txt.xz"
    with tempfile.TemporaryDirectory() as folder:
        vocabulary = set(sphinx.write_arpa(Path(folder, "sphinx.arpa")))
        spoken = lm.load(Path(folder, "sphinx.arpa"))
    vocabulary |= {w for w, n in count_tokens(modern).items() if n >= (2 if w in listed else 8)}
    vocabulary |= {w for w, n in count_tokens(novels).items() if n >= 5 and w in listed}
    written = [
        lm.train(path, order=3, tokenizer="lower", vocab=vocabulary) for path in (modern, novels)
    ]
    mixture = lm.mix([spoken, *written], weights=list(MIXTURE.values()))
    return mixture.merged().pruned(max_size=17_500_000, compact=True)


def english_entries(model: lm.Model, scowl: dict[str, Listing]) -> dict[str, Entry]:
    unigrams = model.next_log10(model.start(bos=False)).tolist()
    priors, letters, entries = dict(zip(model.vocabulary, unigrams, strict=True)), set(LETTERS), {}
    for word in {*scowl, *priors}:
        listing, known = scowl.get(word), word in priors
        # Possessives are found from their stems. Short obscure words are more often typos.
        obscure = listing and listing.level > 60 and len(word) <= listing.level // 10 - 3
        if not is_word(word, letters) or (not known and (word.endswith("'s") or obscure)):
            continue
        flags, prior = 0, priors.get(word, 0.0)
        if listing and not obscure:
            flags = LISTED | NAME * listing.name | TRUSTED * listing.regional
            flags |= SUGGESTED * (known or listing.level <= SUGGESTED_LEVEL)
            prior = prior or -float(np.interp(listing.level, [35, 80], [7.8, 9.5]))
        elif prior > -6.3:  # a name or a term that is too new for the lists
            flags = SUGGESTED | NAME
        entries[word] = Entry(prior, flags | TRUSTED * (len(word) == 1 and word != "a"))
    for word in JARGON.split():
        entries[word] = Entry(priors.get(word, -8.0), LISTED | TRUSTED)
    for word in filter(COARSE.fullmatch, entries):
        entries[word] = Entry(entries[word].prior, LISTED | TRUSTED)
    return entries


def english_typos(data: Path, left_out: Collection[str]) -> list[Pair]:
    pairs = []
    for name, weight in TYPO_LISTS.items():
        for line in read_lines(data / f"spell/en_{name}.pairs.tsv"):
            typed, meant = line.lower().split("\t")
            if typed not in left_out:
                pairs.append((typed, meant, weight))
    return pairs


def scored_typos(data: Path) -> set[str]:
    """Every typed word of the evaluation sets, so that no pair can teach one of their answers."""
    lines = (line for path in data.glob("spell/en_*.dev.tsv") for line in read_lines(path))
    typed = " ".join(line.partition("\t")[0] for line in lines).lower()
    return {word.strip(punctuation) for word in typed.split()} | set(re.findall(r"[a-z']+", typed))


def english_parts(data: Path, model: lm.Model, scowl: dict[str, Listing]) -> Parts:
    entries, pairs = english_entries(model, scowl), english_typos(data, scored_typos(data))
    return alphabetic_parts(model, LETTERS, entries, pairs, sphinx.homophones(), 600_000)


def build_english(data: Path) -> Parts:
    scowl = read_scowl()
    return english_parts(data, english_language_model(data, scowl), scowl)


def korean_sentences(data: Path) -> list[str]:
    """The chat, and the reviews that look careful."""
    reviews = (
        re.sub("[ㅋㅎㅠㅜㅡ]{2,}", " ", line) for line in read_lines(data / "lm/nsmc.txt.xz")
    )
    careful = [line for line in reviews if not CARELESS.search(line.replace("무엇", ""))]
    return list(dict.fromkeys(careful)) + 3 * list(read_lines(data / "lm/ko_chat.txt.xz"))


def build_korean(data: Path) -> Parts:
    sentences = korean_sentences(data)
    model = lm.train(sentences=sentences, order=3, tokenizer="ko", min_count=2)
    words = re.findall("[가-힣]+", "\n".join(sentences))
    return korean_parts(model.pruned(max_size=6_000_000, compact=True), words, [], 3_800_000)


def main() -> None:
    builders = {"en": build_english, "ko": build_korean}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(builders), metavar="en|ko")
    parser.add_argument("--output", type=Path, default=MODELS, metavar="FOLDER")
    options = parser.parse_args()
    if "TADORU_DATA" not in os.environ or not set(options.names) <= set(builders):
        parser.error("name en or ko, and set TADORU_DATA to the folder of corpora")
    for name in options.names:
        path = options.output / f"{name}.tdr"
        write_model(path, builders[name](Path(os.environ["TADORU_DATA"])).contents())
        print(f"{path}: {path.stat().st_size:,} bytes")
        if path.stat().st_size > LIMITS[name]:
            raise SystemExit(f"that is over the limit of {LIMITS[name]:,} bytes")


if __name__ == "__main__":
    main()
