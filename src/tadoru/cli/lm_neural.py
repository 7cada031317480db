"""The options and commands of neural models."""

from typing import Annotated

from typer import Option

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
