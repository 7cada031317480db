"""Tokenizers, by the name that a model stores."""

from tadoru.core.errors import require_choice
from tadoru.lm.tokenizers.base import Tokenizer, Verbatim
from tadoru.lm.tokenizers.characters import Characters
from tadoru.lm.tokenizers.english import English
from tadoru.lm.tokenizers.lower import Lower
from tadoru.lm.tokenizers.morphemes import Japanese, Korean

_TOKENIZERS = {
    kind.name: kind for kind in (Tokenizer, English, Lower, Japanese, Korean, Characters, Verbatim)
}


def get_tokenizer(name: str) -> Tokenizer:
    require_choice("tokenizer", name, _TOKENIZERS)
    return _TOKENIZERS[name]()
