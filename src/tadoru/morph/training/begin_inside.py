"""The character-based baseline: tag each character as beginning a word or inside one.

It is the same CRF over a lattice whose words are single characters, so it has no use for a lexicon.
"""

import functools

import numpy as np

from tadoru.morph.lexicon import (
    GROUP,
    INVOKE,
    LENGTH_SHIFT,
    join_fields,
    make_lexicon,
    split_fields,
)
from tadoru.morph.tagset import Tagset
from tadoru.morph.training.columns import hash_texts
from tadoru.morph.training.gold import Sentence, Word
from tadoru.morph.training.problem import Model
from tadoru.morph.training.seed import Seed

_LEVELS = 2  # of the part of speech. More would multiply the edges


def as_characters(sentences: list[Sentence], tagset: Tagset) -> list[Sentence]:
    """Each character's fields are its word's part of speech, then B or I."""
    levels = min(tagset.levels, _LEVELS)

    @functools.cache
    def split(spaced: bool, word: Word) -> Sentence:
        tags = [*split_fields(word.feature or "*"), "*"][:levels]
        first, inner = (
            join_fields(f) for f in ([*tags, "B"], [tags[0], *["*"] * (levels - 1), "I"])
        )
        letters = word.surface.replace(" ", "")
        return [(spaced and not k, Word(c, inner if k else first)) for k, c in enumerate(letters)]

    return [[letter for pair in sentence for letter in split(*pair)] for sentence in sentences]


def character_seed(seed: Seed) -> Seed:
    width = min(seed.tagset.levels, _LEVELS) + 1
    classes, nothing = seed.parts.classes, make_lexicon([])
    table = classes.table & ~np.uint32(GROUP | INVOKE | 0xF << LENGTH_SHIFT)
    table |= np.uint32(INVOKE | 1 << LENGTH_SHIFT)
    parts = seed.parts._replace(
        known=nothing, unknown=nothing, classes=classes._replace(table=table)
    )
    return Seed(parts, {"pos-levels": str(width - 1)}, Tagset(width, width))


def with_insides(model: Model) -> Model:
    """The model, marked so that `Tagger` joins its characters into words."""
    assert model.extras
    insides = model.design.lefts[model.tagset.width - 1] == hash_texts(["I"], 1).item()
    return model._replace(extras=model.extras._replace(insides=insides.astype(np.uint8)))
