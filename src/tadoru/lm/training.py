"""From text to a model."""

from collections.abc import Iterable

from tadoru.core.errors import require, require_choice
from tadoru.core.output import FilePath
from tadoru.core.text import Paths
from tadoru.lm.corpus import VocabularyRule, read_corpus, read_word_list
from tadoru.lm.model import Model
from tadoru.lm.ngram.counts import count_corpus
from tadoru.lm.ngram.model import NgramModel
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tadoru.lm.ngram.smoothing.estimate import estimate
from tadoru.lm.ngram.trie import MAX_ORDER
from tadoru.lm.source import Source
from tadoru.lm.tokenizers import get_tokenizer


def train(
    paths: Paths | None = None,
    *,
    sentences: Iterable[str] | None = None,
    order: int = 5,
    smoothing: str = "kneser-ney",
    tokenizer: str | None = None,
    vocab: FilePath | Iterable[str] | None = None,
    min_count: int = 1,
    max_vocab: int | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Model:
    """Train on text files with one sentence on each line, or on `sentences`."""
    require(1 <= order <= MAX_ORDER, f"--order must be 1 to {MAX_ORDER}, not {order}")
    require_choice("smoothing", smoothing, SMOOTHERS)
    splitter = get_tokenizer(tokenizer or "space")
    words = None if vocab is None else read_word_list(vocab, encoding)
    rule = VocabularyRule(words, min_count, max_vocab)
    rule.check()
    source = Source(paths, sentences, encoding)
    corpus = read_corpus(source, splitter, rule, threads, check_spaces=tokenizer is None)
    counts = count_corpus(corpus, splitter, order, threads)
    del corpus
    trie = estimate(counts, SMOOTHERS[smoothing](counts))
    return NgramModel(counts.vocabulary, splitter, trie, smoothing)
