"""The `tadoru lm` commands that write a model."""

from typing import Annotated

from typer import Option

from tadoru.cli.lm_options import MaxVocab, MinCount, ModelPath, Order, Output, Tokenizer, Vocab
from tadoru.cli.options import Encoding, Files, Json, Quiet, Threads, print_json


def train(
    output: Output,
    files: Files = None,
    order: Order = 5,
    smoothing: Annotated[str, Option(metavar="NAME", help="How to smooth.")] = "kneser-ney",
    tokenizer: Tokenizer = None,
    vocab: Vocab = None,
    min_count: MinCount = 1,
    max_vocab: MaxVocab = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Train a model on text with one sentence on each line."""
    from tadoru import lm
    from tadoru.lm.model import check_model_output

    files = files or ["-"]
    check_model_output(output, [*files, *filter(None, [vocab])])
    model = lm.train(
        files,
        order=order,
        smoothing=smoothing,
        tokenizer=tokenizer,
        vocab=vocab,
        min_count=min_count,
        max_vocab=max_vocab,
        encoding=encoding,
        threads=threads,
    )
    model.save(output, threads)
    if json:
        print_json(model.info())


def convert(
    model: ModelPath,
    output: Output,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Write a model in another format."""
    from tadoru import lm
    from tadoru.lm.model import check_model_output

    check_model_output(output, [model])
    lm.load(model, encoding=encoding, threads=threads).save(output, threads)
