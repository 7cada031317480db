"""Weigh proposed edits of a text against each other, with any language model.

A reading is a set of edits that do not overlap. Relative to the text as typed, it scores

    log P(reading's words) - log P(typed words) + the sum of its edits' priors

Each edit is first scored alone. Those still in contention that lie within the model's reach of
each other form a region, whose best readings are scored whole. That gives each edit's posterior.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import inline, kernel
from tadoru.core.lexicon import NOTHING
from tadoru.core.machine import stack_array, u
from tadoru.core.vocabulary import BOS
from tadoru.lm.protocol import Predictor

EDIT = np.dtype(
    [
        ("first", "i4"),  # it replaces Draft.ids[first:last]
        ("last", "i4"),
        ("new", "i4"),  # by Draft.new_ids[new : new + size]
        ("size", "i4"),
        ("start", "i4"),  # and text[start:end]
        ("end", "i4"),
        ("word", "i4"),  # by these, as its proposer numbers words
        ("second", "i4"),
        ("prior", "f4"),  # log10 of all the evidence other than the language model's
        ("gain", "f4"),  # the score of the reading that has this edit only
        ("probability", "f4"),
        ("doubt", "f4"),  # of a likeliest edit: the probability that it or a rival is right
    ]
)
MAX_EDIT_SIZE = 128  # ids on either side of an edit

# Bit k of `mask` stands for edit number `edit + k`. A reading is `settled` once its score is exact.
_READING = np.dtype(
    [("mask", "i8"), ("score", "f8"), *((n, "i4") for n in ("edit", "begin", "end", "settled"))]
)
_MARGIN = 2.5  # an edit this far behind a rival, or behind no edit at all, is out of contention
_BEAM = 48  # readings of one region
_SITE_EDITS = 6  # contenders at one place
_REGION_SITES = 10  # so that a region's edits fit a mask
_CHOICES = _BEAM * (_SITE_EDITS + 1)
_LONGEST_HISTORY = 32
_STREAM = 1 << 14  # ids that the model scores at a time


class Draft(NamedTuple):
    ids: np.ndarray  # the text as typed, as a stream for the model
    log10: np.ndarray  # their scores
    edits: np.ndarray  # EDIT, in order of `first`; those with the same `first` are one site
    new_ids: np.ndarray


def weigh(model: Predictor, draft: Draft, sharpness: float) -> np.ndarray:
    """Fill in each edit's gain and probability; a reading weighs 10 ** (sharpness * score).

    Returns the numbers of the likeliest edits, no two of which overlap.
    """
    history = min(getattr(model, "order", _LONGEST_HISTORY) - 1, _LONGEST_HISTORY)
    readings = np.empty(len(draft.edits), _READING)
    _single_readings(draft.edits, readings)
    _score(model, draft, history, np.arange(len(readings), dtype=np.int32), readings)
    numbers = np.empty(len(readings), np.int32)
    contenders = numbers[: _find_contenders(draft.edits, readings, numbers)]
    readings = np.empty(10 * len(contenders) + _BEAM, _READING)
    readings = readings[: _list_readings(draft, contenders, history, readings)]
    _score(model, draft, history, contenders, readings)
    _add_posteriors(draft.edits, contenders, readings, sharpness)
    return numbers[: _keep_likeliest(draft.edits, contenders)]


def _score(
    model: Predictor, draft: Draft, history: int, numbers: np.ndarray, readings: np.ndarray
) -> None:
    stream = np.empty(_STREAM, np.uint32)
    while len(readings):
        count, size = _write_readings(draft, history, numbers, readings, stream)
        if size:
            _add_scores(model.score_ids(stream[:size]).log10, readings[:count])
        readings = readings[count:]


@inline
def starts_sentence(word: int) -> bool:
    return (word == BOS) | (word == NOTHING)


@kernel
def _single_readings(edits: np.ndarray, readings: np.ndarray) -> None:
    for e in range(len(edits)):
        reading = readings[u(e)]
        reading.edit, reading.mask, reading.settled = e, 1, False


@inline
def _append(stream: np.ndarray, size: int, ids: np.ndarray, start: int, stop: int) -> int:
    while start < stop:
        stream[u(size)] = ids[u(start)]
        size, start = size + 1, start + 1
    return size


@kernel
def _write_readings(
    draft: Draft, history: int, numbers: np.ndarray, readings: np.ndarray, stream: np.ndarray
) -> tuple[int, int]:
    """Write as many readings as fit, each with its context. Returns how many, and the ids used.

    Their scores get the priors, less the score of the words that they take the place of.
    """
    ids, size = draft.ids, 0
    for r in range(len(readings)):
        reading = readings[u(r)]
        if size + (_REGION_SITES + 2) * (MAX_EDIT_SIZE + _LONGEST_HISTORY) > len(stream):
            return r, size
        reading.begin = reading.end = size
        if reading.settled:
            continue
        mask, e = reading.mask, reading.edit + 0
        while not mask & 1:
            mask, e = mask >> 1, e + 1
        first = at = left = draft.edits[u(numbers[u(e)])].first + 0
        while first - left < history and not starts_sentence(ids[u(left - 1)]):
            left -= 1
        stream[u(size)] = BOS if ids[u(left - 1)] == BOS else NOTHING
        reading.begin = size = _append(stream, size + 1, ids, left, first)
        score = 0.0
        while mask:
            if mask & 1:
                edit = draft.edits[u(numbers[u(e)])]
                size = _append(stream, size, ids, at, edit.first + 0)
                size = _append(stream, size, draft.new_ids, edit.new + 0, edit.new + edit.size)
                at, score = edit.last + 0, score + edit.prior
            mask, e = mask >> 1, e + 1
        right = at
        while right < min(at + history, len(ids)) and not starts_sentence(ids[u(right)]):
            right += 1
        reading.end = size = _append(stream, size, ids, at, right)
        for i in range(first, right):
            score -= draft.log10[u(i)]
        reading.score = score
    return len(readings), size


@kernel
def _add_scores(log10: np.ndarray, readings: np.ndarray) -> None:
    for reading in readings:
        for i in range(reading.begin, reading.end):
            reading.score += log10[u(i)]
        if not reading.score < np.inf:  # the model gives the typed words no probability
            reading.score = -np.inf


@kernel
def _find_contenders(edits: np.ndarray, singles: np.ndarray, contenders: np.ndarray) -> int:
    count = site = 0
    while site < len(edits):
        stop, best = site, 0.0
        while stop < len(edits) and edits[u(stop)].first == edits[u(site)].first:
            edits[u(stop)].gain, edits[u(stop)].probability = singles[u(stop)].score, 0
            best, stop = max(best, singles[u(stop)].score), stop + 1
        for e in range(site, stop):
            if edits[u(e)].gain > best - _MARGIN:
                ahead = 0
                for other in range(site, stop):
                    ahead += (edits[u(other)].gain, e) > (edits[u(e)].gain, other)
                contenders[u(count)] = e
                count += ahead < _SITE_EDITS
        site = stop
    return count


@inline
def _interact(draft: Draft, reach: int, first: int, history: int) -> bool:
    """Whether an edit at `first` depends on one that ends at `reach`."""
    near = first < reach + history
    for i in range(reach, first if near else reach):
        near &= not starts_sentence(draft.ids[u(i)])
    return near


@kernel
def _list_readings(draft: Draft, contenders: np.ndarray, history: int, out: np.ndarray) -> int:
    """The best readings of each region, going by the sum of their edits' gains."""
    masks, scores = stack_array(np.int64, _CHOICES), stack_array(np.float64, _CHOICES)
    reaches = stack_array(np.int64, _CHOICES)  # where each reading's last edit ends
    count = c = 0
    while c < len(contenders):
        region, size, reach, sites = c, 1, 0, 0
        masks[0], scores[0], reaches[0] = 0, 0.0, 0
        while c < len(contenders) and sites < _REGION_SITES:
            first, before = draft.edits[u(contenders[u(c)])].first + 0, size
            if sites and not _interact(draft, reach, first, history):
                break
            while c < len(contenders) and draft.edits[u(contenders[u(c)])].first == first:
                edit = draft.edits[u(contenders[u(c)])]
                for k in range(before):
                    masks[u(size)], reaches[u(size)] = masks[u(k)] | 1 << c - region, edit.last
                    scores[u(size)] = scores[u(k)] + edit.gain
                    size += reaches[u(k)] <= first
                c, reach = c + 1, max(reach, edit.last)
            while size > _BEAM:
                worst = 0
                for k in range(size):
                    worst = k if scores[u(k)] < scores[u(worst)] else worst
                size -= 1
                masks[u(worst)], scores[u(worst)] = masks[u(size)], scores[u(size)]
                reaches[u(worst)] = reaches[u(size)]
            sites += 1
        for k in range(size):
            reading = out[u(count + k)]
            reading.edit, reading.mask, reading.score = region, masks[u(k)], scores[u(k)]
            reading.settled = masks[u(k)] & (masks[u(k)] - 1) == 0
        count += size
    return count


