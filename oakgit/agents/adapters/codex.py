"""Codex CLI."""

from oakgit.agents.adapters import HookEvent, Part, Payload, standard
from oakgit.journal import journal
from oakgit.journal.tools import decoded, exit_failure

TITLE = "Codex"
MARKER_PATHS: tuple[str, ...] = (".codex", "~/.codex")
ADVICE = "Codex runs the hooks once you trust this project, and then trust the hooks in /hooks."
SUBFOLDER_WARNING = ""

_LONGEST_SESSION_END = 3
_EXIT_CODE = r"\A(?:.*\n){0,3}(?:Exit code:|Process exited with code) (-?[1-9]\d{0,9})"
_TAIL_BYTES = 4 << 20

answer = standard.answer


def parts(local: bool) -> list[Part]:
    from oakgit.agents.install.parts import Hooks, TomlServer, skill

    events = {name: entry for name, entry in standard.HOOKS.items() if name != "PostToolUseFailure"}
    events["SessionEnd"] = events["SessionEnd"] | {"timeout": _LONGEST_SESSION_END}
    hooks = Hooks((".codex/hooks.json",), "codex", events, nested=True)
    return [TomlServer((".codex/config.toml",)), hooks, skill()]


def parse(payload: Payload) -> HookEvent:
    event = standard.parse(payload)
    if event["kind"] == "tool" and not event["error"]:
        output = standard.text(event, "output")
        event["error"] = exit_failure(_exit_code(event), output) or standard.reported_failure(
            output, _EXIT_CODE
        )
    if event["kind"] == "reply":
        _, _, rest = f"\n{event['text'] or ''}".partition("\n<proposed_plan>")
        plan, closed, _ = rest.partition("</proposed_plan>")
        event["plan"] = plan.strip() if closed else None
    return event


def _exit_code(call: HookEvent) -> object:
    """A command's exit code. Codex leaves it out of the payload, but has just put it in the transcript."""
    if call["tool"] != "Bash" or not call["key"]:
        return None
    line = journal.last_line_with(
        call["transcript"] or "", f'"CommandExecution","id":"{call["key"]}"', _TAIL_BYTES
    )
    match decoded(line):
        case {"payload": {"item": {"exit_code": code}}}:
            return code
    return None
