"""A tool is a function of the store: its signature is its schema, and its docstring its description."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from mcp import types
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WithJsonSchema, create_model

from oakgit import api
from oakgit.api.parameters import parameters_of
from oakgit.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., "Reply"])
Effect = Literal["reads", "adds", "changes", "hides"]

# An empty value costs the agent context and says nothing, but programs rely on these keys being there.
_RELIED_ON = {
    *("id", "path", "commit", "superseded", "similar", "results", "memories", "code", "tags", "body"),
    *("superseded_by", "resolved", "at", "by", "session", "reason"),
}
_PLAIN = (str, int, float)
_INTERNAL = ("fingerprints", "names", "signals")


def _listed(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            return json.loads(value)
        except ValueError:  # a path such as [id]/page.tsx
            pass
    if isinstance(value, str):
        return list(api.words(value))
    return [value] if isinstance(value, int | float) else value


# Clients that check arguments against the schema have to let a string through too.
Strings = Annotated[
    list[str],
    BeforeValidator(_listed),
    WithJsonSchema({"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]}),
]
"""A list parameter, which also takes one string, a comma-separated one or JSON text."""


@dataclass(frozen=True)
class Reply:
    result: object
    """The operation's result, which becomes the structured content."""
    lines: Iterable[str]
    """The same in a few words, for clients that give the agent text."""
    brief: dict[str, Any] | None = None
    """A shorter structured content for agents' sets of tools, since Claude Code shows the model only that.

    If it is empty there is none, and every client shows the text.
    """


class Tool:
    def __init__(self, function: Callable[..., Reply], effect: Effect, core: bool) -> None:
        self.name, self.function, self.effect, self.core = function.__name__, function, effect, core

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        parameters = list(parameters_of(self.function))[1:]
        fields: dict[str, Any] = {
            part.name: (part.annotation, ... if part.default is part.empty else part.default)
            for part in parameters
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        return create_model(self.name, __config__=config, **fields)

    def listing(self) -> types.Tool:
        schema = self._arguments.model_json_schema()
        properties = {name: _short(part) for name, part in schema["properties"].items()}
        return types.Tool(
            name=self.name,
            description=" ".join((self.function.__doc__ or "").split()),
            input_schema={"type": "object", "properties": properties, "required": schema.get("required", [])},
            annotations=types.ToolAnnotations(
                read_only_hint=self.effect == "reads",
                destructive_hint=self.effect == "hides",
                idempotent_hint=self.effect != "adds",
                open_world_hint=False,
            ),
        )

    def parse(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The function's arguments. A misspelt name is refused: ignoring it would lose what it carried."""
        try:
            return dict(
                self._arguments(**{name: value for name, value in arguments.items() if value is not None})
            )
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()
            )
            raise UsageError(
                f"{faults}. {self.name} takes: {', '.join(self._arguments.model_fields) or 'nothing'}."
            ) from None


TOOLS: dict[str, Tool] = {}


def tool(effect: Effect, *, core: bool = False) -> Callable[[Function], Function]:
    """Serve a function under its own name. `core` ones are in every set of tools."""

    def register(function: Function) -> Function:
        TOOLS[function.__name__] = Tool(function, effect, core)
        return function

    return register


def structured(value: Any) -> Any:
    """A result as JSON values, without what is empty."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list | tuple):
        return [structured(item) for item in value]
    if isinstance(value, dict):
        return {key: structured(item) for key, item in value.items()}
    if not hasattr(value, "__dataclass_fields__"):
        return value
    return {
        name: structured(item)
        for name, item in vars(value).items()
        if name in _RELIED_ON or ((item or item == 0) and name not in _INTERNAL)
    }


def _short(schema: dict[str, Any]) -> dict[str, Any]:
    """A parameter's schema without its title, and without saying that an optional one may be null."""
    schema = {key: value for key, value in schema.items() if key != "title" and value is not None}
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        return {key: value for key, value in schema.items() if key != "anyOf"} | dict(options[0])
    return schema | {"anyOf": options} if options else schema
