"""Add a tiny file of each format to this format version's folder: `python -m tests.stored`.

A file that is there already stays as it is, with the answers that it gave when it was written.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tadoru import lm, morph, spell
from tadoru.core.modelfile import FORMAT_VERSION
from tests.lm.reference import zipf_text
from tests.lm.test_pieces import train_pieces
from tests.morph.training.conftest import as_mecab, made_up
from tests.stored.answers import answers

FOLDER = Path(__file__).with_name(f"v{FORMAT_VERSION}")
TEXT = [
    f"the {age} {animal} {verb} on the mat ."
    for age, animal in [("old", "cat"), ("thin", "cat"), ("old", "dog"), ("tall", "dog")]
    for verb in ("sat", "ran")
]
# Enough for hints and several packed blocks; and for a network's classes and shared vectors.
LONGER, WIDE = TEXT + zipf_text(40, 60, seed=1), zipf_text(4000, 3000, seed=1)
JAPANESE = ["猫が犬を見た", "犬が走った"]
KOREAN = ["나는 학교에 갔다", "올해 그림을 그렸다"]


def _train(text=TEXT, **options):
    return lm.train(sentences=text, **{"order": 3} | options)


def _network(kind):
    return lm.train(sentences=TEXT, kind=kind, hidden=4, epochs=30, device="cpu")


def _probing(scratch):
    _train(LONGER).save(arpa := scratch / "model.arpa")
    program = Path(sys.executable).with_name("build_binary")
    subprocess.run([program, arpa, arpa.with_suffix(".bin")], check=True, capture_output=True)
    return lm.load(arpa.with_suffix(".bin"))


def _pieces(scratch):
    train_pieces(path := scratch / "pieces.model", normalization_rule_name="identity")
    return _train(tokenizer=path)


def _saved(scratch):
    """Each name, and what has a `save` that writes it."""
    words, classes = _train(LONGER), _train(kind="class", classes=3)
    counts = lm.count(sentences=TEXT[:3], order=2)
    return {
        "lm-ngram.tdr": words,
        "lm-compact.tdr": words.compact(),
        "lm-stupid.tdr": _train(smoothing="stupid-backoff", tokenizer="lower", markers=False),
        "lm-notes.arpa": _train(smoothing="stupid-backoff", tokenizer="en", markers=False),
        "lm-char.tdr": _train(JAPANESE, tokenizer="char"),
        "lm-ja.tdr": _train(JAPANESE, tokenizer="ja"),
        "lm-pieces.tdr": _pieces(scratch),
        "lm-probing.tdr": _probing(scratch),
        "lm-class.tdr": classes,
        "lm-mixture.tdr": lm.mix([words, classes], weights=[2, 1]),
        "lm-cache.tdr": lm.mix([words], heldout_sentences=TEXT, cache=True),
        **{f"lm-{kind}.tdr": _network(kind) for kind in ("window", "rnn", "gru", "lstm")},
        "lm-wide.tdr": lm.train(sentences=WIDE, kind="lstm", hidden=4, epochs=1, device="cpu"),
        "counts-text.txt": counts,
        "counts-once.tdr": counts,
        "counts-summed.tdr": lm.count(counts=[counts, counts]),
        "spell-alphabetic.tdr": spell.train(sentences=TEXT * 3, order=2),
        "spell-korean.tdr": spell.train(sentences=KOREAN * 3, order=2),
    }


def _writers(scratch):
    (gold := scratch / "gold.mecab").write_text(as_mecab(made_up(30, 1)), "utf-8")
    methods = {name: {"method": name} for name in ("crf", "memm", "bi")}
    for name, options in (methods | {"portable": {"portable": True}}).items():
        yield f"morph-{name}", lambda path, options=options: morph.train(gold, path, **options)
    for name, thing in _saved(scratch).items():
        yield name, thing.save


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    record = FOLDER / "answers.json"
    given = json.loads(record.read_text("utf-8")) if record.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, write in _writers(Path(scratch)):
            if name not in given:
                write(FOLDER / name)
                given[name] = answers(FOLDER / name)
    rows = (f'"{name}": {json.dumps(found, ensure_ascii=False)}' for name, found in given.items())
    record.write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")
