import pytest
from hypothesis import given
from hypothesis import strategies as st

from tadoru.core.lexicon import NOTHING
from tadoru.core.vocabulary import MARKERS, GrowingVocabulary, Vocabulary

# Long shared beginnings, around the lengths at which a slot stops holding the whole word.
words = st.builds(
    lambda n, end: "x" * n + end,
    st.sampled_from([0, 6, 9, 14, 300]),
    st.text("aé", min_size=1, max_size=3),
)


@given(st.lists(words), st.lists(words))
def test_look_ups_equal_a_dict(known, asked):
    vocabulary = Vocabulary.from_words(known)
    assert sorted(vocabulary) == sorted({*known, *MARKERS})
    assert vocabulary == Vocabulary.from_words(sorted(known))
    expected = {word: i for i, word in enumerate(vocabulary)}
    lines = "".join(word + "\n" for word in known + asked).encode()
    assert vocabulary.ids(lines).tolist() == [expected.get(w, NOTHING) for w in known + asked]


def test_ids_stay_as_the_table_grows():
    table = GrowingVocabulary()
    for size in 10, 3000, 50_000:
        ids = table.add_lines("".join(f"word{i}\n" for i in range(size)).encode())
        assert ids.tolist() == list(range(3, size + 3))


def test_it_is_a_sequence():
    vocabulary = Vocabulary.from_words(["猫"])
    assert (vocabulary[-1], vocabulary[:3], vocabulary.index("猫")) == ("猫", list(MARKERS), 3)
    assert "犬" not in vocabulary
    with pytest.raises(IndexError):
        vocabulary[4]
