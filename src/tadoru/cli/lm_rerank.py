"""`tadoru lm rerank`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from tadoru.cli.lm_options import Lazy, ModelPath, OtherTokenizer
from tadoru.cli.options import Encoding, Json, Quiet, Threads, parse_list, print_json
from tadoru.core.errors import require
lazy from tadoru import lm
lazy from tadoru.core.text import check_inputs
lazy from tadoru.lm.nbest_files import read_nbest, read_references


def rerank(
    model: ModelPath,
    nbest: Annotated[
        str, Argument(metavar="NBEST", help="id TAB text TAB score..., or Moses's format.")
    ] = "-",
    lm_weight: Annotated[
        float | None, Option(metavar="X", help="The weight of log10 P(text). [default: 1]")
    ] = None,
    word_bonus: Annotated[
        float | None, Option(metavar="X", help="Added for each token. [default: 0]")
    ] = None,
    score_weights: Annotated[
        str | None, Option(metavar="X,...", help="One for each score; -1 for a cost. [default: 1]")
    ] = None,
    references: Annotated[
        str | None, Option(metavar="FILE", help="Tune the weights on these right answers.")
    ] = None,
    tune_on: Annotated[
        str | None, Option(metavar="NBEST", help="The lists that --references answers, if others.")
    ] = None,
    k: Annotated[int, Option("-k", metavar="N", help="Hypotheses to print for each list.")] = 1,
    tokenizer: OtherTokenizer = None,
    lazy: Lazy = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Choose from n-best lists by their own scores and a language model's."""
    require(k >= 1, f"-k must be at least 1, not {k}")
    given = {
        "lm_weight": lm_weight,
        "word_bonus": word_bonus,
        "score_weights": parse_list("--score-weights", score_weights, float),
    }
    weights: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    require(not (references and weights), "give either weights or --references to tune them on")
    require(references or not tune_on, "--tune-on needs --references")
    check_inputs(filter(None, [nbest, references, tune_on]))
    loaded = lm.load(model, tokenizer=tokenizer, lazy=lazy, threads=threads)
    lists = read_nbest(nbest, encoding)
    if references:
        examples = read_nbest(tune_on, encoding) if tune_on else lists
        answers = read_references(references, list(examples), encoding)
        tuning = lm.tune_rerank(loaded, examples.values(), answers, threads=threads)
        weights = tuning.weights
        if not quiet:
            print(
                f"tadoru: --lm-weight {tuning.lm_weight:.6g} --word-bonus {tuning.word_bonus:.6g} "
                f"--score-weights={','.join(f'{weight:.6g}' for weight in tuning.score_weights)}\n"
                f"tadoru: errors {tuning.errors_before:.2f}% before, {tuning.errors_after:.2f}% "
                f"after, {tuning.errors_oracle:.2f}% at best",
                file=sys.stderr,
            )
    results = lm.rerank(loaded, lists.values(), **weights, threads=threads)
    for key, ranked in zip(lists, results, strict=True):
        if json:
            print_json({"id": key, "best": [hypothesis._asdict() for hypothesis in ranked[:k]]})
        else:
            for hypothesis in ranked[:k]:
                print(key, hypothesis.text, f"{hypothesis.total:.6f}", sep="\t")
