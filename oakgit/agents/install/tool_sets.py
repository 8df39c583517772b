"""The sets of MCP tools that `oak mcp --tools` serves, as far as installing must know them."""

from typing import Literal

ToolSet = Literal["core", "oka", "all"]

_CORE = ("oak_context", "oak_search", "oak_fetch", "oak_inbox")
_OKA = (
    *("context", "learnings", "decisions", "patterns", "semantic_search"),
    *("suggest", "backlog", "priorities", "entities"),
)
READ_ONLY: dict[ToolSet, tuple[str, ...]] = {
    "core": _CORE,
    "oka": (*_CORE, *_OKA),
    "all": (*_CORE, *_OKA, "oak_memories", "oak_sessions", "oak_activity", "oak_stats"),
}
"""The tools of each set that change nothing, and so may run without the user being asked."""
