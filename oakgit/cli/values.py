"""Letting plain values past typer's validation.

Typer imports pydantic to validate anything but a flag, which takes longer than a whole search. Values that
need no work are passed as they are; the rest, and so every error message, are still typer's.
"""

from functools import partial
from typing import Any, Literal, get_args, get_origin

HELP = ["--help", "-h"]


def pass_plain(command: Any) -> None:
    context = command.context_class(command, help_option_names=HELP)
    for parameter in command.get_params(context):  # with the help option, which is made once and kept
        parameter.process_value = partial(_process, parameter, parameter.process_value)


def _process(parameter: Any, validate: Any, context: Any, value: Any) -> Any:
    kind = parameter.type_descriptor.annotation
    if value is None or value == ():
        return validate(context, value) if parameter.required else None
    if parameter.callback:
        return validate(context, value)
    if kind == list[str]:
        return list(value)
    if kind is str or (get_origin(kind) is Literal and value in get_args(kind)):
        return value
    is_count = kind is int and str(value).isdecimal() and len(str(value)) < 10
    if is_count and (parameter.min or 0) <= int(value) <= (parameter.max or int(value)):
        return int(value)
    return validate(context, value)
