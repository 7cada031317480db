"""Call a short kernel without the cost of choosing among its compiled forms."""

from collections.abc import Callable
from typing import Any

from tadoru.core.kernel import specialised


class Direct:
    """`call` runs a kernel that is always given arguments of the types it was first given."""

    call: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        def first_call(*arguments: object) -> Any:
            self.call = specialised(function, *arguments)
            return self.call(*arguments)

        self.call = first_call
