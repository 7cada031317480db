"""Score corrections against what the writers meant."""

from collections.abc import Sequence
from typing import NamedTuple

from tadoru.spell.alignment import changes


class Evaluation(NamedTuple):
    """An edit is right only if it changes the same words into the same text. Rates are per cent."""

    precision: float
    recall: float
    f1: float
    broken: float  # of the words that were right, those that were changed
    errors: int
    edits: int
    words: int


def compare(pairs: Sequence[tuple[str, str]], fixed: Sequence[str], lower: bool) -> Evaluation:
    right = errors = edits = words = sound = broken = 0
    for pair, output in zip(pairs, fixed, strict=True):
        typed, meant, made = ((text.lower() if lower else text).split() for text in (*pair, output))
        wanted = changes(typed, meant)
        got = wanted if made == meant else changes(typed, made)
        wrong, touched = (
            {i for start, end, _ in some for i in range(start, end)} for some in (wanted, got)
        )
        right, errors, edits = right + len(wanted & got), errors + len(wanted), edits + len(got)
        words += len(typed)
        sound += len(typed) - len(wrong)
        broken += len(touched - wrong)
    shares = [(right, edits), (right, errors), (2 * right, edits + errors), (broken, sound)]
    precision, recall, f1, share_broken = (100 * part / max(whole, 1) for part, whole in shares)
    return Evaluation(precision, recall, f1, share_broken, errors, edits, words)
