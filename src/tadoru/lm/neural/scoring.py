"""Score streams of ids with a network, a bounded number of tokens at a time."""

import math

import numpy as np

from tadoru.core.lexicon import NOTHING
from tadoru.core.threads import spans
from tadoru.core.vocabulary import BOS, EOS
from tadoru.lm.neural.cells import Tensor
from tadoru.lm.neural.network import NO_WORD, Network
from tadoru.lm.neural.runtime import torch, torch_threads
from tadoru.lm.protocol import Scores
from tadoru.lm.sentences import predicted

_AT_ONCE = 4096  # tokens
_LANES = 512


def as_inputs(network: Network, ids: np.ndarray) -> np.ndarray:
    """The unit that each id is read as. In training, a sentence starts after the last one's end."""
    units = network.units.unit_of.take(np.where(ids == BOS, EOS, ids), mode="clip")
    return np.where(ids == NOTHING, NO_WORD, units)


def score_sentences(network: Network, ids: np.ndarray) -> Scores:
    """Each sentence from a fresh state, side by side with others of about its length."""
    starts = np.flatnonzero(~predicted(ids))
    lengths = np.diff(starts, append=len(ids)) - 1
    longest_first = np.argsort(-lengths, kind="stable")
    inputs, log10 = as_inputs(network, ids), np.zeros(len(ids), np.float32)
    for start, stop in spans(len(starts), _LANES):
        lanes = longest_first[start:stop]
        state = network.fresh(len(lanes))
        _score_lanes(network, ids, inputs, starts[lanes], lengths[lanes], state, log10)
    return Scores(log10, np.zeros(len(ids), np.uint8))


class RunningScorer:
    """Scores the consecutive streams of one text, with one state throughout."""

    def __init__(self, network: Network) -> None:
        self._network, self._state = network, network.fresh(1)
        self._latest = np.empty(0, np.uint32)  # predicted, and not yet read

    def __call__(self, ids: np.ndarray) -> Scores:
        scored, log10 = predicted(ids), np.zeros(len(ids), np.float32)
        if scored.any():
            words = np.concatenate([self._latest if len(self._latest) else ids[:1], ids[scored]])
            inputs, found = as_inputs(self._network, words), np.zeros(len(words), np.float32)
            lane = np.array([0]), np.array([len(words) - 1])
            self._state = _score_lanes(self._network, words, inputs, *lane, self._state, found)
            log10[scored], self._latest = found[1:], words[-1:]
        return Scores(log10, np.zeros(len(ids), np.uint8))


@torch.no_grad()
def _score_lanes(
    network: Network,
    ids: np.ndarray,
    inputs: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    state: Tensor,
    log10: np.ndarray,
) -> Tensor:
    """Score the lengths[i] ids after starts[i]. Lengths descend, so lanes drop off the end."""
    done, waiting, features, places = 0, 0, [], []
    with torch_threads(1):  # callers run batches in threads of their own
        while done < lengths[0]:
            live = int(np.count_nonzero(lengths > done))
            # Runs are faster than single steps, so a few lanes idle past their ends.
            steps = min(int(lengths[live - 1 - live // 6]) - done, _AT_ONCE // live)
            times = np.arange(done, done + steps)[:, None]
            at, wanted = starts[:live] + times, times < lengths[:live]
            units = torch.from_numpy(inputs.take(at, mode="clip"))
            z, state = network.read(units, state[:, :live].contiguous())
            features.append(z[torch.from_numpy(wanted)])
            places.append(at[wanted] + 1)
            done, waiting = done + steps, waiting + at.size
            if waiting >= _AT_ONCE or done == lengths[0]:
                where = np.concatenate(places)
                found = network.log_probabilities(torch.cat(features), torch.tensor(inputs[where]))
                log10[where] = (found.numpy() + network.units.log_share[ids[where]]) / math.log(10)
                waiting, features, places = 0, [], []
    return state
