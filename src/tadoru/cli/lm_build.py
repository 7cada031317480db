"""The `tadoru lm` commands that learn from text, or write a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tadoru.cli.lm_neural import Checkpoint, Device, Dropout, Epochs, Hidden, Minutes, Seed
from tadoru.cli.lm_options import (
    FromCounts,
    Heldout,
    Markers,
    MaxVocab,
    MinCount,
    ModelPath,
    OtherTokenizer,
    Output,
    Tokenizer,
    Vocab,
)
from tadoru.cli.options import (
    Encoding,
    Files,
    Json,
    Quiet,
    Scheduler,
    Threads,
    check_json,
    parse_list,
    print_fields,
    print_json,
    print_table,
)
from tadoru.cli.pictures import Curve, Drawing, check_curve, check_drawing
from tadoru.core.errors import require
lazy from tadoru import lm
lazy from tadoru.core.output import check_output
lazy from tadoru.lm.model import check_model_output
lazy from tadoru.lm.neural.options import CELLS
lazy from tadoru.lm.ngram.budget import TooLargeToMap

_KINDS = "ngram, class, or the neural window, rnn, gru or lstm."
_SMOOTHERS = (
    "kneser-ney, absolute, witten-bell, interpolated, katz, good-turing, add-k, mle or "
    "stupid-backoff."
)


def train(
    output: Output,
    files: Files = None,
    counts: FromCounts = False,
    kind: Annotated[str, Option(metavar="NAME", help=_KINDS)] = "ngram",
    order: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The longest n-gram. [default: 5; for a window, 6; for --counts, theirs]",
        ),
    ] = None,
    smoothing: Annotated[str, Option(metavar="NAME", help=_SMOOTHERS)] = "kneser-ney",
    heldout: Heldout = None,
    k: Annotated[float | None, Option("--k", "-k", metavar="K", help="For add-k.")] = None,
    discount: Annotated[
        float | None, Option(metavar="D", help="One fixed discount, for absolute or kneser-ney.")
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="W,W,...", help="For interpolated: one for each order.")
    ] = None,
    cutoffs: Annotated[
        str | None,
        Option(metavar="0,N,...", help="By order: drop n-grams seen at most this often."),
    ] = None,
    classes: Annotated[
        str | None,
        Option(metavar="N|FILE", help="How many classes to find, or lines of word and class."),
    ] = None,
    minutes: Minutes = None,
    epochs: Epochs = None,
    hidden: Hidden = None,
    dropout: Dropout = None,
    seed: Seed = None,
    device: Device = None,
    checkpoint: Checkpoint = None,
    curve: Curve = None,
    markers: Markers = True,
    tokenizer: Tokenizer = None,
    vocab: Vocab = None,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="Stay within this, such as 2G. [default: most that is free]"),
    ] = None,
    scratch: Annotated[
        str | None,
        Option(metavar="DIR", help="For what does not fit. [default: TMPDIR, or beside the model]"),
    ] = None,
    scheduler: Scheduler = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Train a model on text with one sentence on each line."""
    files = files or ["-"]
    if kind in CELLS and checkpoint is None:
        checkpoint = f"{output}.checkpoint"
    require(kind in CELLS or not curve, "--curve is for neural models; add --kind lstm, or drop it")
    check_curve(curve, [*files, *(heldout or []), vocab], output, checkpoint)
    check_json(output, json)
    try:
        model = lm.train(
            None if counts else files,
            counts=files if counts else None,
            kind=kind,
            order=order,
            smoothing=smoothing,
            heldout=heldout,
            k=k,
            discount=discount,
            weights=parse_list("--weights", weights, float),
            cutoffs=parse_list("--cutoffs", cutoffs, int),
            classes=int(classes) if classes and classes.isdecimal() else classes,
            minutes=minutes,
            epochs=epochs,
            hidden=hidden,
            dropout=dropout,
            seed=seed,
            device=device,
            checkpoint=checkpoint,
            markers=markers,
            tokenizer=tokenizer,
            vocab=vocab,
            min_count=min_count,
            max_vocab=max_vocab,
            encoding=encoding,
            threads=threads,
            output=output,
            memory=memory,
            scratch=scratch,
            scheduler=scheduler,
        )
        info = model.info()
    except TooLargeToMap as saved:  # nothing here would query it
        info = saved.info
    if checkpoint:
        Path(checkpoint).unlink(missing_ok=True)
    if curve:
        model.learning_curve().save(curve)
    if json:
        print_json(info)


