"""Check the options of `lm.filter`, and run it here or in shards."""

import os
import re
import warnings
from concurrent.futures import Executor
from typing import NamedTuple

from tadoru.core.cluster import connected
from tadoru.core.errors import TadoruWarning, require, require_choice
from tadoru.core.output import FilePath
from tadoru.core.text import Paths, check_inputs, codec_name
from tadoru.core.threads import thread_count
from tadoru.lm.filtering.files import Input, are_json, check_name, is_folder, make_folder, targets
from tadoru.lm.filtering.records import Layout
from tadoru.lm.filtering.selection import Selection
from tadoru.lm.filtering.sharded import check_resumable, filter_shards
from tadoru.lm.filtering.sieve import Report, Sieve, refuse
from tadoru.lm.filtering.streaming import stream
from tadoru.lm.loading import load, locate
from tadoru.lm.model import Model

FORMATS = ("jsonl", "text")
_ENOUGH_TOKENS = 1000  # to tell that a tokenizer does not fit


class Filtered(NamedTuple):
    documents: int
    kept: int
    empty: int  # documents with no words, and so with no perplexity
    bad: int  # records that were skipped; they are not among the documents
    tokens: int
    unknown: int
    min_perplexity: float | None  # the thresholds that were applied, with percentiles worked out
    max_perplexity: float | None


def filter(
    model: Model | FilePath,
    paths: Paths,
    output: FilePath,
    *,
    min_perplexity: float | None = None,
    max_perplexity: float | None = None,
    min_percentile: float | None = None,
    max_percentile: float | None = None,
    format: str | None = None,
    field: str | None = None,
    key: str = "perplexity",
    annotate: bool = True,
    tokenizer: FilePath | None = None,
    on_bad: Report | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    executor: Executor | None = None,
    scratch: FilePath | None = None,
    lazy: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Filtered:
    """Write the documents of text or JSON Lines files that are kept, each with its perplexity.

    The options are those of `tadoru lm filter`. A bad record raises TadoruError, unless there is
    an `on_bad` to call with its file, line and reason.
    """
    selection = Selection(min_perplexity, max_perplexity, min_percentile, max_percentile)
    selection.check()
    require_choice("format", format or FORMATS[0], FORMATS)
    require(format != "text" or field is None, "--field is for JSON Lines; drop --format text")
    text_field = "text" if field is None else field
    require(key != text_field, f"--key {key} would overwrite the text; choose another name")
    thread_count(threads), codec_name(encoding)  # refuse bad ones now, and not on a worker
    inputs = [Input(path, encoding) for path in check_inputs(paths)]
    require(inputs, "the list of files is empty; name at least one")
    sharded = resume or scheduler is not None or executor is not None
    if sharded:
        check_resumable(inputs, output)
    is_json = (
        format == "jsonl" or field is not None or (format is None and are_json(inputs, output))
    )
    layout = Layout(text_field if is_json else None, key, annotate)
    model_file = model.origin and model.origin.file.path if isinstance(model, Model) else model
    tokenizer_file = tokenizer and re.sub(r"^\w{2,}:", "", os.fspath(tokenizer))
    spared = [locate(path) for path in (model_file, tokenizer_file) if path]
    outputs = targets(output, inputs, spared)
    check_name(output, layout)
    with connected(scheduler, executor) as workers:
        if not isinstance(model, Model):
            model = load(model, tokenizer=tokenizer, lazy=lazy, threads=threads)
        elif tokenizer is not None:
            model = model.with_tokenizer(tokenizer)
        model.require_normalised("report perplexity")
        if is_folder(output):
            make_folder(output)
        sieve, report = Sieve(model, layout, threads), on_bad or refuse
        if sharded:
            tally, band = filter_shards(sieve, outputs, selection, report, workers)
        else:
            tally, band = stream(sieve, outputs, selection, report, scratch)
    result = Filtered._make([*(tally[name] for name in Filtered._fields[:-2]), *band])
    _warn_if_unfit(result)
    return result


def _warn_if_unfit(result: Filtered) -> None:
    # Even a line that is one unknown word has a known </s>.
    if result.tokens >= _ENOUGH_TOKENS and result.unknown >= 0.4 * result.tokens:
        warnings.warn(
            f"the model does not know {result.unknown / result.tokens:.0%} of the tokens; "
            "check that --tokenizer splits text as its training text was split",
            TadoruWarning,
            stacklevel=3,
        )
