"""Generation of the Python snippet that reproduces a run.

A bench builds its data and its models from the same `FunctionCall` objects that are formatted
here, so the snippet cannot diverge from what the bench executes.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import nervura

MAX_INLINE_ARGUMENTS_LENGTH = 70


class FunctionCall:
    """A deferred call of a nervura function or class. Each argument's `repr` must be a literal."""

    def __init__(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs

    def compute_result(self) -> Any:
        """Call the function with its arguments, and return the result."""
        return self.function(*self.args, **self.kwargs)

    def format_expression(self) -> str:
        """Return the call as source code, with one argument per line if it is long."""
        arguments = [repr(value) for value in self.args]
        arguments += [f"{name}={value!r}" for name, value in self.kwargs.items()]
        argument_list = ", ".join(arguments)
        if len(argument_list) > MAX_INLINE_ARGUMENTS_LENGTH:
            argument_list = "".join(f"\n    {argument}," for argument in arguments) + "\n"
        return f"{self.function.__qualname__}({argument_list})"

    def format_import(self) -> str:
        """Return the import statement that the expression needs, from the top level if possible."""
        name = self.function.__qualname__.partition(".")[0]
        module = "nervura" if name in nervura.__all__ else self.function.__module__
        return f"from {module} import {name}"


def format_snippet(calls: Mapping[str, FunctionCall], statements: Iterable[str]) -> str:
    """Return a program that assigns each call's result to its key, and then runs `statements`."""
    imports = sorted({call.format_import() for call in calls.values()})
    assignments = [f"{target} = {call.format_expression()}" for target, call in calls.items()]
    return "\n".join([*imports, "", *assignments, *statements])
