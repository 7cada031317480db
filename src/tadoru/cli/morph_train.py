"""`tadoru morph train`, `adapt`, `eval` and `export`."""

import sys
from typing import Annotated, Any

import typer

from tadoru.cli.morph_options import (
    DICTIONARIES,
    Dictionary,
    Output,
    UserEncoding,
    UserWords,
    add_user_words,
)
from tadoru.cli.options import (
    Encoding,
    Json,
    Quiet,
    Threads,
    option,
    print_fields,
    print_json,
    print_table,
)
from tadoru.cli.pictures import Curve, check_curve
from tadoru.core import progress
from tadoru.core.errors import require
lazy from tadoru import morph
lazy from tadoru.core.text import check_inputs
lazy from tadoru.morph.locate import split_paths

Gold = Annotated[
    list[str],
    typer.Argument(metavar="CORPUS", help="Sentences in MeCab's output format or CoNLL-U."),
]
Heldout = Annotated[
    list[str] | None,
    option("--heldout", "FILE", "Report the loss on this gold, and stop when it rises."),
]
Strength = Annotated[
    float | None, option("-c", "C", "The prior's width: larger fits the corpus more closely.")
]
Portable = Annotated[
    bool, option("--portable", None, "Use only features that MeCab can express, so it runs there.")
]
Iterations = Annotated[int | None, option("--iterations", "N", "Stop after this many at most.")]
Checkpoint = Annotated[
    str | None, option("--checkpoint", "FILE", "Save progress here, and resume from it.")
]


def _report_iteration(step: Any) -> None:
    if step.heldout_loss is not None and not progress.quiet:
        losses = f"objective {step.objective:.5f}, held-out loss {step.heldout_loss:.5f}"
        print(f"iteration {step.number}: {losses}", file=sys.stderr)


def _print_report(report: Any, curve: str | None, as_json: bool) -> None:
    if as_json or not progress.quiet:
        print_fields({k: v for k, v in report._asdict().items() if k != "history"}, as_json)
    if curve is not None:
        report.learning_curve().save(curve)


def train(
    corpus: Gold,
    output: Output,
    lexicon: Annotated[
        str | None,
        option(
            "--lexicon",
            "DIR",
            "A MeCab dictionary, source or compiled. [default: the corpus's words]",
        ),
    ] = None,
    method: Annotated[str, option("--method", "NAME", "crf, memm, hmm or bi.")] = "crf",
    penalty: Annotated[str, option("--penalty", "NAME", "l2, or l1 for few features.")] = "l2",
    c: Strength = None,
    margin: Annotated[
        float, option("--margin", "X", "How far the gold must lead. 0 is plain likelihood.")
    ] = 1.0,
    heldout: Heldout = None,
    templates: Annotated[
        str | None, option("--templates", "DIR", "Use this folder's feature.def and rewrite.def.")
    ] = None,
    portable: Portable = False,
    iterations: Iterations = None,
    checkpoint: Checkpoint = None,
    curve: Curve = None,
    encoding: Encoding = "utf-8",
    lexicon_encoding: Annotated[
        str | None,
        option(
            "--lexicon-encoding",
            "NAME",
            "Encoding of --lexicon. [default: what its dicrc says, or utf-8]",
        ),
    ] = None,
    threads: Threads = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Train a dictionary from annotated sentences."""
    require(
        not (curve and method == "hmm"), "hmm is counted in one pass, with no curve; drop --curve"
    )
    check_curve(curve, corpus + (heldout or []), output, checkpoint)
    report = morph.train(
        corpus,
        output,
        lexicon,
        method=method,
        penalty=penalty,
        margin=margin,
        c=c,
        heldout=heldout,
        templates=templates,
        portable=portable,
        iterations=iterations,
        checkpoint=checkpoint,
        encoding=encoding,
        lexicon_encoding=lexicon_encoding,
        threads=threads,
        on_iteration=_report_iteration,
    )
    _print_report(report, curve, as_json)


def adapt(
    corpus: Gold,
    output: Output,
    dictionary: Dictionary = "ja",
    c: Strength = None,
    heldout: Heldout = None,
    portable: Portable = False,
    iterations: Iterations = None,
    checkpoint: Checkpoint = None,
    curve: Curve = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Improve a dictionary from corrected sentences."""
    check_curve(curve, corpus + (heldout or []), output, checkpoint)
    report = morph.adapt(
        corpus,
        output,
        dictionary,
        c=c,
        heldout=heldout,
        portable=portable,
        iterations=iterations,
        checkpoint=checkpoint,
        encoding=encoding,
        threads=threads,
        on_iteration=_report_iteration,
    )
    _print_report(report, curve, as_json)


def evaluate(
    gold: Gold,
    dictionary: Dictionary = "ja",
    user: UserWords = None,
    confusions: Annotated[
        int, typer.Option("--confusions", metavar="N", min=0, help="How many of each sort to list.")
    ] = 10,
    encoding: Encoding = "utf-8",
    user_encoding: UserEncoding = None,
    threads: Threads = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Score a dictionary against annotated sentences."""
    check_inputs(gold)
    tagger = morph.Tagger(dictionary)
    add_user_words(tagger, split_paths(user or []), user_encoding or encoding)
    result = morph.evaluate(gold, tagger, encoding=encoding, threads=threads)
    tables: dict[str, list[dict[str, object]]] = {}
    for name, title in (("levels", "all words"), ("known", "known"), ("unknown", "unknown")):
        tables[name] = [
            {
                "level" if as_json else title: level,
                "precision": s.precision,
                "recall": s.recall,
                "f1": s.f1,
            }
            | s._asdict()
            for level, s in getattr(result, name).items()
        ]
    for name in ("tag_confusions", "split_confusions"):
        tables[name] = [confusion._asdict() for confusion in getattr(result, name)[:confusions]]
    if as_json:
        return print_json(tables)
    for name, rows in tables.items():
        if not name.endswith("confusions"):
            print_table(rows, False)
            print()
        elif rows:
            print(f"{name.replace('_', ' ')}: expected -> found")
            print(*("{times:6}  {expected} -> {found}".format(**row) for row in rows), "", sep="\n")


def export(
    dictionary: Annotated[str, typer.Argument(metavar="DICTIONARY", help=DICTIONARIES)],
    output: Output,
    quiet: Quiet = False,
) -> None:
    """Write a dictionary as MeCab's source files."""
    morph.export(dictionary, output)


def register(app: typer.Typer) -> None:
    app.command()(train)
    app.command()(adapt)
    app.command("eval")(evaluate)
    app.command()(export)
