"""The options and commands of neural models."""

from typing import Annotated, cast

from typer import Argument, Option

from tadoru.cli.lm_options import Lazy
from tadoru.cli.options import Json, Quiet, print_json
from tadoru.core.errors import require
lazy from tadoru import lm
lazy from tadoru.core.output import check_output
lazy from tadoru.lm.neural.model import NeuralModel

NeuralPath = Annotated[str, Argument(metavar="MODEL", help="The .tdr file of a neural model.")]
Minutes = Annotated[
    float | None, Option(metavar="N", help="Neural: fit training into this time. [default: 15]")
]
Epochs = Annotated[
    float | None, Option(metavar="N", help="Neural: read the text N times, however long it takes.")
]
Hidden = Annotated[
    int | None, Option(metavar="N", help="Neural: hidden units. [default: by the text and time]")
]
Dropout = Annotated[
    float | None, Option(metavar="P", help="Neural: dropout rate. [default: by the text and time]")
]
Seed = Annotated[int | None, Option(metavar="N", help="Neural: the random seed. [default: 0]")]
Device = Annotated[
    str | None, Option(metavar="NAME", help="Neural: cpu, cuda or mps. [default: a GPU if any]")
]
Checkpoint = Annotated[
    str | None,
    Option(metavar="FILE", help="Neural: save progress here. [default: MODEL.checkpoint]"),
]


def _load_neural(path: str, lazy: bool) -> NeuralModel:
    model = lm.load(path, lazy=lazy)
    require(
        model.kind == "neural",
        f"{path} is of kind {model.kind}, which has no word vectors; give a neural model",
    )
    return cast("NeuralModel", model)


def vectors(
    model: NeuralPath,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Compressed by its suffix; - is stdout.")
    ] = "-",
    lazy: Lazy = False,
    quiet: Quiet = False,
) -> None:
    """Write a neural model's word vectors in word2vec's text format."""
    check_output(output, [model])
    _load_neural(model, lazy).save_vectors(output)


def neighbours(
    model: NeuralPath,
    word: Annotated[str, Argument(metavar="WORD", help="A word that the model knows.")],
    k: Annotated[int, Option("-k", metavar="N", help="How many to list.")] = 10,
    lazy: Lazy = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """List the words whose vectors are nearest to a word's, with their cosines."""
    found = _load_neural(model, lazy).neighbours(word, k)
    if json:
        return print_json([neighbour._asdict() for neighbour in found])
    for other, similarity in found:
        print(f"{other}\t{similarity:.4f}")
