"""`tadoru lm filter`."""

import sys
from typing import Annotated

from typer import Option

from tadoru.cli.lm_options import Lazy, ModelPath, OtherTokenizer
from tadoru.cli.options import Encoding, Files, Quiet, Threads, to_json
from tadoru.core import progress
lazy from tadoru import lm


def filter_documents(
    model: ModelPath,
    files: Files = None,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file, compressed by its suffix; or FOLDER/ for one file for each input.",
        ),
    ] = "-",
    max_perplexity: Annotated[
        float | None, Option(metavar="X", help="Keep documents of perplexity X or less.")
    ] = None,
    min_perplexity: Annotated[
        float | None, Option(metavar="X", help="Keep documents of perplexity X or more.")
    ] = None,
    max_percentile: Annotated[
        float | None, Option(metavar="P", help="Keep the P% with the lowest perplexity.")
    ] = None,
    min_percentile: Annotated[
        float | None, Option(metavar="P", help="Drop the P% with the lowest perplexity.")
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="jsonl, or text with a document a line. [default: as found]"),
    ] = None,
    field: Annotated[
        str | None, Option(metavar="NAME", help="The field that holds the text. [default: text]")
    ] = None,
    key: Annotated[
        str, Option(metavar="NAME", help="The field that gets the perplexity.")
    ] = "perplexity",
    annotate: Annotated[bool, Option(help="Add the perplexity to each document.")] = True,
    tokenizer: OtherTokenizer = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Report each bad record and go on, instead of stopping.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Work in shards, and reuse those that are finished.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster; implies --resume.")
    ] = None,
    scratch: Annotated[
        str | None, Option(metavar="DIR", help="Where a percentile's temporary files go.")
    ] = None,
    lazy: Lazy = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Annotated[
        bool, Option("--json", help="Print the summary as JSON: to stdout with -o, or to stderr.")
    ] = False,
    quiet: Quiet = False,
) -> None:
    """Add each document's perplexity, and keep those within limits."""

    def report(record: object) -> None:  # even under --quiet
        print(f"tadoru: skipped {record}", file=sys.stderr)

    result = lm.filter(
        model,
        files or ["-"],
        output,
        min_perplexity=min_perplexity,
        max_perplexity=max_perplexity,
        min_percentile=min_percentile,
        max_percentile=max_percentile,
        format=format,
        field=field,
        key=key,
        annotate=annotate,
        tokenizer=tokenizer,
        on_bad=report if skip_bad else None,
        resume=resume,
        scheduler=scheduler,
        scratch=scratch,
        lazy=lazy,
        encoding=encoding,
        threads=threads,
    )
    if json:
        print(to_json(result._asdict()), file=sys.stderr if output == "-" else sys.stdout)
        return
    notes = [f"kept {result.kept:,} of {result.documents:,} documents"]
    for side, limit in ("least", result.min_perplexity), ("most", result.max_perplexity):
        notes += [f"perplexity at {side} {limit:.4f}"] if limit is not None else []
    notes += [f"{result.empty:,} had no words"] * bool(result.empty)
    notes += [f"{result.bad:,} bad records skipped"] * bool(result.bad)
    progress.announce_once("; ".join(notes))
