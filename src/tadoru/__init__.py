"""Statistical language work: `from tadoru import lm, morph, spell`."""

from tadoru.core.errors import TadoruError, TadoruWarning

__all__ = ["TadoruError", "TadoruWarning"]
__version__ = "0.1.0"
