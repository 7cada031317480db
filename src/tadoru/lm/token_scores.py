"""Each token's score, for many lines at once."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from tadoru.core.arrays import group_sums
from tadoru.core.vocabulary import BOS, EOS, MARKERS, UNK
from tadoru.lm.protocol import Predictor
from tadoru.lm.sentences import predicted
from tadoru.lm.tokenizers.base import as_tokens


def token_scores(
    model: Predictor, tokens: bytes, bos: bool, eos: bool
) -> Iterator[list[tuple[str, float, int, bool]]]:
    """For each line that the tokenizer has split, the fields of a `TokenScore` for each token."""
    ids, line_ends = model.encode(tokens, bos, eos)
    scored, markers = predicted(ids), MARKERS[BOS:]
    words = (token for token in as_tokens(tokens) if token not in markers)
    spelled = [MARKERS[EOS] if word == EOS else next(words) for word in ids[scored].tolist()]
    log10, orders = (column[scored].tolist() for column in model.score_ids(ids))
    rows = zip(spelled, log10, orders, (ids[scored] == UNK).tolist(), strict=True)
    for count in group_sums(scored, np.concatenate([[0], line_ends])).tolist():
        yield list(islice(rows, int(count)))
