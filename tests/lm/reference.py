"""Slow, obvious versions of what the kernels compute."""

import math
import random
from collections import Counter, defaultdict

from hypothesis import strategies as st

sentences = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=8).map(" ".join)
corpora = st.lists(sentences, min_size=1, max_size=25)


def zipf_text(lines, words, seed=0):
    """Sentences whose words are as unevenly common as real ones, and depend on the one before."""
    rng = random.Random(seed)
    text = []
    for _ in range(lines):
        sentence = [0]
        for _ in range(rng.randint(1, 14)):
            sentence.append((int(words ** rng.random()) + sentence[-1] % 3 * 2) % words)
        text.append(" ".join(f"w{word}" for word in sentence[1:]))
    return text


def count_ngrams(lines, order):
    counts = Counter()
    for line in lines:
        words = ["<s>", *line.split(), "</s>"]
        for n in range(1, order + 1):
            counts.update(zip(*(words[i:] for i in range(n)), strict=False))
    return counts


def kneser_ney(lines, order):
    """probability(context, word), straight from Chen and Goodman's equations."""
    raw = count_ngrams(lines, order)
    left = Counter(gram[1:] for gram in raw)
    adjusted = {g: c if len(g) == order or g[0] == "<s>" else left[g] for g, c in raw.items()}
    del adjusted["<s>",]
    after = defaultdict(dict)
    for gram, count in adjusted.items():
        after[gram[:-1]][gram[-1]] = count
    discounts = {}
    for length in range(1, order + 1):
        n = Counter(count for gram, count in adjusted.items() if len(gram) == length)
        discounts[length] = [0, 0.5, 1, 1.5]
        if n[1] and n[2] and n[3]:
            found = [c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[c + 1] / n[c] for c in (1, 2, 3)]
            if min(found) > 0:
                discounts[length] = [0, *found]

    def probability(context, word):
        lower = probability(context[1:], word) if context else 1 / len({*after[()], "<unk>"})
        if not (seen := after.get(context)):
            return lower
        discount = discounts[len(context) + 1]
        spare = sum(discount[min(count, 3)] for count in seen.values())
        own = seen.get(word, 0) - discount[min(seen.get(word, 0), 3)]
        return (own + spare * lower) / sum(seen.values())

    return probability


def sentence_log10(probability, known, line, order):
    words = ["<s>", *(word if word in known else "<unk>" for word in line.split()), "</s>"]
    return sum(
        math.log10(probability(tuple(words[max(i - order + 1, 0) : i]), words[i]))
        for i in range(1, len(words))
    )


def parse_arpa(text):
    """{n-gram: (log10, backoff)}."""
    rows, n = {}, 0
    for fields in map(str.split, text.split("\\data\\\n")[-1].split("\n")):
        if fields and fields[0].endswith("-grams:"):
            n = int(fields[0][1:-7])
        elif n and len(fields) > n:
            rows[tuple(fields[1 : n + 1])] = float(fields[0]), float([*fields, 0][n + 1])
    return rows


def arpa_score(rows, line):
    """A sentence's log10 probability by the definition of the format."""

    def log10(context, word):
        if (*context, word) in rows:
            return rows[*context, word][0]
        return rows.get(context, (0, 0))[1] + log10(context[1:], word) if context else -100

    order = max(map(len, rows))
    words = ["<s>", *(word if (word,) in rows else "<unk>" for word in [*line.split(), "</s>"])]
    return sum(
        log10(tuple(words[max(i - order + 1, 0) : i]), words[i]) for i in range(1, len(words))
    )


def format_arpa(rows):
    order = max(map(len, rows))
    sections = [[gram for gram in rows if len(gram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, 1))]
    for n, grams in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:"]
        lines += [f"{rows[gram][0]}\t{' '.join(gram)}\t{rows[gram][1]}" for gram in grams]
    return "\n".join([*lines, "", "\\end\\", ""])


def probability(model, context, word):
    return 10 ** model.advance(model.state(context), word)[0]


def assert_sums_to_one(model, lines):
    """After every beginning of each line; and the distribution is what scoring gives."""
    for line in lines:
        state = model.start()
        for score in model.score_tokens(line):
            log10 = model.next_log10(state).astype(float)
            assert abs(sum(10**log10) - 1) < 1e-4
            stepped, state = model.advance(state, score.token)
            for other in stepped, log10[model.vocabulary.id(score.token)]:
                assert math.isclose(other, score.log10, abs_tol=1e-5)
