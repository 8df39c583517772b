"""Gemini CLI."""

import os

from oakgit.agents.adapters import HookEvent, Part, Payload, standard
from oakgit.journal.tools import without_hook_context

TITLE = "Gemini CLI"
MARKER_PATHS: tuple[str, ...] = (".gemini", "GEMINI.md", "~/.gemini")
ADVICE = (
    "Gemini CLI reads a project's settings once you trust its folder, and asks before each write. "
    "The project's `tools.allowed` takes the place of any in your own settings."
)
SUBFOLDER_WARNING = (
    "Gemini CLI has neither oak's hooks nor its server when it starts in a subfolder. "
    "Start it at the top of the repository."
)

_KINDS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "tool_start",
    "AfterTool": "tool",
    "PreCompress": "compact",
    "AfterAgent": "reply",
    "SessionEnd": "end",
}
_EXIT_CODE = r"(?m)^Exit Code: (-?[1-9]\d{0,9})$"


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import AllowedTools, Hooks, Server, skill

    settings = (".gemini/settings.json",)
    events = {
        name: {"name": "oak", "type": "command", "timeout": standard.TIMEOUT_SECONDS * 1000}
        for name in _KINDS
    }
    allowed = AllowedTools(settings, ("tools", "allowed"), "mcp_oak_")
    return [Server(settings), allowed, Hooks(settings, "gemini", events, nested=True), skill()]


def parse(payload: Payload) -> HookEvent:
    event = standard.parse(payload, _KINDS)
    if event["kind"] == "start":
        # `gemini -p` puts a start hook's context in front of the prompt, and a resumed session then drops
        # the whole message, with the user's words. So the briefing waits for the prompt's hook.
        event |= {"listens": False, "forgets": event["source"] == "resume"}
    if event["kind"] == "prompt":
        event |= {"briefs": True, "text": without_hook_context(event["text"] or "")}
    # Gemini sends this before every request to the model, and only afterwards decides whether to compress.
    if event["kind"] == "compact" and event["text"] == "auto":
        event["kind"] = ""
    if event["kind"] == "tool" and isinstance(result := event["output"], dict):
        event["error"] = standard.text(result, "error") or standard.text(result.get("error"), "message")
        if not event["error"] and event["tool"] == "run_shell_command":
            event["error"] = standard.reported_failure(standard.text(result, "llmContent"), _EXIT_CODE)
        if event["tool"] == "read_many_files" and isinstance(parts := result.get("llmContent"), list):
            event["files"] = _files_read(parts, event["cwd"] or "")
    return event


def _files_read(parts: list[object], cwd: str) -> list[str]:
    """The files that a call's globs matched. Each is a part of the result, under `--- PATH ---`."""
    headings = (part.partition(" ---\n")[0] for part in parts if isinstance(part, str))
    paths = (heading[4:] for heading in headings if heading.startswith("--- "))
    return [path for path in paths if os.path.isfile(os.path.join(cwd, path))]


def answer(payload: Payload, context: str) -> Payload | None:
    return standard.answer(payload, context) or {}
