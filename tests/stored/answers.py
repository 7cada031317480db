"""What each stored file is asked. The start of its name says what kind it is."""

import itertools

from tadoru import lm, morph, spell

LINES = ["the old cat sat on the mat .", "A thin dog, however, ran.", "猫が犬を見た", "학교에 갔다"]
LINES += [" ".join(f"w{k * step % 1500}" for k in range(40)) for step in (1, 37)]
TYPED = "Teh old cat sat onthe mta. 올해 그리믈 그렸다"
JAPANESE = "学生がアサマさんと テレビを見た。xyz"


def _model(path):
    model = lm.load(path)
    ranked = sorted(zip(model.vocabulary, model.distribution("the").tolist(), strict=True))
    return {
        "kind": model.kind,
        "tokenizer": model.info()["tokenizer"],
        "scores": model.score_many(LINES).tolist(),
        "running": model.perplexity("\n".join(LINES * 2)) if model.normalised else None,
        "next": [list(pair) for pair in ranked[:8]],
    }


def _counts(path):
    counts = lm.count(counts=path)
    listed = sorted(itertools.chain(*map(counts.items, range(1, counts.order + 1))))
    return {" ".join(gram): count for gram, count in listed}


def _spelling(path):
    corrector = spell.Corrector(path)
    return [corrector.fix(TYPED), _model(path)]


def _dictionary(path):
    tagger = morph.Tagger(path)
    best = " ".join(f"{token.surface}/{','.join(token.features)}" for token in tagger(JAPANESE))
    return [best, [share for _, share in tagger.marginals(JAPANESE)]]


def answers(path):
    asking = {"lm": _model, "counts": _counts, "spell": _spelling, "morph": _dictionary}
    return asking[path.name.split("-")[0]](path)
