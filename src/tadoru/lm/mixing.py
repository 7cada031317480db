"""Build a mixture, and find its weights."""

import math
import os
from collections.abc import Iterable, Sequence

import numpy as np

from tadoru.core.errors import require
from tadoru.core.output import FilePath
from tadoru.core.text import Paths, check_inputs
from tadoru.core.vocabulary import Vocabulary
from tadoru.lm.cache import DEFAULT_WEIGHTS, CachedModel, Shares, shares
from tadoru.lm.loading import load
from tadoru.lm.logarithms import from_log10
from tadoru.lm.mixture import Mixture
from tadoru.lm.model import Model
from tadoru.lm.sentences import predicted
from tadoru.lm.source import Source
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim

MAX_TUNING_TOKENS = 2_000_000  # more would not move the weights


def mix(
    models: Iterable[Model | FilePath],
    heldout: Paths | None = None,
    *,
    heldout_sentences: Iterable[str] | None = None,
    weights: Sequence[float] | None = None,
    cache: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Model:
    """A weighted average of models; `cache` adds a memory of recent words.

    Weights that are not given are those that make the held-out text likeliest.
    """
    require(not isinstance(models, Model | str | os.PathLike), "put the models in a list")
    source = Source(None if heldout is None else check_inputs(heldout), heldout_sentences, encoding)
    members = [m if isinstance(m, Model) else load(m, threads=threads) for m in models]
    require(len(members) + cache >= 2, "give two models or more to mix, or one and --cache")
    for model in members:
        model.require_normalised("be mixed")
    require(
        len({model.markers for model in members}) == 1,
        "a model trained with --no-markers mixes only with others like it",
    )
    tuned = heldout is not None or heldout_sentences is not None
    require(
        tuned or weights is not None or len(members) == 1,
        "give --heldout text to find the weights from, or give --weights",
    )
    if all(model.vocabulary == members[0].vocabulary for model in members):
        vocabulary = members[0].vocabulary
    else:
        vocabulary = Vocabulary.from_words(word for model in members for word in model.vocabulary)
    shares_given = _normalised([1] * len(members) if weights is None else weights, len(members))
    mixture = Mixture(vocabulary, _common_tokenizer(members), members, shares_given)
    cache_weights: Sequence[float] = DEFAULT_WEIGHTS
    if tuned:
        words, each = _score_members(mixture, source)
        found = shares(words, np.zeros(len(words))) if cache else None
        mixture.weights, cache_weights = _fit(each, found, shares_given, weights is not None)
    base = mixture if len(members) > 1 else members[0]
    return CachedModel(base, cache_weights) if cache else base


def _normalised(weights: Sequence[float], count: int) -> list[float]:
    require(len(weights) == count, f"--weights needs {count} numbers, one for each model")
    valid = all(0 <= weight < math.inf for weight in weights) and sum(weights) > 0
    require(valid, "--weights must be 0 or more, and not all 0")
    scaled = [weight / max(weights) for weight in weights] if math.isinf(sum(weights)) else weights
    return [weight / sum(scaled) for weight in scaled]


def _common_tokenizer(models: list[Model]) -> Tokenizer:
    """An imported model does not say how its text was split, so it goes with any tokenizer."""
    known = {m.tokenizer.name: m.tokenizer for m in models if not isinstance(m.tokenizer, Verbatim)}
    require(
        len(known) <= 1,
        f"these models split text differently ({', '.join(known)}); train with one --tokenizer",
    )
    return next(iter(known.values()), models[0].tokenizer)


def _score_members(mixture: Mixture, source: Source) -> tuple[np.ndarray, np.ndarray]:
    """The held-out tokens, and each member's probability of each."""
    ids = source.stream(mixture.encode_block, MAX_TUNING_TOKENS)
    each = [member.score(member.model.running_scorer(), ids).log10 for member in mixture.members]
    return ids[predicted(ids)], from_log10(np.array(each)[:, predicted(ids)])


def _fit(
    each: np.ndarray, found: Shares | None, start: list[float], fixed: bool
) -> tuple[list[float], Sequence[float]]:
    """The members' weights and the cache's, each fitted in turn with the other held."""
    weights, cache = np.array(start), np.array(DEFAULT_WEIGHTS)
    if found is None:
        return start if fixed else maximise(each, weights).tolist(), DEFAULT_WEIGHTS
    for _ in range(1 if fixed or len(each) == 1 else 3):
        if not fixed:
            weights = maximise(np.array([found.blend(cache, p) for p in each]), weights)
        base = weights @ each
        parts = np.vstack([base, found.hits + (1 - found.fills) * base])
        # The base keeps some weight, or a word that is not in the cache would be impossible.
        cache = maximise(parts, np.array([1 - cache.sum(), *cache]))[1:] * 0.999
    return weights.tolist(), cache.tolist()


def maximise(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """EM for the weights of a mixture, given each member's probability of each token."""
    probabilities = probabilities[:, weights @ probabilities > 0]
    for _ in range(500 * bool(probabilities.size)):
        # Each weight becomes its member's average share of the credit for a token.
        factors = probabilities @ (1 / (weights @ probabilities)) / probabilities.shape[1]
        weights = weights * factors
        if factors.max() < 1 + 1e-4:  # log(max factor) bounds what is left to gain
            break
    return weights / weights.sum()
