"""The user's choices for turning counts into an n-gram model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tadoru.core.errors import require, require_choice
from tadoru.core.text import Block
from tadoru.lm.ngram.counts import Counts
from tadoru.lm.ngram.model import Facts, NgramModel
from tadoru.lm.ngram.smoothing import SMOOTHERS
from tadoru.lm.ngram.smoothing.estimate import estimate
from tadoru.lm.ngram.smoothing.tuning import SAMPLE, SAMPLE_BYTES, Settings
from tadoru.lm.sentences import encode_block
from tadoru.lm.source import Source

# The first smoother of each list tunes the option if it is not given.
_TAKEN_BY = {"k": ["add-k"], "discount": ["absolute", "kneser-ney"], "weights": ["interpolated"]}


class Recipe(NamedTuple):
    smoothing: str
    settings: Settings = Settings()
    cutoffs: Sequence[int] | None = None  # by order; the last serves for all higher ones
    markers: bool = True
    heldout: Source | None = None

    def check(self) -> None:
        require_choice("smoothing", self.smoothing, SMOOTHERS)
        for option, takers in _TAKEN_BY.items():
            fits = getattr(self.settings, option) is None or self.smoothing in takers
            require(fits, f"--{option} is for --smoothing {' or '.join(takers)}")
        k, discount, weights = self.settings[:3]
        require(k is None or 1e-9 <= k <= 1e9, "--k must be above 0: from 1e-9 to 1e9")
        require(discount is None or 0 < discount <= 1, "--discount must be above 0 and at most 1")
        within = weights is None or all(0 <= weight < 1 for weight in weights)
        require(within, "each of --weights must be at least 0 and below 1")
        cutoffs = list(self.cutoffs or [0])
        require(
            cutoffs[0] == 0 and cutoffs == sorted(cutoffs),
            "--cutoffs must start at 0 and never fall, as in 0,0,1; --min-count drops rare words",
        )

    @property
    def drops_rows(self) -> bool:
        return not self.markers or self.smoothing == "katz" or any(self.cutoffs or ())

    def tuning_bytes(self, order: int, split: np.ndarray) -> int:
        """The memory that tuning takes, if there is anything to tune."""
        tuned = {takers[0]: option for option, takers in _TAKEN_BY.items()}.get(self.smoothing)
        if tuned is None or getattr(self.settings, tuned) is not None:
            return 0
        return SAMPLE_BYTES * order * (2 * SAMPLE if self.heldout else len(split))

    def apply(
        self,
        counts: Counts,
        split: np.ndarray | None,
        ids_of: Callable[[Block], np.ndarray] | None = None,
    ) -> NgramModel:
        """Smooth the counts in place: the model shares their trie.

        `split` is a part of the counted text, to tune on if there is no held-out text.
        """
        if not self.markers:
            counts = counts.without_markers()
        vocabulary, tokenizer = counts.vocabulary, counts.tokenizer
        if self.heldout is None:
            settings = self.settings._replace(
                held_out=split if split is not None and len(split) else None, counted=True
            )
        else:
            ids_of = ids_of or (lambda block: encode_block(vocabulary, tokenizer, block))
            settings = self.settings._replace(held_out=self.heldout.stream(ids_of, 2 * SAMPLE))
        plan = SMOOTHERS[self.smoothing](counts, settings)
        trie = estimate(counts, plan._replace(cutoffs=self.cutoffs or plan.cutoffs))
        facts = Facts(self.smoothing, counts.markers, dict(plan.parameters))
        return NgramModel(vocabulary, tokenizer, trie, facts)
