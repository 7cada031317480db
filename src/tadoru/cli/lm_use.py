"""The `tadoru lm` commands that ask a model something."""

import sys
from typing import Annotated, cast

from typer import Argument, Option
lazy from rich.console import Console

from tadoru.cli.lm_options import Lazy, ModelPath, OtherTokenizer, Prompt
from tadoru.cli.options import (
    Encoding,
    Files,
    Json,
    Quiet,
    Threads,
    print_fields,
    print_json,
    print_table,
    to_json,
)
from tadoru.cli.pictures import Drawing, Sentence, check_drawing, present
from tadoru.core.errors import require
lazy from tadoru import lm
lazy from tadoru.core.text import Block, check_inputs, read_blocks
lazy from tadoru.core.threads import pipe
lazy from tadoru.lm.classes.model import ClassModel
lazy from tadoru.lm.prediction import generator
lazy from tadoru.lm.token_scores import token_scores


def evaluate(
    model: ModelPath,
    files: Files = None,
    tokenizer: OtherTokenizer = None,
    lazy: Lazy = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure perplexity and entropy on held-out text."""
    paths = check_inputs(files or ["-"])
    loaded = lm.load(model, tokenizer=tokenizer, lazy=lazy, threads=threads)
    print_fields(loaded.evaluate(paths, encoding=encoding, threads=threads)._asdict(), json)


def score(
    model: ModelPath,
    files: Files = None,
    tokens: Annotated[
        bool, Option("--tokens", help="Also give each token's score and matched order.")
    ] = False,
    bos: Annotated[bool, Option(help="Score after <s>.")] = True,
    eos: Annotated[bool, Option(help="Score </s> too.")] = True,
    tokenizer: OtherTokenizer = None,
    lazy: Lazy = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Print the log10 probability of each line."""
    paths = check_inputs(files or ["-"])
    loaded = lm.load(model, tokenizer=tokenizer, lazy=lazy, threads=threads)

    def in_detail(rows: list[tuple[str, float, int, bool]]) -> str:
        total = sum(row[1] for row in rows)
        if json:
            named = [dict(zip(lm.TokenScore._fields, row, strict=True)) for row in rows]
            return to_json({"log10": total, "tokens": named}) + "\n"
        cells = [f"\t{token} {x:.6f} {'?' if unknown else n}" for token, x, n, unknown in rows]
        return f"{total:.6f}{''.join(cells)}\n"

    def describe(block: Block) -> str:
        split = loaded.tokenizer.split_block(block)
        if tokens:
            return "".join(map(in_detail, token_scores(loaded, split, bos, eos)))
        totals = loaded.score_lines(split, bos, eos).tolist()
        if json:
            return "".join(to_json({"log10": total}) + "\n" for total in totals)
        return "%.6f\n" * len(totals) % tuple(totals)

    def write(text: str) -> None:
        sys.stdout.write(text)
        sys.stdout.flush()

    activity = None if sys.stdout.isatty() else "Scoring"
    pipe(describe, read_blocks(paths, encoding, activity=activity), write, threads)


def complete(
    model: ModelPath,
    text: Annotated[str, Argument(metavar="TEXT", help='What is typed so far; "" for nothing.')],
    k: Annotated[int, Option("-k", metavar="N", help="How many completions.")] = 5,
    length: Annotated[int, Option(metavar="N", help="Complete phrases of N tokens.")] = 1,
    partial: Annotated[bool, Option("--partial", help="The last word is half typed.")] = False,
    tokenizer: OtherTokenizer = None,
    lazy: Lazy = False,
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """List the likeliest next words, with their probabilities."""
    loaded = lm.load(model, tokenizer=tokenizer, lazy=lazy, threads=threads)
    completions = loaded.complete(text, k, length=length, partial=partial)
    if json:
        print_json([completion._asdict() for completion in completions])
    else:
        sys.stdout.writelines(f"{c.text}\t{c.probability:.4g}\n" for c in completions)


def generate(
    model: ModelPath,
    text: Prompt = "",
    count: Annotated[int, Option("--count", "-n", metavar="N", help="How many sentences.")] = 1,
    seed: Annotated[int | None, Option(metavar="N", help="Makes the result repeatable.")] = None,
    temperature: Annotated[float, Option(metavar="T", help="Lower is safer; 0 is greedy.")] = 1.0,
    top_k: Annotated[int | None, Option(metavar="K", help="Draw from the K likeliest.")] = None,
    top_p: Annotated[
        float, Option(metavar="P", help="Draw from the likeliest that together reach P.")
    ] = 1.0,
    max_tokens: Annotated[int, Option(metavar="N", help="Stop a sentence here.")] = 200,
    tokenizer: OtherTokenizer = None,
    lazy: Lazy = False,
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Write sentences at random."""
    require(count >= 0, "--count must be 0 or more")
    random = generator(seed)
    loaded = lm.load(model, tokenizer=tokenizer, lazy=lazy, threads=threads)
    for _ in range(count):
        sentence = loaded.generate(
            text,
            seed=random,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
            max_tokens=max_tokens,
        )
        print(to_json({"text": sentence}) if json else sentence)


def explain(
    model: ModelPath,
    text: Sentence,
    k: Annotated[int, Option("-k", metavar="N", help="How many likelier words to show.")] = 3,
    output: Drawing = None,
    tokenizer: OtherTokenizer = None,
    lazy: Lazy = False,
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show how surprising each token is, and which words were likelier."""
    check_drawing(output, json, [model])
    explanation = lm.load(model, tokenizer=tokenizer, lazy=lazy, threads=threads).explain(text, k)
    if output is None and not json and (console := Console()).is_terminal:
        console.print(explanation.coloured(), end="\n\n")
    present(explanation, output, json)


def info(
    model: ModelPath,
    classes: Annotated[
        bool, Option("--classes", help="List a class model's words, each with its class.")
    ] = False,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Draw its learning curve: .svg or .html."),
    ] = None,
    lazy: Lazy = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Describe a model."""
    check_drawing(output, json, [model])
    loaded = lm.load(model, lazy=lazy, encoding=encoding, threads=threads)
    if output is not None:
        loaded.learning_curve().save(output)
        if not json:
            return None
    if not classes:
        fields = loaded.info()
        history = None if json else fields.pop("history", None)
        print_fields(fields, json)
        if history:
            print()
            print_table(history, False)
        return None
    require(hasattr(loaded, "classes"), f"{model} has no classes; train with --kind class")
    members = cast("ClassModel", loaded).classes()
    if json:
        return print_json(members)
    sys.stdout.writelines(f"{word}\t{name}\n" for name in members for word in members[name])
