"""sacreBLEU's ja-mecab and ko-mecab tokenizers, which use mecab-python3 and mecab-ko."""

from pathlib import Path

from clients import _texts


def results(scratch: Path) -> dict:
    from sacrebleu.metrics import BLEU

    found = {}
    for name, references in (("ja-mecab", _texts.japanese()), ("ko-mecab", _texts.korean())):
        # Each "translation" lacks a character in the middle, which moves word boundaries too.
        outputs = [text[: len(text) // 2] + text[len(text) // 2 + 1 :] for text in references]
        metric = BLEU(tokenize=name)
        score = metric.corpus_score(outputs, [references])
        found[name] = {
            "score": score.score,
            "counts": [score.counts, score.totals],
            "signature": str(metric.get_signature()),
            "tokens": [metric.tokenizer(text) for text in outputs + references],
        }
    return found
