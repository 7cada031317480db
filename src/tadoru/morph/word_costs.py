"""Choose costs for a user's words, by trying each word in a few short sentences.

A word starts at the usual cost of its part of speech and is made as much cheaper as it must be to
win. Any longer word that it would then break up is made cheaper too, by just enough to stay whole.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tadoru.morph.dictionary import Dictionary
from tadoru.morph.layout import END_ROW
from tadoru.morph.lexicon import Row, make_lexicon
from tadoru.morph.viterbi import TERMINATOR, best_steps, encode_sentences
from tadoru.morph.word_classes import Draft

_Frames = Sequence[tuple[str, str]]
_JAPANESE = (("", ""), ("", "が"), ("", "の"), ("その", "を"), ("私は", "です"), ("、", "に"))
_KOREAN = (("", ""), ("", "의"), ("", "도"), ("그 ", "에"), ("나는 ", " 좋다"), ("좋은 ", "입니다"))
_MARGIN = 2  # a word wins by this many times the cost factor, to allow for other contexts
_ROUNDS = 6
_FEW = 50  # with more new words than this, one pass for them all beats a search for each
_LOWEST = -(1 << 15)
_PRIVATE_USE = 0x100000


class Additions(NamedTuple):
    """User words with settled costs, and the dictionary that they make."""

    dictionary: Dictionary
    rows: list[Row]
    costs: dict[int, int]  # by row, for those that were changed


class _Trial(NamedTuple):
    """The best analyses of words in frames, as [word, frame] arrays."""

    total: np.ndarray
    row: np.ndarray  # of the token that is exactly the word, or END_ROW
    swallowed: np.ndarray  # whether a longer token covers the word


def add_words(base: Dictionary, before: Additions, drafts: list[Draft], korean: bool) -> Additions:
    """`before`, which was made from `base`, with more words."""
    rows, costs = before.rows + [draft.row for draft in drafts], dict(before.costs)
    lexicon, first_user = make_lexicon(rows), len(base.features.rows)
    dictionary = base.with_words(lexicon, costs)
    free = [k for k, draft in enumerate(drafts) if not draft.fixed]
    if not free:
        return Additions(dictionary, rows, costs)
    frames = _KOREAN if korean else _JAPANESE
    new = [drafts[k].row.surface for k in free]
    longer = sorted(set(_containing(base, before.rows, new)) - set(new))
    old = _try(before.dictionary, new + longer, frames)

    # For each word and frame: the row that should win, and what its path costs apart from it.
    wanted = old.row.copy()
    around = old.total - before.dictionary.features.rows["cost"][wanted]
    wanted[: len(new)] = first_user + len(before.rows) + np.array(free)[:, None]
    around[: len(new)] = _cost_around(base, [drafts[k].row for k in free], frames)
    wanted[: len(new)][old.swallowed[: len(new)]] = END_ROW
    wanted[np.flatnonzero([not drafts[k].noun for k in free]), 1:] = END_ROW  # frames suit nouns
    wanted[len(new) :][wanted[len(new) :] < base.first_known] = END_ROW

    trial, failed = old, np.arange(len(wanted))[:, None] < len(new)
    margin = _MARGIN * base.cost_factor
    for _ in range(_ROUNDS):
        failed = failed & (wanted != END_ROW)
        if not failed.any():
            break
        enough = np.maximum(trial.total - around - margin, _LOWEST)[failed]
        current = dictionary.features.rows["cost"]
        for row, cost in zip(wanted[failed].tolist(), enough.tolist(), strict=True):
            costs[row] = min(costs.get(row, current.item(row)), cost)
        dictionary = base.with_words(lexicon, costs)
        margin *= 2 if len(base.tables.context) else 1  # trials do not count extra costs
        trial = _try(dictionary, new + longer, frames)
        failed = trial.row == END_ROW
        failed[: len(new)] = trial.row[: len(new)] < first_user + len(before.rows)
        failed &= ~trial.swallowed
    return Additions(dictionary, rows, costs)


def _containing(base: Dictionary, earlier: list[Row], words: list[str]) -> list[str]:
    """The surfaces, of the dictionary and of earlier user words, that contain one of `words`."""
    own = "".join(f"\0{row.surface}" for row in earlier).encode(errors="replace")
    text = b"\0" + base.arrays["spellings"].tobytes() + own + b"\0"
    if len(words) > _FEW:
        # At the lowest cost, a word turns up in the analysis of whatever contains it.
        marked = base.with_words(make_lexicon(Row(word, 0, 0, _LOWEST, "") for word in words))
        steps = best_steps(marked.tables, text)
        places = steps["begin"][steps["row"] >= len(base.features.rows)].tolist()
    else:
        places = [m.start() for word in words for m in re.finditer(re.escape(word.encode()), text)]
    return [text[text.rfind(b"\0", 0, at) + 1 : text.find(b"\0", at)].decode() for at in places]


def _cost_around(base: Dictionary, rows: list[Row], frames: _Frames) -> np.ndarray:
    """The cost of each frame's best path through each row, less the row's own cost.

    That depends only on the row's ids, so one stand-in that always wins serves all that share them.
    """
    kinds = list(dict.fromkeys((row.left, row.right, row.pos_id) for row in rows))
    marks = [chr(_PRIVATE_USE + k) for k in range(len(kinds))]
    stand_ins = [
        Row(mark, left, right, _LOWEST, "", pos_id)
        for mark, (left, right, pos_id) in zip(marks, kinds, strict=True)
    ]
    totals = _try(base.with_words(make_lexicon(stand_ins)), marks, frames).total - _LOWEST
    index = {kind: k for k, kind in enumerate(kinds)}
    return totals[[index[row.left, row.right, row.pos_id] for row in rows]]


def _try(dictionary: Dictionary, words: list[str], frames: _Frames) -> _Trial:
    shape = (len(words), len(frames))
    trial = _Trial(np.zeros(shape, np.int64), np.full(shape, END_ROW), np.zeros(shape, bool))
    plain = encode_sentences(words)
    sizes = np.diff(np.flatnonzero(np.frombuffer(plain, np.uint8) == plain[-1]), prepend=-1) - 1
    for f, frame in enumerate(frames):
        prefix, suffix = (part.encode() for part in frame)
        between = suffix + TERMINATOR + prefix
        text = (prefix + plain.replace(TERMINATOR, between)).removesuffix(prefix)
        steps = best_steps(dictionary.tables, text)
        last = steps["row"] == END_ROW
        word = np.cumsum(last) - last
        costs = dictionary.connection_costs(steps) + dictionary.features.rows["cost"][steps["row"]]
        trial.total[:, f] = np.bincount(word, costs)
        end = steps["begin"][last][word] - len(suffix)
        begin = end - sizes[word]
        exact = (steps["begin"] == begin) & (steps["end"] == end)
        trial.row[word[exact], f] = steps["row"][exact]
        trial.swallowed[word[(steps["begin"] <= begin) & (steps["end"] >= end) & ~exact], f] = True
    return trial
