"""Options that several `tadoru morph` commands share."""

from typing import Annotated

from tadoru.cli.options import option
from tadoru.core.errors import TadoruError
lazy from tadoru.morph import Tagger

DICTIONARIES = "ja, ko, a folder or a package."

Dictionary = Annotated[str, option("-d --dictionary", "NAME", DICTIONARIES)]
Output = Annotated[str, option("-o --output", "DIR", "The folder to write.")]
UserWords = Annotated[
    list[str] | None, option("-u --userdic", "FILE,...", "Your words: CSV or compiled.")
]
UserEncoding = Annotated[
    str | None, option("--user-encoding", "NAME", "Encoding of -u's CSV. [default: --encoding]")
]


def add_user_words(tagger: Tagger, paths: list[str], encoding: str) -> None:
    """For a command whose --encoding is also that of its text."""
    for path in paths:
        try:
            tagger.add_words(path, encoding=encoding)
        except TadoruError as error:
            hint = "--user-encoding, or for the text too with --encoding"
            raise TadoruError(str(error).replace("--encoding", hint)) from None
