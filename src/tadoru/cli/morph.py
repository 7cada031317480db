"""`tadoru morph`."""

import sys
from typing import Annotated

import typer

from tadoru.cli import morph_train
from tadoru.cli.morph_options import (
    DICTIONARIES,
    Dictionary,
    Output,
    UserEncoding,
    UserWords,
    add_user_words,
)
from tadoru.cli.options import Encoding, Files, Json, Quiet, Threads, command_group, option
from tadoru.cli.pictures import Drawing, Sentence, check_drawing, present
from tadoru.core.errors import require
lazy from tadoru import morph
lazy from tadoru.core.output import check_output, replacing_text
lazy from tadoru.core.text import check_inputs
lazy from tadoru.morph import Tagger
lazy from tadoru.morph.flags import flag_settings
lazy from tadoru.morph.locate import split_paths
lazy from tadoru.morph.stream import Request, tag_files

app = command_group("Split and tag Japanese and Korean.")


Text = str | None


@app.command()
def tag(
    files: Files = None,
    dictionary: Annotated[
        Text, option("-d --dictionary --dicdir", "NAME", f"{DICTIONARIES} [default: ja]")
    ] = None,
    user: UserWords = None,
    rcfile: Annotated[Text, option("-r --rcfile", "FILE", "A mecabrc with settings.")] = None,
    style: Annotated[
        Text,
        option(
            "-O --output-format-type", "TYPE", "wakati, dump, none, conllu, or the dicrc's own."
        ),
    ] = None,
    node: Annotated[Text, option("-F --node-format", "FORMAT", "Format of a word.")] = None,
    unk: Annotated[Text, option("-U --unk-format", "FORMAT", "Format of an unknown word.")] = None,
    bos: Annotated[Text, option("-B --bos-format", "FORMAT", "Printed before a sentence.")] = None,
    eos: Annotated[Text, option("-E --eos-format", "FORMAT", "Printed after a sentence.")] = None,
    eon: Annotated[Text, option("-S --eon-format", "FORMAT", "Printed after the n best.")] = None,
    unk_feature: Annotated[
        Text, option("-x --unk-feature", "TEXT", "The feature string of every unknown word.")
    ] = None,
    nbest: Annotated[int, option("-N --nbest", "N", "Print the N best analyses.")] = 1,
    partial: Annotated[
        bool, option("-p --partial", None, "Read pieces, one a line, with optional TAB and tags.")
    ] = False,
    marginal: Annotated[bool, option("-m --marginal", None, "Compute probabilities.")] = False,
    theta: Annotated[
        float | None,
        option(
            "-t --theta",
            "X",
            "Scale of costs for -m. [default: 0.75; in JSON and CoNLL-U, 1/cost-factor]",
        ),
    ] = None,
    every: Annotated[bool, option("-a --all-morphs", None, "Print every candidate word.")] = False,
    max_group: Annotated[
        Text, option("-M --max-grouping-size", "N", "Limits an unknown word. [default: 24]")
    ] = None,
    buffer_size: Annotated[
        int | None, option("-b --input-buffer-size", "N", "Ignored: lines are never cut.")
    ] = None,
    expand: Annotated[bool, option("--expand", None, "Expand Korean contractions.")] = False,
    output: Annotated[str, option("-o --output", "FILE", "Where to write.")] = "-",
    as_json: Json = False,
    encoding: Encoding = "utf-8",
    user_encoding: UserEncoding = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyse each line, with mecab's flags and output."""
    formats = {"node": node, "unk": unk, "bos": bos, "eos": eos, "eon": eon}
    flags = {f"{kind}-format": text for kind, text in formats.items() if text is not None}
    require(
        not (as_json and (style or flags)),
        "--json is a format of its own; drop -O, -F and the like",
    )
    others = {
        "output-format-type": "json" if as_json else style,
        "unk-feature": unk_feature,
        "max-grouping-size": max_group,
    }
    settings = flag_settings(flags | others, rcfile)

    paths = check_inputs(files or ["-"])
    user_paths = split_paths(user or [settings.get("userdic", "")])
    check_output(output, [*paths, *user_paths, *filter(None, [rcfile])])
    tagger = Tagger(dictionary or settings.get("dicdir") or "ja", settings=settings)
    add_user_words(tagger, user_paths, user_encoding or encoding)
    request = Request(nbest, partial, marginal, every, expand, theta)
    # A bar would mingle with results on a terminal, and has nothing to say about typed lines.
    activity = None if output == "-" and sys.stdout.isatty() else "Tagging"
    with replacing_text(output) as out:
        tag_files(tagger, paths, out, request, encoding, threads, activity)


@app.command()
def explain(
    text: Sentence,
    dictionary: Dictionary = "ja",
    user: UserWords = None,
    rivals: Annotated[
        int | None,
        option("--rivals", "N", "How many other paths to show. [default: one for each word]"),
    ] = None,
    output: Drawing = None,
    as_json: Json = False,
    encoding: Annotated[str, option("--encoding", "NAME", "Encoding of -u's CSV.")] = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Show why a sentence is split as it is."""
    user_paths = split_paths(user or [])
    check_drawing(output, as_json, user_paths)
    tagger = Tagger(dictionary, user_paths, encoding=encoding)
    present(tagger.explain(text, rivals), output, as_json)


@app.command()
def build(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE_DIR", help="A folder with CSV files, matrix.def and the rest."
        ),
    ],
    output: Output,
    encoding: Annotated[
        str, option("--encoding", "NAME", "Encoding of the source files.")
    ] = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Compile a MeCab source dictionary, for tadoru and for MeCab."""
    morph.build(source, output, encoding)


morph_train.register(app)
