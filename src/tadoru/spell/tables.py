"""What the kernels know of an alphabetic language's words."""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import i64, u
from tadoru.spell.candidates import Index
from tadoru.spell.channel import Channel
from tadoru.spell.scanning import SMALL


class Tables(NamedTuple):
    known: Index
    channel: Channel
    near_starts: np.ndarray  # word w has the guesses near[near_starts[w] : near_starts[w + 1]]
    near: np.ndarray
    model_ids: np.ndarray  # [whether it has a capital, word]: the language model's id
    unigrams: np.ndarray  # by the language model's id
    letter_ids: np.ndarray  # by letter code: the letter model's id
    possessive: int  # the codes of 's, the first in the low byte


@inline
def model_id(tables: Tables, word: int, shape: int) -> int:
    return i64(tables.model_ids[u(shape != SMALL), u(word)])


@inline
def prior_of(tables: Tables, word: int) -> float:
    return tables.known.words[u(word)].prior


@inline
def has_flag(tables: Tables, word: int, flag: int) -> bool:
    return word != NOTHING and tables.known.words[u(word)].flags & flag != 0
