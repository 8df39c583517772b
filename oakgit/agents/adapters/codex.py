"""Codex CLI."""

from __future__ import annotations

from oakgit.agents.adapters import standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from oakgit.agents.adapters import Payload
    from oakgit.agents.install.parts import Part

TITLE = "Codex"
SIGNS: tuple[str, ...] = (".codex", "~/.codex")
ADVICE = "Codex runs the hooks once you trust this project, and then them, in /hooks."

_LONGEST_SESSION_END = 3
_EXIT_CODE = r"\A(?:.*\n){0,3}(?:Exit code:|Process exited with code) (-?[1-9]\d*)"

answer = standard.answer


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import Hooks, TomlServer, skill

    events = {name: entry for name, entry in standard.HOOKS.items() if name != "PostToolUseFailure"}
    events["SessionEnd"] = events["SessionEnd"] | {"timeout": _LONGEST_SESSION_END}
    hooks = Hooks((".codex/hooks.json",), "codex", events, nested=True)
    return [TomlServer((".codex/config.toml",)), hooks, skill()]


def parse(payload: Payload) -> Payload:
    event = standard.parse(payload)
    if event["kind"] == "tool" and not event["error"]:
        event["error"] = standard.exit_failure(standard.text(event, "output"), _EXIT_CODE)
    if event["kind"] == "reply":
        _, _, rest = f"\n{event['text'] or ''}".partition("\n<proposed_plan>")
        plan, closed, _ = rest.partition("</proposed_plan>")
        event["plan"] = plan.strip() if closed else None
    return event
