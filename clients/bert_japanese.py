"""transformers' BertJapaneseTokenizer, which splits words with fugashi."""

import collections
import pickle
from pathlib import Path

from clients import _texts


def make_tokenizer(folder: Path, texts: list[str], dictionary: str):
    """A tokenizer whose vocabulary is the texts' characters and their commoner pairs."""
    from transformers import BertJapaneseTokenizer

    counts = collections.Counter(t[k : k + n] for t in texts for n in (1, 2) for k in range(len(t)))
    pieces = [piece for piece, _ in counts.most_common(16000) if piece.split() == [piece]]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, *("##" + p for p in pieces)]
    (folder / "vocab.txt").write_text("\n".join(words) + "\n", "utf-8")
    return BertJapaneseTokenizer(
        str(folder / "vocab.txt"),
        word_tokenizer_type="mecab",
        mecab_kwargs={"mecab_dic": dictionary},
    )


def results(scratch: Path) -> dict:
    from transformers import BertJapaneseTokenizer

    texts, found = _texts.japanese(), {}
    for dictionary in ("ipadic", "unidic_lite"):
        tokenizer = make_tokenizer(scratch, texts, dictionary)
        tokenizer.save_pretrained(scratch / dictionary)
        copies = BertJapaneseTokenizer.from_pretrained(scratch / dictionary), tokenizer
        found[dictionary] = {
            "words": [tokenizer.word_tokenizer.tokenize(text) for text in texts],
            "ids": tokenizer(texts)["input_ids"],
            "copies": [pickle.loads(pickle.dumps(copy)).tokenize(texts[0]) for copy in copies],
        }
    return found
