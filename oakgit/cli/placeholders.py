"""Help that shows `--title TEXT` and `ID...`, where typer would show Python's types."""

from typing import Any

_BY_TYPE = {"int": "N", "float": "NUMBER"}


def name_values(command: Any) -> None:
    """Give a placeholder to each parameter of a command that has none."""
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            parameter.metavar = parameter.metavar or parameter.name.upper()
            parameter.display_type_rich = lambda ctx: None
        elif not (parameter.metavar or parameter.type_descriptor.choices):
            parameter.metavar = _BY_TYPE.get(parameter.bare_type(), "TEXT")