def count(
    files: Files = None,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="FILE", help="A .tdr file, or else words TAB count."),
    ] = "-",
    counts: FromCounts = False,
    order: Annotated[
        int | None,
        Option(metavar="N", help="The longest n-gram. [default: 5; for --counts, theirs]"),
    ] = None,
    markers: Markers = True,
    tokenizer: Tokenizer = None,
    vocab: Vocab = None,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Count the n-grams in text, or add up counts."""
    files = files or ["-"]
    check_output(output, [*files, *filter(None, [vocab])])
    lm.count(
        None if counts else files,
        counts=files if counts else None,
        order=order,
        markers=markers,
        tokenizer=tokenizer,
        vocab=vocab,
        min_count=min_count,
        max_vocab=max_vocab,
        encoding=encoding,
        threads=threads,
    ).save(output)


def compare(
    files: Files = None,
    heldout: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Text to judge by. Repeatable. [default: part of the FILEs]"),
    ] = None,
    orders: Annotated[
        str, Option("--orders", "--order", metavar="N,N,...", help="The orders to try.")
    ] = "1,2,3,4,5",
    smoothing: Annotated[
        str | None,
        Option(metavar="NAME,...", help="Smoothers to try. [default: all with a perplexity]"),
    ] = None,
    tokenizer: Tokenizer = None,
    vocab: Vocab = None,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    output: Drawing = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Tabulate perplexity and size over smoothers and orders."""
    check_drawing(output, json, [*(files or []), *(heldout or []), vocab])
    trials = lm.compare(
        files or ["-"],
        heldout=heldout,
        orders=parse_list("--orders", orders, int) or [],
        smoothing=parse_list("--smoothing", smoothing, str),
        tokenizer=tokenizer,
        vocab=vocab,
        min_count=min_count,
        max_vocab=max_vocab,
        encoding=encoding,
        threads=threads,
    )
    if output is not None:
        trials.save(output)
    if output != "-":
        print_table([trial._asdict() for trial in trials], json)


def mix(
    models: Annotated[
        list[str], Argument(metavar="MODEL", help=".tdr, ARPA or KenLM files; or en or ko.")
    ],
    output: Output,
    heldout: Heldout = None,
    weights: Annotated[
        str | None, Option(metavar="W,W,...", help="One for each model, instead of tuning them.")
    ] = None,
    cache: Annotated[bool, Option("--cache", help="Add a cache of recent words.")] = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Average several models. An ARPA output merges n-gram models into one."""
    check_json(output, json)
    check_model_output(output, [*models, *(heldout or [])], not cache)
    given = parse_list("--weights", weights, float)
    model = lm.mix(models, heldout, weights=given, cache=cache, encoding=encoding, threads=threads)
    model.save(output, threads)
    if output != "-" and (json or not quiet):
        print_fields(model.info(), json)


def convert(
    model: ModelPath,
    output: Output,
    compact: Annotated[
        bool, Option("--compact", help="Quantise, to about 4 bytes for each n-gram.")
    ] = False,
    prune: Annotated[
        float | None,
        Option(metavar="THRESHOLD", help="Drop n-grams worth less perplexity, such as 1e-7."),
    ] = None,
    max_size: Annotated[
        str | None, Option(metavar="SIZE", help="Prune until the .tdr file fits, such as 20M.")
    ] = None,
    merge: Annotated[bool, Option("--merge", help="Make a mixture one n-gram table.")] = False,
    tokenizer: OtherTokenizer = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Encoding of an ARPA MODEL.")] = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Write a model in another format, pruned or compact."""
    check_json(output, json)
    check_model_output(output, [model])
    require(
        output.lower().endswith(".tdr") or not (compact or max_size),
        "--compact and --max-size are for .tdr files; end -o in .tdr, or use --prune",
    )
    result = lm.load(model, tokenizer=tokenizer, encoding=encoding, threads=threads)
    if (prune, max_size) != (None, None):
        result = result.pruned(prune, max_size=max_size, compact=compact, threads=threads)
    elif compact or merge:
        result = result.compact(threads) if compact else result.merged(threads)
    result.save(output, threads)
    if json:
        print_json(result.info())
