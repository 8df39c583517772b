"""Parameters that several commands or tools share, written once.

Typer and the MCP server make their options from a signature, and pass every value by keyword. So a function
can take a group of options as `**group: Unpack[SomeTypedDict]`, and hand it on to an operation whole.
"""

from collections.abc import Callable, Iterable, Iterator
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar, get_args

Result = TypeVar("Result")


def parameters_of(function: Callable[..., Any]) -> Iterator[Parameter]:
    """Its parameters, with those of a group in the group's place. All of a group's are optional."""
    for part in signature(function).parameters.values():
        if part.kind != Parameter.VAR_KEYWORD:
            yield part.replace(kind=Parameter.KEYWORD_ONLY)
            continue
        (group,) = get_args(part.annotation)
        for name, annotation in group.__annotations__.items():
            is_flag = get_args(annotation)[0] is bool
            yield optional(name, annotation, False if is_flag else None)


def optional(name: str, annotation: object, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def taking(parameters: Iterable[Parameter], function: Callable[..., Result]) -> Callable[..., Result]:
    """`function`, seen to take these parameters."""
    parameters = list(parameters)
    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {part.name: part.annotation for part in parameters}
    return function
