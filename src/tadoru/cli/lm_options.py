"""Options that several `tadoru lm` commands share."""

from typing import Annotated

from typer import Argument, Option

_TOKENIZERS = (
    "space, en, lower, ja, ko, char, mecab:DICTIONARY, a SentencePiece FILE.model, "
    "or ccnet:FILE.model"
)

ModelPath = Annotated[
    str, Argument(metavar="MODEL", help="A .tdr, ARPA or KenLM file; or en or ko.")
]
Prompt = Annotated[str, Argument(metavar="TEXT", help="The beginning of a sentence.")]
Output = Annotated[
    str,
    Option("--output", "-o", metavar="MODEL", help="Ends in .tdr, .arpa or .arpa.gz; - is ARPA."),
]
Lazy = Annotated[bool, Option("--lazy", help="Skip the checks that read the whole model file.")]
Tokenizer = Annotated[str | None, Option(metavar="NAME", help=f"{_TOKENIZERS}. [default: space]")]
OtherTokenizer = Annotated[
    str | None,
    Option("--tokenizer", metavar="NAME", help=f"{_TOKENIZERS}. [default: the model's own]"),
]
Vocab = Annotated[
    str | None, Option(metavar="FILE", help="Know exactly these words; others become <unk>.")
]
MinCount = Annotated[int, Option(metavar="N", help="Words seen less often become <unk>.")]
MaxVocab = Annotated[int | None, Option(metavar="N", help="Know only the N commonest words.")]
Heldout = Annotated[
    list[str] | None, Option(metavar="FILE", help="Text to tune weights on. Repeatable.")
]
Markers = Annotated[bool, Option(help="Put <s> and </s> around each line.")]
FromCounts = Annotated[
    bool, Option("--counts", help="The FILEs are counts: .tdr, or lines of words TAB count.")
]
