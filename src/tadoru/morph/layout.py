"""Arrange a dictionary for speed. None of it changes an answer.

- The trie steps by character, not by byte, with small codes for common characters.
- Context ids are renumbered by expected use, so the busy corner of the matrix stays in cache.
- Costs are kept apart from features.
- Rows that can never be on a best path are left out of the tables that look for one.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tadoru.morph.characters import (
    CODE_BITS,
    CODE_SHIFT,
    all_as_looked_up,
    character_table,
    compositions,
)
from tadoru.morph.double_array import Keys, build_trie
from tadoru.morph.lexicon import (
    ROW,
    Extras,
    Homographs,
    Lexicon,
    Parts,
    group_homographs,
    starts_of,
)

# Surfaces are numbered: none, the end of a sentence, each character class, then real ones.
FIRST_CLASS = 2
# `shorter` is the longest other surface that is a prefix of this one.
SURFACE = np.dtype([("word", "i4"), ("count", "i4"), ("length", "i4"), ("shorter", "i4")])
# `penalty` is added after white space. `row` leads to the features and the original ids.
WORD = np.dtype([("left", "u2"), ("right", "u2"), ("cost", "i2"), ("penalty", "i2"), ("row", "i4")])
# Rows are numbered: the end of a sentence, unknown words, system words, then user words.
END_ROW = 0


class Tables(NamedTuple):
    """What the search reads."""

    characters: np.ndarray
    pairs: np.ndarray
    units: np.ndarray  # UNIT, whose key is a surface
    surfaces: np.ndarray  # SURFACE
    words: np.ndarray  # WORD
    matrix: np.ndarray  # [left id, right id of the word before], renumbered
    user_root: int  # the base of the user words' trie, or 0
    max_group: int  # an unknown word has at most this many characters after its first
    reach: int  # no look-up reads this many characters
    first_known: int  # the first row that is not an unknown word
    context: np.ndarray  # the rest are a trained dictionary's Extras, and otherwise empty or 0
    kinds: np.ndarray  # renumbered
    insides: np.ndarray  # by row
    local_scale: int


class Index(NamedTuple):
    """A lexicon's part of the tables."""

    units: np.ndarray
    surfaces: np.ndarray
    words: np.ndarray


def derive_arrays(
    parts: Parts, penalties: Mapping[int, int], end_feature: str
) -> dict[str, np.ndarray]:
    known, unknown, matrix, classes, extras = parts
    first_known = 1 + len(unknown.rows)
    rows = np.concatenate([np.zeros(1, ROW), unknown.rows, known.rows])
    rows["feature"][1:first_known] += len(known.features)
    features = known.features + unknown.features + (end := end_feature.encode()) + b"\0"
    rows["feature"][END_ROW], rows["size"][END_ROW] = len(features) - 1 - len(end), len(end)

    groups = group_homographs(all_as_looked_up(known.surfaces))
    characters = character_table(classes.table)
    keys, alphabet = encode_surfaces(groups.surfaces, characters, 1)
    weights = np.ones(len(rows))
    weights[first_known + groups.order] = np.repeat(_expected_use(keys), np.diff(groups.starts))
    left_ids = _ranks(np.bincount(rows["left"], weights, matrix.shape[0]))
    right_ids = _ranks(np.bincount(rows["right"], weights, matrix.shape[1]))
    words = make_words(rows, 0, left_ids, right_ids, penalties)
    words["penalty"][END_ROW] = 0

    names = np.array(unknown.surfaces)
    special = [np.zeros(0, np.int64), np.array([END_ROW])]
    special += [1 + np.flatnonzero(names == name) for name in classes.names]
    heads = np.zeros(len(special), SURFACE)
    heads["count"], heads["length"] = list(map(len, special)), 1
    heads["word"] = np.cumsum(heads["count"]) - heads["count"]
    head_words = words[np.concatenate(special)]
    index = index_words(groups, keys, alphabet, words[first_known:], len(heads))
    everything = join_indexes(Index(index.units[:0], heads, head_words), index)
    # In a MEMM a row that cannot win still takes probability from the others.
    contenders = everything if extras and extras.local_scale else without_losers(everything)
    return {
        **_derive_extras(extras, rows, left_ids, right_ids),
        "characters": characters,
        "pairs": compositions(),
        "units": index.units,
        "surfaces": contenders.surfaces,
        "words": contenders.words,
        "all_surfaces": everything.surfaces,
        "all_words": everything.words,
        "matrix": matrix[np.argsort(left_ids)].take(np.argsort(right_ids), axis=1),
        "left_ids": left_ids,
        "right_ids": right_ids,
        "rows": rows,
        "features": np.frombuffer(features, np.uint8),
        "spellings": np.frombuffer("\0".join(groups.surfaces).encode(errors="replace"), np.uint8),
        "sizes": np.array([first_known, alphabet, index.surfaces["length"].max(initial=1)]),
    }


