"""Claude Code."""

import os

from oakgit.agents.adapters import Part, Payload, standard

TITLE = "Claude Code"
MARKER_PATHS: tuple[str, ...] = (".claude", "CLAUDE.md", "~/.claude")
ADVICE = (
    "Claude Code asks once whether to use the oak server in .mcp.json, and then before each write. "
    "For `claude -p`, allow writes with `--allowedTools mcp__oak`."
)
SUBFOLDER_WARNING = (
    "Claude Code runs none of oak's hooks when it starts in a subfolder, so it gets no notes and is not "
    "recorded. Run `oak agents install claude-code` once in this clone."
)

parse = standard.parse
answer = standard.answer


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import SUBFOLDERS, AllowedTools, Hooks, Server, skill

    # Claude Code reads settings.json only from the folder where it starts, but settings.local.json from the
    # top of the repository. It runs a hook that is in both once.
    own = (".claude/settings.local.json",)
    settings = own if local else (".claude/settings.json",)
    return [
        Server((".mcp.json",)),
        Hooks(settings, "claude-code", standard.HOOKS, nested=True),
        AllowedTools(settings, ("permissions", "allow"), "mcp__oak__"),
        skill(".claude"),
        Hooks(own, "claude-code", standard.HOOKS, nested=True, role=SUBFOLDERS),
        AllowedTools(own, ("permissions", "allow"), "mcp__oak__", role=SUBFOLDERS),
    ]


def real_sender(payload: Payload) -> str:
    """Cursor, Devin and Copilot also run the hooks in Claude Code's settings, with payloads of their own."""
    if "cursor_version" in payload:
        return "cursor"
    if "DEVIN_PROJECT_DIR" in os.environ and "transcript_path" not in payload:
        return "devin"
    is_claude = "permission_mode" in payload or ".claude" in (standard.text(payload, "transcript_path") or "")
    return (
        "copilot" if "sessionId" in payload or ("timestamp" in payload and not is_claude) else "claude-code"
    )
