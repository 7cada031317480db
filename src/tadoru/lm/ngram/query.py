"""The backoff rule: log p(w | h) is in the row for hw, or else is b(h) + log p(w | h[1:])."""

import struct

import numpy as np

from tadoru.core.kernel import brief, inline, kernel
from tadoru.core.lexicon import NOTHING, PADDING, Lexicon, find_separators, look_up
from tadoru.core.machine import i64, select, stack_array, u
from tadoru.core.vocabulary import BOS, UNK
from tadoru.lm.ngram.layouts import (
    Table,
    backoff_at,
    fetch_row,
    fetch_successor,
    find_ending_at,
    first_child,
    log10_at,
    word_at,
)
from tadoru.lm.ngram.trie import BATCH, MAX_ORDER, SIZE
from tadoru.lm.sentences import frame

SHORT_LINE = 4096  # bytes that `score_line` takes
ROW = struct.Struct("fB?2x")  # in an int64: log10, matched length, and whether the word is unknown
_ROOM = SHORT_LINE + PADDING + 1
_WINDOW_ROOM = BATCH + 1


@kernel
def _score_window(trie: Table, ids: np.ndarray, log10: np.ndarray, orders: np.ndarray) -> None:
    """Score at most BATCH ids one level at a time, so that their look-ups overlap."""
    size, top = len(ids), len(trie.levels) - 1
    # The n-grams found in the latest level: where each ends, and its row.
    places, rows = stack_array(np.int64, _WINDOW_ROOM), stack_array(np.uint32, BATCH)
    words = stack_array(np.uint32, BATCH)
    count = 0
    for i in range(size):
        places[u(count)], rows[u(count)], log10[u(i)], orders[u(i)] = i, ids[u(i)], 0, 0
        fetch_row(trie, 0, i64(ids[u(i)]))
        count += ids[u(i)] != NOTHING
    for level in range(top + 1):
        for j in range(count):
            log10[u(places[u(j)])] = log10_at(trie, level, i64(rows[u(j)]))
            orders[u(places[u(j)])] = level + 1
        if level == top or count == 0:
            break
        # Each is the context of the next word. A longer n-gram can end there only if one this
        # long does, and finding it will overwrite the backoff weights added so far.
        wanted = 0
        for j in range(count - (places[u(count - 1)] == size - 1)):
            after, row = places[u(j)] + 1, rows[u(j)]
            log10[u(after)] += backoff_at(trie, level, i64(row))
            places[u(wanted)], rows[u(wanted)], words[u(wanted)] = after, row, ids[u(after)]
            wanted += (orders[u(after)] == level + 1) & (ids[u(after)] != BOS)
        find_ending_at(trie, level + 1, rows[:wanted], words[:wanted], ids, places)
        count = 0
        for j in range(wanted):
            place, row = places[u(j)], rows[u(j)]
            places[u(count)], rows[u(count)] = place, row
            count += row != NOTHING


@kernel
def score_ids(trie: Table, ids: np.ndarray, log10: np.ndarray, orders: np.ndarray) -> float:
    """Write each id's log10 probability and the length of its longest n-gram; return the sum."""
    scores, lengths = stack_array(np.float32, BATCH), stack_array(np.uint8, BATCH)
    total, done = 0.0, 0
    while done < len(ids):
        start = max(done - len(trie.levels) + 1, 0)  # windows overlap by one context
        stop = min(start + BATCH, len(ids))
        _score_window(trie, ids[start:stop], scores, lengths)
        for i in range(done, stop):
            scored = (ids[u(i)] != BOS) & (ids[u(i)] != NOTHING)
            log10[u(i)] = select(scored, scores[u(i - start)], np.float32(0))
            orders[u(i)] = lengths[u(i - start)]
            total += log10[u(i)]
        done = stop
    return total


@kernel
def _score_line_into(
    lexicon: Lexicon,
    trie: Table,
    tokens: bytes,
    markers: tuple[bool, bool],
    ids: np.ndarray,
    log10: np.ndarray,
    orders: np.ndarray,
) -> tuple[float, int]:
    """From a short line's bytes to its score in one call: each call costs as much as five words.

    Also returns how many items it wrote to the three arrays, which need len(tokens) + 3.
    """
    text, cuts = stack_array(np.uint8, _ROOM), stack_array(np.int32, _ROOM)
    words, line_ends = stack_array(np.uint32, _ROOM), stack_array(np.uint32, 1)
    for i in range(len(tokens)):
        text[u(i)] = select(tokens[i] == ord("\n"), np.uint8(ord(" ")), tokens[i])
    text[len(tokens)] = ord("\n")
    count = find_separators(text, len(tokens) + 1, False, cuts)
    look_up(lexicon, text, cuts[:count], cuts[1 : count + 1], words[:count])
    size, _ = frame(text, cuts, words[:count], (markers[0], markers[1], True, True), ids, line_ends)
    return score_ids(trie, ids[:size], log10, orders), size


