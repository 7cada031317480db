"""Smoothers: each turns counts into a plan for the one estimator."""

from tadoru.lm.ngram.smoothing.absolute import absolute
from tadoru.lm.ngram.smoothing.add_k import add_k
from tadoru.lm.ngram.smoothing.good_turing import good_turing, katz
from tadoru.lm.ngram.smoothing.interpolated import interpolated
from tadoru.lm.ngram.smoothing.kneser_ney import kneser_ney
from tadoru.lm.ngram.smoothing.simple import mle, stupid_backoff, uniform, witten_bell

SMOOTHERS = {
    "kneser-ney": kneser_ney,
    "absolute": absolute,
    "witten-bell": witten_bell,
    "interpolated": interpolated,
    "katz": katz,
    "good-turing": good_turing,
    "add-k": add_k,
    "mle": mle,
    "stupid-backoff": stupid_backoff,
    "uniform": uniform,
}
