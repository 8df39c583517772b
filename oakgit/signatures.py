"""Parameters that several commands or tools share, written once."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

Result = TypeVar("Result")


def extending(function: Callable[..., Any], wrapper: Callable[..., Result]) -> Callable[..., Result]:
    """`wrapper` under the name of `function`, taking the named parameters of both.

    Typer and the MCP server make their options from a signature, and pass every value by keyword.
    """
    named = {
        name: parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for each in (function, wrapper)
        for name, parameter in signature(each).parameters.items()
        if parameter.kind != Parameter.VAR_KEYWORD
    }
    update_wrapper(wrapper, function)
    wrapper.__signature__ = Signature(list(named.values()))  # type: ignore[attr-defined]
    wrapper.__annotations__ = {name: parameter.annotation for name, parameter in named.items()}
    return wrapper
