import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru.core.hangul import keystrokes
from tadoru.spell import hangul
from tadoru.spell.alphabet import Alphabet
from tadoru.spell.alphabetic import index_words
from tadoru.spell.candidates import GUESS_SHIFT, GUESSES, SUGGESTED, guess
from tadoru.spell.channel import NEVER, SCALE, make_channel, typing_cost
from tadoru.spell.training.priors import Priors, alphabetic_priors
from tadoru.spell.training.rules import align, learn_rules

ALPHABET = Alphabet("'abcdefghijklmnopqrstuvwxyz")


def learned(pairs, priors=None):
    priors = priors or alphabetic_priors(ALPHABET.letters)
    return learn_rules(ALPHABET, priors, [(*pair, 1.0) for pair in pairs], [m for _, m in pairs])


def cost(rules, typed, meant):
    channel = make_channel(rules, ALPHABET.all_codes)
    return typing_cost(channel, ALPHABET.encode(typed), ALPHABET.encode(meant)) / SCALE


@functools.cache
def small_rules():
    rules = learned([("abba", "aba"), ("cab", "cba"), ("bc", "abc"), ("acca", "abca")] * 9)
    spell = lambda codes: "".join(ALPHABET.letters[c - 128] for c in codes if c)  # noqa: E731
    return rules, {(spell(row[:3]), spell(row[3:6])): row[6:] for row in rules.tolist()}


@given(st.text("abc", min_size=1, max_size=2), st.text("abc", min_size=1, max_size=2), st.data())
def test_the_cost_is_that_of_the_best_partition(typed, meant, data):
    ending = data.draw(st.text("abc", max_size=1))
    typed, meant, (rules, table) = typed + ending, meant + ending, small_rules()

    @functools.cache
    def best(i, j):
        found = [0] if (i, j) == (len(meant), len(typed)) else []
        for end in range(i, len(meant) + 1):
            for stop in range(j + (end == i), len(typed) + 1):
                rule, place = (meant[i:end], typed[j:stop]), 2 if end == len(meant) else min(i, 1)
                if rule[0] == rule[1]:
                    found.append(best(end, stop))
                elif table.get(rule, [NEVER] * 3)[place] != NEVER:
                    found.append(table[rule][place] + best(end, stop))
        return min(found, default=np.inf)

    assert cost(rules, typed, meant) == best(0, 0) / SCALE


def test_a_rule_has_the_probability_worked_by_hand():
    # ph occurs 4 times, always first, and is typed f 3 times: (3 - 0.7) / (4 + 15) overall.
    pairs = [("fone", "phone"), ("foto", "photo"), ("fase", "phase"), ("phew", "phow")]
    overall = 2.3 / 19
    expected = -np.log10((2.3 + 60 * overall) / (4 + 60))
    rules = learned(pairs, Priors({}, {}))
    assert cost(rules, "fysics", "physics") == pytest.approx(expected, abs=0.5 / SCALE)


def test_edits_carry_over_to_other_words_and_depend_on_the_place():
    stems = ["differ", "persist", "exist", "depend", "consist", "insist", "refer"]
    rules = learned(
        [(f"{stem}unt", f"{stem}ent") for stem in stems] * 20 + [("entr", "enter")] * 99
    )
    assert cost(rules, "excellunt", "excellent") < cost(learned([]), "excellunt", "excellent") - 1
    assert cost(rules, "excellunt", "excellent") < cost(rules, "untire", "entire") - 0.5


def test_without_pairs_the_keyboard_and_sound_decide():
    rules = learned([])
    assert cost(rules, "wprd", "word") < cost(rules, "wxrd", "word")
    assert cost(rules, "kat", "cat") < cost(rules, "pat", "cat")


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_an_alignment_spells_both_words(meant, typed):
    steps = align(meant, typed)
    assert ("".join(m for m, _ in steps), "".join(t for _, t in steps)) == (meant, typed)


@functools.cache
def small_index():
    words = ["necessary", "knight", "photograph", "world", "the", "abcdefghijklmnopqrstuvwxyzabcd"]
    arrays = {
        "words": np.frombuffer("".join(f"{word}\n" for word in words).encode(), np.uint8),
        "costs": np.full(len(words), 80, np.uint8),
        "flags": np.full(len(words), SUGGESTED, np.uint8),
    }
    index, lines = index_words(ALPHABET, arrays)
    return index, make_channel(learned([]), ALPHABET.all_codes), lines.split()


def guesses(typed):
    (index, channel, words), out = small_index(), np.empty(GUESSES, np.uint32)
    count = guess(index, channel, ALPHABET.encode(typed), 9.0, out)
    return [words[packed >> GUESS_SHIFT] for packed in out[:count]]


@given(st.data())
def test_every_word_within_two_edits_is_found(data):
    word = data.draw(st.sampled_from([w for w in small_index()[2][3:] if len(w) > 6]))
    typed = word
    for _ in range(2):
        at, letter = data.draw(st.integers(0, len(typed) - 2)), data.draw(st.sampled_from("aeqz"))
        head, (a, b), tail = typed[:at], typed[at : at + 2], typed[at + 2 :]
        typed = head + data.draw(st.sampled_from([b, b + a, letter + b, letter + a + b])) + tail
    assert typed == word or word in guesses(typed)


def test_words_are_found_by_sound_beyond_three_edits():
    assert guesses("fotograf") == ["photograph"]
    assert guesses("nite") == ["knight"]


def test_keystrokes_compose_back_into_every_syllable():
    assert keystrokes("값왜ㄳㅢ") == "ㄱㅏㅂㅅㅇㅗㅐㄱㅅㅡㅣ"
    out = np.empty(4, np.uint32)
    for point in range(ord("가"), ord("힣") + 1):
        keys = hangul.alphabet().encode(keystrokes(chr(point) + "나") + "\0\0")
        assert out[: hangul._compose(hangul.keyboard(), keys, len(keys) - 2, out)].tolist() == [
            point,
            ord("나"),
        ]
