"""Refuse an argument of the wrong type by its name, before it fails somewhere deep."""

import os
from numbers import Real

from tadoru.core.errors import TadoruError


def wrong_type(name: str, wanted: str, value: object) -> TadoruError:
    return TadoruError(f"{name} must be {wanted}, not {type(value).__name__}")


def check_paths(**paths: object) -> None:
    for name, value in paths.items():
        if not isinstance(value, str | os.PathLike):
            raise wrong_type(name, "one name or path, as a str or a Path", value)


def check_numbers(whole: bool = False, **numbers: object) -> None:
    """None passes, as it asks for the default. So does 3.0, which is how tables hold a 3."""
    for name, value in numbers.items():
        if value is not None and (not isinstance(value, Real) or (whole and value % 1 != 0)):
            raise TadoruError(f"{name} must be a {'whole ' * whole}number, not {value!r:.60}")
