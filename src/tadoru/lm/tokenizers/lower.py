"""Raw text without its capitals."""

from tadoru.lm.tokenizers.english import English


class Lower(English):
    """Splits as "en" does, and folds case, so that a small model need not learn each word twice."""

    name = "lower"

    def separate(self, lines: bytes) -> bytes:
        tokens = super().separate(lines)  # first, since abbreviations are known by their capitals
        if lines.isascii():
            return tokens.lower()
        return tokens.decode(errors="surrogateescape").lower().encode(errors="surrogateescape")
