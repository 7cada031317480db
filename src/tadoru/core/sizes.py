"""Sizes in bytes, as people write them."""

import re

from tadoru.core.errors import TadoruError

_SIZE = re.compile(r"\s*(\d{1,18}(?:\.\d*)?)\s*([kmgt]?)(i?)b?\s*", re.IGNORECASE)


def parse_size(size: int | str) -> int:
    """20M or 20MB is 20 million bytes; 20MiB is 20 * 2**20."""
    if match := _SIZE.fullmatch(str(size)):
        power = " kmgt".index(match[2].lower() or " ")
        return int(float(match[1]) * (1024 if match[3] else 1000) ** power)
    raise TadoruError(f"{size!r} is not a size; write one like 500K, 20M or 1.5G")