def _derive_extras(
    extras: Extras | None, rows: np.ndarray, left_ids: np.ndarray, right_ids: np.ndarray
) -> dict[str, np.ndarray]:
    nothing = np.zeros(0, np.uint8)
    costs, kinds, insides, scale = extras or Extras(np.zeros(0, np.int16), nothing, nothing)
    order = np.r_[np.argsort(left_ids), len(left_ids) + np.argsort(right_ids)]
    return {
        "context": costs,
        "kinds": kinds[order] if extras else kinds,
        "insides": insides[rows["left"]] if len(insides) else insides,
        "local_scale": np.array([scale]),
    }


def index_user_words(
    lexicon: Lexicon, words: np.ndarray, characters: np.ndarray, alphabet: int, first_surface: int
) -> Index:
    """Index more words. Their new characters get codes in `characters`."""
    groups = group_homographs(all_as_looked_up(lexicon.surfaces))
    keys, alphabet = encode_surfaces(groups.surfaces, characters, alphabet)
    return index_words(groups, keys, alphabet, words, first_surface)


def encode_surfaces(surfaces: list[str], characters: np.ndarray, alphabet: int) -> tuple[Keys, int]:
    """Surfaces as trie codes, and the size of the alphabet once every character has one."""
    points = np.frombuffer("".join(surfaces).encode("utf-32-le", "surrogatepass"), "<u4")
    counts = np.bincount(points)
    used = np.flatnonzero(counts)
    new = used[(characters[used] >> CODE_SHIFT) & CODE_BITS == 0]
    new = new[np.argsort(-counts[new], kind="stable")]
    characters[new] |= (alphabet + np.arange(len(new))) << CODE_SHIFT
    codes = ((characters[points] >> CODE_SHIFT) & CODE_BITS).astype(np.int32)
    return Keys(codes, starts_of(surfaces)), alphabet + len(new)


def make_words(
    rows: np.ndarray,
    first_row: int,
    left_ids: np.ndarray,
    right_ids: np.ndarray,
    penalties: Mapping[int, int],
) -> np.ndarray:
    words = np.zeros(len(rows), WORD)
    words["left"], words["right"] = left_ids[rows["left"]], right_ids[rows["right"]]
    words["cost"], words["row"] = rows["cost"], first_row + np.arange(len(rows))
    for pos_id, penalty in penalties.items():
        words["penalty"][rows["pos_id"] == pos_id] = penalty
    return words


def index_words(
    groups: Homographs, keys: Keys, alphabet: int, words: np.ndarray, first_surface: int
) -> Index:
    units, shorter = build_trie(keys, alphabet)
    units["key"] = np.where(units["key"] < 0, 0, units["key"] + first_surface)
    surfaces = np.zeros(len(shorter), SURFACE)
    surfaces["word"], surfaces["count"] = groups.starts[:-1], np.diff(groups.starts)
    surfaces["length"] = np.diff(keys.starts)
    surfaces["shorter"] = np.where(shorter < 0, 0, shorter + first_surface)
    return Index(units, surfaces, words[groups.order])


def join_indexes(first: Index, second: Index) -> Index:
    """One after the other. The second trie's root is then the unit after the first trie."""
    units, surfaces, words = map(join_records, first, second, strict=True)
    moved = units[len(first.units) :]
    for field in ("base", "check"):
        moved[field][moved[field] > 0] += len(first.units)
    surfaces["word"][len(first.surfaces) :] += len(first.words)
    return Index(units, surfaces, words)


def join_records(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    # NumPy copies records a field at a time, which is many times slower.
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(first.dtype)


def without_losers(index: Index) -> Index:
    """Of the words of a surface that connect alike, keep only the first of the cheapest."""
    words, surfaces = index.words, index.surfaces.copy()
    owner = np.repeat(np.arange(len(surfaces)), surfaces["count"])
    context = owner << 32 | words["left"].astype(np.int64) << 16 | words["right"]
    order = np.lexsort((words["cost"], words["penalty"], context))
    differs = (np.diff(context[order]) != 0) | (np.diff(words["penalty"][order]) != 0)
    kept = np.sort(order[np.r_[True, differs]])
    surfaces["count"] = np.bincount(owner[kept], minlength=len(surfaces))
    surfaces["word"] = np.cumsum(surfaces["count"]) - surfaces["count"]
    return Index(index.units, surfaces, words[kept])


def _expected_use(keys: Keys) -> np.ndarray:
    """How often each surface would occur if characters were drawn as the dictionary has them."""
    share = np.bincount(keys.symbols)[keys.symbols] / max(len(keys.symbols), 1)
    return np.exp(np.diff(np.r_[0, np.cumsum(np.log(share))][keys.starts]))


def _ranks(weights: np.ndarray) -> np.ndarray:
    """New ids, heaviest first. Id 0, the sentence boundary, stays."""
    weights[0] = np.inf
    return np.argsort(np.argsort(-weights, kind="stable")).astype(np.uint16)
