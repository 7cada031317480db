"""The one error and the one warning that users see."""

from collections.abc import Collection


class TadoruError(ValueError):
    """Bad input. The message gives the cause and the cure."""


class TadoruWarning(UserWarning):
    """The work went on, but not quite as asked."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise TadoruError(message)


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    require(value in choices, f"unknown {what} {value!r}; choose from {', '.join(choices)}")
