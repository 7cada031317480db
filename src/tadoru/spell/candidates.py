"""The words that a typed word may stand for, by spelling and by sound.

A word is filed under its first letters and under its sound, each also with letters left out. Two
words that are a few edits apart then share a key. What the index finds is shortlisted by edit
distance and frequency, and only the shortlist is priced by the channel.
"""

from typing import NamedTuple

import numpy as np

from tadoru.core.kernel import frozen, inline, kernel
from tadoru.core.lexicon import Lexicon
from tadoru.core.machine import i64, prefetch, select, stack_array, u
from tadoru.spell.channel import NEVER, SCALE, Channel, typing_cost

# What is known of a word. A TRUSTED one is never changed; a NAME is written with a capital.
LISTED, SUGGESTED, TRUSTED, NAME = 1, 2, 4, 8
# Words are numbered from the likeliest down. `prior` is log10 P(word).
WORD = np.dtype([("sound", "i8"), ("prior", "f4"), ("flags", "u1")], align=True)

# A guess packs a word's number, how the two words sound, and the channel's cost.
UNLIKE, SIMILAR_SOUND, SAME_SOUND = range(3)
GUESS_SHIFT = 10
MAX_WORDS = 1 << 22
GUESSES = 12

_KEY_LETTERS = 7
_KEYS = 40  # 1 + 7 + 21 for the letters, 1 + 7 for the sound
_COMMON_WORDS = 25_000  # only these are worth finding when two of their letters are missing
_SOUND_MARK = 1 << 56
_VOWEL = ord("A")
_EDIT_COST = 2.2  # about what the channel charges for one edit
_RECENT = 512


class Index(NamedTuple):
    lexicon: Lexicon  # each word's letter codes
    words: np.ndarray  # WORD
    sounds: np.ndarray
    starts: np.ndarray  # bucket b is entries[starts[b] : starts[b + 1]], likeliest word first
    entries: np.ndarray  # a word's number, then eight more bits of the key's hash


def build_index(lexicon: Lexicon, words: np.ndarray, sounds: np.ndarray) -> Index:
    """Also fills in each word's sound. Building is quicker than checking a stored index."""
    suggested = np.count_nonzero(words["flags"] & SUGGESTED)
    starts = np.zeros((1 << int(6 * suggested).bit_length()) + 1, np.uint32)
    index = Index(lexicon, words, sounds, starts, np.empty(0, np.uint32))
    keys = np.empty(_KEYS * (suggested + 1), np.int64)
    keys = keys[: _list_keys(index, keys)]
    index = index._replace(entries=np.empty(len(keys), np.uint32))
    _file_keys(keys, starts, index.entries)
    return Index(lexicon, *map(frozen, index[1:]))


@inline
def span(index: Index, word: int) -> slice:
    """Where a word's letters are in the lexicon's text."""
    return slice(index.lexicon.cuts[u(word)] + 1, index.lexicon.cuts[u(word + 1)])


@inline
def _sound_of(sounds: np.ndarray, letters: np.ndarray) -> int:
    """The first consonants, a byte each and none twice running, after any opening vowel."""
    key = size = last = 0
    for i in range(len(letters)):
        after = letters[u(i + 1)] if i + 1 < len(letters) else 0
        sound = i64(sounds[u(letters[u(i)]), u(after)])
        if i == 0 and sounds[u(letters[0]), 0] == 0 and sound == 0:
            sound = _VOWEL
        if sound and sound != last and size < _KEY_LETTERS:
            key, size = key | sound << 8 * size, size + 1
        last = sound
    return key


@inline
def _without(key: int, k: int) -> int:
    return key & ((1 << 8 * k) - 1) | key >> 8 * (k + 1) << 8 * k


@inline
def _hash(key: int) -> int:
    return i64(u(key) * u(0x9E3779B97F4A7C15) >> u(32))


@kernel
def _hash_keys(letters: np.ndarray, sound: int, thorough: bool, hashes: np.ndarray) -> int:
    size, key = min(len(letters), _KEY_LETTERS), 0
    for i in range(size):
        key |= i64(letters[u(i)]) << 8 * i
    hashes[0], hashes[1], count = _hash(key), _hash(sound | _SOUND_MARK), 2
    for i in range(size):
        hashes[u(count)], count = _hash(_without(key, i)), count + 1
        for j in range(i if thorough and size > 4 else 0):
            hashes[u(count)], count = _hash(_without(_without(key, i), j)), count + 1
    for i in range(_KEY_LETTERS if thorough and sound >> 32 else 0):
        hashes[u(count)] = _hash(_without(sound, i) | _SOUND_MARK)
        count += sound >> 8 * i != 0
    return count


@kernel
def _list_keys(index: Index, keys: np.ndarray) -> int:
    """Each key is a hash, then the word's number."""
    count = 0
    for word in range(len(index.words)):
        entry, letters = index.words[u(word)], index.lexicon.text[span(index, word)]
        if entry.flags & SUGGESTED:
            entry.sound = _sound_of(index.sounds, letters)
            size = _hash_keys(letters, entry.sound, word < _COMMON_WORDS, keys[count:])
            for k in range(count, count + size):
                keys[u(k)] = keys[u(k)] << 24 | word
            count += size
    return count


