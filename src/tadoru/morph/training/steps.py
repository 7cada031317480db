"""The steps that `train` and `adapt` both take: reading the gold, and learning costs from it."""

from pathlib import Path

from tadoru.core.errors import require
from tadoru.core.output import FilePath, check_output
from tadoru.core.text import Paths, check_inputs
from tadoru.core.threads import thread_count
from tadoru.morph.arguments import check_paths
from tadoru.morph.source import check_output_folder
from tadoru.morph.training.answers import Corpus, lay_out
from tadoru.morph.training.fitting import Schedule, fit
from tadoru.morph.training.gold import Sentence, join_gold, read_gold
from tadoru.morph.training.problem import Lattices, Model, make_objective, with_weights
from tadoru.morph.training.report import Report, summary
from tadoru.morph.training.seed import Seed


def read_inputs(
    corpus: Paths,
    heldout: Paths,
    output: FilePath,
    checkpoint: FilePath | None,
    encoding: str,
    threads: int | None,
) -> tuple[list[Sentence], list[Sentence]]:
    """The sentences to fit and to hold out. It refuses now what would fail after the work."""
    check_paths(output=output)
    corpus, heldout = check_inputs(corpus), check_inputs(heldout)
    thread_count(threads)
    check_output_folder(Path(output))
    if checkpoint:
        apart = Path(checkpoint).resolve() != Path(output).resolve()
        require(apart, f"{output} cannot be the checkpoint too; name another file for that")
        check_output(checkpoint, corpus + heldout)
    return read_gold(corpus, encoding), read_gold(heldout, encoding) if heldout else []


def make_corpus(sentences: list[Sentence], held: list[Sentence], seed: Seed) -> Corpus:
    gold = join_gold(sentences + held)
    return Corpus(gold, lay_out(gold.words, seed.parts, seed.tagset), len(sentences))


def learn(
    model: Model, corpus: Corpus, lattices: Lattices, schedule: Schedule, threads: int | None
) -> tuple[Model, Report]:
    objective = make_objective(model, lattices, threads)
    weights, history = fit(
        objective, schedule, corpus.tokens, len(corpus.gold.begin) - corpus.tokens
    )
    report, known = summary(model, corpus, lattices, weights, history), objective.features
    del objective
    lattices.chunks.clear()
    return with_weights(model, known, weights, threads), report
