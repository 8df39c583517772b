"""Claude Code."""

from __future__ import annotations

from oakgit.agents.adapters import standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import Payload
    from oakgit.agents.install.parts import Part

TITLE = "Claude Code"
SIGNS: tuple[str, ...] = (".claude", "CLAUDE.md", "~/.claude")
ADVICE = "Claude Code asks once whether to use the oak server in .mcp.json."

parse = standard.parse
answer = standard.answer


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import Hooks, Server, skill

    settings = ".claude/settings.local.json" if local else ".claude/settings.json"
    hooks = Hooks((settings,), "claude-code", standard.HOOKS, nested=True)
    return [Server((".mcp.json",)), hooks, skill(".claude")]


def real_sender(payload: Payload) -> str:
    """Cursor and Copilot also run the hooks in Claude Code's settings, with payloads of their own."""
    if "cursor_version" in payload:
        return "cursor"
    is_claude = "permission_mode" in payload or ".claude" in (standard.text(payload, "transcript_path") or "")
    return (
        "copilot" if "sessionId" in payload or ("timestamp" in payload and not is_claude) else "claude-code"
    )
