"""What to do where the counts of counts give no usable discounts."""

import warnings

from tadoru.core.errors import TadoruWarning
from tadoru.lm.ngram.smoothing.estimate import Rule


def with_fallback(rules: list[Rule | None], fallback: Rule) -> list[Rule]:
    if failed := [str(n) for n, rule in enumerate(rules, 1) if rule is None]:
        discounts = ", ".join(f"{discount:g}" for discount in fallback.discounts[1:])
        warnings.warn(
            f"the counts of order {', '.join(failed)} are too few or too uniform to estimate "
            f"discounts from; using the fallback discounts ({discounts})",
            TadoruWarning,
            stacklevel=2,
        )
    return [rule or fallback for rule in rules]