@brief
def score_line(lexicon: Lexicon, trie: Table, tokens: bytes, bos: bool, eos: bool) -> float:
    ids, log10 = stack_array(np.uint32, _ROOM), stack_array(np.float32, _ROOM)
    orders = stack_array(np.uint8, _ROOM)
    return _score_line_into(lexicon, trie, tokens, (bos, eos), ids, log10, orders)[0]


@brief
def score_line_rows(
    lexicon: Lexicon, trie: Table, tokens: bytes, bos: bool, eos: bool, rows: np.ndarray
) -> int:
    """Write a ROW for each predicted token, and return how many. `rows` needs len(tokens) + 1."""
    ids, log10 = stack_array(np.uint32, _ROOM), stack_array(np.float32, _ROOM)
    orders, bits = stack_array(np.uint8, _ROOM), log10.view(np.uint32)
    size = _score_line_into(lexicon, trie, tokens, (bos, eos), ids, log10, orders)[1]
    for i in range(1, size):
        rows[u(i - 1)] = i64(bits[u(i)]) | i64(orders[u(i)]) << 32 | i64(ids[u(i)] == UNK) << 40
    return size - 1


@inline
def _successor(trie: Table, level: int, row: int, ids: np.ndarray, at: int) -> int:
    """The row in `level` of the n-gram that ends at ids[at], given its context's; or NOTHING."""
    rows, places = stack_array(np.uint32, 1), stack_array(np.int64, 1)
    rows[0], places[0] = row, at
    find_ending_at(trie, level, rows, ids[at : at + 1], ids, places)
    return i64(rows[0])


@inline
def _context_rows(trie: Table, context: np.ndarray, rows: np.ndarray) -> int:
    """Write to rows[k] the row of the last k + 1 words, for as long as they have one."""
    for known in range(len(context)):
        first = len(context) - 1 - known
        row = i64(context[u(first)])
        for level in range(1, known + 1):
            row = _successor(trie, level, row, context, first + level)
            if row == NOTHING:
                return known
        rows[u(known)] = row
    return len(context)


@brief
def score_last(trie: Table, gram: bytes) -> tuple[float, int]:
    """The log10 probability and matched length of the last of these packed uint32 ids.

    The length is 0 if they are not ids of this model. One word has no others to overlap its
    look-ups with, so those of all its orders are started together.
    """
    if len(gram) % 4 or len(gram) > 4 * len(trie.levels):
        return 0.0, 0
    ids, rows = stack_array(np.uint32, MAX_ORDER), stack_array(np.uint32, MAX_ORDER)
    last = len(gram) // 4 - 1
    for i in range(last + 1):
        ids[i] = gram[4 * i] | gram[4 * i + 1] << 8 | gram[4 * i + 2] << 16 | gram[4 * i + 3] << 24
        if ids[i] >= trie.levels[0, SIZE]:
            return 0.0, 0
    fetch_row(trie, 0, i64(ids[last]))
    known = _context_rows(trie, ids[:last], rows)
    for level in range(1, known + 1):
        fetch_successor(trie, level, i64(rows[level - 1]), ids, last)
    log10, length = log10_at(trie, 0, i64(ids[last])), 1
    for level in range(1, known + 1):
        context = i64(rows[level - 1])
        searching = length == level and ids[last] != BOS
        row = _successor(trie, level, context, ids, last) if searching else NOTHING
        if row == NOTHING:
            log10 += backoff_at(trie, level - 1, context)
        else:
            log10, length = log10_at(trie, level, row), level + 1
    return log10, length


@kernel
def all_next(trie: Table, context: np.ndarray, unigrams: np.ndarray, log10: np.ndarray) -> None:
    """Write log10 p(w | context) for every word. The context is shorter than the order."""
    rows = stack_array(np.uint32, MAX_ORDER)
    known, weight = _context_rows(trie, context, rows), 0.0
    weights = stack_array(np.float32, MAX_ORDER)  # weights[k]: backing off as far as level k
    for level in range(known, -1, -1):
        weights[level] = weight
        if level:
            weight += backoff_at(trie, level - 1, i64(rows[level - 1]))
    for word in range(len(log10)):
        log10[u(word)] = unigrams[u(word)] + weights[0]
    for level in range(1, known + 1):
        parent = i64(rows[level - 1])
        for child in range(
            first_child(trie, level - 1, parent), first_child(trie, level - 1, parent + 1)
        ):
            log10[u(word_at(trie, level, child))] = log10_at(trie, level, child) + weights[level]
