"""`tadoru spell`."""

import functools
import sys
from pathlib import Path
from typing import Annotated, BinaryIO

from typer import Argument, Exit, Option

from tadoru.cli.options import (
    Encoding,
    Files,
    Json,
    Quiet,
    Threads,
    command_group,
    print_fields,
    print_json,
)
from tadoru.cli.pictures import Drawing, Sentence, check_drawing, present
from tadoru.core.errors import require
lazy from tadoru import spell
lazy from tadoru.core.output import check_output, replacing_text
lazy from tadoru.core.text import check_inputs
lazy from tadoru.spell import Correction
lazy from tadoru.spell.corrector import THRESHOLD, Corrector, apply, check_model_output
lazy from tadoru.spell.documents import Job, check_in_place

app = command_group("Find and fix misspellings.")

Model = Annotated[
    str, Option("--model", "-m", metavar="MODEL", help="en, ko, or a file from `spell train`.")
]
Words = Annotated[
    list[str] | None, Option("--words", metavar="FILE", help="Words that are right. Repeatable.")
]
LanguageModel = Annotated[
    str | None, Option("--lm", metavar="MODEL", help="Judge context with this language model.")
]
Threshold = Annotated[
    float | None, Option(metavar="P", help="The confidence that a correction needs. [default: 0.4]")
]


def _open(
    model: str, words: list[str] | None, lm: str | None, threshold: float | None, encoding: str
) -> Corrector:
    threshold = THRESHOLD if threshold is None else threshold
    lists = map(Path, words or [])
    return Corrector(model, words=lists, lm=lm, threshold=threshold, encoding=encoding)


def _write(file: BinaryIO, text: str) -> None:
    """As bytes, so that line ends stay as they are on every system."""
    file.write(text.encode(errors="surrogateescape"))
    if file is sys.stdout.buffer:
        file.flush()


@app.command()
def fix(
    files: Files = None,
    model: Model = "en",
    diff: Annotated[bool, Option("--diff", help="Print the changes as a unified diff.")] = False,
    in_place: Annotated[bool, Option("--in-place", "-i", help="Rewrite the files.")] = False,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Compressed by its suffix; - is stdout.")
    ] = "-",
    threshold: Threshold = None,
    words: Words = None,
    lm: LanguageModel = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Print text with its misspellings corrected."""
    require(not (diff and in_place), "give --diff to see the changes or --in-place to make them")
    require(output == "-" or not in_place, "give -o to write a new file or --in-place, not both")
    paths = check_inputs(files or ["-"])
    check_output(output, [*paths, model, *filter(None, [lm]), *(words or [])])
    for path in paths if in_place else []:
        check_in_place(path)
    job = Job(_open(model, words, lm, threshold, encoding), encoding, threads)
    with replacing_text(output) as out:
        for path in paths:
            if diff:
                _write(out, job.diff(path, str(path)))
            elif not in_place:
                job.each_block(path, False, lambda text, found: _write(out, apply(text, found)))
            elif (count := job.fix_in_place(path)) and not quiet:
                print(f"tadoru: {path}: {count} corrected", file=sys.stderr)


@app.command()
def check(
    files: Files = None,
    model: Model = "en",
    threshold: Threshold = None,
    words: Words = None,
    lm: LanguageModel = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """List misspellings with suggestions. Exits with 1 if there are any."""
    paths = check_inputs(files or ["-"])
    job = Job(_open(model, words, lm, threshold, encoding), encoding, threads)
    count = 0

    def report(name: str, line: int, column: int, correction: Correction) -> None:
        nonlocal count
        count += 1
        _, _, typed, suggestions, confidence = correction
        if json:
            found = {"typed": typed, "suggestions": suggestions, "confidence": confidence}
            print_json({"file": name, "line": line, "column": column} | found)
        else:
            print(f"{name}:{line}:{column}: {typed} -> {', '.join(suggestions)} ({confidence:.2f})")

    for path in paths:
        job.check(path, functools.partial(report, str(path)))
    raise Exit(count > 0)


@app.command()
def explain(
    text: Sentence,
    model: Model = "en",
    threshold: Threshold = None,
    words: Words = None,
    lm: LanguageModel = None,
    output: Drawing = None,
    encoding: Encoding = "utf-8",
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show each correction's channel and language-model scores."""
    check_drawing(output, json, [model, lm, *(words or [])])
    present(_open(model, words, lm, threshold, encoding).explain(text), output, json)


@app.command()
def train(
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="Ends in .tdr.")],
    files: Files = None,
    typos: Annotated[
        str | None, Option(metavar="PAIRS", help="Lines of typed TAB meant: words or sentences.")
    ] = None,
    words: Words = None,
    script: Annotated[
        str | None, Option(metavar="NAME", help="alphabetic or korean. [default: as the text is]")
    ] = None,
    order: Annotated[int, Option(metavar="N", help="The order of the language model.")] = 3,
    min_count: Annotated[
        int | None,
        Option(metavar="N", help="Rarer words are not taken as right. [default: 2; 1 if small]"),
    ] = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Train a model on well-spelled text of your own language or field."""
    files = files or ["-"]
    check_model_output(output, [*files, *filter(None, [typos]), *(words or [])])
    spell.train(
        files,
        typos=typos,
        words=map(Path, words or []),
        script=script,
        order=order,
        min_count=min_count,
        encoding=encoding,
        threads=threads,
    ).save(output)


@app.command("eval")
def evaluate(
    pairs: Annotated[str, Argument(metavar="PAIRS", help="Lines of typed TAB meant.")] = "-",
    model: Model = "en",
    lower: Annotated[bool, Option("--lower", help="Ignore case when comparing.")] = False,
    threshold: Threshold = None,
    words: Words = None,
    lm: LanguageModel = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure precision, recall, F1 and the share of right words broken."""
    corrector = _open(model, words, lm, threshold, encoding)
    result = corrector.evaluate(pairs, lower=lower, encoding=encoding, threads=threads)
    print_fields(result._asdict(), json)
