from tadoru import morph
from tests.pictures import parse, texts


def test_the_curve_has_every_iteration_even_after_resuming(gold, dev, tmp_path):
    steps = []
    options = {"heldout": dev, "checkpoint": tmp_path / "saved.tdr", "on_iteration": steps.append}
    morph.train(gold, tmp_path / "model", iterations=3, **options)
    curve = morph.train(gold, tmp_path / "model", iterations=6, **options).learning_curve()
    heldout, objective = curve.panels[0].series
    assert heldout.points == [(step.number, step.heldout_loss) for step in steps]
    assert objective.points == [(step.number, step.objective) for step in steps]
    assert len(list(parse(curve.svg()).iter("circle"))) == 12


def test_without_heldout_text_and_without_iterations(gold, tmp_path):
    curve = morph.train(gold, tmp_path / "crf", iterations=1).learning_curve()
    assert "objective" in texts(curve.svg())
    assert len(curve.panels[0].series) == 1
    curve = morph.train(gold, tmp_path / "hmm", method="hmm").learning_curve()
    assert "no iterations" in texts(curve.svg())


def test_a_trained_dictionarys_extra_costs_are_explained_too(gold, tmp_path):
    morph.train(gold, tmp_path / "model", iterations=5)
    tagger = morph.Tagger(tmp_path / "model")
    explanation = tagger.explain("カサタナさんが猫を見た。")
    best = [word for word in explanation.words if word.chosen]
    assert [word.token for word in best] == tagger(explanation.text)
    assert sum(w.before.cost + w.cost for w in best) + best[-1].after.cost == explanation.cost
