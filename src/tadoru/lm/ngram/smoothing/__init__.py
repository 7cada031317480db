"""Smoothers: each turns counts into a plan for the one estimator."""

from tadoru.lm.ngram.smoothing.kneser_ney import kneser_ney

SMOOTHERS = {"kneser-ney": kneser_ney}
