"""Parameters that several commands or tools share, written once."""

from collections.abc import Callable, Iterable
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

Result = TypeVar("Result")


def extending(function: Callable[..., Any], wrapper: Callable[..., Result]) -> Callable[..., Result]:
    """`wrapper` under the name of `function`, taking the named parameters of both.

    Typer and the MCP server make their options from a signature, and pass every value by keyword.
    """
    parameters = [part for each in (function, wrapper) for part in signature(each).parameters.values()]
    return taking(parameters, update_wrapper(wrapper, function))


def taking(parameters: Iterable[Parameter], function: Callable[..., Result]) -> Callable[..., Result]:
    """`function`, seen to take these by keyword. Of two with one name, the later counts."""
    named = {
        part.name: part.replace(kind=Parameter.KEYWORD_ONLY)
        for part in parameters
        if part.kind != Parameter.VAR_KEYWORD
    }
    function.__signature__ = Signature(list(named.values()))  # type: ignore[attr-defined]
    function.__annotations__ = {name: part.annotation for name, part in named.items()}
    return function
