"""The errors and the warning that users see."""

from collections.abc import Collection


class TadoruError(ValueError):
    """Bad input. The message gives the cause and the cure."""


class MissingExtra(TadoruError):
    """The work needs an optional package. No file is at fault."""

    @classmethod
    def of(cls, need: str, extra: str) -> MissingExtra:
        return cls(f"{need}: pip install 'tadoru[{extra}]'")


class TadoruWarning(UserWarning):
    """The work went on, but not quite as asked."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise TadoruError(message)


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    require(value in choices, f"unknown {what} {value!r}; choose from {', '.join(choices)}")
