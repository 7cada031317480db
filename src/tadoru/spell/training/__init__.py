"""Make a spelling model from text and, if there are any, pairs of typos and corrections."""