@kernel
def _add_posteriors(
    edits: np.ndarray, contenders: np.ndarray, readings: np.ndarray, sharpness: float
) -> None:
    first = 0
    while first < len(readings):
        stop, best, total = first, -1e30, 1e-300
        while stop < len(readings) and readings[u(stop)].edit == readings[u(first)].edit:
            best, stop = max(best, readings[u(stop)].score), stop + 1
        for reading in readings[first:stop]:
            reading.score = np.exp(np.log(10) * sharpness * (reading.score - best))
            total += reading.score
        for reading in readings[first:stop]:
            mask, c = reading.mask, reading.edit + 0
            while mask:
                edits[u(contenders[u(c)])].probability += (mask & 1) * reading.score / total
                mask, c = mask >> 1, c + 1
        first = stop


@kernel
def _keep_likeliest(edits: np.ndarray, numbers: np.ndarray) -> int:
    count = 0
    for c in range(len(numbers)):
        edit = edits[u(numbers[u(c)])]
        rival, edit.doubt = edits[u(numbers[u(max(count - 1, 0))])], edit.probability
        if count and edit.first < rival.last:
            edit.doubt = rival.doubt = rival.doubt + edit.probability
            if edit.probability > rival.probability:
                numbers[u(count - 1)] = numbers[u(c)]
        else:
            numbers[u(count)] = numbers[u(c)]
            count += 1
    return count