@inline
def _bucket(starts: np.ndarray, hashed: int) -> int:
    return hashed * (len(starts) - 1) >> 32


@kernel
def _file_keys(keys: np.ndarray, starts: np.ndarray, entries: np.ndarray) -> None:
    for key in keys:
        starts[u(_bucket(starts, key >> 24))] += 1
    for bucket in range(1, len(starts)):
        starts[u(bucket)] += starts[u(bucket - 1)]
    for k in range(len(keys) - 1, -1, -1):
        key = keys[u(k)]
        bucket = u(_bucket(starts, key >> 24))
        starts[bucket] -= 1
        entries[u(starts[bucket])] = (key & 0xFFFFFF) << 8 | key >> 24 & 0xFF


@inline
def _edit_distance(places: np.ndarray, length: int, other: np.ndarray) -> int:
    """Hyyrö's bit-parallel distance, with swaps. places[c] marks where the first word has c."""
    up, down, same, previous, distance = -1, 0, 0, 0, length
    for letter in other:
        match = i64(places[u(letter)])
        same = ((~same & match) << 1) & previous | ((match & up) + up) ^ up | match | down
        more, less = down | ~(same | up), same & up
        distance += (more >> length - 1 & 1) - (less >> length - 1 & 1)
        more = more << 1 | 1
        up, down, previous = less << 1 | ~(same | more), more & same, match
    return distance


@inline
def insert(items: np.ndarray, scores: np.ndarray, count: int, item: int, score: float) -> int:
    """Add to a list that is sorted best first and drops its worst when it is full."""
    at = count
    while at and scores[u(at - 1)] < score:
        if at < len(items):
            items[u(at)], scores[u(at)] = items[u(at - 1)], scores[u(at - 1)]
        at -= 1
    if at < len(items):
        items[u(at)], scores[u(at)] = item, score
    return min(count + 1, len(items))


@inline
def _edits(distance: int, sounds_alike: bool) -> float:
    return select(sounds_alike, (distance + 1) / 2, distance / 1)


@kernel
def _shortlist(
    index: Index, typed: np.ndarray, sound: int, margin: float, found: np.ndarray
) -> int:
    hashes, scores = stack_array(np.int64, _KEYS), stack_array(np.float64, GUESSES)
    places, recent = stack_array(np.uint32, 256), stack_array(np.int32, _RECENT)
    for i in range(_RECENT):
        places[i & 255] = recent[i] = 0
    for i in range(len(typed)):
        places[u(typed[u(i)])] |= 1 << i
    keys = hashes[: _hash_keys(typed, sound, len(typed) > 0, hashes)]
    for hashed in keys:
        prefetch(index.starts, _bucket(index.starts, hashed))
    for hashed in keys:
        prefetch(index.entries, index.starts[u(_bucket(index.starts, hashed))])
    count, floor = 0, -99.0
    for hashed in keys:
        bucket = _bucket(index.starts, hashed)
        for entry in index.entries[index.starts[u(bucket)] : index.starts[u(bucket + 1)]]:
            word = i64(entry >> 8)
            if (entry ^ hashed) & 0xFF or recent[u(word & _RECENT - 1)] == word:
                continue
            recent[u(word & _RECENT - 1)], known = word, index.words[u(word)]
            if known.prior - _EDIT_COST <= floor:
                break
            letters, alike = index.lexicon.text[span(index, word)], known.sound == sound
            least = _edits(abs(len(letters) - len(typed)), alike)
            if (least > 3) | (known.prior - _EDIT_COST * least <= floor):
                continue
            distance = _edit_distance(places, len(typed), letters)
            edits = _edits(distance, alike)
            score = known.prior - _EDIT_COST * edits
            wanted = distance > 0 and edits <= 3 and score > floor
            for k in range(count if wanted else 0):
                wanted &= found[u(k)] != word
            if wanted:
                count = insert(found, scores, count, word, score)
                floor = max(scores[0] - margin, scores[GUESSES - 1] if count == GUESSES else floor)
    while count and scores[u(count - 1)] < scores[0] - margin:
        count -= 1
    return count


@kernel
def guess(index: Index, channel: Channel, typed: np.ndarray, margin: float, out: np.ndarray) -> int:
    """Write up to GUESSES other words, likeliest first, and return how many.

    Those that seem `margin` (in log10) less likely than the best are left out.
    """
    found, scores = stack_array(np.int64, GUESSES), stack_array(np.float64, GUESSES)
    sound, count = _sound_of(index.sounds, typed), 0
    for word in found[: _shortlist(index, typed, sound, margin, found)]:
        known = index.words[u(word)]
        cost = min(typing_cost(channel, typed, index.lexicon.text[span(index, word)]), NEVER)
        packed = word << GUESS_SHIFT | SIMILAR_SOUND * (known.sound == sound) << 8 | cost
        count = insert(out[:GUESSES], scores, count, packed, known.prior - cost / SCALE)
    return count
