"""Turn mecab's flags into the settings of a `Tagger`."""

from collections.abc import Mapping

from tadoru.core.output import FilePath
from tadoru.morph.locate import read_rcfile
from tadoru.morph.templates import KINDS

_FORMATS = [f"{kind}-format" for kind in KINDS]
_SETTINGS = [*_FORMATS, "output-format-type", "unk-feature", "max-grouping-size"]


def flag_settings(flags: Mapping[str, str | None], rcfile: FilePath | None) -> dict[str, str]:
    """The settings of a mecabrc, and over them those among `flags`, which go by long names."""
    given = {name: value for name in _SETTINGS if (value := flags.get(name)) is not None}
    if given.keys() & _FORMATS:  # a format among the flags wins over the one that a dicrc selects
        given.setdefault("output-format-type", "")
    return (read_rcfile(rcfile) if rcfile else {}) | given
