"""Japanese and Korean morphological analysis, on MeCab's dictionaries."""

from tadoru.morph.source import build
from tadoru.morph.tagger import Tagger
from tadoru.morph.tokens import Token

__all__ = ["Tagger", "Token", "build"]
